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

from trees.engine.jit import inline
from trees.engine.state import ENTROPY, ERRORS, GINI, SQUARED_ERROR
from trees.records import Array

INVALID = -math.inf


class Frame(NamedTuple):
    """What stays fixed while one column is searched at one node."""

    criterion: int
    by_ratio: bool
    width: int  # sums to a side: one for each class, or weight and centred target
    centre: float
    known: float  # weight of the rows that have a value
    missing: float
    base: float  # merit that the branches with a value must beat
    least: float  # smallest size of a branch
    tolerance: float


@inline
def x_log_x(x: float, table: Array) -> float:
    whole = int(x)
    if whole == x and 0 <= whole < len(table):
        return table[whole]
    return x * math.log2(x) if x > 0 else 0.0


@inline
def class_term(criterion: int, count: float, table: Array) -> float:
    """One class's part of `a`."""
    return count * count if criterion == GINI else x_log_x(count, table)


@inline
def add_class(criterion: int, a: float, count: float, table: Array) -> float:
    return max(a, count) if criterion == ERRORS else a + class_term(criterion, count, table)


@inline
def merit(criterion: int, a: float, w: float, centre: float, table: Array) -> float:
    if criterion == GINI:
        return a / w
    if criterion == ENTROPY:
        return a - x_log_x(w, table)
    if criterion == ERRORS:
        return a
    if criterion == SQUARED_ERROR:
        return a * a / w
    excess = a / (w * centre)
    return (a + w * centre) * math.log1p(excess) - a if excess > 1e-12 - 1 else INVALID


@inline
def condense(criterion: int, sums: Array, start: int, width: int, table: Array) -> tuple[float, float]:
    """The (a, w) of sums[start : start + width]."""
    if criterion > ENTROPY:
        return sums[start + 1], sums[start]
    a = w = 0.0
    for k in range(width):
        a = add_class(criterion, a, sums[start + k], table)
        w += sums[start + k]
    return a, w


@inline
def class_impurity(criterion: int, a: float, w: float, table: Array) -> float:
    """The Gini index, or the entropy in bits."""
    return max(0.0, (1.0 if criterion == GINI else 0.0) - merit(criterion, a, w, 0.0, table) / w)


@inline
def split_info(frame: Frame, branch_terms: float, table: Array) -> float:
    """Entropy of the branch weights, given the sum of their x_log_x. Missing rows count as a branch."""
    total = frame.known + frame.missing
    return (x_log_x(total, table) - branch_terms - x_log_x(frame.missing, table)) / total


@inline
def cut_info(frame: Frame, w_left: float, table: Array) -> float:
    return split_info(frame, x_log_x(w_left, table) + x_log_x(frame.known - w_left, table), table)


@inline
def gain_ratio(gain: float, info: float) -> float:
    return gain / info if info > 0 else 0.0


@inline
def score_cut(
    frame: Frame, a_left: float, w_left: float, a_right: float, table: Array
) -> tuple[float, float]:
    """The score by which two-way cuts of a column are ranked, and the impurity this one removes."""
    w_right = frame.known - w_left
    if min(w_left, w_right) <= 1e-13 * frame.known:
        return INVALID, INVALID
    gain = (
        merit(frame.criterion, a_left, w_left, frame.centre, table)
        + merit(frame.criterion, a_right, w_right, frame.centre, table)
        - frame.base
    )
    return (gain_ratio(gain, cut_info(frame, w_left, table)) if frame.by_ratio else gain), gain
