"""What nodes predict, and on what evidence, in words. Written for many nodes at once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from trees.inspection import wording
from trees.kernels.records import MULTIWAY, STOP, SUBSET, Array
from trees.tree.tree import Tree

MAX_DIGITS = 15


def speaker(tree: Tree) -> Callable[[Any], str]:
    """A function that words a result of `tree.decide`."""
    if tree.classes is not None:
        return [wording.plain(label) for label in tree.classes].__getitem__
    # Six digits, and more where predictions differ only far behind a common offset.
    largest, extent = np.abs(tree.prediction).max(), np.ptp(tree.prediction / 2)
    digits = min(MAX_DIGITS, max(6, int(np.log10(largest / extent)) + 4)) if extent else 6
    return lambda value: wording.rounded(value, digits)


def outcomes(tree: Tree, nodes: Array | slice) -> list[str]:
    return list(map(speaker(tree), tree.prediction[nodes].tolist()))


def confidence(tree: Tree, nodes: Array | slice) -> list[str]:
    """The share of each node's training weight that is in the class it predicts."""
    value = tree.value[nodes]
    return [
        percent(p) for p in (value[np.arange(len(value)), tree.prediction[nodes]] / value.sum(1)).tolist()
    ]


def percent(share: float) -> str:
    """Never 0% or 100% for a share that is only nearly so."""
    if 1e-12 < 1 - share < 0.0005:
        return "99.9%"
    return f"{100 * share:.3g}%" if share >= 1e-6 or not share else "<0.0001%"


def rows(size: float) -> str:
    return "1 row" if size == 1 else f"{wording.amount(size)} rows"


def ends_at(tree: Tree) -> Array:
    """The nodes at which a row can end: the leaves, and those that keep a row they cannot route."""
    nodes, inner = tree.nodes, ~tree.is_leaf
    by_level = np.isin(tree.tests["kind"][nodes["test_start"][inner]], (SUBSET, MULTIWAY))
    ends = tree.is_leaf.copy()
    ends[inner] = (nodes["missing"][inner] == STOP) | (by_level & (nodes["unseen"][inner] == STOP))
    return np.flatnonzero(ends)
