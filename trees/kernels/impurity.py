"""Impurity criteria: the one place where statistics become a score.

Each side of a split is summed up by its weight w and one more number a:

    criterion       a                            merit(a, w)
    errors          largest c over classes       a                 = w - errors
    Gini            sum of c^2 over classes      a / w             = w - w * Gini
    entropy         sum of c * log2(c)           a - w * log2(w)   = -w * entropy
    squared error   sum of (y - centre)          a^2 / w           = constant - squared error
    Poisson         sum of (y - centre)          s * ln(s / (w * centre)) - a, where s = a + w * centre

Merit is the side's total impurity negated, up to terms that cancel between a node and its children.
So the impurity a split removes is the merit of the children less that of the node.
"""

import math
from typing import NamedTuple

import numpy as np

from trees.kernels.criteria import ENTROPY, ERRORS, GINI, NUMERIC_FORMULAS, SQUARED_ERROR
from trees.kernels.jit import inline
from trees.kernels.records import Array

INVALID = -math.inf


@inline
def counts_classes(criterion: int) -> bool:
    return not NUMERIC_FORMULAS >> criterion & 1


class Frame(NamedTuple):
    """What stays fixed while one column is searched at one node."""

    criterion: int
    width: int  # sums to a side: one for each class, or weight and centred target
    whole: bool  # every weight is 1, so x_log_x's table holds every sum
    by_ratio: bool
    centre: float
    known: float  # weight of the rows that have a value
    missing: float
    base: float  # merit that the branches with a value must beat
    least: float  # smallest size of a branch
    tolerance: float


@inline
def plain_frame(criterion: int, width: int, centre: float) -> Frame:
    """Enough of a frame to sum up one set of rows."""
    return Frame(criterion, width, False, False, centre, 0.0, 0.0, 0.0, 0.0, 0.0)


@inline
def specialised(frame: Frame, criterion: int, width: int, whole: int) -> Frame:
    """The same frame with constants in it, for the compiler to fold into a copy of a hot loop."""
    by_ratio = frame.by_ratio and criterion == ENTROPY
    rest = frame.centre, frame.known, frame.missing, frame.base, frame.least, frame.tolerance
    return Frame(criterion, width, whole > 0, by_ratio, *rest)


@inline
def x_log_x(frame: Frame, x: float, table: Array) -> float:
    count = int(x)
    if frame.whole or (count == x and 0 <= count < len(table)):
        return table[np.uint64(count)]
    return x * math.log2(x) if x > 0 else 0.0


@inline
def class_term(frame: Frame, count: float, table: Array) -> float:
    """One class's part of `a`."""
    return count * count if frame.criterion == GINI else x_log_x(frame, count, table)


@inline
def add_class(frame: Frame, a: float, count: float, table: Array) -> float:
    return max(a, count) if frame.criterion == ERRORS else a + class_term(frame, count, table)


@inline
def merit(frame: Frame, a: float, w: float, table: Array) -> float:
    if frame.criterion == GINI:
        return a / w
    if frame.criterion == ENTROPY:
        return a - x_log_x(frame, w, table)
    if frame.criterion == ERRORS:
        return a
    if frame.criterion == SQUARED_ERROR:
        return a * a / w
    excess = a / (w * frame.centre)
    return (a + w * frame.centre) * math.log1p(excess) - a if excess > 1e-12 - 1 else INVALID


@inline
def condense(frame: Frame, sums: Array, table: Array) -> tuple[float, float]:
    """The (a, w) of sums[: frame.width]."""
    if not counts_classes(frame.criterion):
        return sums[1], sums[0]
    a = w = 0.0
    for k in range(frame.width):
        a = add_class(frame, a, sums[k], table)
        w += sums[k]
    return a, w


@inline
def class_impurity(criterion: int, counts: Array, table: Array) -> tuple[float, float]:
    """The Gini index, or the entropy in bits, and the total weight."""
    frame = plain_frame(criterion, len(counts), 0.0)
    a, w = condense(frame, counts, table)
    return max(0.0, (1.0 if criterion == GINI else 0.0) - merit(frame, a, w, table) / w), w


@inline
def split_info(frame: Frame, branch_terms: float, table: Array) -> float:
    """Entropy of the branch weights, given the sum of their x_log_x. Missing rows count as a branch."""
    total = frame.known + frame.missing
    return (x_log_x(frame, total, table) - branch_terms - x_log_x(frame, frame.missing, table)) / total


@inline
def cut_terms(frame: Frame, w_left: float, table: Array) -> float:
    return x_log_x(frame, w_left, table) + x_log_x(frame, frame.known - w_left, table)


@inline
def gain_ratio(gain: float, info: float) -> float:
    return gain / info if info > 0 else 0.0


@inline
def score_cut(
    frame: Frame, a_left: float, w_left: float, a_right: float, table: Array
) -> tuple[float, float]:
    """The score by which two-way cuts of a column are ranked, and the impurity this one removes."""
    w_right = frame.known - w_left
    if not frame.whole and min(w_left, w_right) <= 1e-13 * frame.known:
        return INVALID, INVALID
    gain = merit(frame, a_left, w_left, table) + merit(frame, a_right, w_right, table) - frame.base
    if frame.by_ratio:
        return gain_ratio(gain, split_info(frame, cut_terms(frame, w_left, table), table)), gain
    return gain, gain
