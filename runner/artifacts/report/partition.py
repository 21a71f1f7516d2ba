"""How the tree divides the plane of its two most important numeric columns."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

import trees
from runner.artifacts.figures import figure
from runner.artifacts.report.chart import Axis, Chart

DOTS = 500
VISITED = 400  # nodes; those still waiting then are drawn undivided
SHADES = ("#f2d45c", "#86c98a", "#2fa3ab", "#2468a8", "#2a2a72")  # for numbers, low to high

Bounds = dict[int, tuple[float, float]]  # for each of the two columns


def partition_section(
    model: trees.TreeModel, X: pd.DataFrame, y: np.ndarray, names: Sequence[str], colours: Sequence[str]
) -> dict[str, Any] | None:
    tree, columns = model.tree_, _two_columns(model)
    if columns is None:
        return None
    drawn = np.random.default_rng(0).choice(len(X), min(DOTS, len(X)), replace=False)
    values = np.column_stack([X.iloc[:, j].to_numpy(float)[drawn] for j in columns])
    known = ~np.isnan(values).any(axis=1)
    if not known.any():
        return None
    values, y = values[known], y[drawn[known]]
    titles = trees.wording.shorten([trees.wording.plain(tree.schema.names[j]) for j in columns], 40)
    outer = 0.01 if len(values) > 200 else 0.0  # a few outliers would squeeze the rest into a corner
    ends = np.quantile(values, [outer, 1 - outer], axis=0)
    chart = Chart(*map(Axis.linear, titles, ends.T))
    whole = {j: (axis.low, axis.high) for j, axis in zip(columns, (chart.x, chart.y), strict=True)}
    boxes, exact = regions(tree, whole)

    answers = tree.prediction[list(boxes)]
    if tree.classes is None:
        cuts = np.linspace(answers.min(), answers.max(), len(SHADES) + 1)
        answers, y = (np.searchsorted(cuts[1:-1], numbers) for numbers in (answers, y))
        colours, names = SHADES, _ranges(cuts[1:-1])
    strength = 1.0 if tree.classes is None else tree.estimate[list(boxes), answers]
    for bounds, k, opacity in zip(
        boxes.values(), answers, np.broadcast_to(0.35 * strength, len(boxes)), strict=True
    ):
        chart.box(bounds[columns[0]], bounds[columns[1]], colours[k], opacity)
    inside = ((values >= ends[0]) & (values <= ends[1])).all(axis=1)
    for k in np.unique(y[inside]):
        across, up = values[inside & (y == k)].T
        chart.dots(across, up, colours[k], 4 if len(y) > 100 else 7, 0.8)
    for node, bounds in boxes.items():
        chart.label(bounds[columns[0]], bounds[columns[1]], str(node))
    legend = [(colours[k], names[k]) for k in np.union1d(answers, y[inside])[:20]]
    return {"chart": chart.svg(), "legend": legend, "exact": exact, "dots": int(inside.sum()), "rows": len(X)}


def _two_columns(model: trees.TreeModel) -> list[int] | None:
    """By importance, then by the gain at the root. The tree must split on the first."""
    tree, importance = model.tree_, model.feature_importances_
    numeric = [j for j, feature in enumerate(tree.schema.features) if feature.kind == "number"]
    if len(numeric) < 2 or not importance[numeric].any():
        return None
    at_root = {test.column: test.gain for test in tree.candidates(0)}
    return sorted(numeric, key=lambda j: (-importance[j], -at_root.get(j, 0.0)))[:2]


def regions(tree: trees.Tree, whole: Bounds) -> tuple[dict[int, Bounds], bool]:
    """Each node's rectangle, and whether they tell all that the tree does there with known values.

    Where the tree asks about a third column, the branch with the most rows is followed.
    """
    boxes, exact, waiting = {}, True, deque([(0, whole)])
    for _ in range(VISITED):
        if not waiting:
            break
        node, bounds = waiting.popleft()
        if tree.is_leaf[node]:
            boxes[node] = bounds
            continue
        split = tree.split(node)
        test, children = split.test, split.children
        if test.column not in bounds:
            exact = False
            waiting.append((children[tree.nodes["size"][children].argmax()], bounds))
        elif trees.wording.named_branches(test) < 2:  # known or missing, and only known values can be drawn
            waiting.append((children[0], bounds))
        else:
            low, high = bounds[test.column]
            sides = (low, min(high, test.threshold)), (max(low, test.threshold), high)
            for child, side in zip(children, sides, strict=False):
                if side[0] < side[1]:
                    waiting.append((child, bounds | {test.column: side}))
    return boxes | dict(waiting), exact and not waiting


def _ranges(cuts: np.ndarray) -> list[str]:
    return [*(f"to {figure(cut)}" for cut in cuts), f"over {figure(cuts[-1])}"]
