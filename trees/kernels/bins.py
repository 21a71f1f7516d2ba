"""Count a node's rows by bin, and score splits of the bins."""

import numpy as np

from trees.kernels.criteria import GINI, SQUARED_ERROR
from trees.kernels.impurity import (
    INVALID,
    Frame,
    add_class,
    condense,
    counts_classes,
    merit,
    score_cut,
    specialised,
    x_log_x,
)
from trees.kernels.jit import inline, lowest_bit, signed, step
from trees.kernels.records import Array, Record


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
def move_bin(
    frame: Frame, hist: Array, b: int, sign: float, left: Array, known: Array, unit: Array, table: Array
) -> tuple[float, float, float]:
    """Move a bin to the left side (sign 1) or back (-1); return the cut's score, gain and left weight."""
    a_left = a_right = w_left = size_left = size_right = 0.0
    at = b * frame.width
    if counts_classes(frame.criterion):
        for k in range(frame.width):
            mine = left[k] + sign * hist[np.uint64(at + k)]
            rest = known[k] - mine
            left[k] = mine
            w_left += mine
            a_left = add_class(frame, a_left, mine, table)
            a_right = add_class(frame, a_right, rest, table)
            if frame.least > 0:
                size_left += mine * unit[k]
                size_right += rest * unit[k]
    else:
        w_left = left[0] = left[0] + sign * hist[np.uint64(at)]
        a_left = left[1] = left[1] + sign * hist[np.uint64(at + 1)]
        a_right, size_left, size_right = known[1] - a_left, w_left, frame.known - w_left
    if frame.least > 0 and min(size_left, size_right) < frame.least:
        return INVALID, INVALID, w_left
    score, gain = score_cut(frame, a_left, w_left, a_right, table)
    return score, gain, w_left


@inline
def _scan_bins(
    frame: Frame,
    hist: Array,
    order: Array,
    count: int,
    bar: float,
    left: Array,
    known: Array,
    unit: Array,
    table: Array,
) -> tuple[int, float, float, float, int]:
    for k in range(frame.width):
        left[k] = 0.0
    position, best, best_left, cuts = -1, 0.0, 0.0, 0
    for i in range(count - 1):
        score, gain, w_left = move_bin(frame, hist, order[i], 1.0, left, known, unit, table)
        cuts += score > INVALID
        if score > bar + frame.tolerance:
            position, bar, best, best_left = i, score, gain, w_left
    return position, bar, best, best_left, cuts


@step
def scan_bins(
    frame: Frame,
    hist: Array,
    order: Array,
    count: int,
    bar: float,
    left: Array,
    known: Array,
    unit: Array,
    table: Array,
) -> tuple[int, float, float, float, int]:
    """The best cut of the bins as ordered: position, score, gain, left weight, and the admissible cuts."""
    rest = hist, order, count, bar, left, known, unit, table
    if frame.criterion == GINI and frame.width == 2:
        return _scan_bins(specialised(frame, signed(GINI), signed(2), signed(0)), *rest)
    if frame.criterion == GINI:
        return _scan_bins(specialised(frame, signed(GINI), frame.width, signed(0)), *rest)
    if frame.criterion == SQUARED_ERROR:
        return _scan_bins(specialised(frame, signed(SQUARED_ERROR), signed(2), signed(0)), *rest)
    return _scan_bins(frame, *rest)


@step
def score_multiway(
    frame: Frame, hist: Array, order: Array, count: int, unit: Array, table: Array
) -> tuple[float, float, int, float]:
    """A branch for each bin: the gain, the weights' summed x_log_x, the branches of at least
    `frame.least`, and the size of the smallest."""
    gain, terms, large, smallest = -frame.base, 0.0, 0, np.inf
    for i in range(count):
        at = order[i] * frame.width
        a, w = condense(frame, hist[at:], table)
        gain += merit(frame, a, w, table)
        terms += x_log_x(frame, w, table)
        size = 0.0
        for k in range(frame.width):
            size += hist[at + k] * unit[k]
        large += size >= frame.least
        smallest = min(smallest, size)
    return gain, terms, large, smallest
