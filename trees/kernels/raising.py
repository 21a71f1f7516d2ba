"""Error-based pruning with subtree raising (Quinlan 1993).

Judging a raised branch means sending its parent's rows through it, so the training rows travel with
the walk as spans of (row, weight) entries. A row whose level a node has no branch for forms a new
leaf there; the walk logs those that last, and the caller adds them to the tree.
"""

import math
from typing import NamedTuple

import numpy as np

from trees.kernels.impurity import class_impurity
from trees.kernels.jit import inline, kernel, signed, step
from trees.kernels.records import SPREAD, STOP, Array, Record
from trees.kernels.routing import UNDECIDED, answer, route

ERROR_SLACK = 0.1 + 1e-9
NEW_LEAF = -1

_INTEGERS = ["node", "level", "up", "lo", "hi", "shared_lo", "shared_hi", "top", "largest"]
JOB = np.dtype(
    [(name, "i8") for name in _INTEGERS]
    + [(name, "f8") for name in ("share", "errors", "most")]
    + [("opened", "?"), ("irregular", "?")],
    align=True,
)
ENTRY = np.dtype([("weight", "f8"), ("row", "u4"), ("group", "i4")])
NOTE = np.dtype([("errors", "f8"), ("visit", "i8"), ("irregular", "?")], align=True)


class Walk(NamedTuple):
    nodes: Array
    value: Array
    tests: Array
    levels: Array
    cells: Array
    row_step: int
    column_step: int
    klass: Array
    entries: Array
    jobs: Array
    groups: Array  # three rows of whole numbers: each group's end and level, and each level's group
    weights: Array  # of each group


@step
def estimated_errors(weight: float, errors: float, confidence: float, z: float) -> float:
    """The upper confidence limit on the errors of a leaf."""
    if weight <= 0:
        return 0.0
    whole = max(errors, 1.0)
    upper = max(weight, whole)
    if whole + 0.5 < weight:
        rate, zz = (whole + 0.5) / weight, z * z
        upper = (weight * rate + zz / 2 + z * math.sqrt(weight * rate * (1 - rate) + zz / 4)) / (
            1 + zz / weight
        )
    if errors >= 1:
        return upper
    none = weight * (1 - confidence ** (1 / weight))
    return none + errors * (upper - none)


@inline
def _leaf_errors(counts: Array, confidence: float, z: float) -> float:
    weight = largest = 0.0
    for k in range(len(counts)):
        weight += counts[k]
        largest = max(largest, counts[k])
    return estimated_errors(weight, weight - largest, confidence, z)


@step
def _open(job: Record, entries: Array) -> bool:
    """Join a job's shared rows to its own. False when there is no room to work on them."""
    own, shared, top = job["hi"] - job["lo"], job["shared_hi"] - job["shared_lo"], job["top"]
    if top + 2 * (own + shared) > len(entries):
        return False
    if shared:
        for i in range(own + shared):
            entries[top + i] = entries[job["lo"] + i if i < own else job["shared_lo"] + i - own]
            entries[top + i]["weight"] *= 1.0 if i < own else job["share"]
        job["lo"], job["shared_hi"] = top, job["shared_lo"]
        job["hi"] = job["top"] = top + own + shared
    return True


@step
def _count(job: Record, entries: Array, klass: Array, counts: Array) -> None:
    for k in range(len(counts)):
        counts[k] = 0.0
    for i in range(job["lo"], job["hi"]):
        counts[klass[entries[i]["row"]]] += entries[i]["weight"]


