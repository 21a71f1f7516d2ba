"""Divide the rows into training and test sets. The folds depend only on the data, `cv` and the seed."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from runner.config.schema import CVConfig, HoldoutConfig
from trees import InputError

MAX_FITS = 10_000


@dataclass(frozen=True)
class Fold:
    repeat: int
    number: int
    test: np.ndarray
    past: np.ndarray | None = None  # in time order, the only rows to train on

    def train(self, n_rows: int) -> np.ndarray:
        return np.delete(np.arange(n_rows), self.test) if self.past is None else self.past


@dataclass(frozen=True)
class Plan:
    folds: list[Fold]
    notes: list[str] = field(default_factory=list)
    groups: np.ndarray | None = None  # each row's group, as a number
    order: np.ndarray | None = None  # all rows, oldest first


def plan_folds(cv: CVConfig, strata: np.ndarray, column: pd.Series | None, seed: int) -> Plan:
    """`strata` holds each row's class as a number, or zeros for regression."""
    if cv.name == "none":
        return Plan([])
    if len(strata) < 2:
        raise InputError("One row cannot be cross-validated. Use cv=none.")
    if column is not None and column.isna().any():
        raise InputError(f"cv.column '{column.name}' is empty in {column.isna().sum():,} rows.")
    fits = {"loo": len(strata), "holdout": cv.repeats}.get(cv.name, min(cv.folds, len(strata)) * cv.repeats)
    if fits > MAX_FITS:
        raise InputError(f"{fits:,} folds is past the limit of {MAX_FITS:,}. Use cv=kfold with fewer folds.")
    rng = np.random.default_rng(seed)
    if cv.name == "loo":
        return Plan([Fold(0, row, np.array([row])) for row in range(len(strata))])
    if cv.name == "time":
        return _by_time(cv, np.arange(len(strata)) if column is None else _moments(column))
    if isinstance(cv, HoldoutConfig):
        return Plan([Fold(repeat, 0, _held_out(strata, cv.test_size, rng)) for repeat in range(cv.repeats)])

    groups = None if column is None else pd.factorize(column)[0]
    units, noun = (len(strata), "rows") if groups is None else (int(groups.max()) + 1, "groups")
    if units < 2:
        raise InputError("cv.column has the same value in every row, so there is no group to test on.")
    k = min(cv.folds, units)
    notes = [f"There are only {units} {noun}, so {k} folds are used, not {cv.folds}."] if k < cv.folds else []
    folds = []
    for repeat in range(cv.repeats):
        home = _deal(strata, k, rng) if groups is None else _deal_groups(strata, groups, k, rng)
        folds += [Fold(repeat, number, np.flatnonzero(home == number)) for number in range(k)]
    return Plan(folds, notes, groups)


def _shuffled_by_class(strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    rows = rng.permutation(len(strata))
    return rows[np.argsort(strata[rows], kind="stable")]


def _deal(strata: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Deal the rows out like cards, class after class, so that every fold gets its share of each."""
    home = np.empty(len(strata), np.int64)
    home[_shuffled_by_class(strata, rng)] = np.arange(len(strata)) % k
    return home


def _held_out(strata: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    n = len(strata)
    size = min(max(round(n * share), 1), n - 1)
    return np.sort(_shuffled_by_class(strata, rng)[(2 * np.arange(size) + 1) * n // (2 * size)])


def _deal_groups(strata: np.ndarray, groups: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Give each group in turn to the fold that has the fewest rows in groups of its commonest class."""
    size = np.bincount(groups)
    n_classes = int(strata.max()) + 1
    pairs, counts = np.unique(groups * n_classes + strata, return_counts=True)
    commonest_last = np.lexsort((counts, pairs // n_classes))
    ends = np.cumsum(np.bincount(pairs // n_classes)) - 1
    label = pairs[commonest_last[ends]] % n_classes

    # Large groups go first, so that small ones can even the folds out; the jitter varies the repeats.
    turns = np.argsort(-size * rng.uniform(1, 2, len(size)))
    of_class, total = [[0] * k for _ in range(n_classes)], [0] * k
    home = np.empty(len(size), np.int64)
    for group, rows, kind in zip(turns.tolist(), size[turns].tolist(), label[turns].tolist(), strict=True):
        home[group] = fold = min(zip(of_class[kind], total, range(k), strict=True))[2]
        of_class[kind][fold] += rows
        total[fold] += rows
    return home[groups]


def _moments(column: pd.Series) -> np.ndarray:
    """Each row's rank in time; simultaneous rows share one."""
    if not (pd.api.types.is_numeric_dtype(column) or pd.api.types.is_datetime64_any_dtype(column)):
        raise InputError(
            f"cv.column '{column.name}' holds text such as '{column.iloc[0]}', not dates or numbers."
        )
    return pd.factorize(column, sort=True)[0]


def _by_time(cv: CVConfig, moments: np.ndarray) -> Plan:
    """Cut the timeline into folds + 1 blocks, never within a moment; test on each block but the first."""
    order = np.argsort(moments, kind="stable")
    n = len(order)
    changes = np.flatnonzero(np.diff(moments[order])) + 1
    if not len(changes):
        raise InputError("cv.column has the same time in every row, so there is no future to test on.")
    k = min(cv.folds, len(changes))
    wanted = np.searchsorted(changes, np.arange(1, k + 1) * n // (k + 1))
    cuts = [*np.unique(changes if k == len(changes) else changes[wanted.clip(max=len(changes) - 1)]), n]
    folds = [Fold(0, i, order[cuts[i] : cuts[i + 1]], order[: cuts[i]]) for i in range(len(cuts) - 1)]
    fewer = f"Rows of the same time stay together, so {len(folds)} folds are used, not {cv.folds}."
    return Plan(folds, [fewer] if len(folds) < cv.folds else [], order=order)
