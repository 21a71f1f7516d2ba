"""Deal a sample's rows into those to grow on and those to judge on."""

from typing import Any

import numpy as np

from trees.data.sample import Sample
from trees.errors import InputError
from trees.kernels.records import Array

Fold = tuple[Sample, Sample]
PILOT_ROWS = 500_000


def stratified_order(strata: Array, random: np.random.Generator) -> Array:
    """The rows shuffled, then grouped by stratum. Any evenly spaced sample of this order is stratified."""
    rows = random.permutation(len(strata))
    return rows[strata[rows].argsort(kind="stable")]


def _places(sample: Sample, seed: Any, repeat: int) -> tuple[Array, int]:
    """Each row's place in a sequence of the rows, or of their groups, and the length of that sequence."""
    n_rows = len(sample)
    if sample.time_ordered:
        return np.arange(n_rows), n_rows
    random = seed
    if not hasattr(seed, "permutation"):
        random = np.random.default_rng(None if seed is None else [seed, repeat])
    if sample.groups is not None:
        _, group, sizes = np.unique(sample.groups[sample.rows], return_inverse=True, return_counts=True)
        return stratified_order(sizes, random).argsort()[group], len(sizes)
    place = np.empty(n_rows, np.int64)
    place[stratified_order(sample.klass[sample.rows], random)] = np.arange(n_rows)
    return place, n_rows


def _fold(sample: Sample, grown_on: Array, judged_on: Array) -> Fold:
    return sample.take(sample.rows[grown_on]), sample.take(sample.rows[judged_on])


def holdout(sample: Sample, fraction: float, seed: Any) -> Fold:
    """Set aside a fraction of the rows, or of the groups; in time order, the latest."""
    place, units = _places(sample, seed, 0)
    if sample.time_ordered:
        aside = place >= max(1, round(units * (1 - fraction)))
    else:
        aside = np.floor((place + 1) * fraction) > np.floor(place * fraction)
    return _fold(sample, ~aside, aside)


def pilot_fold(sample: Sample, seed: Any) -> Fold:
    """A third of the rows or groups to grow on, and another to judge on; in time order, the latest.

    Of a very large sample, the two parts have about PILOT_ROWS each.
    """
    place, units = _places(sample, seed, 0)
    count = max(3, len(sample) // PILOT_ROWS)
    part = count - 1 - place * count // units if sample.time_ordered else place % count
    return _fold(sample, part == 1, part == 0)


def inner_folds(sample: Sample, wanted: int, seed: Any, notes: list[str], repeat: int = 0) -> list[Fold]:
    """Folds for cross-validation. In time order, the rows judged on follow those grown on."""
    place, units = _places(sample, seed, repeat)
    count = min(wanted, units - sample.time_ordered)
    if count < wanted:
        what = "groups" if sample.groups is not None and not sample.time_ordered else "rows"
        outcome = f"used {count} folds, not {wanted}" if units > 1 else "was not possible"
        notes.append(f"With {units} {what}, inner cross-validation {outcome}.")
    if sample.classes is not None:
        lone = sample.classes[
            np.bincount(sample.klass[sample.rows], minlength=sample.n_classes) == 1
        ].tolist()
        if lone:
            which = f"Class {lone[0]!r} has" if len(lone) == 1 else f"{len(lone):,} classes have"
            notes.append(f"{which} only one row, so an inner fold cannot both learn and test it.")
    if units < 2:
        if len(sample) > 1:
            raise InputError("Inner cross-validation needs at least two groups. Give more, or a fixed alpha.")
        return []
    if sample.time_ordered:
        block = place * (count + 1) // units
        return [_fold(sample, block <= k, block == k + 1) for k in range(count)]
    fold = place % count
    return [_fold(sample, fold != k, fold == k) for k in range(count)]
