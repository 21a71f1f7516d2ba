"""Find the best cut of a many-valued column by scanning the node's rows in its order.

A cut at position i parts rows[: i + 1] from the rest. Scans try first <= i < last and return
(position, gain, left weight), with position -1 when no cut scores above `bar`. Whether a cut falls
between equal values is looked up only when it would win.
"""

from trees.engine.criteria import Frame, class_term, condense, score_cut
from trees.engine.jit import inline
from trees.engine.state import ENTROPY, ERRORS, GINI
from trees.records import Array


@inline
def parts_values(values: Array, step: int, rows: Array, i: int) -> bool:
    return values[rows[i] * step] != values[rows[i + 1] * step]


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


@inline
def scan_variance(
    frame: Frame,
    rows: Array,
    first: int,
    last: int,
    bar: float,
    values: Array,
    step: int,
    tied: bool,
    y: Array,
    label: Array,
    weight: Array,
    weighted: bool,
    known: Array,
    offset: float,
) -> tuple[int, float, float]:
    """Squared error, and Gini on two classes, which is twice the squared error of a 0/1 target.

    With d the left side's summed deviation from the mean, the gain is d^2 * w / (w_left * w_right).
    Comparing d^2 with a multiple of w_left * w_right leaves no division in the loop.
    """
    classes = frame.criterion == GINI
    total = frame.known
    scale = 2 * total if classes else total
    mean = known[1] / total
    centre = frame.centre
    step_up = frame.tolerance / scale
    level = (bar - offset) / scale + step_up
    position, best, best_left = -1, 0.0, 0.0
    d = w_left = 0.0
    for i in range(last):
        row = rows[i]
        deviation = (label[row] if classes else y[row] - centre) - mean
        if weighted:
            d += weight[row] * deviation
            w_left += weight[row]
        else:
            d += deviation
            w_left += 1.0
        spread = w_left * (total - w_left)
        if d * d > level * spread and i >= first and total - w_left > 1e-13 * total:  # noqa: SIM102
            if not tied or parts_values(values, step, rows, i):
                position, best, best_left = i, d * d / spread, w_left
                level = best + step_up
    return position, best * scale + offset, best_left


@inline
def scan_any(
    frame: Frame,
    rows: Array,
    first: int,
    last: int,
    bar: float,
    values: Array,
    step: int,
    tied: bool,
    y: Array,
    label: Array,
    weight: Array,
    weighted: bool,
    known: Array,
    left: Array,
    table: Array,
) -> tuple[int, float, float]:
    """Any criterion but absolute error. A row changes one class's term, whatever the number of classes."""
    criterion = frame.criterion
    for k in range(frame.width):
        left[k] = 0.0
    a_right, _ = condense(criterion, known, 0, frame.width, table)
    a_left = w_left = 0.0
    position, best, best_left = -1, 0.0, 0.0
    bar += frame.tolerance
    for i in range(last):
        row = rows[i]
        w = weight[row] if weighted else 1.0
        w_left += w
        if criterion <= ENTROPY:
            had = left[label[row]]
            rest = known[label[row]] - had
            left[label[row]] = had + w
            if criterion != ERRORS:
                a_left += class_term(criterion, had + w, table) - class_term(criterion, had, table)
                a_right += class_term(criterion, rest - w, table) - class_term(criterion, rest, table)
            else:
                a_left = max(a_left, had + w)
                if rest >= a_right:  # the right side's largest class has shrunk
                    a_right = 0.0
                    for k in range(frame.width):
                        a_right = max(a_right, known[k] - left[k])
        else:
            a_left += w * (y[row] - frame.centre)
            a_right -= w * (y[row] - frame.centre)
        score, gain = score_cut(frame, a_left, w_left, a_right, table)
        if score > bar and i >= first and (not tied or parts_values(values, step, rows, i)):
            position, best, best_left = i, gain, w_left
            bar = score + frame.tolerance
    return position, best, best_left
