"""The choices of the one grower."""

from dataclasses import dataclass

from trees.kernels.criteria import Criterion


@dataclass(frozen=True, kw_only=True)
class Growth:
    criterion: Criterion
    multiway: bool  # a branch for each level, rather than two subsets
    missing: str  # own_branch, fractional or surrogate
    quinlan: bool  # the extra rules of C4.5 release 8
    max_depth: int | None
    min_samples_split: float
    min_samples_leaf: float
    min_gain: float
    max_leaf_nodes: int | None
    surrogates: str
    many_levels: int | None

    # How one tree is grown. None of these changes its splits.
    threads: int = 1
    gain_tables: bool = True  # the tree is for people, so its candidates are kept
    owns_table: bool = False  # nothing else will grow from the table, so its lists need no copy
