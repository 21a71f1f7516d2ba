"""An estimator's parameters with every "auto" resolved."""

from dataclasses import dataclass, replace
from typing import Any, Self

from trees.growth.settings import Growth
from trees.pruning import Pruner


@dataclass(frozen=True, kw_only=True)
class Settings(Growth):
    pruner: Pruner | None
    shrinkage: float | str | None
    effort: int  # of the lookahead search; 0 for greedy growth
    seed: Any

    @property
    def truncates(self) -> bool:
        """Whether the top of a tree is what a lower `max_depth` would give."""
        sized = self.pruner or self.max_leaf_nodes or self.effort or self.quinlan
        return not sized and self.shrinkage != "cv"

    def for_trials(self) -> Self:
        """For one of many trees that are grown side by side, judged and thrown away."""
        return replace(self, threads=1, gain_tables=False, owns_table=False)
