"""What every pruner takes and gives."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

from trees.errors import Meaningless

if TYPE_CHECKING:
    from trees.data.sample import Sample
    from trees.tree.tree import Tree


class Pruner(ABC):
    """Turns a grown tree into a smaller one. To write your own, define `prune`.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> import trees
    >>> @dataclass
    ... class SmallNodes(trees.Pruner):
    ...     rows: int = 20
    ...
    ...     def prune(self, tree, sample):
    ...         return tree.collapse(tree.nodes["size"] < self.rows)
    >>> trees.CARTClassifier(prune=SmallNodes(3)).fit([[1], [2], [3], [4]], list("aaba")).get_n_leaves()
    2
    """

    title: ClassVar[str] = "This pruner"
    counts_errors: ClassVar[bool] = False  # it reasons about counts of misclassified rows

    @property
    def held_out(self) -> float:
        """The share of the training rows to set aside before growing, for `prune` to judge on."""
        return 0.0

    def check(self, regression: bool, has_costs: bool) -> None:
        """Refuse a task for which this pruner has no meaning."""
        if self.counts_errors and (regression or has_costs):
            task = "regression" if regression else "a cost matrix"
            raise Meaningless(
                f"{self.title} counts wrong classes, so it has no meaning with {task}. Choose ccp or rep."
            )

    @abstractmethod
    def prune(self, tree: Tree, sample: Sample) -> Tree:
        """The pruned tree. `sample` has the rows that were held out, or else those that grew the tree."""
