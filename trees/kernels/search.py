"""Find each column's best split of the open node.

column.py gets a column ready. It is then searched by its case: numbers in sorted rows or in bins
(search_numbers.py), or levels, as two subsets or as a branch each (search_levels.py). Rows without a
value are either set aside first, or stay in the search so that it learns their branch.
"""

from trees.kernels.bins import clear, count_classes, count_targets
from trees.kernels.column import Known, column_scorer, penalty, set_aside, survey, view_column
from trees.kernels.impurity import (
    INVALID,
    Candidate,
    Scorer,
    counts_classes,
    split_info,
    x_log_x,
)
from trees.kernels.jit import inline
from trees.kernels.records import (
    BY_POLICY,
    CUTS,
    KNOWN,
    LEAF_SIZE,
    MONOTONIC,
    NO_SPLIT,
    NONE_MISSING,
    Array,
    Record,
)
from trees.kernels.routing import reset
from trees.kernels.search_levels import search_levels
from trees.kernels.search_numbers import search_numbers
from trees.kernels.state import (
    LEARNED,
    OWN_BRANCH,
    Columns,
    Extras,
    Scratch,
    Work,
)


@inline
def search(
    columns: Columns,
    rules: Record,
    current: Record,
    work: Work,
    scratch: Scratch,
    node: Record,
    first: int,
    last: int,
    extras: Extras,
) -> None:
    """Fill work.found for the columns in [first, last).

    Where only the winner matters, each column must beat the best before it, and a perfect split ends
    the search.
    """
    _count_bins(columns, current, work, first, last)
    racing = not (current["recorded"] or rules["by_ratio"] or rules["quinlan"])
    best_gain, perfect = INVALID, node["impurity"] * node["weight"] - current["tolerance"]
    known, known_is_stale = Known(0.0, 0.0, 0.0, 0.0), True
    for j in range(first, last):
        column, test = columns.info[j], work.found[j]
        reset(test, j)
        if best_gain >= perfect and column["slot"]:
            continue
        count, missing = survey(columns, current, work, scratch, j)
        placed = missing and rules["missing"] in (OWN_BRANCH, LEARNED)  # they make a branch
        if count + placed >= 2 and best_gain < perfect:
            aside = missing and rules["missing"] != LEARNED
            if aside or known_is_stale:
                known, known_is_stale = set_aside(rules, current, work, scratch, column, count, aside), aside
            scorer = column_scorer(rules, current, work, node, column, known, aside)
            values = view_column(columns, rules, current, work, scratch, j, count, missing)
            if column["categorical"]:
                candidate = search_levels(
                    scorer, rules, column, values, work, scratch, node, best_gain, test, extras
                )
            else:
                candidate = search_numbers(
                    scorer, rules, column, values, work, scratch, known.bonus, best_gain, test, extras
                )
            if missing and rules["missing"] == OWN_BRANCH:
                candidate = _with_own_branch(scorer, node, known, candidate, work.xlogx, column, test)
            if candidate.gain > INVALID:
                _score(rules, current, node, column, scorer, candidate, work.xlogx, test)
                if aside:
                    test["missing"] = BY_POLICY
                if racing and not test["ruled_out"] and (test["gain"] > 0 or not column["missing"]):
                    best_gain = max(best_gain, candidate.gain - test["penalty"] * node["weight"])
            else:
                test["kind"], test["missing"] = NO_SPLIT, NONE_MISSING
        if test["kind"] == NO_SPLIT and current["recorded"]:
            test["ruled_out"] = _why_none(columns, rules, current, work, j, count)
        if not column["slot"]:
            clear(work.hist, scratch.order, count, column["bin_stop"] - 1, current["width"])


@inline
def _count_bins(columns: Columns, current: Record, work: Work, first: int, last: int) -> None:
    rows, codes = work.lists[0][current["lo"] : current["hi"]], columns.codes
    first, last = columns.info[first]["code"], columns.info[last]["code"]
    if first < last and counts_classes(current["criterion"]):
        count_classes(codes, first, last, rows, work.label, work.weight, work.hist, current["width"])
    elif first < last:
        count_targets(codes, first, last, rows, work.y, current["centre"], work.weight, work.hist)


@inline
def _with_own_branch(
    scorer: Scorer,
    node: Record,
    known: Known,
    candidate: Candidate,
    table: Array,
    column: Record,
    test: Record,
) -> Candidate:
    """Hold the missing values' branch to the least size. Numbers with no cut may still part from it."""
    if known.size_aside < scorer.least:
        test["ruled_out"] = LEAF_SIZE
    elif (
        candidate.gain == INVALID
        and not column["categorical"]
        and node["size"] - known.size_aside >= scorer.least
    ):
        test["kind"] = KNOWN
        return Candidate(known.bonus, x_log_x(scorer, known.weight, table), 0)
    return candidate


@inline
def _score(
    rules: Record,
    current: Record,
    node: Record,
    column: Record,
    scorer: Scorer,
    candidate: Candidate,
    table: Array,
    test: Record,
) -> None:
    test["gain"] = (candidate.gain if candidate.gain > current["tolerance"] else 0.0) / node["weight"]
    test["split_info"] = split_info(scorer, candidate.branch_terms, table)
    test["penalty"] = penalty(rules, node, column, test["kind"], candidate.n_choices)


@inline
def _why_none(columns: Columns, rules: Record, current: Record, work: Work, j: int, count: int) -> int:
    """The limit that left a column without a split; 0 if it has nothing to split."""
    column = columns.info[j]
    varies = count > 1
    if varies and column["slot"]:
        rows, values = work.lists[column["slot"]][current["lo"] :], columns.cells[j * columns.column_step :]
        varies = values[rows[0] * columns.row_step] != values[rows[count - 1] * columns.row_step]
    if not varies:
        return CUTS if column["has_cuts"] else 0
    if column["direction"]:
        return MONOTONIC
    return LEAF_SIZE if rules["min_leaf"] > 1 or rules["quinlan"] else 0
