"""Count a node's rows by bin, and score splits of the bins."""

from typing import NamedTuple

import numpy as np

from trees.kernels.criteria import GINI, POISSON, SQUARED_ERROR
from trees.kernels.impurity import (
    INVALID,
    Scorer,
    add_class,
    counts_classes,
    keeps_order,
    merit,
    score_cut,
    specialised,
    summarise,
    x_log_x,
)
from trees.kernels.jit import inline, lowest_bit, signed, step
from trees.kernels.records import Array, Record


class Bins(NamedTuple):
    """One column's bins at the open node."""

    hist: Array
    order: Array  # the occupied bins
    start: int  # the column's first bin
    missing: int  # its last, which holds the missing values
    left: Array  # room for the sums of a cut's left side
    known: Array  # the sums of both sides
    unit: Array  # rows per unit of weight, for each sum
    table: Array  # of x_log_x
    nonzero: Array  # for Poisson, whether each bin from `start` on holds a target above 0


class Cut(NamedTuple):
    position: int  # of the last bin on the left; -1 if no cut scored enough
    score: float
    gain: float
    w_left: float
    n_allowed: int


@step
def count_classes(
    codes: Array, first: int, last: int, rows: Array, label: Array, weight: Array, hist: Array, width: int
) -> None:
    """Add each row's weight to its label in its bin of every counted column in [first, last)."""
    stride = np.uint64(width)
    for i in range(len(rows)):
        row = rows[i]
        k, w, bins = np.uint64(label[row]), weight[row], codes[row]
        for j in range(np.uint64(first), np.uint64(last)):
            hist[bins[j] * stride + k] += w


@step
def count_targets(
    codes: Array, first: int, last: int, rows: Array, y: Array, centre: float, weight: Array, hist: Array
) -> None:
    for i in range(len(rows)):
        row = rows[i]
        w, bins = weight[row], codes[row]
        deviation = w * (y[row] - centre)
        for j in range(np.uint64(first), np.uint64(last)):
            at = 2 * signed(bins[j])
            hist[at] += w
            hist[at + 1] += deviation


@step
def mark_nonzero(bins: Bins, count: int, codes: Array, code: int, rows: Array, y: Array) -> None:
    bins.nonzero[bins.missing - bins.start] = False
    for b in bins.order[:count]:
        bins.nonzero[b - bins.start] = False
    for row in rows:
        bins.nonzero[signed(codes[row, code]) - bins.start] |= y[row] > 0


@inline
def _occupied(hist: Array, b: int, width: int) -> bool:
    found = (hist[np.uint64(b * width)] != 0) | (hist[np.uint64(b * width + 1)] != 0)
    for k in range(2, width):
        found |= hist[np.uint64(b * width + k)] != 0
    return found


@inline
def list_present(
    codes: Array, column: Record, rows: Array, hist: Array, width: int, bits: Array, order: Array
) -> tuple[int, bool]:
    """List a column's occupied bins in `order`, ascending. Count them, and say if any row is missing."""
    start, stop, count = column["bin_start"], column["bin_stop"] - 1, 0
    if 2 * len(rows) >= stop - start:
        for b in range(start, stop):
            order[np.uint64(count)] = b
            count += _occupied(hist, b, width)
    else:
        for i in range(len(rows)):
            local = np.uint64(codes[rows[i], column["code"]] - start)
            bits[local >> np.uint64(6)] |= np.uint64(1) << (local & np.uint64(63))
        for word in range((stop - start >> 6) + 1):
            rest = bits[word]
            bits[word] = 0
            while rest:
                b = start + 64 * word + signed(lowest_bit(rest))
                order[np.uint64(count)] = b
                count += b < stop
                rest &= rest - np.uint64(1)
    return count, _occupied(hist, stop, width)


@inline
def clear(hist: Array, order: Array, count: int, missing_bin: int, width: int) -> None:
    order[count] = missing_bin
    for i in range(count + 1):
        at = np.uint64(order[i] * width)
        hist[at] = hist[at + np.uint64(1)] = 0.0
        for k in range(2, width):
            hist[at + np.uint64(k)] = 0.0


