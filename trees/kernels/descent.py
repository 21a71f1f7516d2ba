"""Send rows down a finished tree."""

import numpy as np

from trees.kernels.jit import inline, kernel, prefetch, signed
from trees.kernels.records import SPREAD, STOP, THRESHOLD, Array
from trees.kernels.routing import first_answer, route

# A node cut down to what a numeric split needs. Any other leads to itself; a leaf's threshold is NaN.
HOP = np.dtype([("threshold", "f8"), ("child", "u4"), ("feature", "i4")])
LANES = 64
STEPS = 6  # between looks at which rows have arrived
AHEAD = 48  # rows, whose first cells are fetched early


@kernel
def make_hops(nodes: Array, tests: Array, hops: Array) -> None:
    for i in range(len(nodes)):
        node, hop = nodes[i], hops[i]
        hop["threshold"], hop["feature"], hop["child"] = np.inf if node["n_children"] else np.nan, 0, i
        if node["n_children"] and tests[node["test_start"]]["kind"] == THRESHOLD:
            test = tests[node["test_start"]]
            hop["threshold"], hop["feature"], hop["child"] = (
                test["threshold"],
                test["feature"],
                node["first_child"],
            )


@inline
def _hop(
    hops: Array, cells: Array, row_step: int, column_step: int, rows: Array, ends: Array, lanes: Array
) -> None:
    """Take each row as far as numeric splits on known values go.

    Many rows go down together, a level at a time and without jumps, so that their waits for memory overlap.
    """
    at, node, lane = lanes[0], lanes[1], lanes[2]
    count, started = np.uint64(0), 0
    while count or started < len(rows):
        while count < LANES and started < len(rows):
            at[count], node[count], lane[count], ends[started] = rows[started] * row_step, 0, started, 0
            later = rows[min(started + AHEAD, len(rows) - 1)] * row_step
            for cell in (later, later + 8, later + 16):
                prefetch(cells, cell)
            count, started = count + np.uint64(1), started + 1
        for _ in range(STEPS):
            for i in range(count):
                hop = hops[node[i]]
                value = cells[at[i] + np.uint64(hop["feature"] * column_step)]
                there = np.uint64(hop["child"]) + np.uint64(value > hop["threshold"])
                node[i] = there if value == value else node[i]
        before, count = count, np.uint64(0)
        for i in range(before):  # keep the rows that may go further
            reached, mine = node[i], lane[i]
            moving = (ends[mine] != signed(reached)) & (hops[reached]["child"] != reached)
            ends[mine], at[count], node[count], lane[count] = reached, at[i], reached, mine
            count += np.uint64(moving)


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
    lanes: Array,
) -> int:
    """Find where each row stops. A row that must spread at node t gets -1 - t; count those."""
    if column_step == 1:  # a constant saves a multiplication at every step
        _hop(hops, cells, row_step, signed(1), rows, ends, lanes)
    else:
        _hop(hops, cells, row_step, column_step, rows, ends, lanes)
    spread = 0
    for i in range(len(rows)):  # from a split on levels or a missing value on, a row goes by the full rule
        here = ends[i]
        while not np.isnan(hops[np.uint64(here)]["threshold"]):
            branch = route(nodes[here], tests, levels, cells, rows[i] * row_step, column_step)
            if branch < 0:
                spread += branch == SPREAD
                here = -1 - here if branch == SPREAD else here
                break
            here = nodes[here]["first_child"] + branch
        ends[i] = here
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
def find_deciders(
    nodes: Array,
    tests: Array,
    levels: Array,
    cells: Array,
    row_step: int,
    column_step: int,
    rows: Array,
    at: Array,
    out: Array,
) -> None:
    """Which of node at[i]'s tests decides rows[i]: 0 for the split, k for a surrogate, -1 for none."""
    for i in range(len(rows)):
        out[i] = first_answer(nodes[at[i]], tests, levels, cells, rows[i] * row_step, column_step)[0]
