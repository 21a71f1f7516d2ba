"""Absolute error: the best cut of rows in a given order.

For this criterion list 0 is kept in order of the target. Linked in that order, the rows can be
removed one at a time while a pointer follows the median, so the error of every prefix costs one pass.
"""

from trees.engine.criteria import Frame
from trees.engine.jit import inline, step
from trees.engine.scan_rows import parts_values
from trees.records import Array

PLACE, BEFORE, AFTER = range(3)  # rows of Scratch.links
TARGET, WEIGHT, PREFIX, SUFFIX = range(4)  # rows of Scratch.costs


@step
def _errors_while_removing(
    rows: Array, count: int, backward: bool, links: Array, costs: Array, out: Array
) -> None:
    """out[i] is the error of rows[: i + 1] if `backward`, else of rows[i:]. Places run from 1 to count."""
    place, before, after, y, weight = links[PLACE], links[BEFORE], links[AFTER], costs[TARGET], costs[WEIGHT]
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
    frame: Frame,
    rows: Array,
    first: int,
    last: int,
    bar: float,
    values: Array,
    step: int,
    by_target: Array,
    y: Array,
    weight: Array,
    links: Array,
    costs: Array,
) -> tuple[int, float, float]:
    """Like the scans of scan_rows. `rows` are those of `by_target` that have a value."""
    count = 0
    for i in range(len(by_target)):
        row = by_target[i]
        if frame.missing == 0 or values[row * step] == values[row * step]:
            count += 1
            links[PLACE, row] = count
            costs[TARGET, count], costs[WEIGHT, count] = y[row] - frame.centre, weight[row]
    for side in range(PREFIX, SUFFIX + 1):
        _errors_while_removing(rows, count, side == PREFIX, links, costs, costs[side])
    position, best_left, w_left = -1, 0.0, 0.0
    for i in range(last):
        w_left += weight[rows[i]]
        gain = costs[SUFFIX, 0] - costs[PREFIX, i] - costs[SUFFIX, i + 1]
        if gain > bar + frame.tolerance and i >= first and parts_values(values, step, rows, i):
            position, bar, best_left = i, gain, w_left
    return position, bar, best_left


@inline
def bin_medians(
    bins: Array, start: int, by_target: Array, y: Array, weight: Array, hist: Array, key: Array
) -> None:
    """Set key[bin - start] to each bin's median. Each bin's second sum is used up as a counter."""
    for i in range(len(by_target)):
        hist[2 * bins[by_target[i]] + 1] = 0.0
    for i in range(len(by_target)):
        row = by_target[i]
        b = bins[row]
        if 2 * hist[2 * b + 1] < hist[2 * b]:
            key[b - start] = y[row]
        hist[2 * b + 1] += weight[row]


@inline
def arrange(
    bins: Array, start: int, stop: int, rows: Array, order: Array, count: int, cursor: Array, out: Array
) -> int:
    """Write the rows of bins [start, stop) to `out`, bin after bin as ordered, and count them."""
    for i in range(count):
        cursor[order[i] - start] = 0
    for i in range(len(rows)):
        cursor[bins[rows[i]] - start] += 1
    total = 0
    for i in range(count):
        local = order[i] - start
        cursor[local], total = total, total + cursor[local]
    for i in range(len(rows)):
        b = bins[rows[i]]
        if b < stop:
            out[cursor[b - start]] = rows[i]
            cursor[b - start] += 1
    return total
