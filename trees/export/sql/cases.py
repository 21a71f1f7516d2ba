"""The CASE that sends a row down the tree in one piece.

Databases allow little nesting (SQLite 15 CASEs), so the largest branch of a split continues its
parent's CASE and only the smaller ones open a new one. That halves the leaves at each step, so no
tree nests more than log2(leaves) deep. Past MAX_NESTING, conditions are joined by AND instead.
"""

from collections.abc import Callable

from trees.export.sql.terms import Terms
from trees.inspection.outcomes import ends_at
from trees.kernels.records import SPREAD, STOP
from trees.tree.split import Split
from trees.tree.tree import Tree

MAX_NESTING = 8


class Cases:
    """The answer for a row that ends at one node, and NULL for a row that is divided."""

    def __init__(self, tree: Tree, terms: Terms, answer: Callable[[int], str]) -> None:
        self.tree, self.terms, self.answer = tree, terms, answer
        self.sizes = (tree.n_leaves * ~tree.is_leaf).tolist()  # the leaves below each node
        self.can_end = set(ends_at(tree).tolist())

    def expression(self) -> str:
        if not self.sizes[0]:
            return self.answer(0)
        lines = ["CASE"]
        self._write(lines, 0, 1, "")
        return "\n".join([*lines, "END"])

    def _write(self, lines: list[str], node: int, nesting: int, guard: str) -> None:
        """Add the inside of a CASE for an inner node, for the rows that meet `guard`."""
        indent = "  " * nesting
        while True:
            split, ways, last = self._ways(node)
            for way, target in ways.items():
                condition = guard + self.terms.takes(split, way)
                if isinstance(target, str):
                    lines.append(f"{indent}WHEN {condition} THEN {target}")
                elif nesting < MAX_NESTING:
                    lines.append(f"{indent}WHEN {condition} THEN CASE")
                    self._write(lines, target, nesting + 1, "")
                    lines.append(f"{indent}END")
                else:
                    self._write(lines, target, nesting, condition + " AND ")
            if isinstance(last, str):
                otherwise = f"WHEN {guard.removesuffix(' AND ')} THEN" if guard else "ELSE"
                lines.append(f"{indent}{otherwise} {last}")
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
