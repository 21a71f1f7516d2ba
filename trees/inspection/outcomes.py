"""What nodes predict, and on what evidence, in words. Written for many nodes at once.

A share is always of the rows counted beside it. Class weights, shrinkage, bounds and a teacher move only the
probability, which is shown too wherever it reads differently.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from trees.inspection import strings, wording
from trees.inspection.strings import Strings
from trees.kernels.records import MULTIWAY, STOP, SUBSET, Array
from trees.tree.tree import Tree

MAX_DIGITS = 15
RARE = 0.25  # a class with a smaller share of the rows is rare
FEWEST_ROWS = 50  # on fewer, no class is called rare


def speaker(tree: Tree) -> Callable[[Any], str]:
    """A function that words a result of `tree.decide`."""
    if tree.classes is not None:
        return [wording.plain(label) for label in tree.classes].__getitem__
    # Six digits, and more where predictions differ only far behind a common offset.
    largest, extent = np.abs(tree.prediction).max(), np.ptp(tree.prediction / 2)
    digits = min(MAX_DIGITS, max(6, int(np.log10(largest / extent)) + 4)) if extent else 6
    return lambda value: wording.rounded(value, digits)


def outcomes(tree: Tree, nodes: Array, short: bool = False) -> Strings:
    """Each node's class, number or formula."""
    if tree.formulas is not None:
        return strings.each(lambda node: wording.formula(tree, node, short), nodes)
    return strings.each(speaker(tree), tree.prediction[nodes])


def class_shares(tree: Tree, nodes: Array) -> Array:
    """Each class's share of each node's training rows."""
    counts = tree.counts[nodes]
    return counts / counts.sum(axis=1, keepdims=True).clip(np.finfo(float).tiny)


def share_and_probability(tree: Tree, nodes: Array, classes: Array | int) -> tuple[Strings, Strings]:
    """A class's share of each node's rows, and `probability 80.6%` where that is another figure, else ""."""
    share = strings.each(wording.percent, class_shares(tree, nodes)[np.arange(len(nodes)), classes])
    probability = strings.each(wording.percent, tree.estimate[nodes, classes])
    differs = strings.differ(probability, share) | (tree.taught is not None)
    return share, strings.where(differs, strings.join(f"{probability_name(tree)} ", probability))


def probability_name(tree: Tree) -> str:
    return "probability" if tree.taught is None else "teacher's probability"


def centre_name(tree: Tree) -> str:
    return "median" if tree.criterion == "absolute_error" else "mean"


def own_centres(tree: Tree, nodes: Array, write: Callable[[float], str]) -> Strings:
    """`mean 7.9` for each node that predicts something other than the mean of its rows, else ""."""
    value, prediction = tree.value[nodes, 0], tree.prediction[nodes]
    differs = value != prediction
    differs[differs] = strings.differ(*(strings.each(write, part[differs]) for part in (value, prediction)))
    if tree.formulas is not None:
        differs |= tree.formulas.n_terms[nodes] > 0
    said = strings.join(f"{centre_name(tree)} ", strings.each(write, value[differs]))
    return strings.weave(differs, said, strings.of([""]).take(np.zeros((~differs).sum(), int)))


def evidence(tree: Tree, nodes: Array) -> Strings:
    """`54 rows, 90.7%; probability 88.1%`, or for a number `54 rows, mean 7.9`."""
    rows = strings.each(wording.rows, tree.nodes["size"][nodes])
    if tree.classes is None:
        whose = "" if tree.taught is None else "; the teacher's estimate"
        return strings.join(rows, strings.after(", ", own_centres(tree, nodes, speaker(tree))), whose)
    share, probability = share_and_probability(tree, nodes, tree.prediction[nodes])
    return strings.join(rows, ", ", share, strings.after("; ", probability))


def rare_class(tree: Tree) -> int | None:
    """The index of the class whose rate tells more than the predictions do, if there is one.

    That is the rarer of two classes, or the positive one of more, when under a quarter of the rows are in it.
    """
    if tree.classes is None or tree.nodes["size"][0] < FEWEST_ROWS or not is_counted(tree):
        return None
    shares = class_shares(tree, np.array([0]))[0]
    index = int(shares.argmin()) if len(shares) == 2 else tree.positive
    return index if index is not None and 0 < shares[index] < RARE else None


def is_counted(tree: Tree) -> bool:
    """A tree read from a nested dict never saw a row, so it has no counts or gains to show."""
    return bool(len(tree) == 1 or len(tree.gains) or tree.nodes["impurity"][0])


def is_given(tree: Tree, nodes: Array) -> Array:
    """Whether each node's split is the user's own."""
    given, inner = np.zeros(len(nodes), bool), ~tree.is_leaf[nodes]
    given[inner] = tree.tests["given"][tree.nodes["test_start"][nodes[inner]]]
    return given


def ends_at(tree: Tree) -> Array:
    """The nodes at which a row can end: the leaves, and those that keep a row they cannot route."""
    nodes, inner = tree.nodes, ~tree.is_leaf
    by_level = np.isin(tree.tests["kind"][nodes["test_start"][inner]], (SUBSET, MULTIWAY))
    ends = tree.is_leaf.copy()
    ends[inner] = (nodes["missing"][inner] == STOP) | (by_level & (nodes["unseen"][inner] == STOP))
    return np.flatnonzero(ends)
