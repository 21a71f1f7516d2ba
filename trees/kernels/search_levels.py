"""The best split of a categorical column: two subsets of its levels, or a branch for each.

Each search is of the bins in scratch.order[:count], and leaves each one's branch in scratch.marks.
"""

import math

from trees.kernels.absolute import scan_absolute, sort_by_bin
from trees.kernels.bins import Bins, list_present, score_multiway
from trees.kernels.column import Values, penalty
from trees.kernels.criteria import ABSOLUTE_ERROR, GINI, POISSON
from trees.kernels.impurity import INVALID, Candidate, Scorer, cut_terms
from trees.kernels.jit import inline, signed
from trees.kernels.records import KNOWN, LEAF_SIZE, MULTIWAY, SUBSET, Array, Record
from trees.kernels.routing import list_levels
from trees.kernels.scan_rows import SortedRows, admissible
from trees.kernels.state import KNOWN_SUMS, LEARNED, OWN_BRANCH, UNIT, Extras, Scratch, Work
from trees.kernels.subsets import best_subset

FEW_LEVELS = 4  # so few are searched as quickly as they are ruled out
FEW_CLASSES = 8


@inline
def search_levels(
    scorer: Scorer,
    rules: Record,
    column: Record,
    values: Values,
    work: Work,
    scratch: Scratch,
    node: Record,
    best_gain: float,
    test: Record,
    extras: Extras,
) -> Candidate:
    """Write a categorical column's best split into `test`, if it gains more than `best_gain`."""
    bins, ranked, _, codes, _, count, missing = values
    learns = missing and rules["missing"] == LEARNED
    bins.order[count] = bins.missing  # where its branch is learned, missing is one more level
    reordered = learns or count > 2
    if extras is not None and rules["multiway"]:
        own_branch, reordered = missing and rules["missing"] == OWN_BRANCH, False
        candidate = _search_multiway(scorer, rules, bins, count, own_branch, scratch.marks, test)
    elif extras is not None and scorer.criterion == ABSOLUTE_ERROR:
        candidate = _search_by_median(
            scorer, ranked, codes, column, work, scratch, count + learns, best_gain, test
        )
        reordered = True
    else:
        if best_gain >= rules["min_gain"] * node["weight"]:  # the leader is sure to qualify
            best_gain += penalty(rules, node, column, signed(SUBSET), count + learns) * node["weight"]
        candidate = _search_subsets(scorer, bins, count + learns, best_gain, scratch, test)
    if reordered and (candidate.gain > INVALID or learns):
        list_present(codes, column, ranked.rows, bins.hist, scorer.width, scratch.bits, bins.order)
    if candidate.gain > INVALID:
        _describe_levels(test, work.found_levels, bins, count, scratch.marks, learns)
    return candidate


@inline
def _search_multiway(
    scorer: Scorer, rules: Record, bins: Bins, count: int, own_branch: bool, branch: Array, test: Record
) -> Candidate:
    gain, branch_terms, n_large, smallest = score_multiway(scorer, bins, count)
    test["kind"] = MULTIWAY
    for i in range(count):
        branch[bins.order[i] - bins.start] = i
    too_small = smallest < scorer.least and scorer.least > 1 and not rules["quinlan"]
    if too_small or n_large + own_branch < 2:
        test["ruled_out"] = LEAF_SIZE
    return Candidate(gain, branch_terms, count)


@inline
def _ceiling(scorer: Scorer, bins: Bins, count: int, room: Array) -> float:
    """No subset gains more than this, and it needs no sorting.

    A branch for each level gains the trace of S, the scatter of the levels' class shares about the
    node's. By Gini, two branches gain at most S's largest eigenvalue, and so at most its norm.
    """
    width = scorer.width
    if scorer.criterion != GINI or width == 2 or width > FEW_CLASSES or count < width * width:
        return score_multiway(scorer, bins, count)[0]
    for j in range(width):
        for k in range(j + 1):
            room[j * width + k] = -bins.known[j] * bins.known[k] / scorer.known
    for b in bins.order[:count]:
        counts, weight = bins.hist[b * width :], 0.0
        for k in range(width):
            weight += counts[k]
        unit = 1 / weight
        for j in range(width):
            for k in range(j + 1):
                room[j * width + k] += counts[j] * counts[k] * unit
    squares = 0.0
    for j in range(width):
        for k in range(j + 1):
            squares += room[j * width + k] ** 2 * (1 if j == k else 2)
    return math.sqrt(squares)


@inline
def _search_subsets(
    scorer: Scorer, bins: Bins, count: int, best_score: float, scratch: Scratch, test: Record
) -> Candidate:
    bounded = count > FEW_LEVELS and best_score > 0 and scorer.criterion != POISSON
    if bounded and _ceiling(scorer, bins, count, scratch.key) <= best_score:
        return Candidate(INVALID, 0.0, 0)
    test["kind"] = SUBSET
    gain, w_left = best_subset(scorer, bins, count, best_score, scratch.marks, scratch.key, scratch.sums)
    return Candidate(gain, cut_terms(scorer, w_left, bins.table), count)


@inline
def _search_by_median(
    scorer: Scorer,
    rows_of: SortedRows,
    codes: Array,
    column: Record,
    work: Work,
    scratch: Scratch,
    count: int,
    best_score: float,
    test: Record,
) -> Candidate:
    """Absolute error has no sums to count by bin, so the rows are scanned, level after level."""
    members, start = rows_of.rows, column["bin_start"]
    n_rows = sort_by_bin(codes, column, work, scratch, members, count)
    ranked = admissible(scorer, rows_of, scratch.spill[:n_rows], signed(0), n_rows - 1, work.by_class[UNIT])
    known = scratch.sums[KNOWN_SUMS]
    position, _, gain, w_left = scan_absolute(
        scorer, ranked, best_score, known, members, scratch.links, scratch.costs
    )
    if position < 0:
        return Candidate(INVALID, 0.0, 0)
    test["kind"], passed = SUBSET, False
    for b in scratch.order[:count]:
        scratch.marks[b - start] = passed
        passed |= b == codes[ranked.rows[position], column["code"]]
    return Candidate(gain, cut_terms(scorer, w_left, work.xlogx), count)


@inline
def _describe_levels(
    test: Record, levels: Array, bins: Bins, count: int, branch: Array, learns: bool
) -> None:
    """List the levels of bins.order[:count], which is ascending. The first gets branch 0."""
    flip = branch[bins.order[0] - bins.start]
    list_levels(test, levels, bins.order, count, bins.start, branch, flip)
    if learns:
        test["missing"], parted = branch[bins.missing - bins.start] ^ flip, False
        for i in range(count):
            parted |= levels[bins.start + i]["branch"] == 1
        if not parted:
            test["kind"], test["level_stop"] = KNOWN, test["level_start"]
