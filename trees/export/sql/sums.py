"""Divided rows without a subquery, for databases that cannot run a recursive one for each row.

The total at a node is its children's totals, each times the part of the row that takes that branch:
1, 0, or the branch's share if the value is missing. Down the largest branches that nests as

    side[0] + part[0] * (side[1] + part[1] * (side[2] + ...))

so a long path is cut in two, `first half + its parts * (second half)`, and any depth nests little.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from trees.errors import InputError
from trees.export import votes
from trees.export.sql.terms import Terms
from trees.inspection.outcomes import ends_at
from trees.kernels.records import SPREAD, STOP, Array
from trees.tree.tree import VOTE_TOLERANCE, Tree

MAX_RUN = 8  # steps of a path that nest, and operands that stand side by side
MAX_CHARACTERS = 16_000_000  # about the longest statement that MariaDB takes by default
MAX_NODE_DEPTH = 200  # `main_node` must multiply in order, and so cannot cut a path in two
ZERO = "0e0"


class _Step(NamedTuple):
    side: list[str]  # what a node's leaves and smaller branches add
    child: int  # its largest branch


class Sums:
    def __init__(self, tree: Tree, terms: Terms) -> None:
        self.tree, self.terms, self.ends = tree, terms, ends_at(tree)
        self.can_end = set(self.ends.tolist())
        self.parent, self.share, self.sizes = (
            tree.parent.tolist(),
            tree.share.tolist(),
            tree.n_leaves.tolist(),
        )
        self.is_leaf = tree.is_leaf.tolist()
        self.split = cache(tree.split)
        self.takes = cache(lambda node, way: terms.takes(self.split(node), way))

    def total(self, amount: Array) -> str:
        """The sum of each end's `amount` times the row's share there."""
        matters = np.zeros(len(amount), bool)  # some end at or below the node has an amount
        matters[self.ends] = amount[self.ends] != 0
        for generation in self.tree.generations[:0:-1]:
            matters[self.tree.parent[generation][matters[generation]]] = True
        return f"({self._below(0, amount.tolist(), matters.tolist())})"

    def vote(self, scores: Array, labels: list[str]) -> str:
        """The label of the column of `scores` with the highest total."""
        totals, size = [], 0
        template = self.terms.dialect.vote
        for k, score in enumerate(scores.T):
            totals.append(self.total(score))
            size += len(totals[-1]) * (1 if template else k + 1)
            _check_size(size)
        if template:
            return template.format(
                scores=",\n".join(totals), labels=", ".join(labels), tolerance=VOTE_TOLERANCE
            )
        cases = []
        for k, label in enumerate(labels[:-1]):
            best = totals[-1] if k + 2 == len(labels) else f"GREATEST({', '.join(totals[k + 1 :])})"
            cases.append(f"WHEN {totals[k]} >= {best} - {VOTE_TOLERANCE!r} THEN {label}")
        return "\n".join(["CASE", *cases, f"ELSE {labels[-1]} END"])

    def main_node(self) -> str:
        """The end with the largest share. Parts multiply from the root down, to round as in `apply`."""
        if len(self.tree.generations) > MAX_NODE_DEPTH:
            raise _too_large(f"is more than {MAX_NODE_DEPTH} levels deep")
        reach, size = ["1e0"], 0
        for child in range(1, len(self.tree)):
            above = self.parent[child]
            reach.append(f"{reach[above]} * {self._part(child)}" if above else self._part(child))
            size += len(reach[-1])
            _check_size(size)
        ends = self.ends[votes.depth_first_rank(self.tree)[self.ends].argsort()].tolist()
        shares = [
            reach[end]
            if self.is_leaf[end]
            else f"CASE WHEN {self.takes(end, STOP)} THEN {reach[end]} ELSE 0e0 END"
            for end in ends
        ]
        return self.terms.dialect.largest.format(shares=",\n".join(shares), nodes=", ".join(map(str, ends)))

    def _below(self, node: int, amount: list[float], matters: list[bool]) -> str:
        """The total for a whole row that has come to an inner node."""
        path: list[_Step] = []
        while True:
            children = self.split(node).children
            inner = [child for child in children if matters[child] and not self.is_leaf[child]]
            inner.sort(key=self.sizes.__getitem__)
            side = self._ending(node, amount)
            side += [self._times(child, self._below(child, amount, matters)) for child in inner[:-1]]
            if not inner:
                return self._along(path, _joined(side, "\n+ "))
            node = inner[-1]
            path.append(_Step(side, node))

    def _along(self, path: list[_Step], rest: str) -> str:
        """The total down a path, given the total at its end."""
        if len(path) > MAX_RUN:
            first, second = path[: len(path) // 2], path[len(path) // 2 :]
            parts = _joined([self._part(step.child) for step in first], " * ")
            return f"{self._along(first, ZERO)}\n+ {parts} * ({self._along(second, rest)})"
        for side, child in reversed(path):
            rest = _joined(side if rest == ZERO else [*side, self._times(child, rest)], "\n+ ")
        return rest

    def _ending(self, node: int, amount: list[float]) -> list[str]:
        """What a node adds through its leaves, and for a row that stops at it."""
        split = self.split(node)
        ways = {b: amount[child] for b, child in enumerate(split.children) if self.is_leaf[child]}
        if split.missing == SPREAD:
            ways[SPREAD] = sum(self.share[split.children[b]] * value for b, value in ways.items())
        if node in self.can_end:
            ways[STOP] = amount[node]
        cases = [f"WHEN {self.takes(node, way)} THEN {self.terms.real(x)}" for way, x in ways.items() if x]
        return [f"CASE {' '.join(cases)} ELSE 0e0 END"] if cases else []

    def _part(self, child: int) -> str:
        """The part of a row that goes from a child's parent to it."""
        taken, divided = self._conditions(child)
        share = self.terms.real(self.share[child])
        return f"CASE WHEN {taken} THEN 1e0 WHEN {divided} THEN {share} ELSE 0e0 END"

    def _times(self, child: int, total: str) -> str:
        """A child's total times its part, worked out only for the rows that come to it."""
        taken, divided = self._conditions(child)
        part = f"CASE WHEN {divided} THEN {self.terms.real(self.share[child])} ELSE 1e0 END"
        return f"CASE WHEN {taken} OR {divided} THEN {part} * (\n{total}) ELSE 0e0 END"

    def _conditions(self, child: int) -> tuple[str, str]:
        node = self.parent[child]
        return self.takes(node, child - self.split(node).children.start), self.takes(node, SPREAD)


def _joined(operands: list[str], operator: str) -> str:
    """A sum or product, bracketed in halves if it is long: a parser nests once for each operator."""
    if len(operands) <= MAX_RUN:
        return operator.join(operands) or ZERO
    half = len(operands) // 2
    return f"({_joined(operands[:half], operator)}){operator}({_joined(operands[half:], operator)})"


def _check_size(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise _too_large(f"needs more than {MAX_CHARACTERS:,} characters")


def _too_large(reason: str) -> InputError:
    return InputError(
        f"This tree divides rows with missing values among branches, and the SQL for them {reason}. "
        "With spread=False those rows get NULL; ONNX and Python answer for them at any size."
    )
