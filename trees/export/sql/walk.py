"""Divided rows by a recursive subquery, which walks every branch that a row reaches."""

from collections.abc import Iterable
from math import isqrt

import numpy as np

from trees.export import votes
from trees.export.columns import free_prefix
from trees.export.sql.terms import Terms
from trees.inspection.outcomes import ends_at
from trees.kernels.records import SPREAD, STOP, Array
from trees.tree.tree import VOTE_TOLERANCE, Tree


class Walk:
    def __init__(self, tree: Tree, terms: Terms) -> None:
        self.tree, self.terms, self.ends = tree, terms, ends_at(tree)
        self.p = free_prefix("t_", tree.schema.names)  # so that none of the subquery's names hides a feature

    def total(self, amount: Array) -> str:
        """The sum of each end's `amount` times the row's share there."""
        p = self.p
        rows = zip(self.ends.tolist(), map(self.terms.real, amount[self.ends].tolist()), strict=True)
        return self._query(f"{p}score", rows, f"SELECT SUM({p}share * {p}score) {self._reached()}")

    def vote(self, scores: Array, labels: list[str]) -> str:
        """The label of the column of `scores` with the highest total."""
        p, scores = self.p, scores[self.ends]
        row, k = np.nonzero((scores != 0) | (self.tree.costs is not None))
        rows = zip(
            self.ends[row].tolist(), k.tolist(), map(self.terms.real, scores[row, k].tolist()), strict=True
        )
        total = f"SUM({p}share * {p}score)"
        choices = " ".join(f"WHEN {index} THEN {label}" for index, label in enumerate(labels))
        select = (
            f"SELECT CASE MIN({p}class) {choices} END FROM (\n"
            f"  SELECT {p}class, {total} AS {p}total, MAX({total}) OVER () AS {p}best\n"
            f"  {self._reached()} GROUP BY {p}class\n"
            f") AS {p}totals WHERE {p}total >= {p}best - {VOTE_TOLERANCE!r}"
        )
        return self._query(f"{p}class, {p}score", rows, select)

    def main_node(self) -> str:
        """The end with the largest share."""
        p = self.p
        rows = zip(self.ends.tolist(), votes.depth_first_rank(self.tree)[self.ends].tolist(), strict=True)
        select = f"SELECT {p}node {self._reached()} ORDER BY {p}share DESC, {p}rank LIMIT 1"
        return self._query(f"{p}rank", rows, select)

    def _reached(self) -> str:
        p = self.p
        return f"FROM {p}walk JOIN {p}ends ON {p}end = {p}node WHERE COALESCE({p}way, {STOP}) = {STOP}"

    def _query(self, columns: str, ends: Iterable[tuple], select: str) -> str:
        """`select` from the walk and from a table of the ends with these further `columns`."""
        tree, p, double = self.tree, self.p, self.terms.dialect.double
        parent = tree.parent[1:]
        branch = np.arange(1, len(tree)) - tree.nodes["first_child"][parent]
        parts = map(self.terms.real, tree.share[1:].tolist())
        edges = zip(parent.tolist(), branch.tolist(), range(1, len(tree)), parts, strict=True)
        return (
            "(WITH RECURSIVE\n"
            f"{p}edges({p}parent, {p}branch, {p}child, {p}part) AS (VALUES\n{_values(edges)}),\n"
            f"{p}ends({p}end, {columns}) AS (VALUES\n{_values(ends)}),\n"
            f"{p}walk({p}node, {p}share, {p}way) AS (\n"
            f"  SELECT 0, {double.format('1e0')}, {self.terms.way(tree.split(0))}\n"
            "  UNION ALL\n"
            f"  SELECT {p}child, {p}share * CASE {p}way WHEN {SPREAD} THEN {p}part ELSE 1e0 END,\n"
            f"  {self._way_at(p + 'child')}\n"
            f"  FROM {p}walk JOIN {p}edges ON {p}parent = {p}node WHERE {p}way IN ({p}branch, {SPREAD}))\n"
            f"{select})"
        )

    def _way_at(self, node: str) -> str:
        """The way out of a node below the root, or NULL at a leaf. Blocks keep the look-up short."""
        inner = np.flatnonzero(~self.tree.is_leaf)[1:].tolist()
        size, lines = max(16, isqrt(len(inner))), []
        for start in range(0, len(inner), size):
            block = inner[start : start + size]
            lines.append(f"    WHEN {node} <= {block[-1]} THEN CASE {node}")
            lines += [f"      WHEN {at} THEN {self.terms.way(self.tree.split(at))}" for at in block]
            lines.append("    END")
        return "\n".join(["CASE", *lines, "  END"]) if lines else str(STOP)


def _values(rows: Iterable[tuple]) -> str:
    return ",\n".join(f"  ({', '.join(map(str, row))})" for row in rows)
