"""What the held-out predictions show: confusion, per-class scores and ROC, or residuals."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

import trees
from runner.artifacts.report.chart import BOTTOM, LEFT, RIGHT, TOP, Axis, Chart

MATRIX_CLASSES = 30
LISTED_CLASSES = 200
DOTS = 1_500
BINS = 35

Array = NDArray[Any]


def class_section(
    y: ArrayLike, predicted: ArrayLike, proba: ArrayLike | None, classes: ArrayLike, weight: Array
) -> dict[str, Any]:
    labels = pd.Index(classes)
    actual, guessed, k = labels.get_indexer(y), labels.get_indexer(predicted), len(labels)
    matrix = np.bincount(actual * k + guessed, weight, k * k).reshape(k, k)
    support, called, right = matrix.sum(axis=1), matrix.sum(axis=0), matrix.diagonal()
    with np.errstate(invalid="ignore"):
        scores = np.column_stack([right / called, right / support, 2 * right / (called + support)])
    names = [trees.wording.plain(label) for label in labels]

    def commonest(count: int) -> list[int]:
        return np.sort(np.argsort(-support, kind="stable")[:count]).tolist()

    shown = commonest(MATRIX_CLASSES)
    cells, heads = matrix[np.ix_(shown, shown)], [names[i] for i in shown]
    if k > len(shown):
        cells = np.column_stack([cells, support[shown] - cells.sum(axis=1)])
        cells = np.vstack(
            [cells, np.append(called[shown], matrix.sum() - called[shown].sum()) - cells.sum(axis=0)]
        )
        heads.append(f"{k - len(shown):,} others")
    shares = cells / np.maximum(cells.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    curves = [1] if k == 2 else commonest(len(trees.PALETTE))
    return {
        "n_classes": k,
        "heads": heads,
        "matrix": [list(zip(*row, strict=True)) for row in zip(cells.tolist(), shares.tolist(), strict=True)],
        "scores": [(names[i], *scores[i], support[i]) for i in commonest(LISTED_CLASSES)],
        "roc": None
        if proba is None
        else _roc(actual, np.asarray(proba), weight, {i: names[i] for i in curves}),
    }


def roc_curve(positive: Array, score: Array, weight: Array) -> tuple[Array, Array]:
    """False and true positive rates at each distinct score, from (0, 0) to (1, 1)."""
    group, distinct = pd.factorize(score)  # a tree gives few distinct scores, so hashing beats sorting
    order = np.argsort(-distinct)
    rates = (np.bincount(group, weight * side)[order].cumsum() for side in (~positive, positive))
    false, true = (np.append(0, rate / rate[-1]) for rate in rates)
    return false, true


def _roc(actual: Array, proba: Array, weight: Array, names: dict[int, str]) -> dict[str, Any] | None:
    chart = Chart(Axis.linear("False positive rate", [0, 1]), Axis.linear("True positive rate", [0, 1]))
    chart.guide([0, 1], [0, 1])
    legend = []
    for place, (index, name) in enumerate(names.items()):
        positive = actual == index
        if not (weight[positive].any() and weight[~positive].any()):
            continue
        false, true = roc_curve(positive, proba[:, index], weight)
        colour = trees.PALETTE[index if proba.shape[1] <= len(trees.PALETTE) else place]
        pixel = np.round(false * (RIGHT - LEFT)) + np.round(true * (BOTTOM - TOP))
        visible = np.diff(pixel, prepend=-1) > 0
        chart.line(false[visible], true[visible], colour)
        legend.append((colour, f"{name}: AUC {np.trapezoid(true, false):.3f}"))
    return {"chart": chart.svg(), "legend": legend} if legend else None


def residual_section(y: ArrayLike, predicted: ArrayLike, weight: Array) -> dict[str, Any]:
    actual, guessed = np.asarray(y, float), np.asarray(predicted, float)
    residual, blue = actual - guessed, trees.PALETTE[0]
    drawn = np.random.default_rng(0).choice(len(actual), min(DOTS, len(actual)), replace=False)
    opacity = 0.3 if len(drawn) > 300 else 0.6

    both = np.append(actual[drawn], guessed[drawn])
    fit = Chart(Axis.linear("Predicted", both), Axis.linear("Actual", both))
    fit.dots(guessed[drawn], actual[drawn], blue, opacity=opacity)
    fit.guide([fit.x.low, fit.x.high], [fit.y.low, fit.y.high])

    errors = Chart(Axis.linear("Predicted", guessed[drawn]), Axis.linear("Residual", [0, *residual[drawn]]))
    errors.dots(guessed[drawn], residual[drawn], blue, opacity=opacity)
    errors.guide([errors.x.low, errors.x.high], 0)

    low, high = np.quantile(residual, [0.005, 0.995], method="nearest")
    across = Axis.linear("Residual", [low, 0, high])
    bins = min(int(len(actual) ** 0.5) | 1, BINS)
    counts, edges = np.histogram(residual.clip(low, high), bins, (across.low, across.high), weights=weight)
    histogram = Chart(across, Axis.linear("Share of rows", [0, counts.max() / counts.sum()]))
    histogram.bars((edges[1:] + edges[:-1]) / 2, 0, counts / counts.sum(), blue, (RIGHT - LEFT) / bins - 1)
    histogram.guide(0, [0, histogram.y.high])
    return {"fit": fit.svg(), "errors": errors.svg(), "histogram": histogram.svg(), "drawn": len(drawn)}
