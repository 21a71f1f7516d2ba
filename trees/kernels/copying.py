"""Splits that the search did not choose: those that lookahead copies from a guide, and the user's own."""

import numpy as np

from trees.kernels.criteria import POISSON
from trees.kernels.impurity import plain_scorer, x_log_x
from trees.kernels.jit import inline, signed, step
from trees.kernels.nodes import add_node
from trees.kernels.records import KNOWN, NONE_MISSING, SUBSET, THRESHOLD, Array, Record
from trees.kernels.routing import UNDECIDED, answer, set_threshold
from trees.kernels.state import OWN_BRANCH, UNIT, Columns, Output, Scratch, Work


@step
def score_assigned(
    rules: Record, current: Record, work: Work, spill: Array, out: Output, test: Record
) -> bool:
    """Work out a test's gain from work.branch. Say if it keeps to Poisson's rule and the monotonic one."""
    node, rows = out.nodes[current["node"]], work.lists[0][current["lo"] : current["hi"]]
    spare, value = out.nodes[current["n_nodes"]], out.value[current["n_nodes"]]
    scorer = plain_scorer(current["criterion"], current["width"], 0.0)
    n_scored = current["n_branches"] + (rules["missing"] == OWN_BRANCH)
    gain, branch_terms, rise, allowed = 0.0, x_log_x(scorer, node["weight"], work.xlogx), 0.0, True
    for branch in range(n_scored + 1):  # each branch, and then all of them together
        together, count = branch == n_scored, 0
        for row in rows:
            spill[count] = row
            count += work.branch[row] < n_scored if together else work.branch[row] == branch
        if not count:
            continue
        add_node(rules, current, work, out, spill[:count], work.xlogx, 0.0)
        current["n_nodes"] -= 1
        weight, impurity = spare["weight"], spare["impurity"] * spare["weight"]
        gain += impurity if together else -impurity
        branch_terms -= x_log_x(scorer, node["weight"] - weight if together else weight, work.xlogx)
        allowed &= rules["criterion"] != POISSON or value[0] > 0
        if branch < 2:
            mean = value[1] / weight if len(value) > 1 else value[0]
            rise += mean if branch else -mean
    test["gain"], test["split_info"] = max(gain, 0.0) / node["weight"], branch_terms / node["weight"]
    return allowed and rise * current["direction"] >= 0


@inline
def _list_present_levels(
    columns: Columns, current: Record, work: Work, scratch: Scratch, out: Output, test: Record
) -> None:
    """Make a copied subset name just the levels of the node's rows, each with the branch that it takes."""
    column, branch = columns.info[test["feature"]], scratch.marks
    n_levels = column["bin_stop"] - 1 - column["bin_start"]
    for level in range(n_levels):
        branch[level] = UNDECIDED
    for row in work.lists[0][current["lo"] : current["hi"]]:
        branch[signed(columns.codes[row, column["code"]]) - column["bin_start"]] = work.branch[row]
    test["level_start"] = current["n_levels"]
    for level in range(n_levels):
        if branch[level] != UNDECIDED:
            entry = out.levels[current["n_levels"]]
            entry["level"], entry["branch"] = level, branch[level]
            current["n_levels"] += 1
    test["level_stop"] = current["n_levels"]


@step
def follow(
    columns: Columns, rules: Record, current: Record, work: Work, scratch: Scratch, out: Output
) -> bool:
    """Give the node its guide's two-way test, unless that breaks a limit on growth.

    Rows that the test does not decide take the larger branch, and the copy says so.
    """
    test, rows = out.tests[current["n_tests"]], work.lists[0][current["lo"] : current["hi"]]
    out.tests[current["n_tests"]] = out.tests[out.nodes[current["guide"]]["test_start"]]
    values, unit = columns.cells[test["feature"] * columns.column_step :], work.by_class[UNIT]
    left, right, below, above, any_missing, any_undecided = 0.0, 0.0, -np.inf, np.inf, False, False
    for row in rows:
        value, size = values[row * columns.row_step], work.weight[row] * unit[work.label[row]]
        branch = answer(test, out.levels, value)
        below = max(below, value if branch == 0 else -np.inf)
        above = min(above, value if branch == 1 else np.inf)
        if value != value:
            any_missing, branch = True, max(test["missing"], UNDECIDED)
        any_undecided |= branch == UNDECIDED
        work.branch[row] = 2 if branch == UNDECIDED else branch
        left, right = left + size * (branch == 0), right + size * (branch == 1)
    parts_values = test["kind"] == KNOWN or (below > -np.inf and above < np.inf)
    if min(left, right) <= rules["min_leaf"] or not parts_values:
        return False
    if any_undecided:
        for row in rows:
            work.branch[row] = work.branch[row] if work.branch[row] < 2 else right > left
    if not any_missing:
        test["missing"] = NONE_MISSING
    elif test["missing"] < 0:
        test["missing"] = right > left
    if test["kind"] == THRESHOLD:
        set_threshold(test, below, above)
    if test["kind"] == SUBSET and (any_undecided or rules["record_from"] < np.inf):
        _list_present_levels(columns, current, work, scratch, out, test)

    current["n_branches"] = 2
    current["direction"] = columns.info[test["feature"]]["direction"] if test["kind"] == THRESHOLD else 0
    limited = rules["min_gain"] > 0 or rules["criterion"] == POISSON or current["direction"] != 0
    if limited or rules["record_from"] < np.inf:
        allowed = score_assigned(rules, current, work, scratch.spill, out, test)
        if not allowed or test["gain"] < rules["min_gain"] - current["tolerance"] / current["weight"]:
            return False
    node = out.nodes[current["node"]]
    node["test_start"], node["test_stop"] = current["n_tests"], current["n_tests"] + 1
    current["n_tests"] += 1
    return True
