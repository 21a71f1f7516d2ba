"""Find each column's best split of the open node."""

import math

from trees.kernels.absolute import line_up
from trees.kernels.bins import clear, count_classes, count_targets, list_present
from trees.kernels.candidates import search_bins, search_line
from trees.kernels.criteria import ABSOLUTE_ERROR, ENTROPY
from trees.kernels.impurity import (
    INVALID,
    Frame,
    condense,
    counts_classes,
    merit,
    plain_frame,
    split_info,
    x_log_x,
)
from trees.kernels.jit import inline, signed
from trees.kernels.records import BY_POLICY, KNOWN, NO_SPLIT, NONE_MISSING, SUBSET, THRESHOLD, Array, Record
from trees.kernels.scan_rows import Line, admissible
from trees.kernels.state import KNOWN_SUMS, OWN_BRANCH, SLACK, SPARE, TOTAL, UNIT, Columns, Scratch, Work


@inline
def count_known(rows: Array, values: Array, step: int) -> int:
    """How many rows of a sorted list come before the missing values."""
    low, high = 0, len(rows)
    while low < high:
        middle = (low + high) >> 1
        if math.isnan(values[rows[middle] * step]):
            high = middle
        else:
            low = middle + 1
    return low


@inline
def list_levels(
    test: Record, levels: Array, order: Array, count: int, start: int, side: Array, flip: int
) -> None:
    """Give a test the levels in order[:count], which is ascending, each with its side."""
    test["level_start"], test["level_stop"] = start, start + count
    for i in range(count):
        levels[start + i]["level"] = order[i] - start
        levels[start + i]["branch"] = side[order[i] - start] ^ flip


@inline
def reset(test: Record, column: int) -> None:
    test["feature"], test["kind"], test["level_start"], test["level_stop"] = column, NO_SPLIT, 0, 0
    test["missing"], test["given"], test["ruled_out"] = NONE_MISSING, False, 0
    test["threshold"] = test["gap"] = test["gain"] = test["penalty"] = test["split_info"] = 0.0


@inline
def _set_aside(
    rules: Record, now: Record, work: Work, sums: Array, missing_bin: int, rows: Array
) -> tuple[float, float, float, float]:
    """Take the rows without a value, a bin's (if not -1) and `rows`, from the node's sums.

    Return the known weight, the missing size, the known rows' merit, and what the missing rows gain
    as a branch of their own.
    """
    frame, table = plain_frame(now["criterion"], now["width"], now["centre"]), work.xlogx
    total, known, absent = work.by_class[TOTAL], sums[KNOWN_SUMS], sums[SPARE]
    for k in range(frame.width):
        absent[k] = work.hist[missing_bin * frame.width + k] if missing_bin >= 0 else 0.0
    for i in range(len(rows)):
        absent[work.label[rows[i]]] += work.weight[rows[i]]
        if not counts_classes(frame.criterion):
            absent[1] += work.weight[rows[i]] * (work.y[rows[i]] - frame.centre)
    size = 0.0
    for k in range(frame.width):
        known[k] = total[k] - absent[k]
        size += absent[k] * work.by_class[UNIT, k]
    a, w = condense(frame, known, table)
    base, bonus = merit(frame, a, w, table) if frame.criterion != ABSOLUTE_ERROR else 0.0, 0.0
    if rules["missing"] == OWN_BRANCH and size > 0:
        a_absent, w_absent = condense(frame, absent, table)
        a_all, w_all = condense(frame, total, table)
        bonus = base + merit(frame, a_absent, w_absent, table) - merit(frame, a_all, w_all, table)
    return w, size, base, bonus


@inline
def _penalty(rules: Record, node: Record, column: Record, kind: int, count: int, cuts: int) -> float:
    """What a split is charged for having been chosen among many."""
    if kind == THRESHOLD and rules["quinlan"] and rules["criterion"] == ENTROPY:
        return math.log2(cuts) / node["size"]
    if kind == SUBSET and column["n_levels"] > rules["many_levels"]:  # what its levels would gain by chance
        return node["impurity"] * (count - 1) / max(node["size"] - 1, count - 1)
    return 0.0


