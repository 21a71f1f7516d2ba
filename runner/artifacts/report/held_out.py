"""What held-out predictions show: confusion and scores by class, or residuals."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import trees
from runner.artifacts.report.chart import LEFT, RIGHT, Axis, Chart
from runner.evaluation.outcomes import Outcomes

MATRIX_CLASSES = 30
LISTED_CLASSES = 200
DOTS = 1_500
BINS = 35


def commonest(rows: Outcomes, count: int) -> list[int]:
    """So many classes, in their own order."""
    return np.sort(np.argsort(-rows.tallies[0], kind="stable")[:count]).tolist()


def class_section(rows: Outcomes, names: Sequence[str]) -> dict[str, Any]:
    support, called, right = rows.tallies
    with np.errstate(invalid="ignore"):
        scores = np.column_stack([right / called, right / support, 2 * right / (called + support)])
    shown = commonest(rows, MATRIX_CLASSES)
    heads = [names[i] for i in shown]
    if rows.n_classes > len(shown):
        heads.append(f"{rows.n_classes - len(shown):,} others")
    place, k = np.full(rows.n_classes, len(shown)), len(heads)
    place[shown] = np.arange(len(shown))
    cells = np.bincount(place[rows.y] * k + place[rows.predicted], rows.weight, k * k).reshape(k, k)
    shares = cells / np.maximum(cells.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    return {
        "n_classes": rows.n_classes,
        "heads": heads,
        "matrix": [list(zip(*row, strict=True)) for row in zip(cells.tolist(), shares.tolist(), strict=True)],
        "scores": [(names[i], *scores[i], support[i]) for i in commonest(rows, LISTED_CLASSES)],
    }


def residual_section(rows: Outcomes) -> dict[str, Any]:
    actual, guessed, weight = rows.y, rows.predicted, rows.weight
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
