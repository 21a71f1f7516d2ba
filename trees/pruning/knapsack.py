"""The best pruning with a given number of leaves, which the weakest-link path may skip."""

import numpy as np

from trees.kernels.records import Array
from trees.tree.tree import Tree


def best_pruning(tree: Tree, max_leaves: int, cost: str | Array = "error") -> Tree:
    """The subtree of a binary tree with the least loss among those of at most `max_leaves` leaves.

    `cost` names what the loss measures, or gives it for each node.
    """
    risk = tree.risk(cost) if isinstance(cost, str) else cost
    least: dict[int, Array] = {}  # least[t][k - 1] is the least loss of t's subtree with k leaves
    on_left: dict[int, Array] = {}  # and how many of those k are on its left
    for node in reversed(range(len(tree))):
        left, right = [least.pop(child) for child in tree.children(node)] or (np.empty(0), np.empty(1))
        losses, split = np.full(len(left) + len(right), np.inf), np.zeros(len(left) + len(right), int)
        losses[0] = risk[node] if tree.prunable[node] or tree.is_leaf[node] else np.inf
        for count, loss in enumerate(left, 1):
            better = np.flatnonzero(loss + right < losses[count : count + len(right)] - 1e-12 * risk[node])
            losses[count + better], split[count + better] = loss + right[better], count
        least[node], on_left[node] = losses[:max_leaves], split
    leaves = np.zeros(len(tree), int)
    leaves[0] = 1 + np.argmax(least[0] <= least[0].min() + 1e-12 * risk[0])
    for node in range(len(tree)):
        if leaves[node] > 1:
            count = on_left[node][leaves[node] - 1]
            leaves[tree.children(node)] = count, leaves[node] - count
    return tree.collapse(leaves == 1)
