"""Choose a tree's size, and its shrinkage with it: the step of its path that does best on held-out rows."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from trees.data.sample import Sample
from trees.fitting.folds import Fold, inner_folds, pilot_fold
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
# A loss is near the least if it is within NEAR of it, or for log loss within a part of its standard error.
# It is never near if it is a whole standard error off, or gives up much of what the best tree explains.
NEAR, NEAR_OF_ERROR, NEAR_OF_EXPLAINED = 0.0125, 0.25, 0.2
PILOT_FROM = 100_000  # rows
BELOW_PILOT = (
    0.7  # of the pilot's alpha: the final tree is grown to here, so that its path shows larger trees
)
SIDE_BY_SIDE = 20_000_000  # cells; past this, trees take turns, so that memory holds one


class _Scored(NamedTuple):
    """A tree's path, with the loss of each step on rows that the tree has not seen."""

    path: Path
    held_out: Sample
    losses: Array  # (strengths, 2, steps + 1): summed, and summed squared
    price_factor: float  # its alpha over the final tree's that it stands for

    def steps_at(self, alpha: Array | float) -> Any:
        return self.path.steps_at(alpha * self.price_factor)


class _Curve(NamedTuple):
    """For each of some alphas, the least mean loss, its standard error, and the strength that gives it."""

    loss: Array
    error: Array
    strength: Array


def prune_at(grown: Tree, pruner: CostComplexity) -> Fit:
    """Prune at a given alpha."""
    path, alpha = weakest_links(grown, pruner.cost), pruner.alpha or 0.0
    chosen = int(path.steps_at(alpha))
    return Fit(path.subtree(chosen), grown, path.table(chosen), float(alpha), Selection(pruner.cost))


