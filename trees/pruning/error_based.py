"""C4.5's error-based pruning (Quinlan 1993)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from trees.errors import check_choice, check_number
from trees.pruning.base import Pruner

if TYPE_CHECKING:
    from trees.data.sample import Sample
    from trees.tree.tree import Tree


@dataclass(frozen=True)
class ErrorBased(Pruner):
    """Replace a subtree by a leaf, unless that raises the upper confidence limit on its errors.

    Parameters
    ----------
    confidence : float, default=0.25
        At most 0.5. A lower one prunes more.
    raising : bool, default=True
        Also try the largest branch in the subtree's place.

    Examples
    --------
    >>> import trees
    >>> model = trees.C45Classifier(prune=trees.ErrorBased(confidence=0.1))
    """

    confidence: float = 0.25
    raising: bool = True
    title = "Error-based pruning"
    counts_errors = True

    def __post_init__(self) -> None:
        check_number("confidence", self.confidence, 1e-9, 0.5)
        check_choice("raising", self.raising, (True, False))

    def prune(self, tree: Tree, sample: Sample) -> Tree:
        from trees.pruning.error_walk import prune_by_error

        return prune_by_error(tree, sample, float(self.confidence), bool(self.raising))
