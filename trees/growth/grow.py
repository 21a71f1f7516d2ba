"""Grow an unpruned tree from a training set and its settings."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from trees.errors import check_limit
from trees.growth.grower import Grower
from trees.growth.orders import best_first, depth_first
from trees.kernels import state
from trees.kernels.records import THRESHOLD, Array
from trees.tree.tree import Tree, in_order

if TYPE_CHECKING:
    from trees.growth.training import Training

CRITERIA = {
    "gini": state.GINI,
    "entropy": state.ENTROPY,
    "gain_ratio": state.ENTROPY,
    "squared_error": state.SQUARED_ERROR,
    "absolute_error": state.ABSOLUTE_ERROR,
    "poisson": state.POISSON,
}
MISSING = {"own_branch": state.OWN_BRANCH, "fractional": state.FRACTIONAL, "surrogate": state.SURROGATE}
SURROGATES = {"none": state.NEVER, "auto": state.WHERE_MISSING, "always": state.ALWAYS}
FULLY_RECORDED_CELLS = 1_000_000  # larger tables keep gain tables for their larger nodes only
NO_LIMIT = 2**62


def grow(training: "Training") -> Tree:
    settings = training.settings
    if settings.preset.multiway:
        check_limit(
            training.most_levels, state.MAX_BRANCHES, "levels in one column", "Leave it out, or use CART."
        )
    grower = Grower(training, make_rules(training))
    if settings.max_leaf_nodes is None:
        out = depth_first(grower, training.threads)
    else:
        out = best_first(grower, training.threads, settings.max_leaf_nodes)
    tree = assemble(training, out)
    return _finish_as_quinlan(tree, training) if settings.preset.quinlan else tree


def make_rules(training: "Training") -> Array:
    settings, preset, size = training.settings, training.settings.preset, training.size
    fractional = preset.missing == "fractional"
    split, leaf = (
        np.ceil(n * size) if n < 1 else n for n in (settings.min_samples_split, settings.min_samples_leaf)
    )
    leaf = leaf if leaf > 1 or fractional else 0  # one row is always enough, however light
    cells = len(training.rows) * len(training.table.schema.features)
    record_from = (
        0.0 if cells <= FULLY_RECORDED_CELLS else max(size / 1000, min(size, cells / FULLY_RECORDED_CELLS))
    )
    spreading = fractional and training.has_missing
    rules = {
        "criterion": CRITERIA[settings.criterion],
        "by_ratio": settings.criterion == "gain_ratio",
        "quinlan": preset.quinlan,
        "multiway": preset.multiway,
        "weighted": training.weighted or spreading,
        "spreading": spreading,
        "missing": MISSING[preset.missing],
        "surrogates": SURROGATES[settings.surrogates],
        "many_levels": settings.many_levels or NO_LIMIT,
        "max_depth": NO_LIMIT if settings.max_depth is None else min(settings.max_depth, NO_LIMIT),
        "errors_at": -1,
        "min_split": max(split if split > 2 else 0, 2 * leaf) * state.SLACK,
        "min_leaf": leaf * state.SLACK,
        "min_gain": settings.min_gain,
        "min_loss": 0.0,
        "record_from": record_from * state.SLACK if training.final else np.inf,
        "size": size,
    }
    return np.array([tuple(rules[name] for name in state.RULES.names or ())], state.RULES)


def assemble(training: "Training", out: state.Output) -> Tree:
    nodes, value = in_order(out.nodes, out.value)
    if training.costs is not None:  # costs weigh the classes only while splits are chosen
        value = value * (training.class_weight / training.growth_class_weight)
        nodes["weight"] = value.sum(axis=1)
    about = training.table.schema, training.target, training.classes, training.settings.criterion
    return Tree(*about, nodes, out.tests, out.gains, out.levels, value, training.costs)


def _finish_as_quinlan(tree: Tree, training: "Training") -> Tree:
    """Collapse the subtrees that lower no training error, and move thresholds down to training values."""
    errors = tree.nodes["weight"] - tree.value.max(axis=1)
    tree = tree.collapse(tree.leaf_sum(errors) >= errors - 1e-3)
    pool = np.concatenate([tree.tests, tree.gains])
    numeric = np.flatnonzero(pool["kind"] == THRESHOLD)
    numeric = numeric[pool["feature"][numeric].argsort(kind="stable")]
    columns, starts = np.unique(pool["feature"][numeric], return_index=True)
    for column, mine in zip(columns, np.split(numeric, starts[1:]), strict=False):
        values = np.sort(training.table.values[:, column][training.rows])
        pool["threshold"][mine] = values[values.searchsorted(pool["threshold"][mine], side="right") - 1]
    pool["gap"] = 0.0
    return replace(tree, tests=pool[: len(tree.tests)], gains=pool[len(tree.tests) :])
