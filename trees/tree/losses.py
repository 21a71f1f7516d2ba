"""How a tree, and every pruning of it, does on some rows."""

import numpy as np

from trees.data.sample import Sample
from trees.kernels import losses
from trees.kernels.criteria import CRITERIA
from trees.kernels.records import NO_COSTS, Array
from trees.tree.routing import ends
from trees.tree.tree import Tree


def loss_changes(tree: Tree, sample: Sample) -> Array:
    """For each node, how the rows' loss changes if it answers in place of its children.

    The loss is the weight or cost of wrong classes, or the criterion's own for regression. Row 0 sums
    losses and row 1 their squares. One more column, the last, has the totals of the tree as it is.
    """
    which, node, share = ends(tree, sample.X, 1)
    rows, out = sample.rows[which], np.zeros((2, len(tree) + 1))
    y = sample.y[rows] if sample.classes is None else sample.klass[rows].astype(float)
    costs = NO_COSTS if sample.costs is None else sample.costs
    prediction, formula = tree.prediction.astype(float), CRITERIA[tree.criterion].formula
    losses.loss_changes(tree.parent, prediction, formula, costs, node, y, sample.weight[rows] * share, out)
    return out
