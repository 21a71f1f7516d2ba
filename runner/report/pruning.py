"""The report's pruning curve: error against size along the cost-complexity path."""

from collections.abc import Mapping
from typing import Any

import numpy as np

import trees
from runner.report.chart import GREY, Axis, Chart

MAX_STEPS = 60


def pruning_section(path: Mapping[str, Any], alpha: float | None) -> dict[str, Any]:
    leaves, chosen = np.asarray(path["n_leaves"]), int(np.argmax(path["chosen"]))
    # Steps evenly spread over a logarithmic axis; the path runs from the full tree to the root.
    wanted = np.searchsorted(-leaves, -np.geomspace(leaves[-1], leaves[0], MAX_STEPS)).clip(
        0, len(leaves) - 1
    )
    kept = np.arange(len(leaves)) if len(leaves) <= MAX_STEPS else np.union1d(wanted, [0, chosen])
    steps = {name: np.asarray(column)[kept] for name, column in path.items()}
    x, train = steps["n_leaves"], steps["train_error"]
    error, se = steps["cv_error"].astype(float), np.nan_to_num(steps["cv_se"].astype(float))
    validated = bool(np.isfinite(error).all())

    heights = np.concatenate([[0], train, error + se if validated else []])
    chart = Chart(Axis.counts("Leaves", int(leaves[0])), Axis.linear("Error", heights))
    blue, orange = trees.PALETTE[0], trees.PALETTE[5]
    chart.guide(leaves[chosen], [chart.y.low, chart.y.high], orange)
    chart.line(x, train, GREY)
    legend = [(GREY, "training")]
    if validated:
        chart.bars(x, np.maximum(error - se, 0), error + se, blue)
        chart.line(x, error, blue)
        chart.dots(x, error, blue, 4.5)
        legend.append((blue, "cross-validated, ± one standard error"))
    chart.dots(leaves[chosen], path["cv_error" if validated else "train_error"][chosen], orange, 10)
    return {
        "chart": chart.svg(),
        "legend": [*legend, (orange, "chosen")],
        "alpha": path["alpha"][chosen] if alpha is None else alpha,
        "leaves": leaves[chosen],
        "grown": leaves[0],
        "validated": validated,
        "steps": [dict(zip(steps, row, strict=True)) for row in zip(*steps.values(), strict=True)][::-1],
        "n_steps": len(leaves),
    }
