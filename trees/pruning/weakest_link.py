"""The cost-complexity path: the nested subtrees that cutting the weakest link gives, again and again."""

from typing import Any, NamedTuple

import numpy as np

from trees.kernels.records import Array
from trees.kernels.walks import link_strengths
from trees.tree.tree import Tree

TIE = 1e-9  # alphas or errors this close, relatively, are equal


class Path(NamedTuple):
    """The steps in order: the node cut, its alpha, and the leaves that are left."""

    tree: Tree
    node: Array
    alpha: Array
    n_leaves: Array
    step: Array  # for each node, the step that cuts it or an ancestor; one past the last if none does

    def steps_at(self, alpha: Array | float) -> Any:
        """How many steps are taken at alpha."""
        return self.alpha.searchsorted(np.multiply(alpha, 1 + TIE), side="right")

    def subtree(self, steps: int) -> Tree:
        return self.tree.collapse(self.node[:steps])

    def totals(self, change: Array) -> Array:
        """A loss before any step and after each, from its change at each step and, last, its start."""
        by_step = np.roll(change, 1, axis=-1)[..., : len(self.node) + 1]
        return by_step.cumsum(axis=-1).clip(0)

    def leaf_totals(self, amount: Array) -> Array:
        """The total over the leaves of each node's `amount`, before any step and after each."""
        by_step = np.bincount(self.step, self.tree.drop(amount))
        return self.totals(np.append(by_step, amount[self.tree.is_leaf].sum()))

    def typical_alphas(self) -> Array:
        """For the whole tree and each step, the geometric middle of the alphas at which it is the best."""
        alpha = np.concatenate([[0.0], self.alpha])
        following = np.append(alpha, 1.0)[alpha.searchsorted(alpha, side="right")]
        return np.where(alpha == alpha[-1], np.inf, np.sqrt(alpha) * np.sqrt(following))

    def table(self, chosen: int = 0) -> dict[str, Array]:
        """The columns of `pruning_path`, not yet scored."""
        tree, n_rows = self.tree, len(self.node) + 1
        return {
            "alpha": np.concatenate([[0.0], self.alpha]),
            "n_leaves": np.concatenate([[np.count_nonzero(tree.is_leaf)], self.n_leaves]),
            "train_error": self.leaf_totals(tree.risk()),
            "cv_error": np.full(n_rows, np.nan),
            "cv_se": np.full(n_rows, np.nan),
            "chosen": np.arange(n_rows) == chosen,
        }


def weakest_links(tree: Tree, cost: str | Array = "error") -> Path:
    """alpha(t) = (R(t) - R(subtree)) / (leaves - 1). The least goes first; on a tie, the larger subtree.

    `cost` names what R measures, or gives it for each node.
    """
    risk, prunable = tree.risk(cost) if isinstance(cost, str) else cost, tree.prunable
    rise, removed = tree.drop(risk), np.where(prunable, tree.nodes["n_children"] - 1, 0).astype(np.int64)
    alpha, owner = np.zeros(len(tree)), np.empty(len(tree), np.int64)
    link_strengths(tree.parent, risk, rise, removed, alpha, owner, np.full((3, len(tree)), -1))
    node = np.flatnonzero((owner == np.arange(len(tree))) & prunable)
    node = node[alpha[node].argsort()]
    rises = np.diff(alpha[node], prepend=-1.0) > TIE * alpha[node]
    tie = np.cumsum(rises) - 1
    level = alpha[node][rises][tie]
    node = node[np.lexsort((node, -removed[node], tie))]
    step = np.full(len(tree), len(node))
    step[node] = np.arange(len(node))
    return Path(tree, node, level, np.count_nonzero(tree.is_leaf) - np.cumsum(removed[node]), step[owner])
