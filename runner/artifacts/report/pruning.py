"""The report's pruning curve: error against size along the cost-complexity path."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from markupsafe import Markup

import trees
from runner.artifacts.report.chart import GREY, Axis, Chart

DRAWN_STEPS = 60
LISTED_STEPS = 11
NEAR = 8  # standard errors above the least error that the close-up covers
VALIDATED, CHOSEN = trees.PALETTE[0], trees.PALETTE[5]
ERRORS = {
    "squared_error": "Mean squared error",
    "absolute_error": "Mean absolute error",
    "poisson": "Poisson loss",
}


def pruning_section(tree: trees.Tree, path: Mapping[str, Any], alpha: float) -> dict[str, Any]:
    """`path` runs from the full tree to the root."""
    leaves, error, chosen = path["n_leaves"], path["cv_error"], int(np.argmax(path["chosen"]))
    title = ERRORS.get(tree.criterion, "Error rate" if tree.costs is None else "Mean cost")
    validated = bool(np.isfinite(error + path["cv_se"]).all())
    close_up = None
    # With many rows the error bars vanish on the whole curve, so its floor is drawn again.
    if validated and 0 < (se := path["cv_se"][chosen]) < error.max() / 50:
        near = np.flatnonzero(error <= max(error.min() + NEAR * se, error[chosen]))
        if len(near) > 2:
            close_up = _curve(path, np.arange(near[0], near[-1] + 1), chosen, title, training=False)
    first = max(min(chosen - LISTED_STEPS // 2, len(leaves) - LISTED_STEPS), 0)
    listed = range(first, min(first + LISTED_STEPS, len(leaves)))
    legend = [(VALIDATED, "cross-validated, ± one standard error")] if validated else []
    return {
        "chart": _curve(path, np.arange(len(leaves)), chosen, title, training=True),
        "close_up": close_up,
        "legend": [(GREY, "training"), *legend, (CHOSEN, "chosen")],
        "alpha": alpha,
        "leaves": leaves[chosen],
        "grown": leaves[0],
        "validated": validated,
        "steps": [{name: column[step] for name, column in path.items()} for step in reversed(listed)],
        "n_steps": len(leaves),
    }


def _curve(path: Mapping[str, Any], steps: Any, chosen: int, title: str, training: bool) -> Markup:
    leaves = path["n_leaves"][steps]
    if len(steps) > DRAWN_STEPS:
        wanted = np.geomspace(leaves[0], leaves[-1], DRAWN_STEPS).round()
        steps = np.union1d(steps[np.searchsorted(-leaves, -wanted)], [chosen])
    x, train, error, se = (path[name][steps] for name in ("n_leaves", "train_error", "cv_error", "cv_se"))
    low, high, validated = np.maximum(error - se, 0), error + se, np.isfinite(error + se).all()
    heights = [*([0, *train] if training else []), *([*low, *high] if validated else [])]
    chart = Chart(Axis.counts("Leaves", int(x[-1]), int(x[0])), Axis.linear(title, heights))
    chart.guide(path["n_leaves"][chosen], [chart.y.low, chart.y.high], CHOSEN)
    if training:
        chart.line(x, train, GREY)
    if validated:
        chart.bars(x, low, high, VALIDATED)
        chart.line(x, error, VALIDATED)
        chart.dots(x, error, VALIDATED, 4.5)
    chart.dots(path["n_leaves"][chosen], path["cv_error" if validated else "train_error"][chosen], CHOSEN, 10)
    return chart.svg()
