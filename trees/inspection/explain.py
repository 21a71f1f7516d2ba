"""Why each row gets its prediction, told from `decision_path`."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from trees.data.schema import Feature, Level
from trees.inspection import strings, wording
from trees.inspection.outcomes import evidence, probability_name, share_and_probability, speaker
from trees.inspection.paths import as_table, odd_cells, split_columns, undecided
from trees.inspection.rules import MAX_LISTED
from trees.inspection.wording import percent
from trees.kernels.records import SPREAD, Array
from trees.tree import routing
from trees.tree.split import Test
from trees.tree.tree import VOTE_TOLERANCE, Tree

MAX_PARTS = 5  # of a divided row, the largest parts that are told in full


def explain(tree: Tree, X: Any) -> list[str]:
    """Each row's path in words: every test with the row's value, and what was done where it had none."""
    table = as_table(tree, X)
    row, node, share = routing.ends(tree, table)
    steps, estimates = routing.decision_path(tree, table), routing.estimates(tree, table)
    ends_from, steps_from = (
        np.searchsorted(at, np.arange(len(table) + 1)).tolist() for at in (row, steps.row)
    )
    teller, told = _Teller(tree, X, np.unique(node)), []
    for i, position in enumerate(table.positions().tolist()):
        own_ends, own_steps = slice(*ends_from[i : i + 2]), slice(*steps_from[i : i + 2])
        deciders = dict(zip(steps.child[own_steps].tolist(), steps.test[own_steps].tolist(), strict=True))
        this = _Row(i, table.values[position].tolist(), deciders, estimates[i])
        told.append(teller.tell(this, node[own_ends], share[own_ends]))
    return told


class _Row(NamedTuple):
    number: int
    values: list[float]
    deciders: dict[int, int]  # for each node that it reaches, the test that sent it there
    estimate: Array


class _Teller:
    """Words for paths. What does not depend on the row is worked out once, and only for nodes visited."""

    def __init__(self, tree: Tree, X: Any, ends: Array) -> None:
        self.tree, self.X, self.speak = tree, X, speaker(tree)
        self.split, self.label, self.ending = cache(tree.split), cache(self._label), cache(self._ending)
        self.evidence = dict(zip(ends.tolist(), strings.to_list(_evidence(tree, ends)), strict=True))

    def tell(self, row: _Row, nodes: Array, shares: Array) -> str:
        if len(nodes) == 1:
            return self._follow(row, _path(self.tree, int(nodes[0])))
        largest = np.argsort(-shares, kind="stable")[:MAX_PARTS]
        paths = [_path(self.tree, node) for node in nodes[largest].tolist()]
        fork = next(i for i, child in enumerate(paths[0][1:]) if self._divides(row, paths[0][i], child))
        parts = [
            f"{percent(share)} [{self._follow(row, path[fork:])}]"
            for share, path in zip(shares[largest].tolist(), paths, strict=True)
        ]
        if len(nodes) > MAX_PARTS:
            parts.append(f"{percent(1 - shares[largest].sum())} in {len(nodes) - MAX_PARTS} smaller parts")
        name = wording.plain(self.split(paths[0][fork]).test.feature.name)
        steps = [self._step(row, *step) for step in pairwise(paths[0][: fork + 1])]
        steps.append(
            f"{name} is missing, so the row is divided as the training rows were: {', '.join(parts)}"
        )
        return "; ".join([*steps, f"together {self._verdict(row.estimate, [])}"])

    def _divides(self, row: _Row, node: int, child: int) -> bool:
        split = self.split(node)
        return (
            row.deciders[child] < 0 and split.missing == SPREAD and math.isnan(row.values[split.test.column])
        )

    def _follow(self, row: _Row, path: list[int]) -> str:
        steps, end = [self._step(row, *step) for step in pairwise(path)], path[-1]
        if not self.tree.is_leaf[end]:
            steps.append(f"{self._trouble(row, self.split(end).test)}, so the row stops here")
        ending = self.ending(end) if self.tree.formulas is None else self._by_formula(row, end)
        return f"{'; '.join(steps) or 'The tree has no splits'} {ending}"

    def _step(self, row: _Row, node: int, child: int) -> str:
        split, rank = self.split(node), row.deciders[child]
        branch = child - split.children.start
        taken = self.label(node, 0, branch)
        if rank >= 0:
            test, met = (split.test, *split.surrogates)[rank], self.label(node, rank, branch)
            if not test.groups or len(test.groups[branch]) > 1 or test.feature.ordered:
                met += f" (it is {self._value(row, test.column, test.feature)})"
            if not rank:
                return met
            return f"{self._trouble(row, split.test)}, so the surrogate {met} stands in for {taken}"
        is_missing = math.isnan(row.values[split.test.column])
        if is_missing and branch >= wording.named_branches(split.test):
            return taken
        if self._divides(row, node, child):
            return f"as if {taken}"
        trouble = self._trouble(row, split.test)
        if is_missing and split.test.missing == branch:
            return f"{trouble}, and this split sends missing values with {taken}"
        helpless = " and no surrogate applies" if split.surrogates else ""
        return f"{trouble}{helpless}, so the row joins the larger branch, {taken}"

    def _trouble(self, row: _Row, test: Test) -> str:
        name = wording.plain(test.feature.name)
        if math.isnan(row.values[test.column]):
            return f"{name} is missing"
        return f"{name} is {self._value(row, test.column, test.feature)}, unseen at this split in training"

    def _value(self, row: _Row, column: int, feature: Feature) -> str:
        value = row.values[column]
        if math.isnan(value):
            return "missing"
        if feature.kind != "category":
            return wording.date(value) if feature.kind == "date" else wording.number(value)
        if value >= 0:
            return wording.plain(feature.levels[int(value)])
        if feature.name in getattr(self.X, "columns", ()):
            return wording.plain(self.X[feature.name].iloc[row.number])
        return "a new level"

    def _label(self, node: int, rank: int, branch: int) -> str:
        split = self.split(node)
        test = (split.test, *split.surrogates)[rank]
        return f"{wording.plain(test.feature.name)} {wording.answer(test, branch, short=bool(test.groups))}"

    def _ending(self, node: int) -> str:
        return self._verdict(self.tree.estimate[node], [self.evidence[node]])

    def _by_formula(self, row: _Row, node: int) -> str:
        """The formula, each value that it reads, and each limit that came into play."""
        assert self.tree.formulas is not None
        formula, inputs = self.tree.formulas.at(node), {}
        for term in formula.terms:
            feature, value = self.tree.schema.features[term.column], row.values[term.column]
            words = f"{wording.plain(feature.name)} is {self._value(row, term.column, feature)}"
            if not term.levels and not term.low <= value <= term.high:
                used = term.fill if math.isnan(value) else value
                words += f" and counts as {wording.rounded(min(max(used, term.low), term.high))}"
            inputs[term.column] = words
        said = f"formula {wording.formula(self.tree, node)}, where {', '.join(inputs.values())}"
        if row.estimate[0] in (formula.low, formula.high):
            said += "; the result is held at the end of the node's range"
        return self._verdict(
            row.estimate, [f"{self.evidence[node]}; {said}" if inputs else self.evidence[node]]
        )

    def _verdict(self, estimate: Array, facts: list[str]) -> str:
        tree = self.tree
        decided = tree.decide(estimate[None])[0]
        if tree.classes is not None:
            facts.append(f"{probability_name(tree)} {percent(estimate[decided])}")
            if tree.threshold is not None:
                side = "reaches" if decided == tree.positive else "is below"
                facts.append(f"{self.speak(tree.positive)} {side} the cut-off of {percent(tree.threshold)}")
            elif tree.costs is not None:
                facts.append("lowest expected cost")
            elif np.count_nonzero(estimate >= estimate.max() - VOTE_TOLERANCE) > 1:
                facts.append("a tie, which goes to the first class")
        said = f"-> {wording.plain(tree.target)} = {self.speak(decided)}"
        return f"{said} ({', '.join(facts)})" if facts else said


def _evidence(tree: Tree, nodes: Array) -> strings.Strings:
    """Each node's number and rows, and their own share or mean where the answer is another."""
    if tree.classes is None:
        return strings.join("node ", strings.of(nodes), ", ", evidence(tree, nodes))
    share, probability = share_and_probability(tree, nodes, tree.prediction[nodes])
    own = strings.where(strings.differ(probability, ""), strings.join(", ", share, " of them in this class"))
    return strings.join(
        "node ", strings.of(nodes), ", ", strings.each(wording.rows, tree.nodes["size"][nodes]), own
    )


