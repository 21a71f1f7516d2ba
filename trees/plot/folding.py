"""Which part of a large tree a picture shows."""

from numbers import Integral

import numpy as np

from trees.errors import InputError
from trees.kernels.records import Array, spans
from trees.kernels.walks import sum_upward
from trees.tree.tree import Tree

WHOLE = 24  # a tree with up to this many leaves is drawn in full
FOLDED = 14  # the leaves and folds drawn of a larger one
FEWEST_BRANCHES = 4  # a wide split is shown in part only where there is room for this many


def unfold(tree: Tree, top: int = 0, max_leaves: int | None = None) -> Array:
    """The boxes to draw: `top`, then the children of each split that opens.

    The subtrees that remove the most impurity open first. A split with more branches than there is
    room for shows its heaviest; then the last box is the negative number `~node`, and stands for the rest.
    """
    if not (isinstance(top, Integral) and 0 <= top < len(tree)):
        raise InputError(f"node must be a whole number from 0 to {len(tree) - 1}, not {top!r}.")
    if max_leaves is None:
        max_leaves = WHOLE if tree.n_leaves[top] <= WHOLE else FOLDED
    if not (isinstance(max_leaves, Integral) and max_leaves >= 2):
        raise InputError(f"max_leaves must be a whole number of at least 2, not {max_leaves!r}.")
    splits = _by_merit(tree, int(top))
    first, count = tree.nodes["first_child"][splits], tree.nodes["n_children"][splits]
    n_open = int(np.searchsorted(np.cumsum(count - 1), max_leaves - 1, side="right"))
    boxes = [np.array([top]), spans(first[:n_open], (first + count)[:n_open])]
    room = max_leaves - int((count[:n_open] - 1).sum())

    if room == 1 or n_open == len(splits):
        return np.concatenate(boxes)

    # The next split is too wide. It is shown in part, or narrower ones take the little room that is left.
    shown = set(np.concatenate(boxes).tolist())
    for node in splits[n_open:].tolist():
        if room == 1:
            break
        if node not in shown:
            continue
        children = np.array(tree.children(node))
        if len(children) <= room:
            boxes.append(children)
            shown.update(children.tolist())
            room -= len(children) - 1
        elif room >= FEWEST_BRANCHES or node == top:
            heaviest = np.argsort(-tree.nodes["weight"][children], kind="stable")[: room - 1]
            boxes.append(np.append(children[np.sort(heaviest)], ~node))
            break
    return np.concatenate(boxes)


def _by_merit(tree: Tree, top: int) -> Array:
    """The splits from `top` down, by the impurity that their subtrees remove. Parents come first."""
    risk = np.nan_to_num(tree.nodes["impurity"]) * (tree.nodes["weight"] / tree.nodes["weight"][0])
    removed = sum_upward(tree.parent, tree.drop(risk).clip(0))
    is_below = np.arange(len(tree)) == top
    for generation in tree.generations[tree.depth[top] + 1 :]:
        is_below[generation] = is_below[tree.parent[generation]]
    splits = np.flatnonzero(is_below & ~tree.is_leaf)
    return splits[np.argsort(-removed[splits], kind="stable")]
