"""Apply a scikit-learn scorer to predictions that have already been made."""

import threading
import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer

from runner.evaluation.outcomes import Outcomes

_warning_filters = threading.Lock()  # they are global, and folds are scored on threads


class Replay(BaseEstimator):
    """A scorer wants an estimator to ask. This one repeats the answers that it was given."""

    def __init__(self, predicted: np.ndarray, proba: np.ndarray | None = None) -> None:
        self.predicted, self.proba = predicted, proba

    def predict(self, X: Any) -> np.ndarray:
        return self.predicted


class ReplayedRegressor(RegressorMixin, Replay):
    pass


class ReplayedClassifier(ClassifierMixin, Replay):
    classes_: np.ndarray

    def predict_proba(self, X: Any) -> np.ndarray:
        if self.proba is None:
            raise ValueError("The estimator gives no probabilities.")
        return self.proba


def apply_scorer(name: str, rows: Outcomes, on_warning: Any = "ignore") -> float:
    """The score with scikit-learn's sign, so that more is better. Raises what the scorer raises."""
    y, predicted, proba = rows.y, rows.predicted, rows.proba
    if rows.n_classes == 2 and rows.positive == 0:  # scorers such as f1 take class 1 as the positive one
        y, predicted, proba = 1 - y, 1 - predicted, None if proba is None else proba[:, ::-1]
    replay: Any = ReplayedRegressor(predicted)
    if rows.n_classes:
        replay = ReplayedClassifier(predicted, proba)
        replay.classes_ = np.arange(rows.n_classes)
    weights = {} if (rows.weight == 1).all() else {"sample_weight": rows.weight}
    with _warning_filters, warnings.catch_warnings(action=on_warning):
        return float(get_scorer(name)(replay, None, y, **weights))


def task_and_units(name: str) -> tuple[str, bool]:
    """A scorer's task, and whether it is in the target's units. It declares neither, so it is tried."""
    y, predicted = np.array([1000.5, 2000.5, 4000.5]), np.array([1500.5, 2500.5, 3000.5])
    try:
        small, large = (
            apply_scorer(name, Outcomes(y * scale, predicted * scale, np.ones(3)), on_warning="error")
            for scale in (1, 11)
        )
    except (ValueError, AttributeError, UserWarning):  # it wants classes, or their probabilities
        return "classification", False
    return "regression", not np.isclose(small, large, rtol=0.1)
