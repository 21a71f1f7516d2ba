"""The tree as an indented outline, one node a line."""

import numpy as np

from trees.errors import check_number
from trees.inspection import strings, wording
from trees.inspection.outcomes import evidence, is_given, outcomes
from trees.inspection.strings import Strings
from trees.kernels.records import Array
from trees.kernels.walks import sum_upward
from trees.tree.tree import Tree

MAX_INDENT = 50  # deeper lines state their depth instead, so the text grows with the nodes alone


def to_text(
    tree: Tree, max_depth: int | None = None, max_nodes: int | None = None, short: bool = False
) -> str:
    """The whole tree, or its top: down to `max_depth`, and about `max_nodes` nodes, shallowest first."""
    shown = count_shown(tree, max_depth, max_nodes)
    nodes, branches = np.arange(shown), wording.Branches(tree, np.arange(1, shown), short)
    asked = strings.join(branches.names(), " ", branches.answers(), branches.missing_words())
    asked = strings.concatenate([wording.plain(tree.target)], asked)
    lines = strings.join("[", strings.of(nodes), "] ", asked, _line_ends(tree, nodes, short))

    # Where only some of a split's branches are shown, the first of the others gives its line to a remark.
    if shown < len(tree) and tree.parent[shown] == tree.parent[shown - 1]:
        remark = f"... {tree.children(tree.parent[shown]).stop - shown:,} more branches"
        lines = strings.concatenate(lines, [remark])
    order = outline_order(tree, len(lines))
    return strings.to_text(strings.join(*_line_starts(tree, order), lines.take(order), "\n"))


def _line_ends(tree: Tree, nodes: Array, short: bool) -> Strings:
    """A split's rows, or the answer and evidence of a node under which nothing is shown."""
    is_open = ~tree.is_leaf[nodes] & (tree.nodes["first_child"][nodes] < len(nodes))
    opened, ends = nodes[is_open], nodes[~is_open]
    rows = strings.each(lambda size: f" ({wording.rows(size)})", tree.nodes["size"][opened])
    folded = strings.each(
        lambda n: f" ... {n:,} leaves not shown" if n else "", (tree.n_leaves * ~tree.is_leaf)[ends]
    )
    return strings.weave(
        is_open,
        strings.join(rows, strings.where(is_given(tree, opened), " given split")),
        strings.join(" -> ", outcomes(tree, ends, short), " (", evidence(tree, ends), ")", folded),
    )


def _line_starts(tree: Tree, order: Array) -> tuple[Strings, Strings]:
    """The rails, and then the corner, before each node of an outline."""
    parent, depth = tree.parent[: len(order)], tree.depth[: len(order)]
    is_last = np.append(parent[1:] != parent[:-1], True)
    # The rails under each node, a depth at a time. Below the deepest indent a node has its parent's.
    rails, source, first = [strings.of([""])], np.zeros(len(order), np.intp), 0
    for nodes in _generations(tree, len(order)):
        if len(rails) > MAX_INDENT:
            source[nodes] = source[parent[nodes]]
            continue
        inner = nodes.start + np.flatnonzero(~tree.is_leaf[nodes])
        above, first = rails[-1].take(source[parent[inner]] - first), first + len(rails[-1])
        source[inner] = first + np.arange(len(inner))
        rails.append(strings.join(above, strings.where(is_last[inner], "    ", "|   ")))
    corners = strings.of(["", "|-- ", "`-- ", *(f"(depth {n}) " for n in range(depth[-1] + 1))])
    corner = np.select([depth == 0, depth <= MAX_INDENT], [0, 1 + is_last], 3 + depth)
    return strings.concatenate(*rails).take(source[parent[order].clip(0)]), corners.take(corner[order])


def outline_order(tree: Tree, count: int) -> Array:
    """The first `count` nodes as an outline lists them: each is followed by all that is below it."""
    parent = tree.parent[:count]
    lines = sum_upward(parent, np.ones(count)).astype(np.int64)
    before = np.cumsum(lines) - lines
    place = before - before[tree.nodes["first_child"][parent].clip(max=count - 1)] + 1  # from the parent
    place[0] = 0
    for nodes in _generations(tree, count):
        place[nodes] += place[parent[nodes]]
    order = np.empty(count, np.int64)
    order[place] = np.arange(count)
    return order


def _generations(tree: Tree, count: int) -> list[slice]:
    """The first `count` nodes by depth, without the root."""
    return [
        slice(nodes.start, min(nodes.stop, count)) for nodes in tree.generations[1:] if nodes.start < count
    ]


def count_shown(tree: Tree, max_depth: int | None, max_nodes: int | None) -> int:
    """Nodes are numbered breadth-first, so the top of the tree is its first so many nodes."""
    shown = len(tree)
    if max_depth is not None:
        check_number("max_depth", max_depth, 0, whole=True)
        shown = tree.generations[: max_depth + 1][-1].stop
    if max_nodes is not None:
        check_number("max_nodes", max_nodes, 1, whole=True)
    if max_nodes is not None and max_nodes < shown:
        # A last sibling takes no more room than the remark that it is left out.
        siblings = tree.children(tree.parent[max_nodes])
        shown = max_nodes + (siblings[0] < max_nodes == siblings[-1])
    return shown
