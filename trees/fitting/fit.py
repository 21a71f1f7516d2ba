"""From a sample to a finished tree: grow, prune, shrink, and set the cut-off."""

from collections.abc import Callable
from dataclasses import replace

from trees.data.sample import Sample
from trees.errors import InputError
from trees.fitting import lookahead
from trees.fitting.folds import holdout, inner_folds
from trees.fitting.result import Fit, Trial
from trees.fitting.settings import Settings
from trees.fitting.shrinkage import choose_strength
from trees.fitting.size import choose_size, prune_at
from trees.fitting.threshold import choose_threshold
from trees.growth.grow import grow
from trees.pruning import CostComplexity
from trees.pruning.held_out import HeldOutPruner
from trees.threads import parallel_map
from trees.tree.tree import Tree

Learn = Callable[[Sample, Settings], Fit]


def grow_and_prune(sample: Sample, settings: Settings) -> Fit:
    pruner = settings.pruner
    if isinstance(pruner, CostComplexity):
        size = lookahead.fit_at_alpha if settings.effort else _ccp
        return size(sample, settings, pruner)

    notes: list[str] = []
    judged_on = sample
    if pruner is not None and pruner.held_out:
        if sample.validation is None:
            sample, judged_on = holdout(sample, pruner.held_out, settings.seed)
            settings = replace(settings, insists=False)
        else:
            judged_on = sample.validation
    grown = lookahead.search(sample, settings, notes) if settings.effort else grow(sample, settings)
    if not len(judged_on):
        notes.append("There were too few rows or groups to set some aside, so the tree is not pruned.")
    if pruner is None or not len(judged_on):
        return Fit(grown, grown, notes=notes)
    if isinstance(pruner, HeldOutPruner) and type(pruner).prune is HeldOutPruner.prune:  # not overridden
        decisions = pruner.judge(grown, judged_on)
        return Fit(pruner.carry_out(grown, decisions), grown, decisions=decisions, notes=notes)
    tree = pruner.prune(grown, judged_on)
    if not isinstance(tree, Tree):
        raise InputError(f"{type(pruner).__name__}.prune must return a tree, not {type(tree).__name__}.")
    return Fit(tree, grown, notes=notes)


def _ccp(sample: Sample, settings: Settings, pruner: CostComplexity) -> Fit:
    if pruner.alpha is not None:
        return prune_at(grow(sample, settings), pruner)
    notes: list[str] = []
    return replace(choose_size(sample, settings, pruner, notes), notes=notes)


def fit(sample: Sample, settings: Settings, learn: Learn = grow_and_prune) -> Fit:
    """`learn` makes the tree. What it leaves open of shrinkage and the cut-off is chosen on held-out rows."""
    if settings.needs_trials:
        settings = replace(settings, owns_table=False)
    fitted, strength, threshold = learn(sample, settings), settings.shrinkage, settings.threshold
    if settings.needs_trials and not fitted.trials:
        fitted.trials = _trials(sample, settings, learn, fitted)
    if strength == "cv":
        strength = fitted.tree.shrinkage if settings.sizes_by_estimates else choose_strength(fitted.trials)
    strength = float(strength or 0.0)
    if isinstance(threshold, str):
        if not fitted.trials:
            raise InputError("A threshold cannot be chosen from one row. Give a probability.")
        threshold = choose_threshold(fitted.trials, strength, sample.positive or 0, threshold)
    if strength != fitted.tree.shrinkage or threshold is not None:
        fitted.tree = replace(
            fitted.tree, shrinkage=strength, threshold=None if threshold is None else float(threshold)
        )
    return fitted


def _trials(sample: Sample, settings: Settings, learn: Learn, fitted: Fit) -> list[Trial]:
    if sample.validation is not None:
        return [Trial(fitted.tree, sample.validation)]
    each = settings.for_trials()
    folds = inner_folds(sample, settings.n_folds(len(sample)), settings.seed, fitted.notes)
    return parallel_map(lambda fold: Trial(learn(fold[0], each).tree, fold[1]), folds, settings.threads)
