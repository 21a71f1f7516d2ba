"""The choices of the one grower."""

from dataclasses import dataclass
from typing import Any

from trees.kernels.criteria import Criterion


@dataclass(kw_only=True)
class Growth:
    criterion: Criterion
    multiway: bool  # a branch for each level, rather than two subsets
    missing: str  # own_branch, fractional, surrogate or learned
    quinlan: bool  # the extra rules of C4.5 release 8
    max_depth: int | None
    min_samples_split: float
    min_samples_leaf: float
    min_gain: float
    max_leaf_nodes: int | None
    surrogates: str
    many_levels: int | None
    start: Any  # the top of the tree, as the user gave it
    insists: bool = True  # a given split that these rows cannot take is an error, rather than left out
    min_impurity: float = 0.0  # a node with no more, as a share of the root's weight, would be pruned anyway

    # How one tree is grown. None of these changes its splits.
    threads: int = 1
    gain_tables: bool = True  # the tree is for people, so its candidates are kept
    owns_table: bool = False  # nothing else will grow from the table, so its lists need no copy
