"""Surrogate splits: the tests on other columns that agree most with the node's split.

Agreement is counted over the rows that have the split's column; a row without the surrogate's
column counts against it. A surrogate must do better than sending every row to the larger branch.
"""

from trees.kernels.bins import clear, count_classes, list_present
from trees.kernels.jit import signed, step
from trees.kernels.lists import count_known
from trees.kernels.records import NO_SPLIT, REVERSED, SUBSET, THRESHOLD, Array, Record
from trees.kernels.routing import list_levels, reset, set_threshold, store
from trees.kernels.state import MAX_SURROGATES, SLACK, TOLERANCE, Columns, Output, Scratch, Work

WIDTH = 3  # left, right, undecided
LEAST = 2 * SLACK  # weight on each side of a numeric surrogate


@step
def find_surrogates(
    columns: Columns,
    rules: Record,
    current: Record,
    work: Work,
    scratch: Scratch,
    first: int,
    last: int,
) -> None:
    """Fill work.found with the best surrogate of each column in [first, last)."""
    lo, hi, hist, order, side = current["lo"], current["hi"], work.hist, scratch.order, scratch.marks
    branch, weight, stride = work.branch, work.weight, columns.row_step
    total = current["left"] + current["right"]
    tolerance = TOLERANCE * total
    code_first, code_last = columns.info[first]["code"], columns.info[last]["code"]
    count_classes(
        columns.codes, code_first, code_last, work.lists[0][lo:hi], branch, weight, hist, signed(WIDTH)
    )
    for j in range(first, last):
        column, test = columns.info[j], work.found[j]
        reset(test, j)
        counted, start, stop = column["slot"] == 0, column["bin_start"], column["bin_stop"] - 1
        rows, values = work.lists[column["slot"]][lo:hi], columns.cells[j * columns.column_step :]
        left, right = current["left"], current["right"]
        best = max(left, right)
        if counted:
            count, _ = list_present(columns.codes, column, rows, hist, signed(WIDTH), scratch.bits, order)
            left, right = left - hist[stop * WIDTH], right - hist[stop * WIDTH + 1]
        else:
            count = count_known(rows, values, stride) if column["missing"] else len(rows)
            for i in range(count, len(rows)):
                left -= weight[rows[i]] * (branch[rows[i]] == 0)
                right -= weight[rows[i]] * (branch[rows[i]] == 1)

        if j == current["primary"] or (column["direction"] and current["primary"] >= 0):
            pass  # a constrained column could move the prediction either way as a surrogate
        elif column["categorical"]:
            agreed = 0.0
            for i in range(count):
                to_left, to_right = hist[order[i] * WIDTH], hist[order[i] * WIDTH + 1]
                even = abs(to_left - to_right) <= tolerance
                side[order[i] - start] = current["right"] > current["left"] if even else to_right > to_left
                agreed += max(to_left, to_right)
            if column["n_levels"] <= rules["many_levels"] and agreed > best + tolerance:
                test["kind"], best = SUBSET, agreed
                list_levels(test, work.found_levels, order, count, start, side, signed(0))
        else:
            lead = passed = 0.0  # left less right, and left plus right, at or below the cut
            for i in range(count - 1):
                if counted:
                    to_left, to_right = hist[order[i] * WIDTH], hist[order[i] * WIDTH + 1]
                else:
                    w = weight[rows[i]] if rules["weighted"] else 1.0
                    to_left, to_right = w * (branch[rows[i]] == 0), w * (branch[rows[i]] == 1)
                lead += to_left - to_right
                passed += to_left + to_right
                agreed = max(right + lead, left - lead)
                if agreed > best + tolerance and LEAST <= passed <= left + right - LEAST:
                    below = columns.bin_value[order[i]] if counted else values[rows[i] * stride]
                    above = columns.bin_value[order[i + 1]] if counted else values[rows[i + 1] * stride]
                    if below != above:
                        test["kind"], best = THRESHOLD if right + lead >= left - lead else REVERSED, agreed
                        set_threshold(test, below, above)
        test["gain"] = best / total
        if counted:
            clear(hist, order, count, stop, signed(WIDTH))


@step
def keep_surrogates(current: Record, found: Array, found_levels: Array, out: Output) -> None:
    """Append the best surrogates to the node's tests, in order of agreement."""
    for _ in range(MAX_SURROGATES):
        winner, best = -1, 0.0
        for j in range(len(found)):
            if found[j]["kind"] != NO_SPLIT and found[j]["gain"] > best + TOLERANCE:
                winner, best = j, found[j]["gain"]
        if winner < 0:
            break
        store(found[winner], found_levels, out.tests, current["n_tests"], out.levels, current)
        found[winner]["kind"] = NO_SPLIT
        current["n_tests"] += 1
    out.nodes[current["node"]]["test_stop"] = current["n_tests"]
