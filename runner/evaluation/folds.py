"""Divide the rows into training and test sets. The folds depend only on the data, `cv` and the seed.

`strata` holds each row's class as a number, or zeros for regression.
"""

from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from trees import InputError, stratified_order

MAX_FITS = 10_000


@dataclass(frozen=True)
class Fold:
    repeat: int
    number: int
    test: np.ndarray
    only: np.ndarray | None = None  # the rows to train on, if not all the others; by time, oldest first

    def train(self, n_rows: int) -> np.ndarray:
        return np.delete(np.arange(n_rows, dtype=np.int32), self.test) if self.only is None else self.only


@dataclass(frozen=True)
class Plan:
    folds: list[Fold]
    notes: list[str] = field(default_factory=list)
    groups: np.ndarray | None = None  # each row's group, as a number
    order: np.ndarray | None = None  # all rows, oldest first
    moments: np.ndarray | None = None  # each row's rank in time

    def trains_on_all_the_past(self, fold: Fold) -> bool:
        if self.moments is None or fold.only is None:
            return False
        return len(fold.only) == np.count_nonzero(self.moments < self.moments[fold.test].min())

    def inside(self, rows: np.ndarray, strata: np.ndarray, k: int, seed: int) -> list[Fold]:
        """Folds of some training rows that respect groups and time as these do, as positions in `rows`."""
        if self.moments is not None:
            return by_time(self.moments[rows], k).folds
        groups = None if self.groups is None else pd.factorize(self.groups[rows])[0]
        return k_fold(strata[rows], groups, k, 1, seed).folds


def k_fold(strata: np.ndarray, groups: np.ndarray | None, wanted: int, repeats: int, seed: int) -> Plan:
    units, noun = (len(strata), "rows") if groups is None else (int(groups.max()) + 1, "groups")
    if units < 2:
        raise InputError("cv.column has the same value in every row, so there is no group to test on.")
    k = min(wanted, units)
    _check_count(k * repeats)
    notes = [f"There are only {units} {noun}, so {k} folds are used, not {wanted}."] if k < wanted else []
    rng, folds = np.random.default_rng(seed), []
    for repeat in range(repeats):
        home = _deal(strata, k, rng) if groups is None else _deal_groups(strata, groups, k, rng)
        folds += [Fold(repeat, number, np.flatnonzero(home == number)) for number in range(k)]
    return Plan(folds, notes, groups)


def by_group(strata: np.ndarray, column: pd.Series, wanted: int, repeats: int, seed: int) -> Plan:
    return k_fold(strata, pd.factorize(column)[0], wanted, repeats, seed)


def one_by_one(n_rows: int) -> Plan:
    _check_count(n_rows)
    return Plan([Fold(0, row, np.array([row])) for row in range(n_rows)])


def held_out(strata: np.ndarray, share: float, repeats: int, seed: int) -> Plan:
    _check_count(repeats)
    n, rng = len(strata), np.random.default_rng(seed)
    size = min(max(round(n * share), 1), n - 1)
    evenly = (2 * np.arange(size) + 1) * n // (2 * size)
    return Plan(
        [Fold(repeat, 0, np.sort(stratified_order(strata, rng)[evenly])) for repeat in range(repeats)]
    )


def given(column: pd.Series) -> Plan:
    """Each value is a fold. Rows marked -1 or `train` are only trained on."""
    home, values = pd.factorize(column, sort=True)
    tested = [code for code, value in enumerate(values) if str(value).lower() not in ("-1", "-1.0", "train")]
    if len(values) < 2 or not tested:
        raise InputError(f"cv.column '{column.name}' must mark some rows to test on and some to train on.")
    _check_count(len(tested))
    return Plan([Fold(0, number, np.flatnonzero(home == code)) for number, code in enumerate(tested)])


def by_splitter(splitter: Any, X: pd.DataFrame, y: pd.Series, column: pd.Series | None) -> Plan:
    """The folds of a scikit-learn splitter. A new repeat starts where a row is tested again."""
    name, n = type(splitter).__name__, len(y)
    if not hasattr(splitter, "split"):
        raise InputError(f"The _target_ of cv, {name}, needs the method split(X, y, groups).")
    try:
        splits = splitter.split(X, y.to_numpy(), None if column is None else column.to_numpy())
        pairs = [(np.arange(n)[train], np.arange(n)[test]) for train, test in islice(splits, MAX_FITS + 1)]
    except (ValueError, TypeError, IndexError) as error:
        advice = " cv.column names the groups." if column is None and "groups" in str(error) else ""
        raise InputError(f"{name} cannot split these rows: {error}{advice}") from error
    _check_count(len(pairs))
    if not pairs or not all(len(train) and len(test) for train, test in pairs):
        raise InputError(f"{name} must give at least one fold, each with rows to train and to test on.")
    in_time = len(pairs) > 1 and all(train.max() < test.min() for train, test in pairs)
    folds, repeat, number, tested = [], 0, 0, np.zeros(n, bool)
    for train, test in pairs:
        if np.bincount(np.concatenate([train, test])).max() > 1:
            raise InputError(f"{name} puts a row twice in one fold. No test row may be trained on.")
        if tested[test].any():
            repeat, number, tested = repeat + 1, 0, np.zeros(n, bool)
        folds.append(
            Fold(repeat, number, np.sort(test), np.sort(train) if len(train) + len(test) < n else None)
        )
        number, tested[test] = number + 1, True
    order = np.arange(n) if in_time else None
    return Plan(folds, [], None if column is None else pd.factorize(column)[0], order, order)


def _check_count(fits: int) -> None:
    if fits > MAX_FITS:
        raise InputError(f"{fits:,} folds is past the limit of {MAX_FITS:,}. Use cv=kfold with fewer folds.")


def _deal(strata: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Deal the rows out like cards, class after class, so that every fold gets its share of each."""
    home = np.empty(len(strata), np.int16)  # holds MAX_FITS
    home[stratified_order(strata, rng)] = np.arange(len(strata), dtype=np.int32) % k
    return home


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


def moments_of(column: pd.Series | None, n_rows: int) -> np.ndarray:
    """Each row's rank in time; simultaneous rows share one. Without a column, the file's order."""
    if column is None:
        return np.arange(n_rows)
    if not (pd.api.types.is_numeric_dtype(column) or pd.api.types.is_datetime64_any_dtype(column)):
        raise InputError(
            f"cv.column '{column.name}' holds text such as '{column.iloc[0]}', not dates or numbers."
        )
    return pd.factorize(column, sort=True)[0]


def by_time(moments: np.ndarray, wanted_folds: int) -> Plan:
    """Cut the timeline into folds + 1 blocks, never within a moment; test on each block but the first."""
    order = np.argsort(moments, kind="stable")
    n = len(order)
    changes = np.flatnonzero(np.diff(moments[order])) + 1
    if not len(changes):
        raise InputError("cv.column has the same time in every row, so there is no future to test on.")
    k = min(wanted_folds, len(changes))
    _check_count(k)
    wanted = np.searchsorted(changes, np.arange(1, k + 1) * n // (k + 1))
    cuts = [*np.unique(changes if k == len(changes) else changes[wanted.clip(max=len(changes) - 1)]), n]
    folds = [Fold(0, i, order[cuts[i] : cuts[i + 1]], order[: cuts[i]]) for i in range(len(cuts) - 1)]
    fewer = f"Rows of the same time stay together, so {len(folds)} folds are used, not {wanted_folds}."
    return Plan(folds, [fewer] if len(folds) < wanted_folds else [], order=order, moments=moments)