@inline
def move_bin(scorer: Scorer, bins: Bins, b: int, sign: float) -> tuple[float, float, float]:
    """Move a bin to the left side (sign 1) or back (-1); return the cut's score, gain and left weight."""
    a_left = a_right = w_left = size_left = size_right = 0.0
    hist, left, known, unit, at = bins.hist, bins.left, bins.known, bins.unit, b * scorer.width
    table = bins.table
    if counts_classes(scorer.criterion):
        for k in range(scorer.width):
            mine = left[k] + sign * hist[np.uint64(at + k)]
            rest = known[k] - mine
            left[k] = mine
            w_left += mine
            a_left = add_class(scorer, a_left, mine, table)
            a_right = add_class(scorer, a_right, rest, table)
            if scorer.least > 0:
                size_left += mine * unit[k]
                size_right += rest * unit[k]
    else:
        w_left = left[0] = left[0] + sign * hist[np.uint64(at)]
        a_left = left[1] = left[1] + sign * hist[np.uint64(at + 1)]
        a_right, size_left, size_right = known[1] - a_left, w_left, scorer.known - w_left
    if scorer.least > 0 and min(size_left, size_right) < scorer.least:
        return INVALID, INVALID, w_left
    score, gain = score_cut(scorer, a_left, w_left, a_right, table)
    return score, gain, w_left


@inline
def _scan_bins(scorer: Scorer, bins: Bins, order: Array, first: int, last: int, best_score: float) -> Cut:
    for k in range(scorer.width):
        bins.left[k] = 0.0
    position, best, best_left, n_allowed = -1, 0.0, 0.0, 0
    for i in range(last):
        score, gain, w_left = move_bin(scorer, bins, order[i], 1.0)
        n_allowed += score > INVALID
        wins = score > best_score + scorer.tolerance and i >= first
        if wins and keeps_order(scorer, bins.left[1], w_left, bins.known[1]):
            position, best_score, best, best_left = i, score, gain, w_left
    return Cut(position, best_score, best, best_left, n_allowed)


@step
def scan_bins(
    scorer: Scorer, bins: Bins, offset: int, count: int, first: int, last: int, best_score: float
) -> Cut:
    """The best of the cuts in [first, last) of `count` bins, as ordered from bins.order[offset] on."""
    order = bins.order[offset:]
    if scorer.criterion == POISSON:  # neither side may be all zeros
        low, high = 0, count - 1
        while low < high and not bins.nonzero[order[low] - bins.start]:
            low += 1
        while low < high and not bins.nonzero[order[high] - bins.start]:
            high -= 1
        first, last = max(first, low), min(last, high)
    rest = bins, order, first, last, best_score
    if scorer.criterion == GINI and scorer.width == 2:
        return _scan_bins(specialised(scorer, signed(GINI), signed(2), signed(0)), *rest)
    if scorer.criterion == GINI:
        return _scan_bins(specialised(scorer, signed(GINI), scorer.width, signed(0)), *rest)
    if scorer.criterion == SQUARED_ERROR:
        return _scan_bins(specialised(scorer, signed(SQUARED_ERROR), signed(2), signed(0)), *rest)
    return _scan_bins(scorer, *rest)


@step
def score_multiway(scorer: Scorer, bins: Bins, count: int) -> tuple[float, float, int, float]:
    """A branch for each bin: the gain, the weights' summed x_log_x, the branches of at least
    `scorer.least`, and the size of the smallest."""
    gain, branch_terms, n_large, smallest = -scorer.base, 0.0, 0, np.inf
    for i in range(count):
        at = bins.order[i] * scorer.width
        a, w = summarise(scorer, bins.hist[at:], bins.table)
        gain += merit(scorer, a, w, bins.table)
        branch_terms += x_log_x(scorer, w, bins.table)
        size = 0.0
        for k in range(scorer.width):
            size += bins.hist[at + k] * bins.unit[k]
        n_large += size >= scorer.least
        smallest = min(smallest, size)
    return gain, branch_terms, n_large, smallest
