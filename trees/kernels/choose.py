"""Pick the winning column, and send the rows that have a value in it to their branches."""

import numpy as np

from trees.kernels.impurity import INVALID, gain_ratio
from trees.kernels.jit import inline, signed
from trees.kernels.lists import count_known
from trees.kernels.records import KNOWN, MULTIWAY, NO_SPLIT, THRESHOLD, Array, Record
from trees.kernels.routing import UNDECIDED, answer, store
from trees.kernels.state import ALWAYS, WHERE_MISSING, Columns, Extras, Output, Work


@inline
def is_usable(test: Record) -> bool:
    return test["kind"] != NO_SPLIT and not test["ruled_out"]


@inline
def _quinlan_floor(found: Array, info: Array, size: float, tolerance: float) -> float:
    """The least gain that may win in C4.5: the average, less 0.001.

    Columns with a level for every few rows stay out of the average, unless all columns are such.
    """
    all_many = True
    for j in range(len(found)):
        all_many &= info[j]["categorical"] and info[j]["n_levels"] >= 0.3 * size
    total, count = 0.0, 0
    for j in range(len(found)):
        gain = found[j]["gain"] - found[j]["penalty"]
        counts = (
            (all_many or info[j]["n_levels"] < 0.3 * size) if info[j]["categorical"] else gain > tolerance
        )
        if is_usable(found[j]) and counts:
            total += gain
            count += 1
    return max(total / count - 1e-3, tolerance) if count else np.inf


@inline
def choose(
    info: Array,
    rules: Record,
    current: Record,
    found: Array,
    found_levels: Array,
    out: Output,
    extras: Extras,
) -> None:
    """Record the candidates and give the node the best of them, if any is good enough."""
    node = out.nodes[current["node"]]
    tolerance = current["tolerance"] / current["weight"]
    floor = INVALID
    if extras is not None and rules["quinlan"]:
        floor = _quinlan_floor(found, info, rules["size"], tolerance)
    winner, best = -1, INVALID
    node["gain_start"] = current["n_gains"]
    for j in range(len(found)):
        test = found[j]
        if current["recorded"] and (test["kind"] != NO_SPLIT or test["ruled_out"]):
            store(test, found_levels, out.gains, current["n_gains"], out.levels, current)
            if (
                current["guide"] and out.tests[node["test_start"]]["feature"] == j
            ):  # list the copied test instead
                out.gains[current["n_gains"]] = out.tests[node["test_start"]]
            current["n_gains"] += 1
        if not is_usable(test):
            continue
        gain = test["gain"] - test["penalty"]
        score = gain_ratio(gain, test["split_info"]) if rules["by_ratio"] else gain
        if test["gain"] == 0 and info[j]["missing"]:
            score -= 2 * tolerance  # if nothing gains, prefer a column that places every row
        enough = (gain if rules["quinlan"] else test["gain"]) >= rules["min_gain"] - tolerance
        if enough and gain >= floor and score > best + tolerance:
            winner, best = j, score
    node["gain_stop"] = current["n_gains"]
    if winner >= 0 and not current["guide"]:
        store(found[winner], found_levels, out.tests, current["n_tests"], out.levels, current)
        node["test_start"], node["test_stop"] = current["n_tests"], current["n_tests"] + 1
        current["n_tests"] += 1


@inline
def assign(
    columns: Columns, rules: Record, current: Record, work: Work, lookup: Array, test: Record, levels: Array
) -> None:
    """Set work.branch from the node's test. Rows it does not decide get `n_branches`."""
    column, branch = columns.info[test["feature"]], work.branch
    rows = work.lists[column["slot"]][current["lo"] : current["hi"]]
    learned = test["missing"] >= 0
    n_branches = 1 if test["kind"] == KNOWN and not learned else 2
    if test["kind"] == MULTIWAY:
        n_branches = test["level_stop"] - test["level_start"]
    undecided, if_missing = 0, test["missing"] if learned else n_branches
    if column["slot"]:
        values, stride = columns.cells[test["feature"] * columns.column_step :], columns.row_step
        known = count_known(rows, values, stride) if column["missing"] else len(rows)
        low, high = 0, known
        while low < high:
            middle = (low + high) >> 1
            if answer(test, levels, values[rows[middle] * stride]):
                high = middle
            else:
                low = middle + 1
        for part, named in ((rows[:low], 0), (rows[low:known], 1), (rows[known:], if_missing)):
            for i in range(len(part)):
                branch[part[i]] = named
        undecided = 0 if learned else len(rows) - known
    else:
        start, code = column["bin_start"], column["code"]
        tabled = column["bin_stop"] - start <= len(rows)
        for i in range(column["bin_stop"] - start if tabled else len(rows)):
            b = start + i if tabled else signed(columns.codes[rows[i], code])
            named = answer(test, levels, columns.bin_value[b])
            lookup[b - start] = n_branches if named == UNDECIDED else named
        lookup[column["bin_stop"] - 1 - start] = if_missing
        for i in range(len(rows)):
            named = lookup[np.uint64(columns.codes[rows[i], code] - start)]
            branch[rows[i]] = named
            undecided += named == n_branches
    current["primary"], current["n_branches"], current["n_undecided"] = test["feature"], n_branches, undecided
    current["direction"] = column["direction"] if test["kind"] == THRESHOLD else 0

    wanted = rules["surrogates"] == ALWAYS or (rules["surrogates"] == WHERE_MISSING and column["missing"])
    current["seeks_surrogates"] = wanted and not learned
    left = right = 0.0
    if current["seeks_surrogates"] or (undecided and not rules["multiway"]):
        for row in rows:
            left += work.weight[row] * (branch[row] == 0)
            right += work.weight[row] * (branch[row] == 1)
    current["left"], current["right"] = left, right
