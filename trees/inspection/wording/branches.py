"""The branches that lead to nodes: what each asks of a value, and whether missing values take it.

Missing values are mentioned where training rows took the branch without a value, and wherever a column
that had gaps in training sends them down one branch. Elsewhere no row that the tree counts was missing.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from trees.inspection import strings
from trees.inspection.strings import Strings
from trees.inspection.wording import splits
from trees.inspection.wording.values import percent, rounded
from trees.kernels.records import NONE_MISSING, SPREAD, THRESHOLD, Array
from trees.tree.nested_keys import OR_MISSING
from trees.tree.split import Test
from trees.tree.tree import Tree

BY_SURROGATE = -1.0  # in place of a share of the missing values


class Strays(NamedTuple):
    """For each node, whether some rows other than the training rows need their route spelt out there."""

    missing: Array
    unlisted: Array  # they have a level that the split does not list


class Branches:
    """Arrays with an entry for each of `nodes`, which do not include the root."""

    def __init__(self, tree: Tree, nodes: Array, short: bool = False, strays: Strays | None = None) -> None:
        self.tree, self.nodes, self.short, self.strays = tree, nodes, short, strays
        self.parent = tree.parent[nodes]
        self.branch = nodes - tree.nodes["first_child"][self.parent]
        start = tree.nodes["test_start"][self.parent]
        self.tests = tree.tests.take(start)
        self.has_surrogates = tree.nodes["test_stop"][self.parent] - start > 1
        self.column = self.tests["feature"]
        self.is_cut = (self.tests["kind"] == THRESHOLD) & (self.branch < 2)

    def names(self) -> Strings:
        return splits.column_names(self.tree, self.column)

    @cached_property
    def thresholds(self) -> Strings:
        """In words, for the branches that `is_cut` marks. Siblings share theirs."""
        cuts = np.flatnonzero(self.is_cut)
        is_first = np.diff(self.parent[cuts], prepend=-1) != 0
        written = splits.thresholds(self.tree, self.tests.take(cuts[is_first]), self.short)
        return written.take(np.cumsum(is_first) - 1)

    @cached_property
    def others(self) -> tuple[list[tuple[Test, int]], Array]:
        """For the branches that are not cuts: the different pairs of test and branch, and which each is."""
        tests, index = splits.read_distinct(self.tree, self.tests.compress(~self.is_cut))
        pairs, index = np.unique(self.branch[~self.is_cut] * len(tests) + index, return_inverse=True)
        return [(tests[pair % len(tests)], pair // len(tests)) for pair in pairs.tolist()], index

    def answers(self, write: Callable[[Test, int], str] | None = None, at_most: str = "<=") -> Strings:
        """What each branch asks of a known value. `write` words those that are not cuts."""
        write = write or (lambda test, branch: splits.answer(test, branch, self.short))
        relations = strings.of([f"{at_most} ", "> "]).take(self.branch[self.is_cut])
        pairs, index = self.others
        others = strings.of([write(test, branch) for test, branch in pairs]).take(index)
        return strings.weave(self.is_cut, strings.join(relations, self.thresholds), others)

    @cached_property
    def missing(self) -> Array:
        """The share of a row without a value that is said to take each branch, or BY_SURROGATE."""
        tree, route = self.tree, self.tree.nodes["missing"][self.parent]
        occurs = self.tests["missing"] != NONE_MISSING
        if self.strays is not None:
            occurs |= self.strays.missing[self.parent]
        at_root = tree.gains[tree.nodes["gain_start"][0] : tree.nodes["gain_stop"][0]]
        has_gaps = np.isin(self.column, at_root["feature"][at_root["missing"] != NONE_MISSING])
        weight = growth_weights(tree) if self.strays is None else tree.nodes["weight"]
        return np.select(
            [occurs & self.has_surrogates, occurs & (route == SPREAD), self.has_surrogates],
            [BY_SURROGATE, weight[self.nodes] / weight[self.parent], 0.0],
            (route == self.branch) & (occurs | has_gaps | self.is_own),
        )

    @cached_property
    def is_own(self) -> Array:
        """Whether a branch is for missing values alone."""
        pairs, index = self.others
        own = np.zeros(len(self.nodes), bool)
        own[~self.is_cut] = np.array([branch >= splits.named_branches(test) for test, branch in pairs])[index]
        return own

    def missing_words(self) -> Strings:
        """What follows each answer, if missing values take the branch too."""
        return strings.each(lambda share: or_missing(share, self.short), self.missing * ~self.is_own)

    def labels(self) -> Strings:
        """The words on each branch, to follow the column's name."""
        return strings.join(self.answers(), self.missing_words())


def growth_weights(tree: Tree) -> Array:
    """The nodes' weights by which training rows were divided. Costs weigh classes then, and not later."""
    return tree.nodes["weight"] if tree.costs is None else tree.value @ tree.costs.sum(axis=1)


def or_missing(share: float, short: bool) -> str:
    if share == BY_SURROGATE:
        return f"{OR_MISSING} by surrogate"
    if share in (0, 1):
        return OR_MISSING if share else ""
    return f" or {percent(share) if short else rounded(100 * share) + '%'} of missing"
