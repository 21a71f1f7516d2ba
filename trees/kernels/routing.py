"""Write a test into a record, and route a value by it."""

import numpy as np

from trees.kernels.jit import inline, signed
from trees.kernels.records import KNOWN, NO_SPLIT, NONE_MISSING, REVERSED, THRESHOLD, Array, Record

UNDECIDED = -1


@inline
def reset(test: Record, column: int) -> None:
    test["feature"], test["kind"], test["level_start"], test["level_stop"] = column, NO_SPLIT, 0, 0
    test["missing"], test["given"], test["ruled_out"] = NONE_MISSING, False, 0
    test["threshold"] = test["gap"] = test["gain"] = test["penalty"] = test["split_info"] = 0.0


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
def set_threshold(test: Record, below: float, above: float) -> None:
    """Put the threshold midway, without overflow, and read 0.15 rather than 0.15000000000000002."""
    middle = below / 2 + above / 2
    tidy = np.rint(middle * 1e9) / 1e9
    if (
        abs(middle) < 1e6
        and abs(tidy - middle) <= 1e-15 * max(abs(below), abs(above))
        and below < tidy < above
    ):
        middle = tidy
    if not below <= middle < above:
        middle = below
    test["threshold"] = middle
    test["gap"] = min(middle - below, above - middle)


@inline
def answer(test: Record, levels: Array, value: float) -> int:
    """The branch that a test names for a value, or UNDECIDED."""
    kind = test["kind"]
    if value != value:
        return UNDECIDED
    if kind in (THRESHOLD, REVERSED):
        return int(value > test["threshold"]) ^ kind
    if kind == KNOWN:
        return 0
    at, count = signed(test["level_start"]), test["level_stop"] - test["level_start"]
    while count > 1:
        half = count >> 1
        at += half * (levels[at + half]["level"] <= value)
        count -= half
    return levels[at]["branch"] if levels[at]["level"] == value else UNDECIDED


@inline
def first_answer(
    node: Record, tests: Array, levels: Array, cells: Array, at: int, column_step: int
) -> tuple[int, int]:
    """The rank and the branch of the node's first test that decides the row that starts at cells[at]."""
    for t in range(node["test_start"], node["test_stop"]):
        branch = answer(tests[t], levels, cells[at + tests[t]["feature"] * column_step])
        if branch != UNDECIDED:
            return t - node["test_start"], branch
    return UNDECIDED, UNDECIDED


@inline
def route(node: Record, tests: Array, levels: Array, cells: Array, at: int, column_step: int) -> int:
    """The branch, STOP or SPREAD for the row that starts at cells[at]."""
    branch = first_answer(node, tests, levels, cells, at, column_step)[1]
    if branch != UNDECIDED:
        return branch
    value = cells[at + tests[node["test_start"]]["feature"] * column_step]
    return node["unseen"] if value == value else node["missing"]


@inline
def store(test: Record, levels: Array, pool: Array, at: int, pool_levels: Array, current: Record) -> None:
    """Copy a test to pool[at], and its levels to the end of `pool_levels`."""
    pool[at] = test
    pool[at]["level_start"] = current["n_levels"]
    for i in range(test["level_start"], test["level_stop"]):
        pool_levels[current["n_levels"]] = levels[i]
        current["n_levels"] += 1
    pool[at]["level_stop"] = current["n_levels"]
