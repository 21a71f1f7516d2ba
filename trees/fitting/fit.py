"""From a sample to a finished tree: grow, prune, shrink."""

from dataclasses import replace

from trees.data.sample import Sample
from trees.data.targets import default_positive
from trees.fitting import lookahead
from trees.fitting.folds import holdout, inner_folds
from trees.fitting.result import Fit, Trial
from trees.fitting.settings import Settings
from trees.fitting.shrinkage import choose_strength
from trees.fitting.size import cross_validate, prune_at
from trees.growth.grow import grow
from trees.pruning import CostComplexity
from trees.threads import parallel_map
from trees.tree.tree import Tree

FOLDS = 10  # for a choice that the pruner's own folds cannot serve


def fit(sample: Sample, settings: Settings) -> Fit:
    if settings.shrinkage == "cv":
        settings = replace(settings, owns_table=False)
    fitted, strength = _grow_and_prune(sample, settings), settings.shrinkage
    if strength == "cv":
        strength = choose_strength(fitted.trials or _trials(sample, settings, fitted.notes), settings.threads)
    if strength:
        fitted.tree = replace(fitted.tree, shrinkage=float(strength))
    if sample.classes is not None:
        fitted.tree = replace(fitted.tree, positive=default_positive(sample.classes, fitted.tree.counts[0]))
    return fitted


def _grow(sample: Sample, settings: Settings, notes: list[str]) -> Tree:
    return lookahead.search(sample, settings, 0.0, notes) if settings.effort else grow(sample, settings)


def _grow_and_prune(sample: Sample, settings: Settings) -> Fit:
    pruner = settings.pruner
    notes: list[str] = []
    if isinstance(pruner, CostComplexity):
        if settings.effort:
            return lookahead.fit_at_alpha(sample, settings, pruner)
        folds = inner_folds(sample, pruner.folds, settings.seed, notes) if pruner.alpha is None else []
        if folds:
            return replace(cross_validate(sample, settings, pruner, folds), notes=notes)
        return replace(prune_at(grow(sample, settings), pruner), notes=notes)

    judged_on = sample
    if pruner is not None and pruner.held_out:
        sample, judged_on = holdout(sample, pruner.held_out, settings.seed)
    grown = _grow(sample, settings, notes)
    if not len(judged_on):
        notes.append("There were too few rows or groups to set some aside, so the tree is not pruned.")
    tree = pruner.prune(grown, judged_on) if pruner is not None and len(judged_on) else grown
    return Fit(tree, grown, notes=notes)


def _trials(sample: Sample, settings: Settings, notes: list[str]) -> list[Trial]:
    each = settings.for_trials()
    return parallel_map(
        lambda fold: Trial(_grow_and_prune(fold[0], each).tree, fold[1]),
        inner_folds(sample, FOLDS, settings.seed, notes),
        settings.threads,
    )
