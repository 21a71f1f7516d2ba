"""Find the best way to part a column's levels in two.

For two classes or a numeric target, the best subset is a prefix of the levels ordered by class
share or mean (Breiman et al. 1984). With more classes, every subset of a few levels is tried. Many
levels are ordered along a direction in the space of class shares, starting from each of the largest
classes and turning to the difference between the two sides found, as in 2-means.
"""

import numpy as np

from trees.kernels.bins import Bins, move_bin, scan_bins
from trees.kernels.impurity import INVALID, Scorer, counts_classes
from trees.kernels.jit import inline, lowest_bit, signed, step
from trees.kernels.records import Array
from trees.kernels.state import DIRECTION, SPARE

MAX_EXACT_LEVELS = 12
STARTS = 6
TURNS = 4
RUN = 8


@inline
def _before(key: Array, start: int, a: int, b: int) -> bool:
    first, second = key[np.uint64(a - start)], key[np.uint64(b - start)]
    return (first < second) | ((first == second) & (a < b))


@step
def sort_bins(order: Array, count: int, key: Array, start: int) -> None:
    """Sort order[:count] by (key[bin - start], bin), using as much of `order` again as room.

    Short runs are sorted by insertion, then merged without a jump to mispredict.
    """
    for i in range(count):
        b, j = order[i], i
        while j % RUN and _before(key, start, b, order[j - 1]):
            order[j] = order[j - 1]
            j -= 1
        order[j] = b
    length = RUN
    while length < count:
        for low in range(0, count - length, 2 * length):
            for i in range(length):
                order[count + i] = order[low + i]
            left, right, at, end = count, low + length, low, min(low + 2 * length, count)
            while at < right < end:
                a, b = order[np.uint64(left)], order[np.uint64(right)]
                from_right = signed(_before(key, start, b, a))
                order[np.uint64(at)] = a + (b - a) * from_right
                left, right, at = left + 1 - from_right, right + from_right, at + 1
            for i in range(right - at):
                order[at + i] = order[left + i]
        length *= 2


@step
def _every_subset(scorer: Scorer, bins: Bins, count: int, side: Array) -> tuple[float, float]:
    """Walk the subsets in Gray-code order, so that each differs from the last by one level."""
    order, start = bins.order, bins.start
    for k in range(scorer.width):
        bins.left[k] = 0.0
    best_score, best, best_left, best_members, members = INVALID, INVALID, 0.0, 0, 0
    for serial in range(1, 1 << (count - 1)):
        i = lowest_bit(serial)
        members ^= 1 << i
        sign = 1.0 if members >> i & 1 else -1.0
        score, gain, w_left = move_bin(scorer, bins, order[i], sign)
        if score > best_score + scorer.tolerance:
            best_score, best, best_left, best_members = score, gain, w_left, members
    for i in range(count):
        side[order[i] - start] = 1 - (best_members >> i & 1)
    return best, best_left


@inline
def _project(
    scorer: Scorer, hist: Array, order: Array, count: int, start: int, direction: Array, key: Array
) -> None:
    for i in range(count):
        at = order[i] * scorer.width
        along = w = 0.0
        for k in range(scorer.width):
            along += hist[at + k] * direction[k]
            w += hist[at + k]
        key[order[i] - start] = along / (w if counts_classes(scorer.criterion) else hist[at])


@inline
def best_subset(
    scorer: Scorer, bins: Bins, count: int, best_score: float, side: Array, key: Array, sums: Array
) -> tuple[float, float]:
    """Set side[bin - start] to 0 or 1. Return the gain, if it beats `best_score`, and side 0's weight."""
    width, hist, order, start = scorer.width, bins.hist, bins.order, bins.start
    if width > 2 and count <= MAX_EXACT_LEVELS:
        return _every_subset(scorer, bins, count, side)
    known, direction, untried = bins.known, sums[DIRECTION], sums[SPARE]
    for k in range(width):
        untried[k] = known[k]
    best, best_left = INVALID, 0.0
    for _ in range(min(width, STARTS) if width > 2 else 1):
        lead = 1
        for k in range(width):
            direction[k] = 0.0
            if width > 2 and untried[k] > untried[lead]:
                lead = k
        direction[lead], untried[lead] = 1.0, -1.0
        reached = INVALID
        for _ in range(TURNS):
            if count > 2:
                _project(scorer, hist, order, count, start, direction, key)
                sort_bins(order, count, key, start)
            position, reached, gain, w_left, _ = scan_bins(
                scorer, bins, signed(0), count, signed(0), count - 1, reached
            )
            if position >= 0 and reached > best_score + scorer.tolerance:
                best_score, best, best_left = reached, gain, w_left
                for i in range(count):
                    side[order[i] - start] = i > position
            if position < 0 or width == 2:
                break
            for k in range(width):
                inside = 0.0
                for i in range(position + 1):
                    inside += hist[order[i] * width + k]
                direction[k] = (known[k] - inside) / (scorer.known - w_left) - inside / w_left
    return best, best_left
