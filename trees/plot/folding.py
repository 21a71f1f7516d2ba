"""Which part of a large tree a picture shows."""

import heapq
from numbers import Integral

import numpy as np

from trees.errors import InputError
from trees.tree.tree import Tree

WHOLE = 24  # a tree with up to this many leaves is drawn in full
FOLDED = 14  # the leaves and folds drawn of a larger one
FEWEST_BRANCHES = 4  # a wide split is shown in part only where there is room for this many


def unfold(tree: Tree, top: int = 0, max_leaves: int | None = None) -> dict[int, list[int]]:
    """The nodes to draw from `top` down, parents first, each with the children drawn under it.

    The subtrees that remove the most impurity open first. A split with more branches than there is
    room for shows its heaviest, and the negative number `~node` stands for the rest.
    """
    if not (isinstance(top, Integral) and 0 <= top < len(tree)):
        raise InputError(f"node must be a whole number from 0 to {len(tree) - 1}, not {top!r}.")
    if max_leaves is None:
        max_leaves = WHOLE if tree.n_leaves[top] <= WHOLE else FOLDED
    if not (isinstance(max_leaves, Integral) and max_leaves >= 2):
        raise InputError(f"max_leaves must be a whole number of at least 2, not {max_leaves!r}.")
    risk = np.nan_to_num(tree.nodes["impurity"]) * (tree.nodes["weight"] / tree.nodes["weight"][0])
    removed = risk - tree.leaf_sum(risk)
    shown: dict[int, list[int]] = {int(top): []}
    queue, room = [(0.0, int(top))], int(max_leaves)
    while queue and room > 1:
        _, node = heapq.heappop(queue)
        children = list(tree.children(node))
        if len(children) > room:
            if room < FEWEST_BRANCHES and node != top:
                continue
            heaviest = np.argsort(-tree.nodes["weight"][children], kind="stable")[: room - 1]
            children = [*(children[0] + np.sort(heaviest)).tolist(), ~node]
        shown[node] = children
        room -= max(len(children) - 1, 0)
        for child in children:
            shown[child] = []
            if child >= 0 and not tree.is_leaf[child]:
                heapq.heappush(queue, (-removed[child], child))
    return shown
