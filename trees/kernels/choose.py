"""Pick the winning column, and send the rows that have a value in it to their branches."""

import numpy as np

from trees.kernels.criteria import POISSON
from trees.kernels.impurity import INVALID, gain_ratio
from trees.kernels.jit import inline, signed, step
from trees.kernels.nodes import score_copy
from trees.kernels.records import KNOWN, MULTIWAY, NO_SPLIT, THRESHOLD, Array, Record
from trees.kernels.routing import UNDECIDED, answer, set_threshold, store
from trees.kernels.search import count_known
from trees.kernels.state import ALWAYS, OWN_BRANCH, SURROGATE, UNIT, WHERE_MISSING, Columns, Output, Work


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
        if found[j]["kind"] != NO_SPLIT and counts:
            total += gain
            count += 1
    return max(total / count - 1e-3, tolerance) if count else np.inf


@inline
def choose(info: Array, rules: Record, now: Record, found: Array, found_levels: Array, out: Output) -> None:
    """Record the candidates and give the node the best of them, if any is good enough."""
    node = out.nodes[now["node"]]
    tolerance = now["tolerance"] / now["weight"]
    floor = _quinlan_floor(found, info, rules["size"], tolerance) if rules["quinlan"] else INVALID
    winner, best = -1, INVALID
    node["gain_start"] = now["n_gains"]
    for j in range(len(found)):
        test = found[j]
        if test["kind"] == NO_SPLIT:
            continue
        if now["recorded"]:
            store(test, found_levels, out.gains, now["n_gains"], out.levels, now)
            if now["guide"] and out.tests[node["test_start"]]["feature"] == j:  # list the copied test instead
                out.gains[now["n_gains"]] = out.tests[node["test_start"]]
            now["n_gains"] += 1
        gain = test["gain"] - test["penalty"]
        score = gain_ratio(gain, test["split_info"]) if rules["by_ratio"] else gain
        if test["gain"] == 0 and info[j]["missing"]:
            score -= 2 * tolerance  # if nothing gains, prefer a column that places every row
        enough = (gain if rules["quinlan"] else test["gain"]) >= rules["min_gain"] - tolerance
        if enough and gain >= floor and score > best + tolerance:
            winner, best = j, score
    node["gain_stop"] = now["n_gains"]
    if winner >= 0 and not now["guide"]:
        store(found[winner], found_levels, out.tests, now["n_tests"], out.levels, now)
        node["test_start"], node["test_stop"] = now["n_tests"], now["n_tests"] + 1
        now["n_tests"] += 1


@step
def follow(columns: Columns, rules: Record, now: Record, work: Work, spill: Array, out: Output) -> bool:
    """Give the node its guide's two-way test, unless that breaks a limit on growth."""
    test, rows = out.tests[now["n_tests"]], work.lists[0][now["lo"] : now["hi"]]
    out.tests[now["n_tests"]] = out.tests[out.nodes[now["guide"]]["test_start"]]
    values, unit = columns.cells[test["feature"] * columns.column_step :], work.by_class[UNIT]
    left, right, below, above = 0.0, 0.0, -np.inf, np.inf
    for i in range(len(rows)):
        value, size = values[rows[i] * columns.row_step], work.weight[rows[i]] * unit[work.label[rows[i]]]
        branch = answer(test, out.levels, value)
        work.branch[rows[i]] = 2 if branch == UNDECIDED else branch
        left, below = left + size * (branch == 0), max(below, value if branch == 0 else -np.inf)
        right, above = right + size * (branch == 1), min(above, value if branch == 1 else np.inf)
    if min(left, right) <= rules["min_leaf"]:
        return False
    gain_matters = rules["record_from"] < np.inf or rules["min_gain"] > 0 or rules["criterion"] == POISSON
    if gain_matters and not score_copy(rules, now, work, spill, out, test):
        return False
    if test["kind"] == THRESHOLD:
        set_threshold(test, below, above)
    out.nodes[now["node"]]["test_start"] = now["n_tests"]
    out.nodes[now["node"]]["test_stop"] = now["n_tests"] = now["n_tests"] + 1
    return True


@inline
def assign(
    columns: Columns, rules: Record, now: Record, work: Work, lookup: Array, test: Record, levels: Array
) -> None:
    """Set work.branch from the node's test. Rows it does not decide get `n_branches`."""
    column, branch = columns.info[test["feature"]], work.branch
    rows = work.lists[column["slot"]][now["lo"] : now["hi"]]
    n_branches = 1 if test["kind"] == KNOWN else 2
    if test["kind"] == MULTIWAY:
        n_branches = test["level_stop"] - test["level_start"]
    undecided = 0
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
        for i in range(len(rows)):
            branch[rows[i]] = n_branches if i >= known else i >= low
        undecided = len(rows) - known
    else:
        start, code = column["bin_start"], column["code"]
        tabled = column["bin_stop"] - start <= len(rows)
        for i in range(column["bin_stop"] - start if tabled else len(rows)):
            b = start + i if tabled else signed(columns.codes[rows[i], code])
            named = answer(test, levels, columns.bin_value[b])
            lookup[b - start] = n_branches if named == UNDECIDED else named
        for i in range(len(rows)):
            named = lookup[np.uint64(columns.codes[rows[i], code] - start)]
            branch[rows[i]] = named
            undecided += named == n_branches
    now["primary"], now["n_branches"], now["n_undecided"] = test["feature"], n_branches, undecided

    wanted = rules["surrogates"] == ALWAYS or (rules["surrogates"] == WHERE_MISSING and column["missing"])
    now["mimicking"] = wanted and rules["missing"] == SURROGATE
    left = right = 0.0
    for i in range(len(rows) if now["mimicking"] or (undecided and rules["missing"] != OWN_BRANCH) else 0):
        left += work.weight[rows[i]] * (branch[rows[i]] == 0)
        right += work.weight[rows[i]] * (branch[rows[i]] == 1)
    now["left"], now["right"] = left, right
