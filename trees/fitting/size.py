"""Choose a tree's size: the step of its cost-complexity path that does best on held-out rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trees.data.sample import Sample
from trees.fitting.folds import Fold
from trees.fitting.result import Fit, Trial
from trees.fitting.settings import Settings
from trees.growth.grow import grow
from trees.kernels.records import Array
from trees.pruning import CostComplexity
from trees.pruning.weakest_link import TIE, Path, weakest_links
from trees.threads import parallel_map
from trees.tree.losses import loss_changes
from trees.tree.tree import Tree


class _Scored(NamedTuple):
    path: Path
    held_out: Sample
    losses: Array  # summed, and summed squared, along the path


def prune_at(grown: Tree, pruner: CostComplexity) -> Fit:
    """Prune at a given alpha."""
    path, alpha = weakest_links(grown, pruner.cost), pruner.alpha or 0.0
    chosen = int(path.steps_at(alpha))
    return Fit(path.subtree(chosen), grown, path.table(chosen), float(alpha))


def cross_validate(sample: Sample, settings: Settings, pruner: CostComplexity, folds: list[Fold]) -> Fit:
    """Grow a tree on all rows and one on each fold, and score every subtree of each in one pass."""
    each = settings.for_trials()

    def grow_one(fold: Fold | None) -> _Scored:
        if fold is None:
            grown = grow(sample, replace(each, gain_tables=settings.gain_tables))
            return _Scored(weakest_links(grown, pruner.cost), sample, np.empty(0))
        path = weakest_links(grow(fold[0], each), pruner.cost)
        return _Scored(path, fold[1], np.array([path.totals(c) for c in loss_changes(path.tree, fold[1])]))

    (path, _, _), *scored = parallel_map(grow_one, [None, *folds], settings.threads)
    typical = path.typical_alphas()
    rows = np.concatenate([fold.held_out.rows for fold in scored])
    mean, square = sum(f.losses[:, f.path.steps_at(typical)] for f in scored) / sample.weight[rows].sum()
    error = np.sqrt((square - mean**2).clip(0) / sample.take(np.flatnonzero(np.bincount(rows))).size)
    chosen = _smallest_within(mean, mean.min())
    if pruner.rule == "1se":
        chosen = _smallest_within(mean, mean[chosen] + error[chosen])

    table = path.table(chosen) | {"cv_error": mean, "cv_se": error}
    fitted = Fit(path.subtree(chosen), path.tree, table, float(table["alpha"][chosen]))
    if settings.shrinkage == "cv":
        fitted.trials = [Trial(f.path.subtree(f.path.steps_at(typical[chosen])), f.held_out) for f in scored]
    return fitted


def _smallest_within(loss: Array, limit: float) -> int:
    return int(np.flatnonzero(loss <= limit * (1 + TIE))[-1])
