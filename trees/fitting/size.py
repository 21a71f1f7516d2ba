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

STRENGTHS = (0.1, 0.5, 2.0, 5.0, 10.0, 20.0, 40.0, 100.0, 300.0, 1000.0)
NEAR = 0.0125  # of the least loss
NEAR_OF_EXPLAINED = 0.2  # of what the best tree saves over the root, which may be little of the loss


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
    steps = [one.path.steps_at(typical * _price_factor(path.tree, one.path.tree, settings)) for one in scored]
    weight = sum(one.held_out.weight[one.held_out.rows].sum() for one in scored)
    losses = sum(one.losses[:, :, at] for one, at in zip(scored, steps, strict=True)) / weight
    strength = losses[:, 0].argmin(axis=0)
    mean, square = losses[strength, :, np.arange(len(typical))].T
    error = np.sqrt((square - mean**2).clip(0) / size)
    chosen = _choose(mean, error, pruner.rule)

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
        trees = (one.path.subtree(at[chosen]) for one, at in zip(scored, steps, strict=True))
        fitted.trials = [Trial(tree, one.held_out) for tree, one in zip(trees, scored, strict=True)]
    return fitted


def _price_factor(whole: Tree, part: Tree, settings: Settings) -> float:
    """How much larger a fold's alpha is than the one that it stands for.

    Breiman keeps a leaf's price as a share of the rows. Keeping it in rows, as chance gains are, makes
    the choice much the same for any number of folds.
    """
    return whole.nodes["weight"][0] / part.nodes["weight"][0] if settings.sizes_by_estimates else 1.0


def _choose(loss: Array, error: Array, rule: str) -> int:
    """The last step, and so the smallest tree, whose loss the rule counts as good as the least."""

    def last_within(limit: float) -> int:
        return int(np.flatnonzero(loss <= limit * (1 + TIE))[-1])

    best = last_within(loss.min())
    if rule == "min":
        return best
    slack = error[best]
    if rule == "near":
        slack = min(slack, NEAR * loss[best], NEAR_OF_EXPLAINED * (loss[-1] - loss[best]))
    return last_within(loss[best] + slack)


def _loss_name(sample: Sample, settings: Settings) -> str:
    if sample.classes is None:
        return settings.criterion.name.replace("_", " ").replace("poisson", "Poisson deviance")
    if settings.sizes_by_estimates:
        return "log loss"
    return "error rate" if sample.costs is None else "mean cost"
