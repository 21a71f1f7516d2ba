"""Follow any amount along a pruning path."""

import numpy as np

from trees.kernels.records import Array
from trees.pruning.weakest_link import Path


def leaf_totals(path: Path, amount: Array) -> Array:
    """The total over the leaves of each node's `amount`, before any step and after each."""
    by_step = np.bincount(path.step, path.tree.drop(amount))
    return path.totals(np.append(by_step, amount[path.tree.is_leaf].sum()))
