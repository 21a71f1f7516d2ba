"""An estimator's parameters with every "auto" resolved."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

from trees.growth.settings import Growth
from trees.pruning import Pruner

# What a cut-off can be chosen by, from the true and false positives and the false and true negatives.
CUT_OFF_METRICS: dict[str, Callable[[Any, Any, Any, Any], Any]] = {
    "accuracy": lambda tp, fp, fn, tn: (tp + tn) / (tp + fp + fn + tn),
    "balanced_accuracy": lambda tp, fp, fn, tn: (tp / (tp + fn) + tn / (tn + fp)) / 2,
    "ks": lambda tp, fp, fn, tn: tp / (tp + fn) - fp / (tn + fp),
    "f1": lambda tp, fp, fn, tn: 2 * tp / (2 * tp + fp + fn),
    "f1_macro": lambda tp, fp, fn, tn: tp / (2 * tp + fp + fn) + tn / (2 * tn + fp + fn),
    "matthews_corrcoef": lambda tp, fp, fn, tn: (
        (tp * tn - fp * fn) / ((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)) ** 0.5
    ),
}


@dataclass(kw_only=True)
class Settings(Growth):
    pruner: Pruner | None
    sizes_by_estimates: bool  # size and shrinkage are chosen together, by log loss or the criterion's own
    shrinkage: float | str | None
    threshold: float | str | None
    effort: int  # of the lookahead search; 0 for greedy growth
    seed: Any

    @property
    def needs_trials(self) -> bool:
        """Whether something is chosen on held-out rows once the size is settled."""
        return isinstance(self.threshold, str) or (self.shrinkage == "cv" and not self.sizes_by_estimates)

    @property
    def truncates(self) -> bool:
        """Whether the top of a tree is what a lower `max_depth` would give."""
        return not (
            self.pruner
            or self.max_leaf_nodes
            or self.effort
            or self.quinlan
            or self.start is not None
            or self.needs_trials
        )

    def n_folds(self, n_rows: int) -> int:
        """The inner folds where the user names no number. A large table needs few, since each tells much."""
        if not self.sizes_by_estimates or n_rows < 1000:
            return 10
        return 5 if n_rows < 10_000 else 3

    def for_trials(self) -> Self:
        """For one of many trees that are grown side by side, judged and thrown away."""
        return replace(self, threads=1, gain_tables=False, owns_table=False, insists=False)
