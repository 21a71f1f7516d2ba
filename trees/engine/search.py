"""Find each column's best split of the open node."""

import math

from trees.engine.absolute import arrange, bin_medians, scan_absolute
from trees.engine.asking import set_threshold
from trees.engine.bins import clear, count_classes, count_targets, list_present, scan_bins, score_multiway
from trees.engine.criteria import INVALID, Frame, condense, cut_info, merit, split_info, x_log_x
from trees.engine.jit import inline, step
from trees.engine.scan_rows import admissible, parts_values, scan_any, scan_variance
from trees.engine.state import (
    ABSOLUTE_ERROR,
    ENTROPY,
    GINI,
    KNOWN_SUMS,
    LEFT_SUMS,
    NO_SPLIT,
    OWN_BRANCH,
    SLACK,
    SPARE,
    SQUARED_ERROR,
    TOTAL,
    UNIT,
    Columns,
    Scratch,
    Work,
)
from trees.engine.subsets import best_subset, mark_prefix, sort_bins
from trees.records import KNOWN, MULTIWAY, SUBSET, THRESHOLD, Array, Record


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
def list_levels(test: Record, levels: Array, order: Array, count: int, start: int, side: Array) -> None:
    """Give a test the levels in order[:count], which is ascending, each with its side."""
    test["level_start"], test["level_stop"] = start, start + count
    for i in range(count):
        levels[start + i]["level"] = order[i] - start
        levels[start + i]["branch"] = side[order[i] - start]


@inline
def reset(test: Record, column: int) -> None:
    test["feature"], test["kind"], test["level_start"], test["level_stop"] = column, NO_SPLIT, 0, 0
    test["threshold"] = test["gap"] = test["gain"] = test["penalty"] = test["split_info"] = 0.0


@step
def _leave_out(
    rules: Record, now: Record, total: Array, absent: Array, unit: Array, known: Array, table: Array
) -> tuple[float, float, float, float]:
    """Take the missing rows' sums from the node's. Return the known weight, the missing size, the
    known rows' merit, and what the missing rows gain as a branch of their own."""
    criterion, width, centre = now["criterion"], now["width"], now["centre"]
    size = 0.0
    for k in range(width):
        known[k] = total[k] - absent[k]
        size += absent[k] * unit[k]
    a, w = condense(criterion, known, 0, width, table)
    base = merit(criterion, a, w, centre, table) if criterion != ABSOLUTE_ERROR else 0.0
    bonus = 0.0
    if rules["missing"] == OWN_BRANCH and size > 0:
        a_absent, w_absent = condense(criterion, absent, 0, width, table)
        a_all, w_all = condense(criterion, total, 0, width, table)
        bonus = (
            base
            + merit(criterion, a_absent, w_absent, centre, table)
            - merit(criterion, a_all, w_all, centre, table)
        )
    return w, size, base, bonus


