"""What every pruner takes and gives."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from trees.errors import Meaningless

if TYPE_CHECKING:
    from trees.growth.training import Training
    from trees.kernels.records import Array
    from trees.tree.tree import Tree


@dataclass(frozen=True)
class Pruned:
    tree: Tree
    grown: Tree
    path: dict[str, Array] | None = None
    alpha: float | None = None
    trials: list[tuple[Tree, Array]] | None = None  # fold trees pruned alike, with their test rows


class Pruner(ABC):
    title: ClassVar[str]
    counts_errors: ClassVar[bool] = False  # it reasons about counts of misclassified rows

    def check(self, regression: bool, has_costs: bool) -> None:
        """Refuse a task for which this pruner has no meaning."""
        if self.counts_errors and (regression or has_costs):
            task = "regression" if regression else "a cost matrix"
            raise Meaningless(
                f"{self.title} counts wrong classes, so it has no meaning with {task}. Choose ccp or rep."
            )

    @abstractmethod
    def fit(self, training: Training) -> Pruned:
        """Grow a tree and prune it."""