@step
def _distribute(walk: Walk, at: int, height: int, adding: int) -> int:
    """Group job `at`'s rows by branch and push a job for each group. Return the new height, or -1.

    When `adding`, these rows come on top of those that the children already hold.
    """
    job, entries, weights = walk.jobs[at], walk.entries, walk.weights
    node, lo, hi, top = walk.nodes[job["node"]], job["lo"], job["hi"], job["top"]
    ends, level_of, group_of = walk.groups[0], walk.groups[1], walk.groups[2]
    n_groups = n_children = signed(node["n_children"])
    for group in range(n_children):
        ends[group] = 0
        weights[group] = walk.nodes[node["first_child"] + group]["weight"] if adding else 0.0
    test = walk.tests[node["test_start"]]
    values = walk.cells[test["feature"] * walk.column_step :]
    for i in range(hi - lo):  # alone in a loop, the waits for memory overlap
        entries[top + i]["weight"] = values[np.uint64(entries[lo + i]["row"] * walk.row_step)]
    for i in range(lo, hi):
        value = entries[top + i - lo]["weight"]
        group = answer(test, walk.levels, value)
        if group == UNDECIDED:
            cell = entries[i]["row"] * walk.row_step
            group = route(node, walk.tests, walk.levels, walk.cells, cell, walk.column_step)
        if group == STOP:
            level = int(value) if value == value else -1
            group = group_of[level + 1]
            if not n_children <= group < n_groups or level_of[group] != level:
                group = group_of[level + 1] = n_groups
                ends[group], weights[group], level_of[group] = 0, 0.0, level
                n_groups += 1
        entries[i]["group"] = group
        entries[top + i - lo] = entries[i]
        if group != SPREAD:
            ends[group] += 1
            weights[group] += entries[i]["weight"]
    if height + n_groups + 1 > len(walk.jobs):
        return -1
    shared_lo, known = lo, 0.0
    for group in range(n_groups):
        ends[group], shared_lo = shared_lo, shared_lo + ends[group]
        known += weights[group]
    ends[n_groups] = shared_lo
    for i in range(top, top + hi - lo):
        group = n_groups if entries[i]["group"] == SPREAD else entries[i]["group"]
        entries[ends[group]] = entries[i]
        ends[group] += 1
    for group in range(n_groups - 1, -1, -1):
        start = ends[group - 1] if group else lo
        if weights[group] > 0 and (start < ends[group] or shared_lo < hi):
            child = walk.jobs[height]
            child["node"] = node["first_child"] + group if group < n_children else NEW_LEAF
            child["level"], child["up"], child["top"], child["opened"] = level_of[group], at, top, False
            child["lo"], child["hi"], child["shared_lo"], child["shared_hi"] = (
                start,
                ends[group],
                shared_lo,
                hi,
            )
            child["share"] = weights[group] / known
            height += 1
    job["irregular"] = shared_lo < hi or n_groups > n_children
    return height


@step
def _errors_if_raised(walk: Walk, at: int, notes: Array, counts: Array, confidence: float, z: float) -> float:
    """The estimated errors of job `at`'s largest branch given all the job's rows; -1 for lack of room.

    If no row in the branch is spread or in a new leaf, what it holds stays put, and only the other
    rows need to travel.
    """
    job, entries, largest = walk.jobs[at], walk.entries, walk.jobs[at]["largest"]
    node, trial = walk.nodes[job["node"]], walk.jobs[at + 1]
    adding, end = signed(not notes[largest]["irregular"]), job["top"]
    for i in range(job["lo"], job["hi"]):
        entries[end] = entries[i]
        if adding:
            cell = entries[i]["row"] * walk.row_step
            branch = route(node, walk.tests, walk.levels, walk.cells, cell, walk.column_step)
            if branch == largest - node["first_child"]:
                continue
            if branch == SPREAD:
                entries[end]["weight"] *= 1 - walk.nodes[largest]["weight"] / node["weight"]
        end += 1
    trial["node"], trial["lo"], trial["shared_lo"], trial["shared_hi"] = largest, job["top"], 0, 0
    trial["hi"] = trial["top"] = end
    trial["opened"] = False
    errors, height = notes[largest]["errors"] if adding else 0.0, at + 2
    while height > at + 1:
        trial = walk.jobs[height - 1]
        if trial["opened"]:
            height -= 1
            continue
        trial["opened"], here = True, trial["node"]
        if not _open(trial, entries):
            return -1.0
        if here != NEW_LEAF and walk.nodes[here]["n_children"]:
            height = _distribute(walk, height - 1, height, adding)
            if height < 0:
                return -1.0
            continue
        _count(trial, entries, walk.klass, counts)
        if adding and here != NEW_LEAF:
            errors -= notes[here]["errors"]
            for k in range(len(counts)):
                counts[k] += walk.value[here, k]
        errors += _leaf_errors(counts, confidence, z)
    return max(errors, 0.0)


