"""A dataset that is loaded, encoded and divided into folds once, for all the jobs in a process."""

import hashlib
from contextlib import chdir
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

import trees
from runner.config.settings import Settings
from runner.data import Dataset, load_dataset
from runner.evaluation.folds import Plan, by_splitter
from runner.evaluation.leakage import leakage_warnings
from runner.evaluation.splitters import NoFolds, Splitter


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
    def labels(self) -> list[Any]:
        return [] if self.classes is None else self.classes.tolist()

    @cached_property
    def y(self) -> np.ndarray:
        """Each row's position in `classes`, or its number."""
        y = self.dataset.y
        if self.classes is None:
            return y.to_numpy(float)
        codes, labels = pd.factorize(y)
        return self.classes.get_indexer(labels).astype(np.int32)[codes]

    @cached_property
    def target(self) -> pd.Series:
        """The labels as categories, which each fold takes and encodes far faster than text."""
        if self.classes is None or self.classes.dtype.kind in "biuf":
            return self.dataset.y
        return pd.Series(pd.Categorical.from_codes(self.y, self.classes), name=self.dataset.y.name)

    @cached_property
    def strata(self) -> np.ndarray:
        return np.zeros(len(self.y), np.int64) if self.classes is None else self.y

    @cached_property
    def positive(self) -> int | None:
        """The position of the class of interest: the same in every fold."""
        if self.classes is None:
            return None
        if self.dataset.positive is not None:
            return self.labels.index(self.dataset.positive)
        return trees.default_positive(self.labels, np.bincount(self.y, self.weight))

    @cached_property
    def weight(self) -> np.ndarray:
        if self.dataset.weight is None:
            return np.broadcast_to(1.0, len(self.y))  # takes no memory
        return np.asarray(self.dataset.weight, float)

    def weight_of(self, rows: np.ndarray) -> np.ndarray:
        return np.broadcast_to(1.0, len(rows)) if self.dataset.weight is None else self.weight[rows]


@dataclass(frozen=True, eq=False)
class Problem:
    data: Data
    plan: Plan
    column: pd.Series | None  # of groups or times
    deep_trees: dict[str, Any] = field(default_factory=dict)  # see deep_trees.py

    @cached_property
    def notes(self) -> list[str]:
        """What a reader of the scores should know, whatever the model."""
        return [*self.plan.notes, *leakage_warnings(self.data.dataset, self.plan.folds)]

    @cached_property
    def digest(self) -> str:
        """Equal for the same rows, target and folds, so that trees on different columns can be compared."""
        data = self.data
        digest = hashlib.sha256(repr((data.dataset.source, data.dataset.y.name, data.dataset.task)).encode())
        y = data.y if data.classes is None else data.y.astype(np.int64)  # as in the digests of saved runs
        for values in (data.dataset.source_rows, y, data.weight):
            digest.update(np.ascontiguousarray(values).data)
        for fold in self.plan.folds:
            digest.update(f"{fold.repeat} {fold.number} {len(fold.test)}".encode() + fold.test.tobytes())
            if fold.only is not None and not self.plan.trains_on_all_the_past(fold):
                digest.update(fold.only.tobytes())
        for rows in (self.plan.groups, self.plan.order):
            digest.update(b"-" if rows is None else rows.tobytes())
        return digest.hexdigest()[:16]


# Only the latest of each is kept: a sweep runs its jobs dataset by dataset.
_data: dict[str, Data] = {}
_problem: dict[str, Problem] = {}


def load_problem(settings: Settings, command: str, threads: int | None) -> Problem:
    """`command` identifies this invocation, so that a later one reads the file again."""
    config, name = settings.config, settings.column
    data_key = repr((command, config.dataset, name, config.dataset.source == "synthetic" and config.seed))
    key = repr((data_key, config.cv, config.seed))
    if key not in _problem:
        _problem.clear()
        if data_key not in _data:
            _data.clear()
            with chdir(settings.cwd):
                dataset = load_dataset(config.dataset, config.seed, [name] if name else [])
            _data[data_key] = Data(dataset, threads)
        data = _data[data_key]
        column = data.dataset.aside[name] if name else None
        _problem[key] = Problem(data, _plan(settings, data, column), column)
    return _problem[key]


def _plan(settings: Settings, data: Data, column: pd.Series | None) -> Plan:
    splitter = settings.splitter()
    if len(data.y) < 2 and not isinstance(splitter, NoFolds):
        raise trees.InputError("One row cannot be cross-validated. Use cv=none.")
    if column is not None and column.isna().any():
        raise trees.InputError(f"cv.column '{column.name}' is empty in {column.isna().sum():,} rows.")
    if isinstance(splitter, Splitter):
        return splitter.plan(data.strata, column, settings.config.seed)
    return by_splitter(splitter, data.dataset.X, data.dataset.y, column)
