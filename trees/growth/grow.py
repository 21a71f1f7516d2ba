"""Grow an unpruned tree on a sample."""

from dataclasses import replace
from operator import itemgetter

import numpy as np

from trees.data.sample import Sample
from trees.errors import check_limit
from trees.growth.given import make_given_splits
from trees.growth.grower import Grower
from trees.growth.orders import best_first, depth_first
from trees.growth.settings import Growth
from trees.kernels import state
from trees.kernels.criteria import ABSOLUTE_ERROR
from trees.kernels.records import REVERSED, THRESHOLD, Array, concatenate
from trees.tree.tree import Tree, in_order

MISSING = {
    "own_branch": state.OWN_BRANCH,
    "fractional": state.FRACTIONAL,
    "surrogate": state.SURROGATE,
    "learned": state.LEARNED,
}
SURROGATES = {"none": state.NEVER, "auto": state.WHERE_MISSING, "always": state.ALWAYS}
FULLY_RECORDED_CELLS = 1_000_000  # larger tables keep gain tables for their larger nodes only
RECORDED_LEVELS = 500_000  # and for few enough that they list about this many levels
NO_LIMIT = 2**62


def grow(sample: Sample, settings: Growth) -> Tree:
    if settings.multiway:
        check_limit(
            sample.most_levels, state.MAX_BRANCHES, "levels in one column", "Leave it out, or use CART."
        )
    grower = start_growing(sample, settings)
    if settings.max_leaf_nodes is None:
        out = depth_first(grower, settings.threads)
    else:
        out = best_first(grower, settings.threads, settings.max_leaf_nodes)
    tree = assemble(sample, settings, out)
    return _finish_as_quinlan(tree, sample) if settings.quinlan else tree


def start_growing(sample: Sample, settings: Growth, copies: bool = False) -> Grower:
    """A grower with the root pending, or with the user's splits made and the nodes below them pending.

    With `copies`, it can also copy splits from a guide.
    """
    plain = settings.missing == "learned" and settings.surrogates != "always" and settings.start is None
    plain &= not copies and settings.criterion.formula != ABSOLUTE_ERROR
    grower = Grower(sample, make_rules(sample, settings), settings.owns_table, None if plain else True)
    if settings.min_impurity:
        grower.rules["min_impurity"] = settings.min_impurity * grower.out.nodes[0]["weight"] * state.SLACK
    if settings.start is not None:
        make_given_splits(grower, sample, settings)
    return grower


def make_rules(sample: Sample, settings: Growth) -> Array:
    size, fractional = sample.size, settings.missing == "fractional"
    split, leaf = (
        np.ceil(n * size) if n < 1 else n for n in (settings.min_samples_split, settings.min_samples_leaf)
    )
    leaf = leaf if leaf > 1 or fractional else 0  # one row is always enough, however light
    spreading = fractional and bool(np.isnan(sample.table.values.min()))
    unwanted = settings.surrogates == "auto" and settings.missing == "learned"
    rules = {
        "criterion": settings.criterion.formula,
        "by_ratio": settings.criterion.by_ratio,
        "quinlan": settings.quinlan,
        "multiway": settings.multiway,
        "weighted": sample.weighted or spreading,
        "spreading": spreading,
        "queue_all": settings.start is not None,
        "missing": MISSING[settings.missing],
        "surrogates": SURROGATES["none" if unwanted else settings.surrogates],
        "many_levels": settings.many_levels or NO_LIMIT,
        "max_depth": NO_LIMIT if settings.max_depth is None else min(settings.max_depth, NO_LIMIT),
        "errors_at": -1,
        "min_split": max(split if split > 2 else 0, 2 * leaf) * state.SLACK,
        "min_leaf": leaf * state.SLACK,
        "min_gain": settings.min_gain,
        "min_loss": 0.0,
        "min_impurity": 0.0,  # set once the root is weighed
        "record_from": _record_from(sample) * state.SLACK if settings.gain_tables else np.inf,
        "size": size,
    }
    return np.array([itemgetter(*state.RULES.names or ())(rules)], state.RULES)


def _record_from(sample: Sample) -> float:
    """The size from which a node keeps every column's candidate."""
    size, cells = sample.size, sample.n_cells
    if cells <= FULLY_RECORDED_CELLS:
        return 0.0
    n_levels = sum(len(feature.levels) for feature in sample.table.schema.features)
    return min(size, max(size / 1000, cells / FULLY_RECORDED_CELLS, size * n_levels / RECORDED_LEVELS))


def assemble(sample: Sample, settings: Growth, out: state.Output) -> Tree:
    nodes, origin = in_order(out.nodes)
    value = out.value.take(origin, axis=0)
    if sample.costs is not None:  # costs weigh the classes only while splits are chosen
        value = value * (sample.class_weight / sample.growth_class_weight)
        nodes["weight"] = value.sum(axis=1)
    # Any allowed threshold between the two sides parts the rows alike.
    for column, cuts in sample.cuts.items():
        for pool in (out.tests, out.gains):
            mine = (pool["feature"] == column) & np.isin(pool["kind"], (THRESHOLD, REVERSED))
            pool["threshold"][mine], pool["gap"][mine] = cuts.floor(pool["threshold"][mine]), 0.0
    return Tree(
        schema=sample.table.schema,
        target=sample.target,
        classes=sample.classes,
        criterion=settings.criterion.name,
        nodes=nodes,
        tests=out.tests,
        gains=out.gains,
        levels=out.levels,
        value=value,
        costs=sample.costs,
        class_weight=sample.class_weight if (sample.class_weight != 1).any() else None,
        positive=sample.positive,
        monotonic=sample.monotonic,
    )


def _finish_as_quinlan(tree: Tree, sample: Sample) -> Tree:
    """Collapse the subtrees that lower no training error, and move thresholds down to training values."""
    errors = replace(tree, costs=None).errors
    tree = tree.collapse(tree.leaf_sum(errors) >= errors - 1e-3)
    pool = concatenate([tree.tests, tree.gains])
    numeric = np.flatnonzero((pool["kind"] == THRESHOLD) & (pool["gap"] > 0))  # not the user's own thresholds
    numeric = numeric[pool["feature"][numeric].argsort(kind="stable")]
    columns, starts = np.unique(pool["feature"][numeric], return_index=True)
    for column, mine in zip(columns, np.split(numeric, starts[1:]), strict=False):
        values = np.sort(sample.table.values[:, column][sample.rows])
        pool["threshold"][mine] = values[values.searchsorted(pool["threshold"][mine], side="right") - 1]
    pool["gap"] = 0.0
    return replace(tree, tests=pool[: len(tree.tests)], gains=pool[len(tree.tests) :])
