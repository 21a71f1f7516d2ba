"""The one description of a split that text, rules, code and pictures are written from."""

from typing import NamedTuple

from trees.data.schema import Feature, Level
from trees.kernels.records import NONE_MISSING, Array, Record


class Test(NamedTuple):
    """A question about one column. It leaves a missing value or an unlisted level undecided."""

    column: int
    feature: Feature
    kind: int  # THRESHOLD, REVERSED, SUBSET, MULTIWAY or KNOWN, from trees.kernels.records
    threshold: float
    gap: float
    groups: tuple[tuple[Level, ...], ...]  # for SUBSET and MULTIWAY, the levels of each branch
    gain: float  # for a surrogate, the share of rows on which it agrees with the split
    penalty: float
    split_info: float
    missing: int = NONE_MISSING  # the branch learned for missing values, NONE_MISSING or BY_POLICY
    given: bool = False  # the user chose it
    ruled_out: int = 0  # for a candidate that could not be chosen: LEAF_SIZE, MONOTONIC or CUTS

    @classmethod
    def read(cls, record: Record, levels: Array, features: tuple[Feature, ...]) -> "Test":
        column, kind, missing, given, ruled_out, start, stop, threshold, gap, *scores = record.item()
        feature = features[column]
        groups = _groups(feature, levels[start:stop].tolist()) if start < stop else ()
        return cls._make((column, feature, kind, threshold, gap, groups, *scores, missing, given, ruled_out))


def _groups(feature: Feature, listed: list[tuple[int, int]]) -> tuple[tuple[Level, ...], ...]:
    groups: list[list[Level]] = [[] for _ in range(1 + max(branch for _, branch in listed))]
    for level, branch in listed:
        groups[branch].append(feature.levels[level])
    return tuple(map(tuple, groups))


class Split(NamedTuple):
    """How a node routes a row.

    The first of `test, *surrogates` that decides names the branch. If none does, `missing` applies
    when the row has no value in `test`'s column and `unseen` when it has. Each is a branch, STOP or
    SPREAD (see trees.kernels.records). A branch that `test` never names is the missing values' own.
    """

    test: Test
    surrogates: tuple[Test, ...]
    children: range  # the node behind each branch
    missing: int
    unseen: int
