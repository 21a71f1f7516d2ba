"""The flat records a tree is made of, shared by the kernels and by Python."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any  # one element of an array of NODE, TEST or LEVEL

# What a test asks of a value.
NO_SPLIT = -1  # nothing: its column has no split to offer
THRESHOLD = 0  # value <= threshold: branch 0, else branch 1
REVERSED = 1  # value <= threshold: branch 1, else branch 0 (surrogates only)
SUBSET = 2  # each listed level names branch 0 or 1
MULTIWAY = 3  # each listed level has a branch of its own
KNOWN = 4  # any known value: branch 0 (the node sends missing ones to branch 1)

# What a node does with a row that none of its tests decides, unless it names a branch.
STOP = -1  # answer with this node's own estimate
SPREAD = -2  # follow every branch, in proportion to the branches' training weight

# What became of the training rows without a value in a test's column, unless it learned a branch for them.
NONE_MISSING = -1  # there were none at the node
BY_POLICY = -2  # surrogates, a branch of their own or fractional rows placed them

LEAF_SIZE, MONOTONIC, CUTS = 1, 2, 3  # the limits that can rule out all of a column's splits

NODE = np.dtype(
    [
        ("first_child", "i4"),  # children are consecutive
        ("n_children", "i4"),  # 0 for a leaf
        ("test_start", "i4"),  # tests[test_start:test_stop]: the split, then its surrogates
        ("test_stop", "i4"),
        ("gain_start", "i4"),  # gains[gain_start:gain_stop]: each column's best candidate
        ("gain_stop", "i4"),
        ("missing", "i4"),  # a branch, STOP or SPREAD, when the split's column is missing
        ("unseen", "i4"),  # a branch or STOP, when its level is not listed
        ("size", "f8"),  # training rows, counted with their sample weights
        ("weight", "f8"),  # the same, times class weights
        ("impurity", "f8"),
    ],
    align=True,
)

TEST = np.dtype(
    [
        ("feature", "i4"),
        ("kind", "i1"),
        ("missing", "i1"),  # the branch learned for missing values, NONE_MISSING or BY_POLICY
        ("given", "?"),  # the user chose it
        ("ruled_out", "i1"),  # 0, or why it could not be chosen
        ("level_start", "i4"),  # levels[level_start:level_stop], in ascending order of level
        ("level_stop", "i4"),
        ("threshold", "f8"),
        ("gap", "f8"),  # how far the threshold can move either way and part the node's rows alike
        ("gain", "f8"),  # impurity removed per unit of node weight; a surrogate's agreement
        ("penalty", "f8"),  # taken off the gain before columns are compared
        ("split_info", "f8"),
    ],
    align=True,
)

LEVEL = np.dtype([("level", "i4"), ("branch", "i4")], align=True)

NO_COSTS = np.empty((0, 0))  # in place of a cost matrix: every mistake costs 1


def spans(start: Array, stop: Array) -> Array:
    """Concatenate range(start[i], stop[i]) over all i."""
    length = (stop - start).astype(np.int64)
    return np.repeat(start - (np.cumsum(length) - length), length) + np.arange(length.sum())


def flat(values: Array) -> tuple[Array, int, int]:
    """A contiguous matrix as the kernels take it: read-only cells, the row step and the column step."""
    cells = values.ravel(order="K").view()
    cells.flags.writeable = False
    return (cells, values.shape[1], 1) if values.flags.c_contiguous else (cells, 1, len(values))


def concatenate(arrays: Sequence[Array]) -> Array:
    """Join arrays of one type as bytes, which for records is many times faster."""
    return np.concatenate([array.view(np.uint8) for array in arrays]).view(arrays[0].dtype)
