"""Find the best cut of a many-valued column by scanning the node's rows in its order.

A cut at position i parts rows[: i + 1] from the rest. Scans return (position, score, gain, left weight),
with position -1 when no cut scores above `best_score`. Whether a cut falls between equal values is looked
up only when it would win.
"""

from typing import NamedTuple

from trees.kernels.criteria import ENTROPY, ERRORS, GINI, POISSON
from trees.kernels.impurity import (
    Scorer,
    class_term,
    counts_classes,
    keeps_order,
    score_cut,
    specialised,
    summarise,
)
from trees.kernels.jit import inline, signed, step
from trees.kernels.lists import bit
from trees.kernels.records import Array
from trees.kernels.state import BLOCK


class SortedRows(NamedTuple):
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
    label_bits: Array  # empty unless the target has two classes


@inline
def can_cut(ranked: SortedRows, i: int) -> bool:
    rows, step = ranked.rows, ranked.step
    if i < ranked.first or not ranked.tied:
        return i >= ranked.first
    below, above = ranked.values[rows[i] * step], ranked.values[rows[i + 1] * step]
    return below != above and (below == below or above == above)


@inline
def admissible(
    scorer: Scorer, column: SortedRows, rows: Array, first: int, last: int, unit: Array
) -> SortedRows:
    """Some rows of a column, with those cuts in [first, last) that leave enough on each side.

    That is `scorer.least` rows, and for Poisson a target above 0.
    """
    low, high = 0, len(rows) - 1
    size = 0.0
    while scorer.least > 0 and low < high:
        size += column.weight[rows[low]] * unit[column.label[rows[low]]]
        if size >= scorer.least:
            break
        low += 1
    size = 0.0
    while scorer.least > 0 and low < high:
        size += column.weight[rows[high]] * unit[column.label[rows[high]]]
        if size >= scorer.least:
            break
        high -= 1
    first, last = max(first, low), min(last, high)
    if scorer.criterion == POISSON:
        low, high = 0, len(rows) - 1
        while low < high and column.y[rows[low]] == 0:
            low += 1
        while low < high and column.y[rows[high]] == 0:
            high -= 1
        first, last = max(first, low), min(last, high)
    return SortedRows(rows, first, last, *column[3:])


@step
def _survey(scorer: Scorer, ranked: SortedRows, mean: float, blocks: Array) -> float:
    """For each whole block of rows, note d and w_left at its end, and a ceiling on d^2 / (w_left * w_right)
    inside it. Return the best of that ratio at any block's end."""
    classes, total, centre = scorer.criterion == GINI, scorer.known, scorer.centre
    d = w_left = best = 0.0
    packed = len(ranked.label_bits) > 0
    for block in range(ranked.last // BLOCK):
        rows = ranked.rows[block * BLOCK :]
        change, swing, w = 0.0, 0.0, 0.0 if ranked.weighted else float(BLOCK)
        if ranked.weighted:
            for i in range(BLOCK):
                deviation = (ranked.label[rows[i]] if classes else ranked.y[rows[i]] - centre) - mean
                change += ranked.weight[rows[i]] * deviation
                swing += ranked.weight[rows[i]] * abs(deviation)
                w += ranked.weight[rows[i]]
        elif classes:
            ones = 0
            for i in range(BLOCK):
                ones += signed(bit(ranked.label_bits, rows[i])) if packed else ranked.label[rows[i]]
            change, swing = ones - w * mean, ones * (1 - mean) + (w - ones) * mean
        else:
            for i in range(0, BLOCK, 2):  # in pairs, which halves the wait for each sum
                one, other = ranked.y[rows[i]] - centre - mean, ranked.y[rows[i + 1]] - centre - mean
                change += one + other
                swing += abs(one) + abs(other)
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
            and can_cut(ranked, (block + 1) * BLOCK - 1)
            and keeps_order(scorer, d + mean * w_left, w_left, mean * total)
        ):
            best = d * d / spread
    return best