@inline
def search(
    columns: Columns,
    rules: Record,
    now: Record,
    work: Work,
    scratch: Scratch,
    node: Record,
    first: int,
    last: int,
) -> None:
    """Fill work.found for the columns in [first, last).

    Where only the winner matters, each column must beat the best before it, and a perfect split ends
    the search.
    """
    criterion, width, lo, hi, w_node = now["criterion"], now["width"], now["lo"], now["hi"], now["weight"]
    members, order, side = work.lists[0][lo:hi], scratch.order, scratch.marks
    codes, code_first, code_last = columns.codes, columns.info[first]["code"], columns.info[last]["code"]
    if code_first < code_last and counts_classes(criterion):
        count_classes(codes, code_first, code_last, members, work.label, work.weight, work.hist, width)
    elif code_first < code_last:
        count_targets(codes, code_first, code_last, members, work.y, now["centre"], work.weight, work.hist)
    racing = not (now["recorded"] or rules["by_ratio"] or rules["quinlan"])
    bar, perfect = INVALID, node["impurity"] * w_node - now["tolerance"]  # never less than the errors
    whole = not rules["weighted"] and len(members) < len(work.xlogx)
    w_known = size_absent = base = bonus = 0.0
    had_missing = True
    for j in range(first, last):
        column, test = columns.info[j], work.found[j]
        reset(test, j)
        counted, categorical = column["slot"] == 0, column["categorical"]
        if bar >= perfect and not counted:
            continue
        start, stop = column["bin_start"], column["bin_stop"] - 1
        rows, values = work.lists[column["slot"]][lo:hi], columns.cells[j * columns.column_step :]
        if counted:
            count, missing = list_present(codes, column, rows, work.hist, width, scratch.bits, order)
        else:
            count = count_known(rows, values, columns.row_step) if column["missing"] else len(rows)
            missing = count < len(rows)
        if now["depth"] == 0:
            column["missing"], column["n_levels"] = missing, count
        own_branch = missing and rules["missing"] == OWN_BRANCH

        if count + own_branch >= 2 and bar < perfect:
            if missing or had_missing:
                aside = _set_aside(
                    rules,
                    now,
                    work,
                    scratch.sums,
                    stop if counted else -1,
                    rows[len(rows) if counted else count :],
                )
                (w_known, size_absent, base, bonus), had_missing = aside, missing
            least, by_ratio = rules["min_leaf"], rules["by_ratio"]
            if rules["quinlan"] and not categorical:
                per_class = 0.1 * (node["size"] - size_absent) / work.by_class.shape[1]
                least, by_ratio = max(least, min(25.0, per_class) * SLACK), False
            w_missing = w_node - w_known if missing else 0.0
            frame = Frame(
                criterion,
                width,
                whole,
                by_ratio,
                now["centre"],
                w_known,
                w_missing,
                base - bonus,
                least,
                now["tolerance"],
            )

            if base == INVALID or (own_branch and size_absent < least):
                gain, terms, cuts = INVALID, 0.0, 0
            elif counted and criterion != ABSOLUTE_ERROR:
                handicap = 0.0
                if categorical and bar >= rules["min_gain"] * w_node:  # the leader is sure to qualify
                    handicap = _penalty(rules, node, column, signed(SUBSET), count, signed(0)) * w_node
                gain, terms, cuts = search_bins(
                    frame, rules, column, work, scratch, columns.bin_value, count, bar + handicap, test
                )
            else:
                length = line_up(codes, column, work, scratch, members, count) if counted else count
                rows = (scratch.spill if counted else rows)[:length]
                begin, end = admissible(rows, least, work.label, work.weight, work.by_class[UNIT])
                line = Line(
                    rows,
                    begin,
                    end,
                    values,
                    columns.row_step,
                    column["tied"],
                    work.y,
                    work.label,
                    work.weight,
                    rules["weighted"],
                )
                gain, terms, cuts = search_line(
                    frame, rules, line, members, scratch, work.xlogx, bonus, bar, test
                )
                if categorical and gain > INVALID:  # the cut falls after the level of the row at `cuts`
                    reset(test, j)
                    test["kind"], passed = SUBSET, 0
                    for i in range(count):
                        side[order[i] - start] = passed
                        passed |= order[i] - start == values[rows[cuts] * columns.row_step]
            if (
                gain == INVALID
                and own_branch
                and not categorical
                and min(size_absent, node["size"] - size_absent) >= least
            ):
                test["kind"], gain, terms = KNOWN, bonus, x_log_x(frame, w_known, work.xlogx)

            if gain == INVALID:
                test["kind"] = NO_SPLIT
            else:
                if test["kind"] == SUBSET and (count > 2 or criterion == ABSOLUTE_ERROR):  # undo the sorting
                    list_present(codes, column, members, work.hist, width, scratch.bits, order)
                if categorical:
                    list_levels(test, work.found_levels, order, count, start, side, side[order[0] - start])
                test["gain"] = (gain if gain > now["tolerance"] else 0.0) / w_node
                test["missing"] = BY_POLICY if missing else NONE_MISSING
                test["split_info"] = split_info(frame, terms, work.xlogx)
                test["penalty"] = _penalty(rules, node, column, test["kind"], count, cuts)
                if racing and (test["gain"] > 0 or not column["missing"]):  # see `choose`
                    bar = max(bar, gain - test["penalty"] * w_node)
        if counted:
            clear(work.hist, order, count, stop, width)
