"""Send rows down the tree: a table of states, and a Loop that moves every row one step at a time.

ONNX's tree operators cannot ask a surrogate, stop at an inner node or divide a row, and all but the
newest round to float32. Here a state asks one test, and names the next state for each outcome.
"""

from typing import NamedTuple

import numpy as np

from trees.export import votes
from trees.export.onnx.graph import Graph, declare
from trees.export.onnx.inputs import Inputs
from trees.kernels.records import KNOWN, MULTIWAY, REVERSED, SPREAD, STOP, SUBSET, THRESHOLD
from trees.tree.split import Split, Test
from trees.tree.tree import Tree


class _State(NamedTuple):
    low: int  # the next state if the value is at most the threshold, or is a level that is not listed
    high: int
    missing: int
    column: int = 0
    threshold: float = np.inf
    end: int = -1  # the node at which a row in this state has ended
    twin: int = -1  # where a copy of the row goes, if it is divided here


class _States:
    """The first states are the nodes. Surrogates, stops and divisions add more."""

    def __init__(self, tree: Tree, inputs: Inputs) -> None:
        self.inputs = inputs
        self.table = [_State(node, node, node, end=node) for node in range(len(tree))]
        self.by_level: dict[int, int] = {}  # the next state, by the key of a state and a level
        for node in np.flatnonzero(~tree.is_leaf).tolist():
            self._split(node, tree.split(node))

    def _split(self, node: int, split: Split) -> None:
        missing = unseen = self._way(node, split, split.missing)
        if split.test.kind in (SUBSET, MULTIWAY) and split.unseen != split.missing:
            unseen = self._way(node, split, split.unseen)
            if split.surrogates:  # when they all fail, look at the split's own column again
                missing = unseen = self._add(_State(unseen, unseen, missing, split.test.column))
        for test in reversed(split.surrogates):
            missing = unseen = self._add(self._test(len(self.table), test, split.children, missing, unseen))
        self.table[node] = self._test(node, split.test, split.children, missing, unseen)

    def _test(self, state: int, test: Test, children: range, missing: int, unseen: int) -> _State:
        if test.kind == THRESHOLD:
            return _State(children[0], children[1], missing, test.column, test.threshold)
        if test.kind == REVERSED:
            return _State(children[1], children[0], missing, test.column, test.threshold)
        if test.kind == KNOWN:
            return _State(children[0], children[0], missing, test.column)
        for child, group in zip(children, test.groups, strict=False):
            self.by_level |= {self.inputs.key(state, test.feature.position[level]): child for level in group}
        return _State(unseen, unseen, missing, test.column)

    def _way(self, node: int, split: Split, way: int) -> int:
        if way == STOP:
            state = len(self.table)
            return self._add(_State(state, state, state, end=node))
        return self._divide(split.children) if way == SPREAD else split.children[way]

    def _divide(self, children: range) -> int:
        """States that halve the branches until a copy of the row has gone down each."""
        if len(children) == 1:
            return children[0]
        half = len(children) // 2
        first, second = self._divide(children[:half]), self._divide(children[half:])
        return self._add(_State(first, first, first, twin=second))

    def _add(self, state: _State) -> int:
        self.table.append(state)
        return len(self.table) - 1


def descend(graph: Graph, tree: Tree, inputs: Inputs) -> tuple[str, str, str]:
    """Where rows end, as (row, node, share). Unless the tree divides rows, there is one entry for each."""
    states = _States(tree, inputs)
    low, high, missing, column, threshold, end, twin = map(np.array, zip(*states.table, strict=True))
    step, end_at = Graph(graph.names, graph), graph.constant(end)
    turn, going, row, state, share = (next(graph.names) for _ in range(5))

    value = inputs.value(step, row, step("Gather", inputs.place[column], state))
    is_high = step.cast(step("Greater", value, step("Gather", threshold, state)), np.int64)
    outcome = step("Where", step("IsNaN", value), 2, is_high)
    onward = np.stack([low, high, missing], axis=1).ravel()
    following = step("Gather", onward, step("Add", step("Mul", state, 3), outcome))
    if states.by_level:
        listed = step.look_up(inputs.keys(step, state, value), states.by_level, np.int64)
        following = step("Where", step("Less", listed, 0), following, listed)

    moved = [row, following, share]
    if votes.divides_rows(tree):
        part = np.concatenate([tree.share, np.ones(len(end) - len(tree))])  # on entering each state
        second = step("Gather", twin, state)
        first_share = step("Mul", share, step("Gather", np.where(twin < 0, 1.0, part[low]), state))
        second_share = step("Mul", share, step("Gather", part[twin], state))
        is_divided = step("GreaterOrEqual", second, 0)
        moved = [
            step("Concat", first, step("Compress", copy, is_divided, axis=0), axis=0)
            for first, copy in [(row, row), (following, second), (first_share, second_share)]
        ]
    unfinished = step.cast(step("Less", step("Gather", end_at, moved[1]), 0), np.int64)
    go_on = step("Greater", step("ReduceSum", unfinished, keepdims=0), 0)

    forms: list[tuple] = [(bool, []), (np.int64, [None]), (np.int64, [None]), (np.float64, [None])]
    carried = [declare(name, *form) for name, form in zip([going, row, state, share], forms, strict=True)]
    results = {next(graph.names): pair for pair in zip([go_on, *moved], forms, strict=True)}
    body = step.finish("step", [declare(turn, np.int64, []), *carried], results)
    start = inputs.rows, graph.filled(inputs.count, 0), graph.filled(inputs.count, 1.0)
    row, state, share = graph.several(3, "Loop", "", True, *start, body=body)
    return row, graph("Gather", end_at, state), share
