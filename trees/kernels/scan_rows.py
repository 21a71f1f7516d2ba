"""Find the best cut of a many-valued column by scanning the node's rows in its order.

A cut at position i parts rows[: i + 1] from the rest. Scans return (position, gain, left weight),
with position -1 when no cut scores above `bar`. Whether a cut falls between equal values is looked
up only when it would win.
"""

from typing import NamedTuple

from trees.kernels.criteria import ENTROPY, ERRORS, GINI
from trees.kernels.impurity import Frame, class_term, condense, counts_classes, score_cut, specialised
from trees.kernels.jit import inline, signed, step
from trees.kernels.records import Array
from trees.kernels.state import BLOCK


class Line(NamedTuple):
    """A node's rows that have a value in a column, in its order. Cuts first <= i < last are allowed."""

    rows: Array
    first: int
    last: int
    values: Array  # a row's value is values[row * step]
    step: int
    tied: bool
    y: Array
    label: Array
    weight: Array
    weighted: bool


@inline
def can_cut(line: Line, i: int) -> bool:
    rows, step = line.rows, line.step
    return i >= line.first and not (
        line.tied and line.values[rows[i] * step] == line.values[rows[i + 1] * step]
    )


@inline
def admissible(rows: Array, least: float, label: Array, weight: Array, unit: Array) -> tuple[int, int]:
    """The range of cuts that leave `least` on each side."""
    first, last = 0, len(rows) - 1
    size = 0.0
    while least > 0 and first < last:
        size += weight[rows[first]] * unit[label[rows[first]]]
        if size >= least:
            break
        first += 1
    size = 0.0
    while least > 0 and first < last:
        size += weight[rows[last]] * unit[label[rows[last]]]
        if size >= least:
            break
        last -= 1
    return first, last


@step
def _survey(line: Line, classes: bool, centre: float, mean: float, total: float, blocks: Array) -> float:
    """For each whole block of rows, note d and w_left at its end, and a ceiling on d^2 / (w_left * w_right)
    inside it. Return the best of that ratio at any block's end."""
    d = w_left = best = 0.0
    for block in range(line.last // BLOCK):
        rows = line.rows[block * BLOCK :]
        change, swing, w = 0.0, 0.0, 0.0 if line.weighted else float(BLOCK)
        if line.weighted:
            for i in range(BLOCK):
                deviation = (line.label[rows[i]] if classes else line.y[rows[i]] - centre) - mean
                change += line.weight[rows[i]] * deviation
                swing += line.weight[rows[i]] * abs(deviation)
                w += line.weight[rows[i]]
        elif classes:
            ones = 0
            for i in range(BLOCK):
                ones += line.label[rows[i]]
            change, swing = ones - w * mean, ones * (1 - mean) + (w - ones) * mean
        else:
            for i in range(BLOCK):
                deviation = line.y[rows[i]] - centre - mean
                change += deviation
                swing += abs(deviation)
        farthest, before = (abs(2 * d + change) + swing) / 2, w_left * (total - w_left)
        d, w_left = d + change, w_left + w
        spread = w_left * (total - w_left)
        blocks[block, 0], blocks[block, 1], blocks[block, 2] = (
            d,
            w_left,
            farthest * farthest / max(0.0, min(before, spread)),
        )
        if (
            d * d > best * spread
            and total - w_left > 1e-13 * total
            and can_cut(line, (block + 1) * BLOCK - 1)
        ):
            best = d * d / spread
    return best


@inline
def scan_variance(
    frame: Frame, line: Line, bar: float, known: Array, offset: float, blocks: Array
) -> tuple[int, float, float]:
    """Squared error, and Gini on two classes, which is twice the squared error of a 0/1 target.

    With d the left side's summed deviation from the mean, the gain is d^2 * w / (w_left * w_right).
    Comparing d^2 with a multiple of w_left * w_right leaves no division in the loop. A long line is
    surveyed first, and the blocks that cannot hold the best cut are passed over.
    """
    classes, total, centre, rows = frame.criterion == GINI, frame.known, frame.centre, line.rows
    scale, mean = 2 * total if classes else total, known[1] / total
    step_up = frame.tolerance / scale
    level, surveyed = (bar - offset) / scale + step_up, 0
    if line.last >= 12 * BLOCK:
        surveyed = line.last // BLOCK
        level = max(level, _survey(line, classes, centre, mean, total, blocks) - 2 * step_up)
    position, best, best_left = -1, 0.0, 0.0
    for block in range(surveyed + 1):
        if block < surveyed and blocks[block, 2] <= level:
            continue
        d, w_left = (blocks[block - 1, 0], blocks[block - 1, 1]) if block else (0.0, 0.0)
        some = rows[block * BLOCK : (block + 1) * BLOCK if block < surveyed else line.last]
        for i in range(len(some)):
            deviation = (line.label[some[i]] if classes else line.y[some[i]] - centre) - mean
            if line.weighted:
                d += line.weight[some[i]] * deviation
                w_left += line.weight[some[i]]
            else:
                d += deviation
                w_left += 1.0
            spread = w_left * (total - w_left)
            if d * d > level * spread and total - w_left > 1e-13 * total and can_cut(line, block * BLOCK + i):
                position, best, best_left = block * BLOCK + i, d * d / spread, w_left
                level = best + step_up
    return position, best * scale + offset, best_left


@inline
def _scan(
    frame: Frame, line: Line, bar: float, known: Array, left: Array, table: Array
) -> tuple[int, float, float]:
    criterion, a_right = frame.criterion, condense(frame, known, table)[0]
    for k in range(frame.width):
        left[k] = 0.0
    a_left = w_left = 0.0
    position, best, best_left = -1, 0.0, 0.0
    bar += frame.tolerance
    for i in range(line.last):
        row = line.rows[i]
        w = line.weight[row] if line.weighted and not frame.whole else 1.0
        w_left += w
        if counts_classes(criterion):
            k = line.label[row]
            had, rest = left[k], known[k] - left[k]
            left[k] = had + w
            if criterion != ERRORS:
                a_left += class_term(frame, had + w, table) - class_term(frame, had, table)
                a_right += class_term(frame, rest - w, table) - class_term(frame, rest, table)
            else:
                a_left = max(a_left, had + w)
                if rest >= a_right:  # the right side's largest class has shrunk
                    a_right = 0.0
                    for other in range(frame.width):
                        a_right = max(a_right, known[other] - left[other])
        else:
            a_left += w * (line.y[row] - frame.centre)
            a_right -= w * (line.y[row] - frame.centre)
        score, gain = score_cut(frame, a_left, w_left, a_right, table)
        if score > bar and can_cut(line, i):
            position, best, best_left = i, gain, w_left
            bar = score + frame.tolerance
    return position, best, best_left


@step
def scan_any(
    frame: Frame, line: Line, bar: float, known: Array, left: Array, table: Array
) -> tuple[int, float, float]:
    """Any criterion but absolute error. A row changes one class's term, whatever the number of classes."""
    if frame.criterion == GINI and not frame.by_ratio:
        return _scan(specialised(frame, signed(GINI), frame.width, signed(0)), line, bar, known, left, table)
    if frame.criterion == ENTROPY and frame.whole:
        return _scan(
            specialised(frame, signed(ENTROPY), frame.width, signed(1)), line, bar, known, left, table
        )
    return _scan(frame, line, bar, known, left, table)
