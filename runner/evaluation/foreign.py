"""An estimator that is not ours, behind an encoding that is learned from its training rows alone."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import ThreadpoolController

from trees import InputError, Meaningless

MOST_LEVELS = 50  # the commonest of a column get a 0/1 column each, and the rest share one


def prepare(estimator: Any, task: str, weighted: bool, seed: int) -> None:
    """Refuse an estimator that does not suit the table, and seed it."""
    name = type(estimator).__name__
    if not all(hasattr(estimator, method) for method in ("fit", "predict", "get_params", "__sklearn_tags__")):
        raise InputError(f"The _target_ of algo, {name}, must be a BaseEstimator with fit and predict.")
    kind = get_tags(estimator).estimator_type
    if kind not in (None, "regressor" if task == "regression" else "classifier"):
        raise Meaningless(f"{name} is a {kind}, but the task is {task}.")
    if weighted and _weight_key(estimator) is None:
        raise Meaningless(f"{name} takes no sample weights, so it has no meaning with dataset.weight.")
    unseeded = [k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None]
    estimator.set_params(**dict.fromkeys(unseeded, seed))


def _weight_key(estimator: Any) -> str | None:
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        return f"{step}__{key}" if (key := _weight_key(last)) else None
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


class Encoding:
    """Numbers stay, dates become days, and levels become 0/1 columns.

    With `fill`, a missing number becomes the median, and a 0/1 column says that it was missing.
    """

    def __init__(self, X: pd.DataFrame, fill: bool) -> None:
        self.levels: dict[Any, tuple[pd.Index, bool]] = {}  # and whether some rows have none of them
        self.fills: dict[Any, tuple[float, bool]] = {}  # and whether some rows need it
        for name, column in X.items():
            if column.dtype.kind not in "fM":
                counts = column.value_counts()
                common = counts[counts > 0].head(MOST_LEVELS)
                self.levels[name] = pd.Index(common.index.tolist()).sort_values(), common.sum() < len(X)
            elif fill:
                known = _numbers(column.dropna())
                self.fills[name] = float(np.median(known)) if len(known) else 0.0, len(known) < len(X)

    def __call__(self, X: pd.DataFrame) -> np.ndarray:
        parts = []
        for name, column in X.items():
            if name in self.levels:
                levels, has_others = self.levels[name]
                parts.append(levels.get_indexer(column)[:, None] == np.arange(-int(has_others), len(levels)))
            elif name in self.fills:
                (median, had_gaps), gaps = self.fills[name], column.isna().to_numpy()
                parts += [np.where(gaps, median, _numbers(column)), *([gaps] if had_gaps else [])]
            else:
                parts.append(_numbers(column))
        return np.column_stack(parts).astype(float, copy=False)


def _numbers(column: pd.Series) -> np.ndarray:
    if column.dtype.kind == "M":
        return (column.to_numpy() - np.datetime64(0, "D")) / np.timedelta64(1, "D")
    return column.to_numpy(float)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@dataclass
class ForeignModel:
    """Takes the reader's typed columns, as our estimators do."""

    estimator: Any
    threads: int

    def fit(self, X: pd.DataFrame, y: np.ndarray, weight: np.ndarray | None) -> Self:
        self.encode = Encoding(X, fill=not get_tags(self.estimator).input_tags.allow_nan)
        self._call("fit", X, y, **({} if weight is None else {str(_weight_key(self.estimator)): weight}))
        self.classes_ = getattr(self.estimator, "classes_", np.unique(y))
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return np.ravel(self._call("predict", X))

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray | None:
        return self._call("predict_proba", X) if hasattr(self.estimator, "predict_proba") else None

    def _call(self, method: str, X: pd.DataFrame, *args: Any, **keywords: Any) -> Any:
        numbers = self.encode(X)
        try:
            with _thread_pools().limit(limits=self.threads, user_api="openmp"):
                return getattr(self.estimator, method)(numbers, *args, **keywords)
        except ValueError as error:
            raise InputError(f"{type(self.estimator).__name__} could not {method}: {error}") from error