@inline
def scan_variance(
    scorer: Scorer, ranked: SortedRows, best_score: float, known: Array, offset: float, blocks: Array
) -> tuple[int, float, float, float]:
    """Squared error, and Gini on two classes, which is twice the squared error of a 0/1 target.

    With d the left side's summed deviation from the mean, the gain is d^2 * w / (w_left * w_right).
    Comparing d^2 with a multiple of w_left * w_right leaves no division in the loop. A long column is
    surveyed first, and the blocks that cannot hold the best cut are passed over.
    """
    classes, total, centre, rows = scorer.criterion == GINI, scorer.known, scorer.centre, ranked.rows
    scale, mean = 2 * total if classes else total, known[1] / total
    step_up = scorer.tolerance / scale
    level, surveyed = (best_score - offset) / scale + step_up, 0
    if ranked.last >= 12 * BLOCK:
        surveyed = ranked.last // BLOCK
        level = max(level, _survey(scorer, ranked, mean, blocks) - 2 * step_up)
    position, best, best_left = -1, 0.0, 0.0
    for block in range(surveyed + 1):
        if block < surveyed and blocks[block, 2] <= level:
            continue
        d, w_left = (blocks[block - 1, 0], blocks[block - 1, 1]) if block else (0.0, 0.0)
        some = rows[block * BLOCK : (block + 1) * BLOCK if block < surveyed else ranked.last]
        for i in range(len(some)):
            deviation = (ranked.label[some[i]] if classes else ranked.y[some[i]] - centre) - mean
            if ranked.weighted:
                d += ranked.weight[some[i]] * deviation
                w_left += ranked.weight[some[i]]
            else:
                d += deviation
                w_left += 1.0
            spread = w_left * (total - w_left)
            if (
                d * d > level * spread
                and total - w_left > 1e-13 * total
                and can_cut(ranked, block * BLOCK + i)
                and keeps_order(scorer, d + mean * w_left, w_left, known[1])
            ):
                position, best, best_left = block * BLOCK + i, d * d / spread, w_left
                level = best + step_up
    gain = best * scale + offset
    return position, gain, gain, best_left


@inline
def _scan(
    scorer: Scorer, ranked: SortedRows, best_score: float, known: Array, left: Array, table: Array
) -> tuple[int, float, float, float]:
    criterion, a_right = scorer.criterion, summarise(scorer, known, table)[0]
    for k in range(scorer.width):
        left[k] = 0.0
    a_left = w_left = 0.0
    position, best, best_left = -1, 0.0, 0.0
    to_beat = best_score + scorer.tolerance
    for i in range(ranked.last):
        row = ranked.rows[i]
        w = ranked.weight[row] if ranked.weighted and not scorer.whole else 1.0
        w_left += w
        if counts_classes(criterion):
            k = ranked.label[row]
            had, rest = left[k], known[k] - left[k]
            left[k] = had + w
            if criterion != ERRORS:
                a_left += class_term(scorer, had + w, table) - class_term(scorer, had, table)
                a_right += class_term(scorer, rest - w, table) - class_term(scorer, rest, table)
            else:
                a_left = max(a_left, had + w)
                if rest >= a_right:  # the right side's largest class has shrunk
                    a_right = 0.0
                    for other in range(scorer.width):
                        a_right = max(a_right, known[other] - left[other])
        else:
            a_left += w * (ranked.y[row] - scorer.centre)
            a_right -= w * (ranked.y[row] - scorer.centre)
        score, gain = score_cut(scorer, a_left, w_left, a_right, table)
        if score > to_beat and can_cut(ranked, i):
            sum_left = left[1] if counts_classes(criterion) else a_left
            if keeps_order(scorer, sum_left, w_left, known[1]):
                position, best_score, best, best_left = i, score, gain, w_left
                to_beat = score + scorer.tolerance
    return position, best_score, best, best_left


@step
def scan_any(
    scorer: Scorer, ranked: SortedRows, best_score: float, known: Array, left: Array, table: Array
) -> tuple[int, float, float, float]:
    """Any criterion but absolute error. A row changes one class's term, whatever the number of classes."""
    if scorer.criterion == GINI and not scorer.by_ratio:
        return _scan(
            specialised(scorer, signed(GINI), scorer.width, signed(0)), ranked, best_score, known, left, table
        )
    if scorer.criterion == ENTROPY and scorer.whole:
        return _scan(
            specialised(scorer, signed(ENTROPY), scorer.width, signed(1)),
            ranked,
            best_score,
            known,
            left,
            table,
        )
    return _scan(scorer, ranked, best_score, known, left, table)