@kernel
def prune_by_error(
    walk: Walk,
    progress: Array,
    notes: Array,
    counts: Array,
    log: Array,
    confidence: float,
    z: float,
    raising: bool,
) -> bool:
    """Prune walk.nodes in place, refreshing walk.value. False means that an array was too short.

    progress is (stack height, visits, log rows); call again until the height is 0. A log row is a
    new leaf: its parent, the parent's visit, its level (-1 for missing) and its class weights.
    """
    height, budget = progress[0], 5_000_000
    while height and budget > 0:
        job = walk.jobs[height - 1]
        here = job["node"]
        mine = counts if here == NEW_LEAF else walk.value[here]
        budget -= job["hi"] - job["lo"] + job["shared_hi"] - job["shared_lo"]
        inner = here != NEW_LEAF and walk.nodes[here]["n_children"] > 0
        if not job["opened"]:
            if not _open(job, walk.entries) or progress[2] == len(log):
                return False
            _count(job, walk.entries, walk.klass, mine)
            job["opened"], job["irregular"], job["errors"], job["most"] = True, False, 0.0, 0.0
            if here == NEW_LEAF:
                line, up = log[progress[2]], walk.jobs[job["up"]]["node"]
                line[0], line[1], line[2] = up, notes[up]["visit"], job["level"]
                for k in range(len(mine)):
                    line[3 + k] = mine[k]
                progress[2] += 1
            else:
                progress[1] += 1
                notes[here]["visit"] = progress[1]
            if inner:
                height = _distribute(walk, height - 1, height, signed(0))
                if height < 0:
                    return False
                continue
        weight = 0.0
        for k in range(len(mine)):
            weight += mine[k]
        if here != NEW_LEAF:
            walk.nodes[here]["weight"] = weight
        errors = _leaf_errors(mine, confidence, z)
        if inner and walk.tests[walk.nodes[here]["test_start"]]["given"]:
            errors = job["errors"]
        elif inner:
            raised = np.inf
            if raising and job["largest"] != NEW_LEAF and walk.nodes[job["largest"]]["n_children"]:
                raised = _errors_if_raised(walk, height - 1, notes, counts, confidence, z)
            if raised < 0:
                return False
            if errors <= min(job["errors"], raised) + ERROR_SLACK:
                walk.nodes[here]["n_children"], job["irregular"] = 0, False
            elif raised <= job["errors"] + ERROR_SLACK:
                walk.nodes[here], job["opened"] = walk.nodes[job["largest"]], False
                continue
            else:
                errors = job["errors"]
        if here != NEW_LEAF:
            notes[here]["errors"], notes[here]["irregular"] = errors, job["irregular"]
        height -= 1
        if height:
            above = walk.jobs[job["up"]]
            above["errors"] += errors
            above["irregular"] |= job["irregular"]
            if weight >= above["most"] * (1 - 1e-9):
                above["most"], above["largest"] = weight, here
    progress[0] = height
    return True


@kernel
def refresh_nodes(nodes: Array, value: Array, criterion: int, unit: Array, table: Array) -> None:
    """Bring each node's size, weight and impurity in line with its class weights."""
    for i in range(len(nodes)):
        nodes[i]["impurity"], nodes[i]["weight"] = class_impurity(criterion, value[i], table)
        nodes[i]["size"] = 0.0
        for k in range(len(unit)):
            nodes[i]["size"] += value[i, k] * unit[k]
