"""Minimum-error pruning (Niblett and Bratko 1986; Cestnik and Bratko 1991)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from trees.errors import check_number
from trees.pruning.base import Pruner

if TYPE_CHECKING:
    from trees.data.sample import Sample
    from trees.tree.tree import Tree


@dataclass(frozen=True)
class MinimumError(Pruner):
    """Prune where a leaf's expected error is no more than its branches', weighted by their size.

    With no `m` the expectation is Laplace's: one imagined row of each class. Otherwise it is the
    m-estimate: m imagined rows in the proportions of the training set.
    """

    m: float | None = None
    title = "Minimum-error pruning"
    counts_errors = True

    def __post_init__(self) -> None:
        if self.m is not None:
            check_number("m", self.m, 0)

    def prune(self, tree: Tree, sample: Sample) -> Tree:
        weight, root = tree.nodes["weight"], tree.value[0]
        imagined = np.sign(root) if self.m is None else self.m * root / weight[0]
        error_rate = 1 - (tree.value + imagined).max(axis=1) / (weight + imagined.sum())
        return tree.collapse_if_no_worse(tree.drop(weight * error_rate), weight)
