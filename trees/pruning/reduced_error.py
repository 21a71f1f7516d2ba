"""Reduced-error pruning (Quinlan 1987): keep only the subtrees that help on rows set aside."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from trees.errors import check_number
from trees.pruning.base import Pruner

if TYPE_CHECKING:
    from trees.data.sample import Sample
    from trees.tree.tree import Tree


@dataclass(frozen=True)
class ReducedError(Pruner):
    """`fraction` of the rows, or of the groups, is set aside; in time order, the latest."""

    fraction: float = 1 / 3
    title = "Reduced-error pruning"

    def __post_init__(self) -> None:
        check_number("fraction", self.fraction, 0.01, 0.99)

    @property
    def held_out(self) -> float:
        return self.fraction

    def prune(self, tree: Tree, sample: Sample) -> Tree:
        from trees.tree.losses import loss_changes

        change = loss_changes(tree, sample)[0, :-1]
        return tree.collapse_if_no_worse(change, tree.risk() * tree.nodes["weight"][0])
