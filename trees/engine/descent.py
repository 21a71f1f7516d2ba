"""Send rows down a finished tree."""

import numpy as np

from trees.engine.asking import route
from trees.engine.jit import kernel
from trees.engine.nodes import target_loss
from trees.engine.state import ENTROPY
from trees.records import SPREAD, STOP, THRESHOLD, Array

# A node cut down to what a numeric split needs. Any other node leads to itself.
HOP = np.dtype([("threshold", "f8"), ("feature", "u4"), ("child", "u4")])
LANES = 16


@kernel
def make_hops(nodes: Array, tests: Array, hops: Array) -> None:
    for i in range(len(nodes)):
        node, hop = nodes[i], hops[i]
        hop["threshold"], hop["feature"], hop["child"] = np.inf, 0, i
        if node["n_children"] and tests[node["test_start"]]["kind"] == THRESHOLD:
            test = tests[node["test_start"]]
            hop["threshold"], hop["feature"], hop["child"] = (
                test["threshold"],
                test["feature"],
                node["first_child"],
            )


@kernel
def descend(
    nodes: Array,
    tests: Array,
    levels: Array,
    hops: Array,
    cells: Array,
    row_step: int,
    column_step: int,
    rows: Array,
    ends: Array,
) -> int:
    """Find where each row stops. A row that must spread at node t gets -1 - t; count those.

    Rows go down in groups, a level at a time and without jumps, so that their waits for memory
    overlap. Only a split on levels or a missing value needs the full rule.
    """
    spread = 0
    for start in range(0, len(rows), LANES):
        group, place = rows[start : start + LANES], ends[start : start + LANES]
        for lane in range(len(group)):
            place[lane] = 0
        moving = True
        while moving:
            while moving:
                moving = False
                for lane in range(len(group)):
                    here = np.uint64(place[lane])
                    hop = hops[here]
                    value = cells[np.uint64(group[lane] * row_step + hop["feature"] * column_step)]
                    there = np.uint64(hop["child"]) + np.uint64(value > hop["threshold"])
                    there = there if value == value else here
                    place[lane] = there
                    moving |= there != here
            for lane in range(len(group)):
                node = nodes[place[lane]]
                if node["n_children"]:
                    branch = route(node, tests, levels, cells, group[lane] * row_step, column_step)
                    if branch >= 0:
                        place[lane] = node["first_child"] + branch
                        moving = True
        for lane in range(len(group)):
            node = nodes[place[lane]]
            if node["missing"] == SPREAD and node["n_children"]:  # noqa: SIM102
                if np.isnan(
                    cells[group[lane] * row_step + tests[node["test_start"]]["feature"] * column_step]
                ):
                    place[lane] = -1 - place[lane]
                    spread += 1
    return spread


@kernel
def spread_rows(
    nodes: Array,
    tests: Array,
    levels: Array,
    share: Array,
    cells: Array,
    row_step: int,
    column_step: int,
    rows: Array,
    ends: Array,
    begin: int,
    reach: Array,
    stack: Array,
    out_row: Array,
    out_node: Array,
    out_share: Array,
) -> tuple[int, int]:
    """List every (row, node, share) at which the rows from `begin` on stop, given `descend`'s ends.

    Return the first row for which the output had no room, and the number of entries before it.
    """
    count = 0
    for i in range(begin, len(rows)):
        before, height = count, 1
        stack[0] = ends[i] if ends[i] >= 0 else -1 - ends[i]
        reach[stack[0]] = 1.0
        while height:
            height -= 1
            here = stack[height]
            node = nodes[here]
            branch = (
                route(node, tests, levels, cells, rows[i] * row_step, column_step)
                if node["n_children"]
                else STOP
            )
            if branch == STOP:
                if count == len(out_row):
                    return i, before
                out_row[count], out_node[count], out_share[count] = i, here, reach[here]
                count += 1
                continue
            first = node["first_child"] + max(branch, 0)
            for child in range(first + (node["n_children"] - 1 if branch == SPREAD else 0), first - 1, -1):
                stack[height], reach[child] = child, reach[here] * (share[child] if branch == SPREAD else 1.0)
                height += 1
    return len(rows), count


@kernel
def loss_changes(
    parent: Array,
    prediction: Array,
    criterion: int,
    costs: Array,
    ends: Array,
    y: Array,
    weight: Array,
    out: Array,
) -> None:
    """For each node, how the rows' loss changes if it answers in place of its children.

    out[0] sums losses and out[1] their squares. The last column gets the totals of the tree as it is.
    """
    for i in range(len(ends)):
        node, at, before = ends[i], len(parent), 0.0
        while node >= 0:
            if criterion > ENTROPY:
                loss = target_loss(criterion, y[i], prediction[node])
            elif len(costs):
                loss = costs[int(y[i]), int(prediction[node])]
            else:
                loss = 1.0 * (y[i] != prediction[node])
            if loss != before:
                out[0, at] += weight[i] * (loss - before)
                out[1, at] += weight[i] * (loss * loss - before * before)
            node = at = parent[node]
            before = loss
