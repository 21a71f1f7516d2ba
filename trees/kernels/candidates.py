"""Find one column's best split, from its bins or from its rows in order, and write it into a test.

Both return the gain (INVALID if there is no split), the branch weights' summed x_log_x, and for a
threshold the number of cuts that were allowed. Only Quinlan's rules need that number, so otherwise
`search_line` returns the cut's position in its place.
"""

from trees.kernels.absolute import scan_absolute
from trees.kernels.bins import scan_bins, score_multiway
from trees.kernels.criteria import ABSOLUTE_ERROR, GINI, POISSON, SQUARED_ERROR
from trees.kernels.impurity import INVALID, Frame, cut_terms
from trees.kernels.jit import inline
from trees.kernels.records import MULTIWAY, SUBSET, THRESHOLD, Array, Record
from trees.kernels.routing import set_threshold
from trees.kernels.scan_rows import Line, can_cut, scan_any, scan_variance
from trees.kernels.state import KNOWN_SUMS, LEFT_SUMS, OWN_BRANCH, UNIT, Scratch, Work
from trees.kernels.subsets import best_subset

FEW_LEVELS = 4  # so few are searched as quickly as they are ruled out


@inline
def search_bins(
    frame: Frame,
    rules: Record,
    column: Record,
    work: Work,
    scratch: Scratch,
    bin_value: Array,
    count: int,
    bar: float,
    test: Record,
) -> tuple[float, float, int]:
    """Search the bins in scratch.order[:count]. For levels, set each one's branch in scratch.marks."""
    hist, table, unit, sums = work.hist, work.xlogx, work.by_class[UNIT], scratch.sums
    order, side, start = scratch.order, scratch.marks, column["bin_start"]
    if not column["categorical"]:
        position, _, gain, w_left, cuts = scan_bins(
            frame, hist, order, count, bar, sums[LEFT_SUMS], sums[KNOWN_SUMS], unit, table
        )
        if position < 0:
            return INVALID, 0.0, 0
        test["kind"] = THRESHOLD
        set_threshold(test, bin_value[order[position]], bin_value[order[position + 1]])
        return gain, cut_terms(frame, w_left, table), cuts
    if not rules["multiway"]:
        # No subset gains more than a branch for each level would, and that needs no sorting.
        bounded = count > FEW_LEVELS and bar > 0 and frame.criterion != POISSON
        if bounded and score_multiway(frame, hist, order, count, unit, table)[0] <= bar:
            return INVALID, 0.0, 0
        test["kind"] = SUBSET
        gain, w_left = best_subset(
            frame, hist, order, count, start, bar, side, scratch.key, sums, unit, table
        )
        return gain, cut_terms(frame, w_left, table), 0
    test["kind"] = MULTIWAY
    gain, terms, large, smallest = score_multiway(frame, hist, order, count, unit, table)
    for i in range(count):
        side[order[i] - start] = i
    large += frame.missing > 0 and rules["missing"] == OWN_BRANCH
    allowed = large >= 2 and (rules["quinlan"] or frame.least <= 1 or smallest >= frame.least)
    return gain if allowed else INVALID, terms, 0


@inline
def search_line(
    frame: Frame,
    rules: Record,
    line: Line,
    members: Array,
    scratch: Scratch,
    table: Array,
    bonus: float,
    bar: float,
    test: Record,
) -> tuple[float, float, int]:
    known = scratch.sums[KNOWN_SUMS]
    if line.first >= line.last:
        return INVALID, 0.0, 0
    if frame.criterion == SQUARED_ERROR or (frame.criterion == GINI and frame.width == 2):
        position, gain, w_left = scan_variance(frame, line, bar, known, bonus, scratch.blocks)
    elif frame.criterion == ABSOLUTE_ERROR:
        position, gain, w_left = scan_absolute(frame, line, bar, members, scratch.links, scratch.costs)
    else:
        position, gain, w_left = scan_any(frame, line, bar, known, scratch.sums[LEFT_SUMS], table)
    if position < 0:
        return INVALID, 0.0, 0
    test["kind"], cuts = THRESHOLD, 0
    set_threshold(
        test, line.values[line.rows[position] * line.step], line.values[line.rows[position + 1] * line.step]
    )
    for i in range(line.first, line.last if rules["quinlan"] else 0):
        cuts += can_cut(line, i)
    return gain, cut_terms(frame, w_left, table), cuts if rules["quinlan"] else position
