"""The best threshold of a numeric column, from its bins or from its rows in order.

To learn a branch for the missing values, they are lined up after the others and then before them:

    MISSING_LAST     1  2 | 4  7  ?  ?      the last cut of all parts "is known" from "is missing"
    MISSING_FIRST    ?  ?  1  2 | 4  7
    MISSING_ALONE    1  2  4  7 | ?  ?      that last cut once more, free of a monotonic constraint
"""

from trees.kernels.absolute import scan_absolute, sort_by_bin
from trees.kernels.bins import Bins, scan_bins
from trees.kernels.column import Values
from trees.kernels.criteria import ABSOLUTE_ERROR, GINI, SQUARED_ERROR
from trees.kernels.impurity import INVALID, Candidate, Scorer, cut_terms, unconstrained
from trees.kernels.jit import inline
from trees.kernels.records import KNOWN, THRESHOLD, Array, Record
from trees.kernels.routing import set_threshold
from trees.kernels.scan_rows import SortedRows, admissible, can_cut, scan_any, scan_variance
from trees.kernels.state import KNOWN_SUMS, LEARNED, LEFT_SUMS, UNIT, Extras, Scratch, Work

MISSING_LAST, MISSING_FIRST, MISSING_ALONE = range(3)


@inline
def search_numbers(
    scorer: Scorer,
    rules: Record,
    column: Record,
    values: Values,
    work: Work,
    scratch: Scratch,
    bonus: float,
    best_gain: float,
    test: Record,
    extras: Extras,
) -> Candidate:
    """Write a numeric column's best split into `test`, if it gains more than `best_gain`."""
    bins, ranked, members, codes, bin_value, count, missing = values
    learns, rows = missing and rules["missing"] == LEARNED, ranked.rows
    if not column["slot"] and scorer.criterion != ABSOLUTE_ERROR:
        return _search_binned(scorer, bins, count, learns, bin_value, best_gain, test)
    if extras is not None and not column["slot"]:
        count = sort_by_bin(codes, column, work, scratch, members, count)
        rows = scratch.spill[: len(members)]
    return _search_sorted(
        scorer, rules, ranked, rows, count, learns, members, work, scratch, bonus, best_gain, test, extras
    )


@inline
def _n_placements(scorer: Scorer, learns: bool) -> int:
    return 1 if not learns else 3 if scorer.direction else 2


@inline
def _cuts(placement: int, n_known: int, n_all: int) -> tuple[int, int]:
    """The range of cuts to try, each named by the position before it."""
    if placement == MISSING_FIRST:
        return n_all - n_known, n_all - 1
    return n_known - 1 if placement == MISSING_ALONE else 0, min(n_known, n_all - 1)


@inline
def _describe(test: Record, below: float, above: float, placement: int, learns: bool) -> None:
    if above != above:
        test["kind"], test["threshold"], test["gap"] = KNOWN, 0.0, 0.0
    else:
        test["kind"] = THRESHOLD
        set_threshold(test, below, above)
    if learns:
        test["missing"] = placement != MISSING_FIRST


@inline
def _search_binned(
    scorer: Scorer, bins: Bins, count: int, learns: bool, bin_value: Array, best_score: float, test: Record
) -> Candidate:
    """Search the bins in bins.order[:count], and leave them there."""
    best, order = Candidate(INVALID, 0.0, 0), bins.order
    for placement in range(_n_placements(scorer, learns)):
        offset = count + 1 if placement == MISSING_FIRST else 0  # the second half of `order` is spare
        order[count] = order[count + 1] = bins.missing
        if offset:
            for i in range(count):
                order[offset + 1 + i] = order[i]
        first, last = _cuts(placement, count, count + learns)
        using = unconstrained(scorer, placement == MISSING_ALONE)
        cut = scan_bins(using, bins, offset, count + learns, first, last, best_score)
        if cut.position >= 0:
            best_score = cut.score
            best = Candidate(cut.gain, cut_terms(scorer, cut.w_left, bins.table), cut.n_allowed)
            at = offset + cut.position
            _describe(test, bin_value[order[at]], bin_value[order[at + 1]], placement, learns)
    return best


@inline
def _search_sorted(
    scorer: Scorer,
    rules: Record,
    column: SortedRows,
    rows: Array,
    n_known: int,
    learns: bool,
    members: Array,
    work: Work,
    scratch: Scratch,
    bonus: float,
    best_score: float,
    test: Record,
    extras: Extras,
) -> Candidate:
    """Search `rows`, which are in the column's order with the missing values last."""
    best, n_all = Candidate(INVALID, 0.0, 0), len(rows) if learns else n_known
    for placement in range(_n_placements(scorer, learns)):
        arranged = rows[:n_all]
        if placement == MISSING_FIRST:
            arranged = scratch.spill[n_all : 2 * n_all]
            for i in range(n_all):
                arranged[i] = rows[i + n_known if i + n_known < n_all else i + n_known - n_all]
        first, last = _cuts(placement, n_known, n_all)
        ranked = admissible(scorer, column, arranged, first, last, work.by_class[UNIT])
        if ranked.first >= ranked.last:
            continue
        using = unconstrained(scorer, placement == MISSING_ALONE)
        position, score, gain, w_left = _scan(
            using, ranked, members, scratch, work.xlogx, bonus, best_score, extras
        )
        if position >= 0:
            n_allowed = 0
            if rules["quinlan"]:
                for i in range(ranked.first, ranked.last):
                    n_allowed += can_cut(ranked, i)
            best_score, best = score, Candidate(gain, cut_terms(scorer, w_left, work.xlogx), n_allowed)
            values, step = ranked.values, ranked.step
            below, above = values[arranged[position] * step], values[arranged[position + 1] * step]
            _describe(test, below, above, placement, learns)
    return best


@inline
def _scan(
    scorer: Scorer,
    ranked: SortedRows,
    members: Array,
    scratch: Scratch,
    table: Array,
    bonus: float,
    best_score: float,
    extras: Extras,
) -> tuple[int, float, float, float]:
    known = scratch.sums[KNOWN_SUMS]
    if scorer.criterion == SQUARED_ERROR or (scorer.criterion == GINI and scorer.width == 2):
        return scan_variance(scorer, ranked, best_score, known, bonus, scratch.blocks)
    if extras is not None and scorer.criterion == ABSOLUTE_ERROR:
        return scan_absolute(scorer, ranked, best_score, known, members, scratch.links, scratch.costs)
    return scan_any(scorer, ranked, best_score, known, scratch.sums[LEFT_SUMS], table)
