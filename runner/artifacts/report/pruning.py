"""The report's pruning curve: error against size along the cost-complexity path."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from markupsafe import Markup

import trees
from runner.artifacts.figures import amount, figure
from runner.artifacts.report.chart import GREY, Axis, Chart
from runner.artifacts.selection import alpha_text, searches_for_alpha, selection, training_loss

DRAWN_STEPS = 60
LISTED_STEPS = 11
NEAR = 8  # standard errors above the least error that the close-up covers
VALIDATED, CHOSEN = trees.PALETTE[0], trees.PALETTE[5]


def pruning_section(model: trees.TreeModel, tuned: bool = False) -> dict[str, Any] | None:
    """`path_` runs from the full tree to the root."""
    path = model.path_
    if path is None or len(path["alpha"]) == 1:
        return None
    leaves, error, chosen = path["n_leaves"], path["cv_error"], int(np.argmax(path["chosen"]))
    validated, has_se = (bool(np.isfinite(path[name]).all()) for name in ("cv_error", "cv_se"))
    how, trained = model.selection_ or {}, training_loss(model.tree_)
    loss = (validated and how.get("loss")) or trained
    title, plain_leaves = loss[0].upper() + loss[1:], model.tree_.formulas is None
    # One axis holds one kind of loss, and a model tree's training error here is without its formulas.
    training = not validated or (loss == trained and plain_leaves)
    close_up = None
    # With many rows the error bars vanish on the whole curve, so its floor is drawn again.
    if validated and 0 < (se := path["cv_se"][chosen]) < error.max() / 50:
        near = np.flatnonzero(error <= max(error.min() + NEAR * se, error[chosen]))
        if len(near) > 2:
            close_up = _curve(path, np.arange(near[0], near[-1] + 1), chosen, title, training=False)
    legend = (
        [(VALIDATED, f"on the {how.get('on', 'held-out rows')}" + ", ± one standard error" * has_se)]
        if validated
        else []
    )
    listed = _listed_steps(path["alpha"], chosen)
    columns = {"Leaves": [amount(count) for count in leaves[listed]]}
    if model.alpha_ is not None and not searches_for_alpha(model):
        columns["Alpha"] = [alpha_text(path["alpha"], step) for step in listed]
    losses = {f"Training {trained}": "train_error"} if plain_leaves else {}
    if validated:
        losses[f"Held-out {loss}"] = "cv_error"
    if has_se:
        losses["Standard error"] = "cv_se"
    columns |= {head: [figure(loss) for loss in path[name][listed]] for head, name in losses.items()}
    return {
        "chart": _curve(path, np.arange(len(leaves)), chosen, title, training),
        "close_up": close_up,
        "legend": [*[(GREY, "training")] * training, *legend, (CHOSEN, "chosen")],
        "account": selection(model, tuned),
        "heads": list(columns),
        "steps": list(zip(listed == chosen, zip(*columns.values(), strict=True), strict=True)),
        "n_steps": len(leaves),
    }


def _listed_steps(alphas: np.ndarray, chosen: int) -> np.ndarray:
    """Those nearest the chosen one, smallest tree first. Of steps that tie, an alpha gives only the last."""
    steps = np.union1d(np.flatnonzero(np.diff(alphas, append=np.inf) > 0), [chosen])
    first = max(min(int(steps.searchsorted(chosen)) - LISTED_STEPS // 2, len(steps) - LISTED_STEPS), 0)
    return steps[first : first + LISTED_STEPS][::-1]


def _curve(path: Mapping[str, Any], steps: Any, chosen: int, title: str, training: bool) -> Markup:
    leaves = path["n_leaves"][steps]
    if len(steps) > DRAWN_STEPS:
        wanted = np.geomspace(leaves[0], leaves[-1], DRAWN_STEPS).round()
        steps = np.union1d(steps[np.searchsorted(-leaves, -wanted)], [chosen])
    x, train, error, se = (path[name][steps] for name in ("n_leaves", "train_error", "cv_error", "cv_se"))
    se, validated = np.nan_to_num(se), np.isfinite(error).all()
    low, high = np.maximum(error - se, 0), error + se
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
