"""Find each column's best split of the open node.

A column is searched by its case: numbers in sorted rows or in bins (search_numbers.py), or levels, as
two subsets or as a branch each (search_levels.py). Rows without a value are either set aside first,
or stay in the search so that it learns their branch.
"""

import math
from typing import NamedTuple

from trees.kernels.absolute import sort_by_bin
from trees.kernels.bins import Bins, clear, count_classes, count_targets, list_present, mark_nonzero
from trees.kernels.criteria import ABSOLUTE_ERROR, ENTROPY, POISSON
from trees.kernels.impurity import (
    INVALID,
    Candidate,
    Scorer,
    counts_classes,
    merit,
    plain_scorer,
    split_info,
    summarise,
    x_log_x,
)
from trees.kernels.jit import inline, signed, step
from trees.kernels.lists import count_known
from trees.kernels.records import (
    BY_POLICY,
    CUTS,
    KNOWN,
    LEAF_SIZE,
    MONOTONIC,
    NO_SPLIT,
    NONE_MISSING,
    SUBSET,
    THRESHOLD,
    Array,
    Record,
)
from trees.kernels.routing import reset
from trees.kernels.scan_rows import SortedRows
from trees.kernels.search_levels import describe_levels, search_by_median, search_multiway, search_subsets
from trees.kernels.search_numbers import search_binned, search_sorted
from trees.kernels.state import (
    KNOWN_SUMS,
    LEARNED,
    LEFT_SUMS,
    OWN_BRANCH,
    SLACK,
    SPARE,
    TOTAL,
    UNIT,
    Columns,
    Extras,
    Scratch,
    Work,
)


class Known(NamedTuple):
    """The rows that a column's splits are scored on: the node's, less any that are set aside."""

    weight: float
    merit: float
    size_aside: float
    bonus: float  # what the rows set aside gain as a branch of their own, if they get one


class Values(NamedTuple):
    """One column at the open node."""

    column: Record
    bins: Bins
    ranked: SortedRows
    n_known: int  # its occupied bins, or else its rows with a value
    missing: bool


