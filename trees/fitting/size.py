"""Choose a tree's size, and its shrinkage with it: the step of its path that does best on held-out rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trees.data.sample import Sample
from trees.fitting.folds import Fold
from trees.fitting.result import Fit, Selection, Trial
from trees.fitting.settings import Settings
from trees.growth.grow import grow
from trees.kernels.records import Array
from trees.pruning import CostComplexity
from trees.pruning.weakest_link import TIE, Path, weakest_links
from trees.threads import parallel_map
from trees.tree.losses import loss_changes
from trees.tree.tree import Tree

STRENGTHS = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0)
NEAR = 0.01
NEAR_SE = NEAR_EX = 1e9
ABS = 0


class _Scored(NamedTuple):
    path: Path
    held_out: Sample
    losses: Array  # (strengths, 2, steps + 1): summed, and summed squared


def prune_at(grown: Tree, pruner: CostComplexity) -> Fit:
    """Prune at a given alpha."""
    path, alpha = weakest_links(grown, pruner.cost), pruner.alpha or 0.0
    chosen = int(path.steps_at(alpha))
    return Fit(path.subtree(chosen), grown, path.table(chosen), float(alpha), Selection(pruner.cost))


def choose_size(
    sample: Sample, settings: Settings, pruner: CostComplexity, held_out: list[Fold] | Sample
) -> Fit:
    """Score every subtree on validation rows, or its likes in the trees of some folds, and take the best."""
    strengths = None
    if settings.sizes_by_estimates:
        strengths = STRENGTHS if settings.shrinkage == "cv" else (float(settings.shrinkage or 0.0),)

    def score(path: Path, rows: Sample) -> _Scored:
        return _Scored(path, rows, path.totals(loss_changes(path.tree, rows, path.step, strengths)))

    if isinstance(held_out, Sample):
        path = weakest_links(grow(sample, settings), pruner.cost)
        scored, size = [score(path, held_out)], held_out.size
    else:
        each = settings.for_trials()
        whole = replace(settings, threads=1, owns_table=False)

        def grow_one(fold: Fold | None) -> Path | _Scored:
            if fold is None:
                return weakest_links(grow(sample, whole), pruner.cost)
            return score(weakest_links(grow(fold[0], each), pruner.cost), fold[1])

        path, *scored = parallel_map(grow_one, [None, *held_out], settings.threads)  # type: ignore[assignment]
        size = sample.take(np.flatnonzero(np.bincount(np.concatenate([f[1].rows for f in held_out])))).size

    typical = path.typical_alphas()

    def steps(f: _Scored, typical: Array) -> Array:
        return f.path.steps_at(
            typical
            * (path.tree.nodes["weight"][0] / f.path.tree.nodes["weight"][0] if ABS and strengths else 1)
        )

    weight = sum(one.held_out.weight[one.held_out.rows].sum() for one in scored)
    losses = sum(one.losses[:, :, steps(one, typical)] for one in scored) / weight
    strength = losses[:, 0].argmin(axis=0)
    mean, square = losses[strength, :, np.arange(len(typical))].T
    error = np.sqrt((square - mean**2).clip(0) / size)
    chosen = _smallest_within(mean, mean.min())
    slack = {
        "min": 0.0,
        "1se": error[chosen],
        "near": min(NEAR * mean[chosen], NEAR_SE * error[chosen], NEAR_EX * (mean[-1] - mean[chosen])),
    }[pruner.rule]
    chosen = _smallest_within(mean, mean[chosen] + slack)

    table, tree = path.table(chosen) | {"cv_error": mean, "cv_se": error}, path.subtree(chosen)
    if strengths:
        tree = replace(tree, shrinkage=strengths[strength[chosen]])
    selection = Selection(
        pruner.cost,
        _loss_name(sample, settings),
        "validation rows" if isinstance(held_out, Sample) else "inner folds",
    )
    fitted = Fit(tree, path.tree, table, float(table["alpha"][chosen]), selection)
    if settings.needs_trials:
        fitted.trials = [Trial(one.path.subtree(steps(one, typical[chosen])), one.held_out) for one in scored]
    return fitted


def _smallest_within(loss: Array, limit: float) -> int:
    return int(np.flatnonzero(loss <= limit * (1 + TIE))[-1])


def _loss_name(sample: Sample, settings: Settings) -> str:
    if sample.classes is None:
        return settings.criterion.name.replace("_", " ").replace("poisson", "Poisson deviance")
    if settings.sizes_by_estimates:
        return "log loss"
    return "error rate" if sample.costs is None else "mean cost"
