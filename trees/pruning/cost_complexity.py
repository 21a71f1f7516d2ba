"""Cost-complexity pruning (Breiman et al. 1984): cut the weakest link until alpha is reached."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from trees.errors import check_choice, check_number
from trees.pruning.base import Pruner

if TYPE_CHECKING:
    from trees.data.sample import Sample
    from trees.tree.tree import Tree


@dataclass(frozen=True)
class CostComplexity(Pruner):
    """With no `alpha`, inner cross-validation picks the least error (`min`) or the smallest tree
    within one standard error of it (`1se`). `cost` is what R measures: `error` or `impurity`."""

    alpha: float | None = None
    rule: str = "min"
    cost: str = "error"
    folds: int = 10
    title = "Cost-complexity pruning"

    def __post_init__(self) -> None:
        if self.alpha is not None:
            check_number("alpha", self.alpha, 0)
        check_choice("rule", self.rule, ("min", "1se"))
        check_choice("cost", self.cost, ("error", "impurity"))
        check_number("folds", self.folds, 2, whole=True)

    def prune(self, tree: Tree, sample: Sample) -> Tree:
        from trees.pruning.weakest_link import weakest_links

        path = weakest_links(tree, self.cost)
        return path.subtree(path.steps_at(self.alpha or 0.0))
