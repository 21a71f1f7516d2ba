"""Make a tree that was grown on synthetic rows describe the real ones."""

from dataclasses import replace

import numpy as np

from trees.data.sample import Sample
from trees.kernels.criteria import CRITERIA
from trees.kernels.losses import class_impurities
from trees.kernels.records import LEVEL, NONE_MISSING, SUBSET, Array, concatenate
from trees.kernels.state import SLACK
from trees.kernels.walks import sum_upward
from trees.tree.routing import decision_path, main_nodes
from trees.tree.tree import Tree, in_order


def totals(tree: Tree, leaves: Array, amounts: Array) -> Array:
    """For each node, the sum of an amount over the rows that pass it, given the leaf of each row."""
    return sum_upward(tree.parent, np.bincount(leaves, amounts, len(tree)))


def class_impurity(shares: Array, criterion: str) -> Array:
    """The impurity of each row of class shares."""
    impurity, no_table = np.empty(len(shares)), np.empty(0)
    class_impurities(np.ascontiguousarray(shares), CRITERIA[criterion].formula, no_table, impurity)
    return impurity


def without_small_nodes(tree: Tree, real: Sample, least_leaf: float, least_split: float) -> Tree:
    """Replace each split that leaves a child too few real rows by its other child's subtree.

    That subtree only gains rows, so it stays within the limits.
    """
    weight = np.ones(len(real)) if real.sample_weight is None else real.sample_weight[real.rows]
    size = totals(tree, main_nodes(tree, real.X, 1), weight)
    nodes = tree.nodes.copy()
    nodes["n_children"][tree.prunable & (size < least_split * SLACK)] = 0
    for generation in reversed(tree.generations[:-1]):
        inner = generation.start + np.flatnonzero(nodes["n_children"][generation])
        left = nodes["first_child"][inner]
        larger = left + (size[left + 1] > size[left])
        smaller = np.minimum(size[left], size[left + 1])
        short = (smaller == 0) | (tree.prunable[inner] & (smaller < least_leaf * SLACK))
        nodes[inner[short]] = nodes[larger[short]]
    nodes, origin = in_order(nodes)
    tree = replace(tree, nodes=nodes, value=tree.value[origin])
    tree = _name_newcomers(tree, real) if least_leaf else tree
    return tree.collapse(tree.is_leaf)  # drops the tests that no node uses any more


def _name_newcomers(tree: Tree, real: Sample) -> Tree:
    """List the levels and gaps that a split meets only in rows handed down to it, so its rule names them."""
    steps = decision_path(tree, real.X, 1)
    tests, pools, used = tree.tests.copy(), [tree.levels], len(tree.levels)
    undecided = steps.test < 0
    nodes, rows = steps.node[undecided], real.rows[steps.row[undecided]]
    for number in np.unique(nodes):
        node = tree.nodes[number]
        test = tests[node["test_start"]]
        cells = real.table.values[rows[nodes == number], test["feature"]]
        if test["missing"] == NONE_MISSING and np.isnan(cells).any():
            test["missing"] = node["missing"]
        new = [(level, node["unseen"]) for level in np.unique(cells[~np.isnan(cells)])]
        if new and test["kind"] == SUBSET:
            listed = tree.levels[test["level_start"] : test["level_stop"]].tolist()
            pools.append(np.array(sorted(listed + new), LEVEL))
            test["level_start"], test["level_stop"] = used, used + len(pools[-1])
            used += len(pools[-1])
    return replace(tree, tests=tests, levels=concatenate(pools))


def recount(tree: Tree, real: Sample) -> Tree:
    """The tree with every node's size, weight, value and impurity taken from the real rows."""
    rows, nodes = real.rows, tree.nodes.copy()
    leaves, weight = main_nodes(tree, real.X, 1), real.weight[rows]
    nodes["weight"] = totals(tree, leaves, weight)
    nodes["size"] = totals(tree, leaves, weight / real.class_weight[real.klass[rows]])
    if real.classes is None:
        value, nodes["impurity"] = moments(tree, leaves, weight, real.y[rows])
    else:
        value = np.column_stack(
            [totals(tree, leaves, weight * (real.klass[rows] == k)) for k in range(real.n_classes)]
        )
        nodes["impurity"] = class_impurity(value / nodes["weight"][:, None], tree.criterion)
    return replace(tree, nodes=nodes, value=value)


def moments(tree: Tree, leaves: Array, weight: Array, y: Array) -> tuple[Array, Array]:
    """Each node's mean of y, as one column, and its variance."""
    total, centred = totals(tree, leaves, weight), y - y[0]
    mean = totals(tree, leaves, weight * centred) / total
    return y[0] + mean[:, None], (totals(tree, leaves, weight * centred**2) / total - mean**2).clip(0)