@step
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
    criterion, width, lo, hi = now["criterion"], now["width"], now["lo"], now["hi"]
    classes = criterion <= ENTROPY
    centre, tolerance, w_node = now["centre"], now["tolerance"], now["weight"]
    y, label, weight, hist, table = work.y, work.label, work.weight, work.hist, work.xlogx
    total, unit = work.by_class[TOTAL], work.by_class[UNIT]
    known, left, absent = scratch.sums[KNOWN_SUMS], scratch.sums[LEFT_SUMS], scratch.sums[SPARE]
    order, side, stride = scratch.order, scratch.marks, columns.row_step
    members = work.lists[0][lo:hi]

    code_first, code_last = columns.info[first]["code"], columns.info[last]["code"]
    if code_first < code_last and classes:
        count_classes(columns.codes, code_first, code_last, members, label, weight, hist, width)
    elif code_first < code_last:
        count_targets(columns.codes, code_first, code_last, members, y, centre, weight, hist)

    racing = not (now["recorded"] or rules["by_ratio"] or rules["quinlan"])
    bar, perfect = INVALID, node["impurity"] * w_node - tolerance  # never less than the errors
    w_known = size_absent = base = bonus = 0.0
    had_missing = True
    for j in range(first, last):
        column, test = columns.info[j], work.found[j]
        reset(test, j)
        counted, categorical = column["slot"] == 0, column["categorical"]
        start, stop = column["bin_start"], column["bin_stop"] - 1
        rows = work.lists[column["slot"]][lo:hi]
        values = columns.cells[j * columns.column_step :]

        # Set aside the rows without a value.
        count, missing = len(rows), False
        if counted:
            count = list_present(
                columns.codes, column["code"], start, stop, rows, hist, width, scratch.bits, order
            )
        if column["missing"] and bar < perfect:
            for k in range(width):
                absent[k] = hist[stop * width + k] if counted else 0.0
                missing |= absent[k] != 0
            if not counted:
                count = count_known(rows, values, stride)
                missing = count < len(rows)
                for i in range(count, len(rows)):
                    absent[label[rows[i]]] += weight[rows[i]]
                    if not classes:
                        absent[1] += weight[rows[i]] * (y[rows[i]] - centre)
                rows = rows[:count]
        if now["depth"] == 0 and bar < perfect:
            column["missing"], column["n_levels"] = missing, count
        if missing or had_missing:
            for k in range(0 if missing else width):
                absent[k] = 0.0
            w_known, size_absent, base, bonus = _leave_out(rules, now, total, absent, unit, known, table)
            had_missing = missing

        least = rules["min_leaf"]
        own_branch = missing and rules["missing"] == OWN_BRANCH
        if rules["quinlan"] and not categorical:
            least = max(least, min(25.0, 0.1 * (node["size"] - size_absent) / work.by_class.shape[1]) * SLACK)
        by_ratio = rules["by_ratio"] and not (rules["quinlan"] and not categorical)
        w_missing = w_node - w_known if missing else 0.0
        frame = Frame(criterion, by_ratio, width, centre, w_known, w_missing, base - bonus, least, tolerance)

        # Search what is left.
        kind, position, cuts, gain, w_left, terms = NO_SPLIT, -1, 1, INVALID, 0.0, 0.0
        below = above = 0.0
        if (
            count + own_branch < 2
            or bar >= perfect
            or base == INVALID
            or (own_branch and size_absent < least)
        ):
            pass
        elif categorical and (rules["multiway"] or count == 1):
            gain, terms, large, smallest = score_multiway(frame, hist, order, count, unit, table)
            if large + own_branch >= 2 and (rules["quinlan"] or least <= 1 or smallest >= least):
                kind = MULTIWAY
                for i in range(count):
                    side[order[i] - start] = i
        elif counted and criterion != ABSOLUTE_ERROR:
            if categorical:
                gain, w_left = best_subset(
                    frame, hist, order, count, start, side, scratch.key, scratch.sums, unit, table
                )
                kind = SUBSET if gain > INVALID else NO_SPLIT
            else:
                position, _, gain, w_left, cuts = scan_bins(
                    frame, hist, order, count, bar, left, known, unit, table
                )
                if position >= 0:
                    kind, below, above = (
                        THRESHOLD,
                        columns.bin_value[order[position]],
                        columns.bin_value[order[position + 1]],
                    )
        else:
            if counted:
                bins = columns.codes[:, column["code"]]
                if categorical:
                    bin_medians(bins, start, members, y, weight, hist, scratch.key)
                    sort_bins(order, count, scratch.key, start)
                rows = scratch.spill[: arrange(bins, start, stop, members, order, count, side, scratch.spill)]
            begin, end = admissible(rows, least, label, weight, unit)
            tied, weighted = column["tied"], rules["weighted"]
            if begin >= end:
                pass
            elif criterion == ABSOLUTE_ERROR:
                position, gain, w_left = scan_absolute(
                    frame,
                    rows,
                    begin,
                    end,
                    bar,
                    values,
                    stride,
                    members,
                    y,
                    weight,
                    scratch.links,
                    scratch.costs,
                )
            elif criterion == SQUARED_ERROR or (criterion == GINI and width == 2):
                position, gain, w_left = scan_variance(
                    frame,
                    rows,
                    begin,
                    end,
                    bar,
                    values,
                    stride,
                    tied,
                    y,
                    label,
                    weight,
                    weighted,
                    known,
                    bonus,
                )
            else:
                position, gain, w_left = scan_any(
                    frame,
                    rows,
                    begin,
                    end,
                    bar,
                    values,
                    stride,
                    tied,
                    y,
                    label,
                    weight,
                    weighted,
                    known,
                    left,
                    table,
                )
            if position >= 0:
                kind, below, above = (
                    THRESHOLD,
                    values[rows[position] * stride],
                    values[rows[position + 1] * stride],
                )
                cuts = end - begin
                for i in range(begin, end if rules["quinlan"] and tied else begin):
                    cuts -= not parts_values(values, stride, rows, i)
                if categorical:
                    kind, position = SUBSET, 0
                    while order[position] - start != below:
                        position += 1
                    mark_prefix(order, count, position, side, start)
        if (
            kind == NO_SPLIT
            and own_branch
            and count
            and min(size_absent, node["size"] - size_absent) >= least
        ):
            kind, gain, terms = KNOWN, bonus, x_log_x(w_known, table)

        # Write the candidate down.
        if kind == SUBSET:
            list_present(
                columns.codes, column["code"], start, stop, members, hist, width, scratch.bits, order
            )
            flip = side[order[0] - start]
            for i in range(count):
                side[order[i] - start] ^= flip
            if column["n_levels"] > rules["many_levels"]:
                test["penalty"] = node["impurity"] * (count - 1) / max(node["size"] - 1, count - 1)
        if kind in (SUBSET, MULTIWAY):
            list_levels(test, work.found_levels, order, count, start, side)
        if kind == THRESHOLD:
            set_threshold(test, below, above)
            if rules["quinlan"] and criterion == ENTROPY:
                test["penalty"] = math.log2(cuts) / node["size"]
        if kind != NO_SPLIT:
            test["kind"], test["gain"] = kind, (gain if gain > tolerance else 0.0) / w_node
            test["split_info"] = (
                cut_info(frame, w_left, table) if kind <= SUBSET else split_info(frame, terms, table)
            )
            if racing and (test["gain"] > 0 or not column["missing"]):  # see `choose`
                bar = max(bar, gain - test["penalty"] * w_node)
        if counted:
            clear(hist, order, count, stop, width)
