"""Why each row gets its prediction. Paths come from the routing that `predict` itself uses."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from trees.data.encoding import encode
from trees.data.schema import Feature, Level
from trees.data.table import Table
from trees.errors import MAX_LEVELS
from trees.inspection import wording
from trees.inspection.outcomes import percent, rows, speaker
from trees.inspection.rules import MAX_LISTED, conditions, premise
from trees.kernels.records import KNOWN, MULTIWAY, SPREAD, Array, spans
from trees.tree.routing import ends, main_nodes
from trees.tree.split import Test
from trees.tree.tree import VOTE_TOLERANCE, Tree

MAX_PARTS = 5  # of a divided row, the largest parts that are told in full


def encoded(tree: Tree, X: Any) -> Array:
    return X.values[X.positions()] if isinstance(X, Table) else encode(X, tree.schema, tree.used_columns)


def explain(tree: Tree, X: Any) -> list[str]:
    """Each row's path in words: every test with the row's value, and what was done where it had none."""
    row, node, share = ends(tree, X)
    cells, teller = encoded(tree, X), _Teller(tree, X)
    starts = np.searchsorted(row, np.arange(len(cells) + 1)).tolist()
    told = []
    for i in range(len(cells)):
        part = slice(starts[i], starts[i + 1])
        told.append(teller.tell(i, cells[i].tolist(), node[part], share[part]))
    return told


class _Teller:
    """Words for paths. What does not depend on the row is worked out once, and only for nodes visited."""

    def __init__(self, tree: Tree, X: Any) -> None:
        self.tree, self.X = tree, X
        self.split, self.label, self.ending = cache(tree.split), cache(self._label), cache(self._ending)
        self.listed, self.speak = cache(self._listed), speaker(tree)

    def tell(self, row: int, values: list[float], nodes: Array, shares: Array) -> str:
        if len(nodes) == 1:
            return self._follow(row, values, self._path(int(nodes[0])), 0)
        largest = np.argsort(-shares, kind="stable")[:MAX_PARTS]
        paths = [self._path(node) for node in nodes[largest].tolist()]
        fork = next(i for i, node in enumerate(paths[0]) if self._spreads(node, values))
        parts = [
            f"{percent(share)} [{self._follow(row, values, path, fork)}]"
            for share, path in zip(shares[largest].tolist(), paths, strict=True)
        ]
        if len(nodes) > MAX_PARTS:
            parts.append(f"{percent(1 - shares[largest].sum())} in {len(nodes) - MAX_PARTS} smaller parts")
        name = wording.plain(self.split(paths[0][fork]).test.feature.name)
        steps = self._steps(row, values, paths[0][: fork + 1])
        steps.append(
            f"{name} is missing, so the row is divided as the training rows were: {', '.join(parts)}"
        )
        return "; ".join([*steps, f"together {self._verdict(shares @ self.tree.estimate[nodes], '')}"])

    def _spreads(self, node: int, values: list[float]) -> bool:
        split = self.split(node)
        return split.missing == SPREAD and math.isnan(values[split.test.column])

    def _path(self, node: int) -> list[int]:
        path = [node]
        while path[-1]:
            path.append(self.tree.parent.item(path[-1]))
        return path[::-1]

    def _steps(self, row: int, values: list[float], path: list[int]) -> list[str]:
        return [self._step(row, values, path[i - 1], path[i]) for i in range(1, len(path))]

    def _follow(self, row: int, values: list[float], path: list[int], start: int) -> str:
        steps, end = self._steps(row, values, path[start:]), path[-1]
        if not self.tree.is_leaf[end]:
            steps.append(f"{self._trouble(row, values, self.split(end).test)}, so the row stops here")
        return f"{'; '.join(steps) or 'The tree has no splits'} {self.ending(end)}"

    def _step(self, row: int, values: list[float], node: int, child: int) -> str:
        split = self.split(node)
        branch = child - split.children.start
        taken = self.label(node, 0, branch)
        for rank, test in enumerate((split.test, *split.surrogates)):
            value = values[test.column]
            if math.isnan(value) or (test.groups and value not in self.listed(node, rank)):
                continue
            met = self.label(node, rank, branch)
            if not test.groups or len(test.groups[branch]) > 1:
                met += f" (it is {self._value(row, test.feature, value)})"
            if rank:
                return (
                    f"{self._trouble(row, values, split.test)}, so the surrogate {met} stands in for {taken}"
                )
            return met
        if branch >= wording.named_branches(split.test):
            return taken
        if self._spreads(node, values):
            return f"as if {taken}"
        helpless = " and no surrogate applies" if split.surrogates else ""
        return (
            f"{self._trouble(row, values, split.test)}{helpless}, so the row joins the larger branch, {taken}"
        )

    def _trouble(self, row: int, values: list[float], test: Test) -> str:
        name, value = wording.plain(test.feature.name), values[test.column]
        if math.isnan(value):
            return f"{name} is missing"
        return f"{name} is {self._value(row, test.feature, value)}, unseen at this split in training"

    def _value(self, row: int, feature: Feature, value: float) -> str:
        if feature.kind != "category":
            return wording.date(value) if feature.kind == "date" else wording.number(value)
        if value >= 0:
            return wording.plain(feature.levels[int(value)])
        if feature.name in getattr(self.X, "columns", ()):
            return wording.plain(self.X[feature.name].iloc[row])
        return "a new level"

    def _listed(self, node: int, rank: int) -> set[int]:
        test = self.tree.tests[self.tree.nodes["test_start"][node] + rank]
        return set(self.tree.levels["level"][test["level_start"] : test["level_stop"]].tolist())

    def _label(self, node: int, rank: int, branch: int) -> str:
        split = self.split(node)
        test = (split.test, *split.surrogates)[rank]
        return f"{wording.plain(test.feature.name)} {wording.answer(test, branch, short=bool(test.groups))}"

    def _ending(self, node: int) -> str:
        return self._verdict(self.tree.estimate[node], f"node {node}, {rows(self.tree.nodes['size'][node])}")

    def _verdict(self, estimate: Array, evidence: str) -> str:
        tree = self.tree
        decided = tree.decide(estimate[None])
        facts = [evidence] if evidence else []
        if tree.classes is not None:
            facts.append(f"probability {percent(estimate[decided[0]])}")
            if tree.costs is not None:
                facts.append("lowest expected cost")
            elif np.count_nonzero(estimate >= estimate.max() - VOTE_TOLERANCE) > 1:
                facts.append("a tie, which goes to the first class")
        said = f"-> {wording.plain(tree.target)} = {self.speak(decided[0])}"
        return f"{said} ({', '.join(facts)})" if facts else said


def rules_for(tree: Tree, X: Any) -> list[str]:
    """The rule of the node where each row, or its largest part, ends.

    Where the row got there without a value that the rule can test, the text says so.
    """
    node, cells = main_nodes(tree, X), encoded(tree, X)
    reached = np.bincount(node, minlength=len(tree)) > 0
    rules = {at: premise(asked) for at, asked in conditions(tree, reached, False, _abridged)}
    told = [rules[at] for at in node.tolist()]
    names = [wording.plain(feature.name) for feature in tree.schema.features]
    for i, columns in _undecided(tree, cells, node).items():
        gaps = [
            f"{names[j]} is {'missing' if math.isnan(cells[i, j]) else 'unseen'}" for j in sorted(columns)
        ]
        told[i] += f" (but {', '.join(gaps)})"
    return told


def _abridged(levels: Sequence[Level]) -> str:
    return wording.level_set(levels, short=len(levels) > MAX_LISTED)


def _undecided(tree: Tree, cells: Array, node: Array) -> dict[int, set[int]]:
    """For the rows that have any, the columns whose splits could not place them on their way to `node`."""
    inner = np.flatnonzero(~tree.is_leaf)
    tests = tree.tests[tree.nodes["test_start"][inner]]
    column, named, n_levels = (np.zeros(len(tree), np.int64) for _ in range(3))
    column[inner], n_levels[inner] = tests["feature"], tests["level_stop"] - tests["level_start"]
    named[inner] = np.select([tests["kind"] == KNOWN, tests["kind"] == MULTIWAY], [1, n_levels[inner]], 2)
    stride = MAX_LEVELS + 1  # a node and a level as one ascending number
    listed = np.repeat(np.arange(len(tree)) * stride, n_levels)
    listed += tree.levels["level"][spans(tests["level_start"], tests["level_stop"])]

    found: dict[int, set[int]] = {}
    row, at = np.arange(len(node)), np.where(tree.is_leaf[node], tree.parent[node], node)
    while len(row := row[at >= 0]):
        at = at[at >= 0]
        value = cells[row, column[at]]
        failed = np.isnan(value) & (tree.nodes["missing"][at] < named[at])
        asked = np.flatnonzero((n_levels[at] > 0) & ~np.isnan(value))
        key = at[asked] * stride + value[asked].astype(np.int64)
        failed[asked] = listed.searchsorted(key) == listed.searchsorted(key, side="right")
        for i, j in zip(row[failed].tolist(), column[at[failed]].tolist(), strict=True):
            found.setdefault(i, set()).add(j)
        at = tree.parent[at]
    return found
