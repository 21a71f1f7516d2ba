"""The tree as one SQL expression over the feature columns.

Databases allow little nesting (SQLite 15 CASEs), so the largest branch of a split continues its
parent's CASE and only the smaller ones open a new one. That halves the leaves at each step, so no
tree nests more than log2(leaves) deep. Past MAX_NESTING, conditions are joined by AND instead.
"""

from collections.abc import Iterator
from math import isqrt

import numpy as np

from trees.export import sql_terms as terms
from trees.inspection.outcomes import ends_at
from trees.kernels.records import SPREAD, STOP
from trees.tree.split import Split
from trees.tree.tree import VOTE_TOLERANCE, Tree

MAX_NESTING = 8


def to_sql(tree: Tree, spread: bool = True) -> str:
    """With `spread=False` there is no subquery, and a row that C4.5 divides among branches gets NULL."""
    cases = _Cases(tree)
    if tree.is_leaf[0]:
        return cases.answer(0) + "\n"
    whole = "\n".join(["CASE", *cases.lines(0, 1, ""), "END"])
    if spread and cases.labels and (tree.nodes["missing"][~tree.is_leaf] == SPREAD).any():
        return f"COALESCE({whole},\n{_weighted_vote(tree, cases.labels)})\n"
    return whole + "\n"


class _Cases:
    """The answer for a row that ends at one node, and NULL for a row that spreads."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.sizes = (tree.n_leaves * ~tree.is_leaf).tolist()  # the leaves below each node
        self.can_end = set(ends_at(tree).tolist())
        self.prediction = tree.prediction.tolist()
        self.labels = None if tree.classes is None else list(map(terms.literal, tree.classes.tolist()))

    def answer(self, node: int) -> str:
        predicted = self.prediction[node]
        return terms.real(predicted) if self.labels is None else self.labels[predicted]

    def lines(self, node: int, nesting: int, guard: str) -> Iterator[str]:
        """The inside of a CASE for an inner node, for the rows that meet `guard`."""
        indent = "  " * nesting
        while True:
            split, ways, last = self._ways(node)
            for way, target in ways.items():
                condition = guard + terms.takes(split, way)
                if isinstance(target, str):
                    yield f"{indent}WHEN {condition} THEN {target}"
                elif nesting < MAX_NESTING:
                    yield f"{indent}WHEN {condition} THEN CASE"
                    yield from self.lines(target, nesting + 1, "")
                    yield f"{indent}END"
                else:
                    yield from self.lines(target, nesting, condition + " AND ")
            if isinstance(last, str):
                yield (
                    f"{indent}WHEN {guard.removesuffix(' AND ')} THEN {last}"
                    if guard
                    else f"{indent}ELSE {last}"
                )
                return
            node = last

    def _ways(self, node: int) -> tuple[Split, dict[int, int | str], int | str]:
        """A split, and the inner node or answer behind each way out of it. The largest is set apart."""
        split = self.tree.split(node)
        ways: dict[int, int | str] = {
            branch: child if self.sizes[child] else self.answer(child)
            for branch, child in enumerate(split.children)
        }
        if split.missing == SPREAD:
            ways[SPREAD] = "NULL"
        if node in self.can_end:
            ways[STOP] = self.answer(node)
        sizes = self.sizes[split.children.start : split.children.stop]
        last = sizes.index(max(sizes))
        if not sizes[last]:
            # Among leaves, it reads best to state every test and leave the undecided rows to ELSE.
            if split.test.groups and not split.surrogates and split.missing == split.unseen:
                ways[STOP], split = ways[split.missing], Split(split.test, (), split.children, STOP, STOP)
            last = STOP if STOP in ways else split.missing
        return split, ways, ways.pop(last)


def _weighted_vote(tree: Tree, labels: list[str]) -> str:
    """A subquery that walks every branch a row reaches and weighs each answer by the row's share."""
    p = "t_"  # starts the subquery's own names, so that none hides a feature
    while any(feature.name.lower().startswith(p) for feature in tree.schema.features):
        p = "t" + p
    parent = tree.parent[1:]
    branch = np.arange(1, len(tree)) - tree.nodes["first_child"][parent]
    edges = zip(parent.tolist(), branch.tolist(), range(1, len(tree)), tree.share[1:].tolist(), strict=True)

    # Scores are linear in the estimates, so a row's score is the weighted sum of its ends' scores.
    ends = ends_at(tree)
    score = tree.estimate[ends]
    if tree.costs is not None:
        score = -score @ (tree.costs / tree.costs.max())
    row, k = np.nonzero((score != 0) | (tree.costs is not None))
    votes = zip(ends[row].tolist(), k.tolist(), score[row, k].tolist(), strict=True)

    total = f"SUM({p}share * {p}score)"
    reached = f"FROM {p}walk JOIN {p}votes ON {p}end = {p}node WHERE COALESCE({p}way, {STOP}) = {STOP}"
    choices = " ".join(f"WHEN {index} THEN {label}" for index, label in enumerate(labels))
    return (
        "(WITH RECURSIVE\n"
        f"{p}edges({p}parent, {p}branch, {p}child, {p}part) AS (VALUES\n{_values(edges)}),\n"
        f"{p}votes({p}end, {p}class, {p}score) AS (VALUES\n{_values(votes)}),\n"
        f"{p}walk({p}node, {p}share, {p}way) AS (\n"
        f"  SELECT 0, 1e0, {terms.way(tree.split(0))}\n"
        "  UNION ALL\n"
        f"  SELECT {p}child, {p}share * CASE {p}way WHEN {SPREAD} THEN {p}part ELSE 1e0 END,\n"
        f"  {_way_at(tree, p + 'child')}\n"
        f"  FROM {p}walk JOIN {p}edges ON {p}parent = {p}node WHERE {p}way IN ({p}branch, {SPREAD}))\n"
        f"SELECT CASE MIN({p}class) {choices} END FROM (\n"
        f"  SELECT {p}class, {total} AS {p}total, MAX({total}) OVER () AS {p}best\n"
        f"  {reached} GROUP BY {p}class\n"
        f") AS {p}totals WHERE {p}total >= {p}best - {VOTE_TOLERANCE!r})"
    )


def _values(rows: Iterator[tuple]) -> str:
    """Rows of whole numbers that end in a float."""
    return ",\n".join(
        f"  ({', '.join(map(str, keys))}, {x!r}{'' if 'e' in repr(x) else 'e0'})" for *keys, x in rows
    )


def _way_at(tree: Tree, node: str) -> str:
    """The way out of a node below the root, or NULL at a leaf. Blocks keep the look-up short."""
    inner = np.flatnonzero(~tree.is_leaf)[1:].tolist()
    size, lines = max(16, isqrt(len(inner))), []
    for start in range(0, len(inner), size):
        block = inner[start : start + size]
        lines.append(f"    WHEN {node} <= {block[-1]} THEN CASE {node}")
        lines += [f"      WHEN {at} THEN {terms.way(tree.split(at))}" for at in block]
        lines.append("    END")
    return "\n".join(["CASE", *lines, "  END"]) if lines else str(STOP)
