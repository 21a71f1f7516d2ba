"""A dataset that is loaded, encoded and divided into folds once, for all the jobs in a process."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

import trees
from runner.config.schema import Config
from runner.data import Dataset, load_dataset
from runner.evaluation.splitters import Plan, plan_folds


@dataclass(frozen=True, eq=False)
class Data:
    dataset: Dataset
    threads: int | None

    @cached_property
    def table(self) -> trees.Table:
        return trees.Table(self.dataset.X, n_jobs=self.threads)

    @cached_property
    def classes(self) -> pd.Index | None:
        if self.dataset.task == "regression":
            return None
        return pd.Index(self.dataset.y.unique().tolist()).sort_values()

    @cached_property
    def y(self) -> np.ndarray:
        """Each row's position in `classes`, or its number."""
        y = self.dataset.y
        return y.to_numpy(float) if self.classes is None else self.classes.get_indexer(y)

    @cached_property
    def weight(self) -> np.ndarray:
        return np.ones(len(self.y)) if self.dataset.weight is None else np.asarray(self.dataset.weight, float)


@dataclass(frozen=True, eq=False)
class Problem:
    data: Data
    plan: Plan
    column: pd.Series | None  # of groups or times

    @cached_property
    def digest(self) -> str:
        """Equal for the same rows, target and folds, so that trees on different columns can be compared."""
        data = self.data
        digest = hashlib.sha256(repr((data.dataset.source, data.dataset.y.name, data.dataset.task)).encode())
        for values in (data.dataset.source_rows, data.y, data.weight):
            digest.update(np.asarray(values).tobytes())
        for fold in self.plan.folds:
            digest.update(f"{fold.repeat} {fold.number} {len(fold.test)}".encode() + fold.test.tobytes())
        for rows in (self.plan.groups, self.plan.order):
            digest.update(b"-" if rows is None else rows.tobytes())
        return digest.hexdigest()[:16]


# Only the latest of each is kept: a sweep runs its jobs dataset by dataset.
_data: dict[str, Data] = {}
_problem: dict[str, Problem] = {}


def load_problem(config: Config, command: str, threads: int | None) -> Problem:
    """`command` identifies this invocation, so that a later one reads the file again."""
    name = getattr(config.cv, "column", None)
    data_key = repr((command, config.dataset, name, config.dataset.source == "synthetic" and config.seed))
    key = repr((data_key, config.cv, config.seed))
    if key not in _problem:
        _problem.clear()
        if data_key not in _data:
            _data.clear()
            _data[data_key] = Data(load_dataset(config.dataset, config.seed, [name] if name else []), threads)
        data = _data[data_key]
        column = data.dataset.aside[name] if name else None
        strata = np.zeros(len(data.y), np.int64) if data.classes is None else data.y
        _problem[key] = Problem(data, plan_folds(config.cv, strata, column, config.seed), column)
    return _problem[key]
