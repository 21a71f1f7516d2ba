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
Absolute error has no such summary; absolute.py scans for it.
"""

import math
from typing import NamedTuple

import numpy as np

from trees.kernels.criteria import ENTROPY, ERRORS, GINI, NUMERIC_FORMULAS, POISSON, SQUARED_ERROR
from trees.kernels.jit import inline
from trees.kernels.records import Array
from trees.kernels.state import TOLERANCE

INVALID = -math.inf


@inline
def counts_classes(criterion: int) -> bool:
    return not NUMERIC_FORMULAS >> criterion & 1


class Scorer(NamedTuple):
    """What stays fixed while one column is searched at one node."""

    direction: int  # 1 or -1 if the right side's mean must be the higher or the lower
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
    low: float  # the monotonic bounds of both sides' means, less `centre`
    high: float


class Candidate(NamedTuple):
    """How good a column's best split is."""

    gain: float  # the impurity that it removes; INVALID if there is no split
    branch_terms: float  # the summed x_log_x of the branches' weights
    n_choices: int  # the levels, or for Quinlan's rules the cuts, among which it was chosen


@inline
def plain_scorer(criterion: int, width: int, centre: float) -> Scorer:
    """Enough of a scorer to sum up one set of rows."""
    return Scorer(0, criterion, width, False, False, centre, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


@inline
def specialised(scorer: Scorer, criterion: int, width: int, whole: int) -> Scorer:
    """The same scorer with constants in it, for the compiler to fold into a copy of a hot loop."""
    by_ratio = scorer.by_ratio and criterion == ENTROPY
    return Scorer(scorer.direction, criterion, width, whole > 0, by_ratio, *scorer[5:])


@inline
def unconstrained(scorer: Scorer, wanted: bool) -> Scorer:
    """If `wanted`, the same scorer without its monotonic constraint."""
    return Scorer(0 if wanted else scorer.direction, *scorer[1:])


@inline
def keeps_order(scorer: Scorer, sum_left: float, w_left: float, sum_known: float) -> bool:
    """Whether a cut meets the monotonic constraint. The sums are of class 1's weight, or of y - centre."""
    if not scorer.direction:
        return True
    left, right = sum_left / w_left, (sum_known - sum_left) / (scorer.known - w_left)
    lower, higher = (left, right) if scorer.direction > 0 else (right, left)
    slack = TOLERANCE * (abs(left) + abs(right))
    return scorer.low - slack <= lower <= higher + slack and higher <= scorer.high + slack


@inline
def x_log_x(scorer: Scorer, x: float, table: Array) -> float:
    count = int(x)
    if scorer.whole or (count == x and 0 <= count < len(table)):
        return table[np.uint64(count)]
    return x * math.log2(x) if x > 0 else 0.0


@inline
def class_term(scorer: Scorer, count: float, table: Array) -> float:
    """One class's part of `a`."""
    return count * count if scorer.criterion == GINI else x_log_x(scorer, count, table)


@inline
def add_class(scorer: Scorer, a: float, count: float, table: Array) -> float:
    return max(a, count) if scorer.criterion == ERRORS else a + class_term(scorer, count, table)


@inline
def merit(scorer: Scorer, a: float, w: float, table: Array) -> float:
    if scorer.criterion == GINI:
        return a / w
    if scorer.criterion == ENTROPY:
        return a - x_log_x(scorer, w, table)
    if scorer.criterion == ERRORS:
        return a
    if scorer.criterion == SQUARED_ERROR:
        return a * a / w
    if scorer.criterion == POISSON:
        excess = a / (w * scorer.centre)
        return (a + w * scorer.centre) * math.log1p(excess) - a if excess > -1 else -a
    return 0.0


@inline
def summarise(scorer: Scorer, sums: Array, table: Array) -> tuple[float, float]:
    """The (a, w) of sums[: scorer.width]."""
    if not counts_classes(scorer.criterion):
        return sums[1], sums[0]
    a = w = 0.0
    for k in range(scorer.width):
        a = add_class(scorer, a, sums[k], table)
        w += sums[k]
    return a, w


@inline
def class_impurity(criterion: int, counts: Array, table: Array) -> tuple[float, float]:
    """How far some class weights fall short of a pure node's merit, per unit of weight; and that weight."""
    scorer = plain_scorer(criterion, len(counts), 0.0)
    a, w = summarise(scorer, counts, table)
    pure = merit(scorer, add_class(scorer, 0.0, w, table), w, table)
    return max(0.0, pure / w - merit(scorer, a, w, table) / w), w


@inline
def split_info(scorer: Scorer, branch_terms: float, table: Array) -> float:
    """Entropy of the branch weights, given the sum of their x_log_x. Missing rows count as a branch."""
    total = scorer.known + scorer.missing
    return (x_log_x(scorer, total, table) - branch_terms - x_log_x(scorer, scorer.missing, table)) / total


@inline
def cut_terms(scorer: Scorer, w_left: float, table: Array) -> float:
    return x_log_x(scorer, w_left, table) + x_log_x(scorer, scorer.known - w_left, table)


@inline
def gain_ratio(gain: float, info: float) -> float:
    return gain / info if info > 0 else 0.0


@inline
def score_cut(
    scorer: Scorer, a_left: float, w_left: float, a_right: float, table: Array
) -> tuple[float, float]:
    """The score by which two-way cuts of a column are ranked, and the impurity this one removes."""
    w_right = scorer.known - w_left
    if not scorer.whole and min(w_left, w_right) <= 1e-13 * scorer.known:
        return INVALID, INVALID
    gain = merit(scorer, a_left, w_left, table) + merit(scorer, a_right, w_right, table) - scorer.base
    if scorer.by_ratio:
        return gain_ratio(gain, split_info(scorer, cut_terms(scorer, w_left, table), table)), gain
    return gain, gain
