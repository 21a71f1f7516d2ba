"""Absolute error: the best cut of rows in a given order.

For this criterion list 0 is kept in order of the target. Linked in that order, the rows can be
removed one at a time while a pointer follows the median, so the error of every prefix costs one pass.
"""

import math

from trees.kernels.impurity import Scorer, keeps_order
from trees.kernels.jit import signed, step
from trees.kernels.records import Array, Record
from trees.kernels.scan_rows import SortedRows, can_cut
from trees.kernels.state import Scratch, Work
from trees.kernels.subsets import sort_bins

PLACE, BEFORE, AFTER = range(3)  # rows of Scratch.links
TARGET, WEIGHT, PREFIX, SUFFIX = range(4)  # rows of Scratch.costs


@step
def _errors_while_removing(rows: Array, backward: bool, links: Array, costs: Array, out: Array) -> None:
    """out[i] is the error of rows[: i + 1] if `backward`, else of rows[i:]. Places run from 1 to count."""
    place, before, after, y, weight = links[PLACE], links[BEFORE], links[AFTER], costs[TARGET], costs[WEIGHT]
    count = len(rows)
    w_all = sum_all = w_below = sum_below = 0.0
    for at in range(1, count + 1):
        before[at], after[at] = at - 1, at + 1
        w_all += weight[at]
        sum_all += weight[at] * y[at]
    median = 1
    for turn in range(count):
        while median > count or (2 * w_below > w_all and before[median] > 0):
            median = before[median]
            w_below -= weight[median]
            sum_below -= weight[median] * y[median]
        while 2 * (w_below + weight[median]) < w_all and after[median] <= count:
            w_below += weight[median]
            sum_below += weight[median] * y[median]
            median = after[median]
        i = count - 1 - turn if backward else turn
        out[i] = sum_all - 2 * sum_below - y[median] * (w_all - 2 * w_below)
        at = place[rows[i]]
        after[before[at]], before[after[at]] = after[at], before[at]
        w_all -= weight[at]
        sum_all -= weight[at] * y[at]
        below = at < median
        w_below -= below * weight[at]
        sum_below -= below * weight[at] * y[at]
        if at == median:
            median = after[at]


@step
def scan_absolute(
    scorer: Scorer,
    ranked: SortedRows,
    best_score: float,
    known: Array,
    by_target: Array,
    links: Array,
    costs: Array,
) -> tuple[int, float, float, float]:
    """Like the scans of scan_rows. `ranked` holds all rows of `by_target`, or those with a value.

    A monotonic constraint is judged by the sides' means. The tree's bounds then hold the medians to it.
    """
    count = 0
    for i in range(len(by_target)):
        row = by_target[i]
        if len(ranked.rows) == len(by_target) or not math.isnan(ranked.values[row * ranked.step]):
            count += 1
            links[PLACE, row] = count
            costs[TARGET, count], costs[WEIGHT, count] = ranked.y[row] - scorer.centre, ranked.weight[row]
    for side in range(PREFIX, SUFFIX + 1):
        _errors_while_removing(ranked.rows, side == PREFIX, links, costs, costs[side])
    position, best_left, w_left, sum_left = -1, 0.0, 0.0, 0.0
    for i in range(ranked.last):
        w_left += ranked.weight[ranked.rows[i]]
        sum_left += ranked.weight[ranked.rows[i]] * (ranked.y[ranked.rows[i]] - scorer.centre)
        gain = costs[SUFFIX, 0] - costs[PREFIX, i] - costs[SUFFIX, i + 1]
        if (
            gain > best_score + scorer.tolerance
            and can_cut(ranked, i)
            and keeps_order(scorer, sum_left, w_left, known[1])
        ):
            position, best_score, best_left = i, gain, w_left
    return position, best_score, best_score, best_left


@step
def sort_by_bin(
    codes: Array, column: Record, work: Work, scratch: Scratch, by_target: Array, count: int
) -> int:
    """Put the rows in scratch.spill, bin after bin, and count those of the bins in scratch.order[:count].

    Levels go in order of their medians. Missing values come last, unless they are one of those bins.
    """
    code, start, missing = column["code"], column["bin_start"], column["bin_stop"] - 1
    hist, order, cursor = work.hist, scratch.order, scratch.marks
    for i in range(count):
        cursor[order[i] - start] = hist[2 * order[i] + 1] = 0  # the second sum now counts the weight passed
    for i in range(len(by_target)):
        row = by_target[i]
        b = signed(codes[row, code])
        if 2 * hist[2 * b + 1] < hist[2 * b]:
            scratch.key[b - start] = work.y[row]
        hist[2 * b + 1] += work.weight[row]
        cursor[b - start] += 1
    if column["categorical"]:
        sort_bins(order, count, scratch.key, start)
    total, listed = 0, False
    for i in range(count):
        cursor[order[i] - start], total = total, total + cursor[order[i] - start]
        listed |= order[i] == missing
    if not listed:
        cursor[missing - start] = total
    for i in range(len(by_target)):
        b = signed(codes[by_target[i], code])
        scratch.spill[cursor[b - start]] = by_target[i]
        cursor[b - start] += 1
    return total
