"""The last steps of a fit: name ordered levels, and say what the user should know of the result."""

from dataclasses import replace

import numpy as np

from trees.data.sample import Sample
from trees.fitting.result import Fit
from trees.fitting.settings import Settings
from trees.growth.given import count_splits
from trees.kernels.records import LEVEL, REVERSED, SUBSET, THRESHOLD, concatenate
from trees.tree.tree import Tree

MOSTLY = 0.75  # where one class has a larger share, the others count as rare


def finish(fitted: Fit, sample: Sample, settings: Settings) -> Fit:
    if sample.table.schema.any_ordered:
        fitted.tree = _name_ordered_levels(fitted.tree)
        fitted.grown = fitted.grown and _name_ordered_levels(fitted.grown)
    if len(fitted.tree) == 1:
        fitted.notes.append(f"The tree is one leaf: {_why_one_leaf(fitted, sample, settings)}")
    if settings.start is not None:
        made = np.count_nonzero(~fitted.tree.prunable & ~fitted.tree.is_leaf)
        if (left_out := count_splits(settings.start) - made) > 0:
            fitted.notes.append(
                f"{left_out} of the given splits could not be made on the rows that grew the tree."
            )
    if sample.validation is not None and not (settings.needs_trials or _judges_on_held_out(settings)):
        fitted.notes.append("Nothing was judged on the validation rows. They serve prune=ccp, rep and early.")
    return fitted


def _judges_on_held_out(settings: Settings) -> bool:
    pruner = settings.pruner
    return pruner is not None and bool(pruner.held_out or getattr(pruner, "alpha", 0) is None)


def _name_ordered_levels(tree: Tree) -> Tree:
    """An ordered column is searched as its levels' positions. Turn those thresholds into subsets."""
    features = tree.schema.features
    n_levels = np.array([len(feature.levels) if feature.ordered else 0 for feature in features])
    pool = concatenate([tree.tests, tree.gains])
    which = np.flatnonzero((n_levels[pool["feature"]] > 0) & np.isin(pool["kind"], (THRESHOLD, REVERSED)))
    count = n_levels[pool["feature"][which]]
    stop = np.cumsum(count)
    levels = np.empty(count.sum(), LEVEL)
    levels["level"] = np.arange(len(levels)) - np.repeat(stop - count, count)
    above = levels["level"] > np.repeat(pool["threshold"][which], count)
    levels["branch"] = above ^ np.repeat(pool["kind"][which] == REVERSED, count)
    pool["level_start"][which] = len(tree.levels) + stop - count
    pool["level_stop"][which] = len(tree.levels) + stop
    pool["kind"][which], pool["threshold"][which], pool["gap"][which] = SUBSET, 0.0, 0.0
    tests, gains = pool[: len(tree.tests)], pool[len(tree.tests) :]
    return replace(tree, tests=tests, gains=gains, levels=concatenate([tree.levels, levels]))


def _why_one_leaf(fitted: Fit, sample: Sample, settings: Settings) -> str:
    root = fitted.tree.nodes[0]
    cut_short = fitted.path is not None and fitted.path["alpha"][0] > 0  # growth stopped at a pilot's alpha
    pruned = cut_short or (fitted.grown is not None and len(fitted.grown) > 1)
    if root["impurity"] == 0:
        return "every row has the same target."
    if settings.max_depth == 0 or settings.max_leaf_nodes == 1 or settings.start == "stop":
        return "that is all that its settings allow."
    if not pruned and not settings.quinlan:
        return "no column has a split within the limits on growth. The root's gain table says why."
    given = getattr(settings.pruner, "alpha", None) is not None
    if given:
        return "no subtree saves alpha for each leaf. Lower prune.alpha, or leave it to be chosen."
    counts_errors = sample.classes is not None and not settings.sizes_by_estimates
    if counts_errors and fitted.tree.value[0].max() > MOSTLY * root["weight"]:
        return (
            "no split lowers the count of errors enough, as is usual when a class is rare. Use algo=cart "
            "with its default pruning, which judges probabilities, or algo.class_weight=balanced."
        )
    if _judges_on_held_out(settings):
        return "no split did better on held-out rows. To see the best splits anyway, use prune=pre."
    return "no split gains enough to be kept. To see the best splits anyway, use algo=cart prune=pre."