def choose_size(
    sample: Sample, settings: Settings, pruner: CostComplexity, notes: list[str], repeats: int = 1
) -> Fit:
    """Grow the tree and prune it to the size that does best on validation rows, or in inner folds."""
    if sample.validation is not None:
        path = weakest_links(grow(sample, settings), pruner.cost)
        scored = [_score(path, sample.validation, sample, settings)]
        return _pruned(path, scored, settings, pruner, "validation rows")
    if settings.sizes_by_estimates and pruner.folds is None and len(sample) >= PILOT_FROM:
        fold = pilot_fold(sample, settings.seed)
        if min(map(len, fold)) >= PILOT_FROM // 10:  # a few groups may be very uneven
            return _by_pilot(sample, settings, pruner, *fold)

    count = pruner.folds or settings.n_folds(len(sample))
    folds = inner_folds(sample, count, settings.seed, notes)
    if not folds:
        return prune_at(grow(sample, settings), pruner)
    for repeat in range(1, 1 if sample.time_ordered else repeats):
        folds += inner_folds(sample, count, settings.seed, [], repeat)
    at_once = settings.threads if sample.n_cells <= SIDE_BY_SIDE else 1
    whole = replace(settings, threads=settings.threads // at_once, owns_table=False)
    each = replace(whole.for_trials(), threads=whole.threads)

    def grow_one(fold: Fold | None) -> Any:
        if fold is None:
            return weakest_links(grow(sample, whole), pruner.cost)
        return _score(weakest_links(grow(fold[0], each), pruner.cost), fold[1], sample, settings)

    path, *scored = parallel_map(grow_one, [None, *folds], at_once)
    return _pruned(path, scored, settings, pruner, "inner folds")


def _by_pilot(
    sample: Sample, settings: Settings, pruner: CostComplexity, grown_on: Sample, held_out: Sample
) -> Fit:
    """Let one smaller tree choose alpha. The final one need not grow a node that cannot pay for a leaf."""
    pilot = grow(grown_on, replace(settings.for_trials(), threads=settings.threads))
    scored = [_score(weakest_links(pilot, pruner.cost), held_out, sample, settings)]
    alphas = scored[0].path.typical_alphas() / scored[0].price_factor
    curve = _curve(scored, alphas)
    if pruner.rule == "near":  # a pilot errs on the small side as it is
        curve = curve._replace(error=curve.error / scored[0].price_factor)
    alpha = alphas[_choose(curve, pruner.rule, sample.classes is not None)]
    least = BELOW_PILOT * min(alpha, scored[0].path.alpha.max(initial=0.0) / scored[0].price_factor)
    path = weakest_links(grow(sample, replace(settings, min_impurity=least)), pruner.cost)
    path = weakest_links(path.subtree(path.steps_at(least)), pruner.cost)
    fitted = _pruned(path, scored, settings, pruner, "inner folds", int(path.steps_at(alpha)))
    assert fitted.path is not None and fitted.alpha is not None
    fitted.path["alpha"][0], fitted.alpha = least, max(least, fitted.alpha)
    return fitted


def _strengths(settings: Settings) -> tuple[float, ...] | None:
    if not settings.sizes_by_estimates:
        return None
    return STRENGTHS if settings.shrinkage == "cv" else (float(settings.shrinkage or 0.0),)


def _score(path: Path, held_out: Sample, whole: Sample, settings: Settings) -> _Scored:
    """Breiman keeps a leaf's price as a share of the rows. Keeping it in rows, as the gains of chance
    are, makes the choice much the same however few of them a fold has."""
    factor = whole.size / path.tree.nodes["size"][0] if settings.sizes_by_estimates else 1.0
    losses = path.totals(loss_changes(path.tree, held_out, path.step, _strengths(settings)))
    return _Scored(path, held_out, losses, factor)


def _curve(scored: list[_Scored], alphas: Array) -> _Curve:
    rows = np.concatenate([one.held_out.rows for one in scored])
    held = scored[0].held_out
    losses = sum(one.losses[:, :, one.steps_at(alphas)] for one in scored) / held.weight[rows].sum()
    strength = losses[:, 0].argmin(axis=0)
    mean, square = losses[strength, :, np.arange(len(alphas))].T
    size = (held if len(scored) == 1 else held.take(np.flatnonzero(np.bincount(rows)))).size
    return _Curve(mean, np.sqrt((square - mean**2).clip(0) / size), strength)


def _choose(curve: _Curve, rule: str, classes: bool) -> int:
    """The last step, and so the smallest tree, whose loss the rule counts as good as the least."""
    loss = curve.loss

    def last_within(limit: float) -> int:
        return int(np.flatnonzero(loss <= limit * (1 + TIE))[-1])

    best = last_within(loss.min())
    if rule == "min":
        return best
    slack = curve.error[best]
    if rule == "near":
        near = max(NEAR * loss[best], NEAR_OF_ERROR * slack if classes else 0.0)
        slack = min(near, slack, NEAR_OF_EXPLAINED * (loss[-1] - loss[best]))
    return last_within(loss[best] + slack)


def _pruned(
    path: Path,
    scored: list[_Scored],
    settings: Settings,
    pruner: CostComplexity,
    on: str,
    chosen: int | None = None,
) -> Fit:
    """The fit at the step that is given, or else at the one that the rule chooses."""
    alphas, strengths = path.typical_alphas(), _strengths(settings)
    curve = _curve(scored, alphas)
    if chosen is None:
        chosen = _choose(curve, pruner.rule, path.tree.classes is not None)
    table, tree = path.table(chosen) | {"cv_error": curve.loss, "cv_se": curve.error}, path.subtree(chosen)
    if strengths:
        tree = replace(tree, shrinkage=strengths[curve.strength[chosen]])
    selection = Selection(pruner.cost, _loss_name(scored[0].held_out, settings), on)
    fitted = Fit(tree, path.tree, table, float(table["alpha"][chosen]), selection)
    if settings.needs_trials:
        fitted.trials = [
            Trial(one.path.subtree(one.steps_at(alphas[chosen])), one.held_out) for one in scored
        ]
    return fitted


def _loss_name(sample: Sample, settings: Settings) -> str:
    if sample.classes is None:
        return settings.criterion.name.replace("_", " ").replace("poisson", "Poisson deviance")
    if settings.sizes_by_estimates:
        return "log loss"
    return "error rate" if sample.costs is None else "mean cost"
