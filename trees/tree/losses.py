"""How a tree, and every pruning of it, does on some rows."""

from collections.abc import Sequence

import numpy as np

from trees.data.sample import Sample
from trees.kernels import losses
from trees.kernels.criteria import CRITERIA, LOG_LOSS
from trees.kernels.records import NO_COSTS, Array
from trees.tree.routing import ends
from trees.tree.tree import Tree


def loss_changes(tree: Tree, sample: Sample, slot: Array, strengths: Sequence[float] | None = None) -> Array:
    """How the rows' loss changes if a node answers in place of its children, added up in the node's slot.

    The result is (strengths, 2, slots + 1): the losses and their squares, with the totals of the tree
    as it is in one more slot. For regression the loss is the criterion's. For classes it is the log
    loss at each strength of shrinkage, or with no `strengths` the weight or cost of the mistakes.
    """
    which, node, share = ends(tree, sample.X, 1)
    rows = sample.rows[which]
    y, weight, loss = sample.y, sample.weight[rows] * share, CRITERIA[tree.criterion].formula
    if sample.classes is None:
        y = sample.y[rows]
    elif strengths is None:
        y = sample.klass[rows].astype(float)
    else:  # rows of one class that end together are scored once
        pairs, which = np.unique(node * sample.n_classes + sample.klass[rows], return_inverse=True)
        node, y = pairs // sample.n_classes, (pairs % sample.n_classes).astype(float)
        weight, loss = np.bincount(which, weight), LOG_LOSS

    costs, out = (
        NO_COSTS if sample.costs is None else sample.costs,
        np.zeros((len(strengths or [0]), 2, slot.max() + 2)),
    )
    for i, strength in enumerate(strengths or [None]):
        said = tree.prediction.astype(float)[:, None] if strength is None else tree.estimate_at(strength)
        losses.loss_changes(tree.parent, slot, said, loss, costs, node, y, weight, out[i])
    return out
