"""Everything the grower's kernels read and write.

A node owns the span [lo, hi) of every list in `Work.lists`. List 0 holds its rows in their first
order; each further list holds the same rows sorted by one many-valued column, missing values last.
Few-valued and categorical columns have no list: their values are bins, counted afresh at each node.
"""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from trees.kernels.records import Array

OWN_BRANCH, FRACTIONAL, SURROGATE, LEARNED = range(4)  # what becomes of missing values
NEVER, WHERE_MISSING, ALWAYS = range(3)  # where surrogates are sought

BLOCK = 32  # rows of a sorted list that are ruled out together
MAX_SURROGATES = 5
MAX_BRANCHES = 65_000  # a row's branch is kept in 16 bits
TOLERANCE = 1e-11  # gains closer than this share of the node's scale are ties
SLACK = 1 - 1e-9  # sums of weights meet a limit when they reach this share of it

# None leaves out of the compiled grower all that default CART does not need: multiway splits, rows that
# are divided, surrogates, copied splits and absolute error. Numba drops what `extras is not None` guards.
Extras: TypeAlias = Literal[True] | None

COLUMN = np.dtype(
    [
        ("slot", "i8"),  # its sorted list, or 0 if it is counted
        ("code", "i8"),  # how many counted columns come before it
        ("bin_start", "i8"),
        ("bin_stop", "i8"),  # the last bin holds the missing values
        ("categorical", "?"),
        ("tied", "?"),  # some value repeats
        ("missing", "?"),  # some value is missing; narrowed to the training rows at the root
        ("has_cuts", "?"),  # its values are rounded up to the only thresholds allowed
        ("direction", "i8"),  # 1 or -1 if the mean, or the share of class 1, may only rise or fall along it
        ("n_levels", "i8"),  # among the training rows, noted at the root
    ],
    align=True,
)

RULES = np.dtype(
    [
        ("criterion", "i8"),
        ("by_ratio", "?"),
        ("quinlan", "?"),  # the extra rules of C4.5 release 8
        ("multiway", "?"),
        ("weighted", "?"),
        ("spreading", "?"),  # rows may be shared between children
        ("queue_all", "?"),  # children wait their turn even if no limit would let them split
        ("missing", "i8"),
        ("surrogates", "i8"),
        ("many_levels", "i8"),
        ("max_depth", "i8"),
        ("errors_at", "i8"),  # the depth at which splits are chosen by ERRORS instead
        ("min_split", "f8"),
        ("min_leaf", "f8"),
        ("min_gain", "f8"),
        ("min_loss", "f8"),  # a node that loses no more than this as a leaf stays one
        ("min_impurity", "f8"),  # and so does one with no more impurity times weight
        ("record_from", "f8"),  # nodes of this size or more keep every column's candidate
        ("size", "f8"),  # of the whole training set
    ],
    align=True,
)

# A node that waits to be split. With fractional rows it also owns `share` of [shared_lo, shared_hi).
# The lists are free from `top` on, and from `floor` on once this node's rows have been copied.
# Monotonic constraints keep its children's estimates from `low` to `high`.
# A `guide` other than 0 is a node whose split this one copies, and likewise their children.
_SPANS = ["node", "guide", "depth", "lo", "hi", "shared_lo", "shared_hi", "floor", "top"]
PENDING = np.dtype(
    [(name, "i8") for name in [*_SPANS, "may_split"]] + [(name, "f8") for name in ("share", "low", "high")]
)

# The node being split, and how much of each output array is in use.
_NODE = ["node", "guide", "depth", "lo", "hi", "floor", "top", "criterion", "width"]
_SPLIT = ["primary", "direction", "n_branches", "n_undecided", "n_groups"]
_USED = ["n_nodes", "n_tests", "n_gains", "n_levels", "n_pending"]
_SUMS = ["weight", "centre", "tolerance", "left", "right", "low", "high"]
CURRENT = np.dtype(
    [(name, "i8") for name in _NODE + _SPLIT + _USED]
    + [(name, "f8") for name in _SUMS]
    + [("recorded", "?"), ("seeks_surrogates", "?")],
    align=True,
)


class Columns(NamedTuple):
    """The table. The value at (row, column) is cells[row * row_step + column * column_step]."""

    cells: Array
    row_step: int
    column_step: int
    codes: Array  # (rows, counted columns): the bin of each value
    bin_value: Array
    info: Array  # a COLUMN for each, and one more to close the last range


class Work(NamedTuple):
    """Shared by the threads that work on one node."""

    lists: Array
    carried: Array  # with fractional rows, the weight of each entry of list 0
    y: Array  # regression targets
    klass: Array  # class of each row
    label: Array  # the same, numbered among the classes in this node
    label_bits: Array  # the same as one bit a row, for a large table of two classes; else empty
    weight: Array
    branch: Array  # where each row goes; n_branches while undecided
    right: Array  # the same for a two-way split, one bit a row, which stays in the cache
    by_class: Array  # rows named by the constants below
    xlogx: Array  # k * log2(k) for small whole k
    hist: Array  # `now.width` sums for each bin; all zero between uses
    found: Array  # each column's best TEST
    found_levels: Array  # their LEVEL records, at the column's bins
    bounds: Array  # where each group of rows starts after a partition


CLASS_UNIT, UNIT, TOTAL, LOCAL = range(4)  # rows per unit of weight by class, then by label; sums; labels


class Scratch(NamedTuple):
    """One thread's own."""

    spill: Array  # two row numbers for each row
    sums: Array  # rows named by the constants below
    order: Array  # bins, and room to sort them
    key: Array  # a number for each bin of a column
    marks: Array  # a whole number for each bin of a column
    nonzero: Array  # for each bin of a column, whether it holds a target above 0
    bits: Array  # one bit for each bin of a column; all zero between uses
    blocks: Array  # three numbers for each block of rows
    links: Array  # for absolute error: three rows of positions
    costs: Array  # for absolute error: four rows of numbers


KNOWN_SUMS, LEFT_SUMS, DIRECTION, SPARE = range(4)


class Output(NamedTuple):
    nodes: Array
    value: Array
    tests: Array
    gains: Array
    levels: Array
    pending: Array
