"""The pruners that judge each split on rows that were set aside, or on validation rows."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from trees.errors import check_number
from trees.pruning.base import Pruner

if TYPE_CHECKING:
    from trees.data.sample import Sample
    from trees.kernels.records import Array
    from trees.tree.tree import Tree


class Decisions(NamedTuple):
    """The splits of the grown tree, in the order that they were judged.

    The losses are the whole tree's mean on the held-out rows, as it stood then; for classes, the error rate.
    """

    node: Array
    loss_with: Array  # the split
    loss_without: Array
    kept: Array


@dataclass(frozen=True)
class HeldOutPruner(Pruner):
    fraction: float = 1 / 3

    def __post_init__(self) -> None:
        check_number("fraction", self.fraction, 0.01, 0.99)

    @property
    def held_out(self) -> float:
        return self.fraction

    def prune(self, tree: Tree, sample: Sample) -> Tree:
        return self.carry_out(tree, self.judge(tree, sample))

    def carry_out(self, tree: Tree, decisions: Decisions) -> Tree:
        return tree.collapse(decisions.node[~decisions.kept])

    def judge(self, tree: Tree, sample: Sample) -> Decisions:
        import numpy as np

        from trees.tree.losses import loss_changes

        losses = loss_changes(tree, sample, np.arange(len(tree)))[0, 0]
        node, kept, before, change = self._decide(tree, losses[:-1], losses[-1])
        total = sample.weight[sample.rows].sum()
        return Decisions(node, before.clip(0) / total, (before + change).clip(0) / total, kept)

    @abstractmethod
    def _decide(self, tree: Tree, change: Array, whole: float) -> tuple[Array, Array, Array, Array]:
        """The nodes in order, whether each keeps its split, the loss with it, and the rise without it."""


@dataclass(frozen=True)
class ReducedError(HeldOutPruner):
    """Reduced-error pruning (Quinlan 1987): from the leaves up, keep a subtree only if held-out rows gain.

    Parameters
    ----------
    fraction : float, default=1/3
        Without validation rows, the share of the rows or groups to set aside; in time order, the latest.

    Examples
    --------
    >>> import trees
    >>> model = trees.CARTClassifier(prune=trees.ReducedError(fraction=0.25))
    """

    title = "Reduced-error pruning"

    def _decide(self, tree: Tree, change: Array, whole: float) -> tuple[Array, Array, Array, Array]:
        cut, change = tree.no_worse_as_leaves(change, tree.risk() * tree.nodes["weight"][0])
        node = tree.prunable.nonzero()[0][::-1]
        taken = cut[node] * change[node]
        return node, ~cut[node], whole + taken.cumsum() - taken, change[node]


@dataclass(frozen=True)
class Early(HeldOutPruner):
    """Pre-pruning by validation: from the root down, split only if that one split helps the held-out rows.

    Parameters
    ----------
    fraction : float, default=1/3
        Without validation rows, the share of the rows or groups to set aside; in time order, the latest.

    Examples
    --------
    >>> import trees
    >>> model = trees.ID3Classifier(prune=trees.Early())
    """

    title = "Pre-pruning by validation"

    def _decide(self, tree: Tree, change: Array, whole: float) -> tuple[Array, Array, Array, Array]:
        splits = (change > 1e-10 * tree.risk() * tree.nodes["weight"][0]) | ~tree.prunable
        reached = tree.depth == 0
        for generation in tree.generations[1:]:
            parent = tree.parent[generation]
            reached[generation] = reached[parent] & splits[parent]
        node = (reached & ~tree.is_leaf).nonzero()[0]
        saved = splits[node] * change[node]
        without = whole + change.sum() - (saved.cumsum() - saved)
        return node, splits[node], without - change[node], change[node]
