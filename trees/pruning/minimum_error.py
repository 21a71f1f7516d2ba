"""Minimum-error pruning (Niblett and Bratko 1986; Cestnik and Bratko 1991)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from trees.errors import check_number
from trees.pruning.base import Pruner

if TYPE_CHECKING:
    from trees.data.sample import Sample
    from trees.tree.tree import Tree


@dataclass(frozen=True)
class MinimumError(Pruner):
    """Prune where a leaf's expected error is no more than its branches', weighted by their size.

    Parameters
    ----------
    m : float, optional
        So many rows are imagined at each node, in the proportions of the training set (the m-estimate).
        By default one of each class is (Laplace's rule).

    Examples
    --------
    >>> import trees
    >>> model = trees.ID3Classifier(prune=trees.MinimumError(m=8))
    """

    m: float | None = None
    title = "Minimum-error pruning"
    counts_errors = True

    def __post_init__(self) -> None:
        if self.m is not None:
            check_number("m", self.m, 0)

    def prune(self, tree: Tree, sample: Sample) -> Tree:
        weight, root = tree.nodes["weight"], tree.value[0]
        imagined = 1.0 * (root > 0) if self.m is None else self.m * root / weight[0]
        error_rate = 1 - (tree.value + imagined).max(axis=1) / (weight + imagined.sum())
        return tree.collapse_if_no_worse(tree.drop(weight * error_rate), weight)
