"""How well probabilities rank and match held-out rows: ROC, gains, lift, precision-recall, calibration."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from runner.artifacts.figures import percent, score
from runner.artifacts.report.chart import Axis, Chart
from runner.artifacts.report.held_out import commonest
from runner.artifacts.results import Results
from runner.evaluation.outcomes import Ranking

SECOND = "#1c2430"  # the test file's colour, which no class has
DRAWN_CLASSES = 20
CALIBRATION_BINS = 10
LIFT_SHARES = np.arange(1, 101) / 100


class Series(NamedTuple):
    name: str
    colour: str
    ranking: Ranking


def ranking_figures(results: Results, names: Sequence[str], colours: Sequence[str]) -> list[dict[str, Any]]:
    """A line for each set of held-out rows; without a positive class, for each class in the first set."""
    series = _series(results, names, colours)
    if not series:
        return []
    rankings, colours = [one.ranking for one in series], [one.colour for one in series]

    def figure(key: str, title: str, chart: Markup, caption: str, facts: list[str]) -> dict[str, Any]:
        legend = [(one.colour, one.name + fact) for one, fact in zip(series, facts, strict=True)]
        return {"id": key, "title": title, "chart": chart, "caption": caption, "legend": legend}

    return [
        figure(
            "roc",
            "ROC",
            _recall_against(
                ("False positive rate", "True positive rate"),
                [r.false_positive_rate for r in rankings],
                series,
            ),
            "KS is the curve's greatest distance from the diagonal.",
            [f": AUC {score(r.auc())}, KS {score(r.ks())}" for r in rankings],
        ),
        figure(
            "gains",
            "Cumulative gains",
            _recall_against(("Rows taken", "Share of the class found"), [r.share for r in rankings], series),
            "How much of the class is found by taking the likeliest rows first.",
            [f": {percent(min(0.1 * r.lift(0.1), 1))} in the top 10%" for r in rankings],
        ),
        figure(
            "lift",
            "Lift",
            _lift(rankings, colours),
            "The class's rate in the likeliest rows, over its rate in all.",
            [f": {r.lift(0.1):.2f} in the top 10%" for r in rankings],
        ),
        figure(
            "precision-recall",
            "Precision and recall",
            _precision_recall(rankings, colours),
            "Each step is a possible cut-off.",
            [f": average precision {score(r.average_precision())}" for r in rankings],
        ),
        figure(
            "calibration",
            "Calibration",
            _calibration(rankings, colours),
            "Rows in up to ten groups by probability. Well calibrated ones lie on the dashed line.",
            [""] * len(series),
        ),
    ]


def _series(results: Results, names: Sequence[str], colours: Sequence[str]) -> list[Series]:
    k = results.positive
    if k is not None:
        parts = [part for part in results.scored if k in part.outcomes.rankings]
        return [
            Series(part.name, colour, part.outcomes.rankings[k])
            for part, colour in zip(parts, (colours[k], SECOND), strict=False)
        ]
    rows = results.scored[0].outcomes
    drawn = [k for k in commonest(rows, DRAWN_CLASSES) if k in rows.rankings]
    return [Series(names[k], colours[k], rows.rankings[k]) for k in drawn]


def _recall_against(titles: tuple[str, str], across: list[np.ndarray], series: list[Series]) -> Markup:
    """ROC and gains differ only in what lies along the bottom."""
    chart = Chart(*map(Axis.shares, titles))
    chart.guide([0, 1], [0, 1])
    for x, one in zip(across, series, strict=True):
        chart.curve(np.append(0, x), np.append(0, one.ranking.recall), one.colour)
    return chart.svg()


def _lift(rankings: list[Ranking], colours: list[str]) -> Markup:
    lifts = [ranking.lift(LIFT_SHARES) for ranking in rankings]
    chart = Chart(Axis.shares("Rows taken"), Axis.linear("Lift", [0, np.max(lifts)]))
    chart.guide([0, 1], 1)
    for lift, colour in zip(lifts, colours, strict=True):
        chart.line(LIFT_SHARES, lift, colour)
    return chart.svg()


def _precision_recall(rankings: list[Ranking], colours: list[str]) -> Markup:
    """Drawn in steps, so that the area is the average precision."""
    chart = Chart(Axis.shares("Recall"), Axis.shares("Precision"))
    for ranking, colour in zip(rankings, colours, strict=True):
        chart.curve(np.append(0, ranking.recall.repeat(2)[:-1]), ranking.precision.repeat(2), colour)
    return chart.svg()


def calibration(ranking: Ranking) -> tuple[np.ndarray, np.ndarray]:
    """The mean probability and the actual rate in groups of about equal size. Tied rows stay together."""
    rows = ranking.positives + ranking.negatives
    middle = ranking.share - rows / rows.sum() / 2
    group = np.unique((middle * CALIBRATION_BINS).astype(int), return_inverse=True)[1]
    size = np.bincount(group, rows)
    return np.bincount(group, rows * ranking.probability) / size, np.bincount(group, ranking.positives) / size


def _calibration(rankings: list[Ranking], colours: list[str]) -> Markup:
    points = [calibration(ranking) for ranking in rankings]
    most = max(np.max(pair) for pair in points)
    chart = Chart(Axis.shares("Predicted probability", most), Axis.shares("Actual rate", most))
    chart.guide([0, most], [0, most])
    for (predicted, actual), colour in zip(points, colours, strict=True):
        chart.line(predicted, actual, colour)
        chart.dots(predicted, actual, colour, 6)
    return chart.svg()
