"""Cost-complexity pruning (Breiman et al. 1984): cut the weakest link until alpha is reached."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from trees.errors import check_choice, check_number
from trees.pruning.base import Pruner

if TYPE_CHECKING:
    from trees.data.sample import Sample
    from trees.tree.tree import Tree


@dataclass(frozen=True)
class CostComplexity(Pruner):
    """Cost-complexity pruning: cut every subtree whose leaves save less than alpha each.

    Parameters
    ----------
    alpha : float, optional
        The price of a leaf, as a share of the training weight. By default held-out rows choose it.
    rule : "auto", "min", "1se" or "near", default="auto"
        Take the smallest tree with the least held-out loss, within one standard error of it, or near it.
    cost : "auto", "error" or "impurity", default="auto"
        What a leaf saves. "auto" is "impurity" where the algorithm sizes by log loss, and else "error".
    folds : int, optional
        The inner folds. By default ten, and fewer on a large table where the size is chosen by log loss.

    Examples
    --------
    >>> import trees
    >>> model = trees.CARTClassifier(prune=trees.CostComplexity(rule="1se"))
    """

    alpha: float | None = None
    rule: str = "auto"
    cost: str = "auto"
    folds: int | None = None
    title = "Cost-complexity pruning"

    def __post_init__(self) -> None:
        if self.alpha is not None:
            check_number("alpha", self.alpha, 0)
        check_choice("rule", self.rule, ("auto", "min", "1se", "near"))
        check_choice("cost", self.cost, ("auto", "error", "impurity"))
        if self.folds is not None:
            check_number("folds", self.folds, 2, whole=True)

    def settled(self, by_estimates: bool) -> CostComplexity:
        """This pruner with each "auto" resolved."""
        rule, cost = ("near", "impurity") if by_estimates else ("min", "error")
        return replace(
            self,
            rule=rule if self.rule == "auto" else self.rule,
            cost=cost if self.cost == "auto" else self.cost,
        )

    def prune(self, tree: Tree, sample: Sample) -> Tree:
        from trees.pruning.weakest_link import weakest_links

        path = weakest_links(tree, self.cost)
        return path.subtree(path.steps_at(self.alpha or 0.0))
