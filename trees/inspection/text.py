"""The tree as an indented outline, one node a line."""

from trees.errors import InputError
from trees.inspection import wording
from trees.inspection.outcomes import confidence, outcomes, rows
from trees.tree.tree import Tree

MAX_INDENT = 50  # deeper lines state their depth instead, so the text grows with the nodes alone


def to_text(
    tree: Tree, max_depth: int | None = None, max_nodes: int | None = None, short: bool = False
) -> str:
    """The whole tree, or its top: down to `max_depth`, and about `max_nodes` nodes, shallowest first."""
    shown = _count_shown(tree, max_depth, max_nodes)
    size, n_children = (tree.nodes[field][:shown].tolist() for field in ("size", "n_children"))
    said = outcomes(tree, slice(shown))
    sure = None if tree.classes is None else confidence(tree, slice(shown))
    names = [wording.plain(feature.name) for feature in tree.schema.features]
    lines = []
    # A node (-1 for a remark), its words, the start of its line, the start of its children's, its depth.
    pending = [(0, wording.plain(tree.target), "", "", 0)]
    while pending:
        node, words, start, indent, depth = pending.pop()
        if node < 0:
            lines.append(start + words)
            continue
        split = tree.split(node) if n_children[node] else None
        if split is None or split.children.start >= shown:
            detail = rows(size[node]) + ("" if sure is None else f", {sure[node]}")
            folded = f" ... {tree.n_leaves[node]:,} leaves not shown" if split else ""
            lines.append(f"{start}[{node}] {words} -> {said[node]} ({detail}){folded}")
            continue
        lines.append(f"{start}[{node}] {words} ({rows(size[node])})")
        name = names[split.test.column]
        below = [
            (child, f"{name} {wording.branch_label(split, branch, short)}")
            for branch, child in enumerate(range(split.children.start, min(split.children.stop, shown)))
        ]
        if split.children.stop > shown:
            below.append((-1, f"... {split.children.stop - shown:,} more branches"))
        corner, rail = "`-- ", "    "
        for child, words in reversed(below):
            if depth < MAX_INDENT:
                pending.append((child, words, indent + corner, indent + rail, depth + 1))
            else:
                pending.append((child, words, f"{indent}(depth {depth + 1}) ", indent, depth + 1))
            corner, rail = "|-- ", "|   "
    return "\n".join(lines) + "\n"


def _count_shown(tree: Tree, max_depth: int | None, max_nodes: int | None) -> int:
    """Nodes are numbered breadth-first, so the top of the tree is its first so many nodes."""
    shown = len(tree)
    if max_depth is not None:
        if max_depth < 0:
            raise InputError(f"max_depth must be 0 or more, not {max_depth}.")
        shown = tree.generations[: max_depth + 1][-1].stop
    if max_nodes is not None and max_nodes < shown:
        if max_nodes < 1:
            raise InputError(f"max_nodes must be 1 or more, not {max_nodes}.")
        # A last sibling takes no more room than the remark that it is left out.
        siblings = tree.children(tree.parent[max_nodes])
        shown = max_nodes + (siblings[0] < max_nodes == siblings[-1])
    return shown
