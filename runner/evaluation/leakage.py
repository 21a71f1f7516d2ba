"""Signs that a score is too good to trust: rows repeated across the folds, or a copy of the target."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from runner.data import Dataset, Rows
from runner.evaluation.folds import Fold

FEWEST_ROWS = 30  # in a smaller table, repeats and perfect columns are a textbook's doing
NOTABLE = 0.15  # the share of test rows that must be repeats
SAMPLE_ROWS, SAMPLE_CELLS = 10_000, 2_000_000  # on which columns are compared with the target
COPIED = {"classification": 0.95, "regression": 0.99}  # the share of the target's variation explained


def leakage_warnings(dataset: Dataset, folds: Sequence[Fold]) -> list[str]:
    """What a run should print about its score; nothing for a sound table."""
    n, found = len(dataset.y), []
    if n < FEWEST_ROWS:
        return []
    if share := _repeated([dataset], [fold for fold in folds if fold.repeat == 0]):
        found.append(
            f"{share:.0%} of the rows tested in the folds also occur among the rows trained on, more than "
            "chance gives. Remove the copies, or keep them together with cv=group."
        )
    if dataset.test is not None:
        test = Fold(0, 0, np.arange(n, n + len(dataset.test.X)))
        if share := _repeated([dataset, dataset.test], [test]):
            found.append(f"{share:.0%} of the rows of dataset.test also occur among the training rows.")
    if copies := _copies_of_target(dataset):
        found.append(
            f"{' or '.join(copies[:3])} alone all but gives {dataset.y.name}. If it is not known before "
            "the outcome, leave it out with dataset.drop."
        )
    return [f"The score may be too good to trust: {finding}" for finding in found]


def _repeated(parts: list[Dataset | Rows], folds: Sequence[Fold]) -> float:
    """The share of test rows with a copy among their training rows, or 0 if chance explains it."""
    if not folds:
        return 0
    enough = NOTABLE * sum(len(fold.test) for fold in folds)
    rows = np.zeros(sum(len(part.X) for part in parts), np.uint64)
    for j, column in enumerate(_hashed_columns(parts), 1):
        rows += column
        if (
            j.bit_count() == 1 and _count_repeats(rows) < enough / 2
        ):  # most tables leave after a column or two
            return 0
    y = pd.factorize(pd.concat([part.y for part in parts]))[0]
    labelled = rows + pd.util.hash_array(y)
    share = _share_seen(labelled, folds)
    if share < NOTABLE:
        return 0
    by_chance = not _are_multiples(labelled) and (_targets_differ(rows, y) or _are_crowded(parts, rows))
    return 0 if by_chance else share


def _are_multiples(rows: np.ndarray) -> bool:
    """Whether far more rows come exactly k times than independent draws from any distribution allow.

    If N[k] different rows come k times, such draws give about N[k]^2 <= (k+1)/k N[k-1] N[k+1].
    """
    N = np.append(np.bincount(np.unique(rows, return_counts=True)[1]), 0)
    k = np.arange(2, len(N) - 1)
    allowed = np.sqrt((k + 1) / k * (N[k - 1] + 3) * (N[k + 1] + 3))
    return bool(((N[k] > 2 * allowed) & (k * N[k] > NOTABLE * len(rows) / 2)).any())


def _targets_differ(rows: np.ndarray, y: np.ndarray) -> bool:
    """Copies have one target; rows that agree by chance often do not."""
    order = np.argsort(rows)
    return bool((np.diff(y[order])[np.diff(rows[order]) == 0] != 0).mean() > _gini(y) / 4)


def _are_crowded(parts: list[Dataset | Rows], rows: np.ndarray) -> bool:
    """Where rows agree by chance, more nearly agree: in all but a column, or two that are one-hot."""
    distinct, first, counts = np.unique(rows, return_index=True, return_counts=True)
    if len(distinct) < len(rows) / 10:
        return True
    ignored, needed = (column[first] for column in _hashed_columns(parts)), (counts > 1).sum() / 2
    if parts[0].X.shape[1] > 3:
        ignored, needed = (left + right for left, right in pairwise(ignored)), 4 * needed
    return bool(sum(_count_repeats(distinct - part) for part in ignored) >= needed)


def _hashed_columns(parts: list[Dataset | Rows]) -> Iterator[np.ndarray]:
    """Each column as numbers whose sum over the columns is equal for equal rows."""
    for j, name in enumerate(parts[0].X):
        values = np.concatenate([_numbers(part.X[name]) for part in parts])
        yield pd.util.hash_array(pd.util.hash_array(values) + np.uint64(j + 1))


def _numbers(column: pd.Series) -> np.ndarray:
    return column.cat.codes.to_numpy(np.int32) if column.dtype == "category" else column.to_numpy()


def _count_repeats(keys: np.ndarray) -> int:
    return int((np.diff(np.sort(keys)) == 0).sum())


def _share_seen(keys: np.ndarray, folds: Sequence[Fold]) -> float:
    """The share of test rows whose key is also among their fold's training rows."""
    ids = pd.factorize(keys)[0]
    total, seen = np.bincount(ids), 0
    for fold in folds:
        tested, counts = np.unique(ids[fold.test], return_counts=True)
        trained = total[tested] > counts if fold.only is None else np.isin(tested, ids[fold.only])
        seen += counts[trained].sum()
    return seen / sum(len(fold.test) for fold in folds)


def _gini(classes: np.ndarray) -> float:
    """The chance that two rows differ in class."""
    return 1 - float(((np.bincount(classes) / len(classes)) ** 2).sum())


def _copies_of_target(dataset: Dataset) -> list[str]:
    """The columns in whose order neighbouring rows have nearly the same target."""
    n, width = dataset.X.shape
    size = min(n, SAMPLE_ROWS, max(FEWEST_ROWS * 10, SAMPLE_CELLS // width))
    sample = np.random.default_rng(0).choice(n, size, replace=False)
    classes = dataset.task == "classification"
    y = pd.factorize(dataset.y.iloc[sample])[0] if classes else dataset.y.iloc[sample].rank().to_numpy()
    by_chance = _gini(y) if classes else 2 * y.var()
    if by_chance * size < 10:  # a few rows of a rare class may stand together by luck
        return []
    copies = []
    for name, column in dataset.X.items():
        values = _numbers(column)[sample]
        order = np.argsort(values, kind="stable")
        steps = np.diff(y[order])
        if column.dtype == "category":  # levels have no order, so only rows of one level are neighbours
            steps = steps[np.diff(values[order]) == 0]
        changes = np.count_nonzero(steps) if classes else (steps**2).sum()
        if classes and column.dtype != "category":  # even a copy passes from each class to the next
            changes -= y.max()
        if len(steps) >= size / 2 and changes <= (1 - COPIED[dataset.task]) * by_chance * len(steps):
            copies.append(str(name))
    return copies
