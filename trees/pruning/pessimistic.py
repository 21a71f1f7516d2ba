"""Pessimistic pruning (Quinlan 1987): charge half an error for each leaf, from the root down."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from trees.pruning.base import Pruner

if TYPE_CHECKING:
    from trees.data.sample import Sample
    from trees.tree.tree import Tree


@dataclass(frozen=True)
class Pessimistic(Pruner):
    """A subtree stays only if its corrected errors beat a leaf's by more than one standard error.

    Examples
    --------
    >>> import trees
    >>> model = trees.ID3Classifier(prune=trees.Pessimistic())
    """

    title = "Pessimistic pruning"
    counts_errors = True

    def prune(self, tree: Tree, sample: Sample) -> Tree:
        weight, as_leaf = tree.nodes["weight"], tree.errors + 0.5
        as_subtree = tree.leaf_sum(as_leaf)
        standard_error = (as_subtree * (weight - as_subtree) / weight).clip(0) ** 0.5
        return tree.collapse(as_leaf <= (as_subtree + standard_error) * (1 + 1e-10))
