"""One record for each score, defined as in scikit-learn. NaN stands for a score that is undefined.

The usual ones are computed here because scikit-learn's checks take longer than a small tree's fit.
To add one, write its formula and give it a line in METRICS.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from runner.console.cli import unknown
from runner.evaluation.outcomes import Outcomes, Ranking
from trees import InputError

NAN = float("nan")
MORE_IS_BETTER, LESS_IS_BETTER = -1, 1


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    task: str
    formula: Callable[[Outcomes], float]
    sign: int  # sign * score is a loss: less is better
    has_units: bool = False  # in the target's units, so only ratios compare across datasets
    row_average: bool = False  # a mean over rows, so meaningful in a fold of any size
    chance: float | None = None  # of a score of ranking: what any constant prediction gets

    @property
    def heading(self) -> str:
        """The title at the start of a line. scikit-learn's names keep their spelling."""
        return self.title[0].upper() + self.title[1:] if self.name in METRICS else self.title


def accuracy(rows: Outcomes) -> float:
    actual, _, right = rows.tallies
    return right.sum() / actual.sum()


def balanced_accuracy(rows: Outcomes) -> float:
    actual, _, right = rows.tallies
    present = actual > 0
    return (right[present] / actual[present]).mean()


def f1_macro(rows: Outcomes) -> float:
    actual, called, right = rows.tallies
    seen = actual + called > 0
    return (2 * right[seen] / (actual + called)[seen]).mean()


def roc_auc(rows: Outcomes) -> float:
    areas = [ranking.auc() for ranking in rows.rankings.values()]
    return float(np.mean(areas)) if areas else NAN


def _of_interest(measure: Callable[[Ranking], float], rows: Outcomes) -> float:
    """A measure of the positive class's ranking; without one, its mean over the classes."""
    found = [measure(ranking) for k, ranking in rows.rankings.items() if rows.positive in (k, None)]
    return float(np.mean(found)) if found else NAN


def ks(rows: Outcomes) -> float:
    return _of_interest(Ranking.ks, rows)


def average_precision(rows: Outcomes) -> float:
    return _of_interest(Ranking.average_precision, rows)


def lift(rows: Outcomes) -> float:
    return _of_interest(Ranking.lift, rows)


def brier(rows: Outcomes) -> float:
    """The squared error of the probabilities, summed over the classes, and halved for two."""
    if rows.proba is None:
        return NAN
    squares = np.einsum("ij,ij->i", rows.proba, rows.proba) - 2 * _probability_of_truth(rows) + 1
    return rows.mean(squares) / (2 if rows.n_classes == 2 else 1)


def _probability_of_truth(rows: Outcomes) -> np.ndarray:
    assert rows.proba is not None
    return rows.proba[np.arange(len(rows.y)), rows.y]


def log_loss(rows: Outcomes) -> float:
    if rows.proba is None:
        return NAN
    tiny = np.finfo(float).eps
    return rows.mean(-np.log(_probability_of_truth(rows).clip(tiny, 1 - tiny)))


def rmse(rows: Outcomes) -> float:
    return _root_mean_square(rows, rows.y - rows.predicted)


def mae(rows: Outcomes) -> float:
    return rows.mean(np.abs(rows.y - rows.predicted))


def r2(rows: Outcomes) -> float:
    if not np.ptp(rows.y[rows.weight > 0]):
        return NAN
    return 1 - (rmse(rows) / _root_mean_square(rows, rows.y - rows.mean(rows.y))) ** 2


def _root_mean_square(rows: Outcomes, x: np.ndarray) -> float:
    scale = np.abs(x).max() or 1.0  # keeps the squares from overflowing
    return scale * np.sqrt(rows.mean((x / scale) ** 2))


# A task's first is its default.
METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "accuracy", "classification", accuracy, MORE_IS_BETTER, row_average=True),
        Metric("balanced_accuracy", "balanced accuracy", "classification", balanced_accuracy, MORE_IS_BETTER),
        Metric("f1_macro", "macro F1", "classification", f1_macro, MORE_IS_BETTER),
        Metric("roc_auc", "ROC AUC", "classification", roc_auc, MORE_IS_BETTER, chance=0.5),
        Metric("ks", "KS", "classification", ks, MORE_IS_BETTER, chance=0.0),
        Metric("lift", "lift in the top 10%", "classification", lift, MORE_IS_BETTER, chance=1.0),
        Metric("average_precision", "average precision", "classification", average_precision, MORE_IS_BETTER),
        Metric("brier", "Brier score", "classification", brier, LESS_IS_BETTER, row_average=True),
        Metric("log_loss", "log loss", "classification", log_loss, LESS_IS_BETTER, row_average=True),
        Metric("rmse", "RMSE", "regression", rmse, LESS_IS_BETTER, has_units=True),
        Metric("mae", "MAE", "regression", mae, LESS_IS_BETTER, has_units=True, row_average=True),
        Metric("r2", "R²", "regression", r2, MORE_IS_BETTER),
    )
}


@cache
def metric_named(name: str) -> Metric:
    """One of METRICS, or a scikit-learn scorer with its own name and sign."""
    if name in METRICS:
        return METRICS[name]
    from sklearn.metrics import get_scorer_names

    from runner.evaluation.scorers import task_and_units

    if name not in get_scorer_names():
        raise unknown("metric", name, dict.fromkeys([*METRICS, *get_scorer_names()]))
    task, has_units = task_and_units(name)
    return Metric(name, name, task, partial(_by_scorer, name), MORE_IS_BETTER, has_units)


def _by_scorer(name: str, rows: Outcomes) -> float:
    from runner.evaluation.scorers import apply_scorer

    try:
        return apply_scorer(name, rows)
    except ValueError:  # such as a fold that lacks a class
        return NAN


def metric_for(task: str, wanted: str | None) -> Metric:
    """The wanted metric if it suits the task, otherwise the task's default."""
    if wanted is not None and metric_named(wanted).task == task:
        return metric_named(wanted)
    return next(metric for metric in METRICS.values() if metric.task == task)


def metrics_of(task: str, wanted: str | None = None) -> list[Metric]:
    """What a run is scored by: all of ours for its task, and the wanted scorer if it suits."""
    ours = [metric for metric in METRICS.values() if metric.task == task]
    return list(dict.fromkeys([*ours, metric_for(task, wanted)]))


def score(rows: Outcomes, wanted: str | None = None) -> dict[str, float]:
    """Each of `metrics_of` by name; nothing if the rows have no weight."""
    if not rows.weight.any():
        return {}
    return {metric.name: float(metric.formula(rows)) for metric in metrics_of(rows.task, wanted)}


def check_metric(wanted: str | None, rows: Outcomes) -> None:
    """Refuse a scorer that cannot score this table at all, such as f1 with three classes."""
    name = metric_for(rows.task, wanted).name
    if name in METRICS:
        return
    from runner.evaluation.scorers import apply_scorer

    try:
        apply_scorer(name, rows)
    except (ValueError, TypeError) as error:
        raise InputError(f"metric={name} cannot score this table. scikit-learn says: {error}") from None
