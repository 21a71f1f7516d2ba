"""What every export needs to answer for a row that C4.5 divides among branches.

Such a row ends at several nodes, each with a share of it. Its probabilities and its scores for the
classes are the sums of those nodes', times the shares.
"""

import numpy as np

from trees.kernels.records import SPREAD, Array
from trees.tree.tree import VOTE_TOLERANCE, Tree


def divides_rows(tree: Tree) -> bool:
    return bool((tree.nodes["missing"][~tree.is_leaf] == SPREAD).any())


def scores(tree: Tree) -> Array:
    """Each node's score for each class. The first class within VOTE_TOLERANCE of the highest wins."""
    if tree.threshold is not None and tree.positive is not None:
        # The other class scores the cut-off itself; a little less if it comes first, and so would win ties.
        score = tree.estimate.copy()
        score[:, 1 - tree.positive] = tree.threshold - 2 * VOTE_TOLERANCE * tree.positive
        return score
    return tree.estimate if tree.costs is None else -tree.estimate @ (tree.costs / tree.costs.max())


def depth_first_rank(tree: Tree) -> Array:
    """Each node's place from left to right. Of a row's equal shares, `apply` names the first."""
    rank, pending = np.empty(len(tree), np.int64), [0]
    for place in range(len(tree)):
        node = pending.pop()
        rank[node] = place
        pending += reversed(tree.children(node))
    return rank