@step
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
        count, missing = _survey(columns, current, work, scratch, j)
        placed = missing and rules["missing"] in (OWN_BRANCH, LEARNED)  # they make a branch
        if count + placed >= 2 and best_gain < perfect:
            aside = missing and rules["missing"] != LEARNED
            if aside or known_is_stale:
                known, known_is_stale = _set_aside(rules, current, work, scratch, column, count, aside), aside
            scorer = _scorer(rules, current, work, node, column, known, aside)
            bins, ranked = _views(columns, rules, current, work, scratch, j)
            if current["criterion"] == POISSON and not column["slot"]:
                mark_nonzero(bins, count, columns.codes, column["code"], ranked.rows, work.y)
            values = Values(column, bins, ranked, count, missing)
            if column["categorical"]:
                candidate = _search_levels(
                    scorer, rules, values, columns.codes, work, scratch, node, best_gain, test, extras
                )
            else:
                members = work.lists[0][current["lo"] : current["hi"]]
                candidate = _search_numbers(
                    scorer,
                    rules,
                    values,
                    columns,
                    members,
                    work,
                    scratch,
                    known.bonus,
                    best_gain,
                    test,
                    extras,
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
def _survey(columns: Columns, current: Record, work: Work, scratch: Scratch, j: int) -> tuple[int, bool]:
    """Count a column's occupied bins, or else its rows with a value, and say if any row has none."""
    column = columns.info[j]
    rows = work.lists[column["slot"]][current["lo"] : current["hi"]]
    if column["slot"]:
        values = columns.cells[j * columns.column_step :]
        count = count_known(rows, values, columns.row_step) if column["missing"] else len(rows)
        missing = count < len(rows)
    else:
        width = current["width"]
        count, missing = list_present(
            columns.codes, column, rows, work.hist, width, scratch.bits, scratch.order
        )
    if current["depth"] == 0:
        column["missing"], column["n_levels"] = missing, count
    return count, missing


@inline
def _set_aside(
    rules: Record, current: Record, work: Work, scratch: Scratch, column: Record, count: int, aside: bool
) -> Known:
    """Put the node's sums in KNOWN_SUMS; if `aside`, without the rows that lack this column."""
    scorer, table = plain_scorer(current["criterion"], current["width"], current["centre"]), work.xlogx
    total, known, absent = work.by_class[TOTAL], scratch.sums[KNOWN_SUMS], scratch.sums[SPARE]
    for k in range(scorer.width):
        binned = aside and not column["slot"]
        absent[k] = work.hist[(column["bin_stop"] - 1) * scorer.width + k] if binned else 0.0
    if aside and column["slot"]:
        for row in work.lists[column["slot"]][current["lo"] + count : current["hi"]]:
            absent[work.label[row]] += work.weight[row]
            if not counts_classes(scorer.criterion):
                absent[1] += work.weight[row] * (work.y[row] - scorer.centre)
    size = 0.0
    for k in range(scorer.width):
        known[k] = total[k] - absent[k]
        size += absent[k] * work.by_class[UNIT, k]
    a, w = summarise(scorer, known, table)
    base, bonus = merit(scorer, a, w, table), 0.0
    if rules["missing"] == OWN_BRANCH and size > 0:
        a_absent, w_absent = summarise(scorer, absent, table)
        a_all, w_all = summarise(scorer, total, table)
        bonus = base + merit(scorer, a_absent, w_absent, table) - merit(scorer, a_all, w_all, table)
    return Known(w, base, size, bonus)


@inline
def _scorer(
    rules: Record, current: Record, work: Work, node: Record, column: Record, known: Known, aside: bool
) -> Scorer:
    least, by_ratio = rules["min_leaf"], rules["by_ratio"]
    if rules["quinlan"] and not column["categorical"]:
        per_class = 0.1 * (node["size"] - known.size_aside) / work.by_class.shape[1]
        least, by_ratio = max(least, min(25.0, per_class) * SLACK), False
    return Scorer(
        current["criterion"],
        current["width"],
        not rules["weighted"] and current["hi"] - current["lo"] < len(work.xlogx),
        by_ratio,
        current["centre"],
        known.weight,
        node["weight"] - known.weight if aside else 0.0,
        known.merit - known.bonus,
        least,
        current["tolerance"],
        column["direction"],
        current["low"] - current["centre"],
        current["high"] - current["centre"],
    )


@inline
def _views(
    columns: Columns, rules: Record, current: Record, work: Work, scratch: Scratch, j: int
) -> tuple[Bins, SortedRows]:
    """A column as bins and as rows. Only one of them holds its order."""
    column = columns.info[j]
    bins = Bins(
        work.hist,
        scratch.order,
        column["bin_start"],
        column["bin_stop"] - 1,
        scratch.sums[LEFT_SUMS],
        scratch.sums[KNOWN_SUMS],
        work.by_class[UNIT],
        work.xlogx,
        scratch.nonzero,
    )
    ranked = SortedRows(
        work.lists[column["slot"]][current["lo"] : current["hi"]],
        0,
        0,
        columns.cells[j * columns.column_step :],
        columns.row_step,
        column["tied"],
        work.y,
        work.label,
        work.weight,
        rules["weighted"],
        work.label_bits,
    )
    return bins, ranked


@inline
def _search_levels(
    scorer: Scorer,
    rules: Record,
    values: Values,
    codes: Array,
    work: Work,
    scratch: Scratch,
    node: Record,
    best_gain: float,
    test: Record,
    extras: Extras,
) -> Candidate:
    """Write a categorical column's best split into `test`, if it gains more than `best_gain`."""
    column, bins, ranked, count, missing = values
    learns = missing and rules["missing"] == LEARNED
    bins.order[count] = bins.missing  # where its branch is learned, missing is one more level
    reordered = learns or count > 2
    if extras is not None and rules["multiway"]:
        own_branch, reordered = missing and rules["missing"] == OWN_BRANCH, False
        candidate = search_multiway(scorer, rules, bins, count, own_branch, scratch.marks, test)
    elif extras is not None and scorer.criterion == ABSOLUTE_ERROR:
        candidate = search_by_median(
            scorer, ranked, codes, column, work, scratch, count + learns, best_gain, test
        )
        reordered = True
    else:
        if best_gain >= rules["min_gain"] * node["weight"]:  # the leader is sure to qualify
            best_gain += _penalty(rules, node, column, signed(SUBSET), count + learns) * node["weight"]
        candidate = search_subsets(scorer, bins, count + learns, best_gain, scratch, test)
    if reordered and (candidate.gain > INVALID or learns):
        list_present(codes, column, ranked.rows, bins.hist, scorer.width, scratch.bits, bins.order)
    if candidate.gain > INVALID:
        describe_levels(test, work.found_levels, bins, count, scratch.marks, learns)
    return candidate


@inline
def _search_numbers(
    scorer: Scorer,
    rules: Record,
    values: Values,
    columns: Columns,
    members: Array,
    work: Work,
    scratch: Scratch,
    bonus: float,
    best_gain: float,
    test: Record,
    extras: Extras,
) -> Candidate:
    """Write a numeric column's best split into `test`, if it gains more than `best_gain`."""
    column, bins, ranked, count, missing = values
    learns, rows = missing and rules["missing"] == LEARNED, ranked.rows
    if not column["slot"] and scorer.criterion != ABSOLUTE_ERROR:
        return search_binned(scorer, bins, count, learns, columns.bin_value, best_gain, test)
    if extras is not None and not column["slot"]:
        count, rows = (
            sort_by_bin(columns.codes, column, work, scratch, members, count),
            scratch.spill[: len(members)],
        )
    return search_sorted(
        scorer, rules, ranked, rows, count, learns, members, work, scratch, bonus, best_gain, test, extras
    )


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
    test["penalty"] = _penalty(rules, node, column, test["kind"], candidate.n_choices)


@inline
def _penalty(rules: Record, node: Record, column: Record, kind: int, n_choices: int) -> float:
    """What a split is charged for having been chosen among many cuts or levels."""
    if kind == THRESHOLD and rules["quinlan"] and rules["criterion"] == ENTROPY:
        return math.log2(n_choices) / node["size"]
    if kind == SUBSET and column["n_levels"] > rules["many_levels"]:  # what its levels would gain by chance
        return node["impurity"] * (n_choices - 1) / max(node["size"] - 1, n_choices - 1)
    return 0.0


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