def _path(tree: Tree, node: int) -> list[int]:
    path = [node]
    while path[-1]:
        path.append(tree.parent.item(path[-1]))
    return path[::-1]


def rules_for(tree: Tree, X: Any) -> list[str]:
    """The rule of the node where each row, or its largest part, ends.

    Where the row got there without meeting the rule, or stopped short of a leaf, the text says why.
    """
    table = as_table(tree, X)
    end, positions = routing.main_nodes(tree, table), table.positions()
    reached, index = np.unique(end, return_inverse=True)
    rules = strings.to_list(wording.Conditions(tree, reached, write_set=_abridged).premises())
    told = [rules[i] for i in index.tolist()]

    doubtful = np.zeros(len(end), bool)
    for _, rows in odd_cells(tree, table.values, positions):
        doubtful[rows] = True
    steps = undecided(tree, table, np.flatnonzero(doubtful))
    children, index = np.unique(steps.child, return_inverse=True)
    unsaid = ~steps.missing | (wording.Branches(tree, children).missing == 0)[index]
    on_path = cache(lambda node: set(_path(tree, node)))
    troubles = [(i, end[i]) for i in np.flatnonzero(~tree.is_leaf[end]).tolist()]
    for i, child in zip(steps.row[unsaid].tolist(), steps.child[unsaid].tolist(), strict=True):
        if child in on_path(end.item(i)):
            troubles.append((i, tree.parent[child]))

    columns: dict[int, set[int]] = {}
    for i, node in troubles:
        columns.setdefault(i, set()).add(int(split_columns(tree, node)))
    for i, asked in columns.items():
        values, names = table.values[positions[i]], tree.schema.names
        gaps = [
            f"{wording.plain(names[j])} is {'missing' if math.isnan(values[j]) else 'unseen'}"
            for j in sorted(asked)
        ]
        told[i] += f" (but {', '.join(gaps)})"
    return told


def _abridged(levels: Sequence[Level]) -> str:
    return wording.level_set(levels, short=len(levels) > MAX_LISTED)
