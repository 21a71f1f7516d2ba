"""The conditions that lead to a node. Together they select exactly the rows that the node counts.

2 < x <= 5                 A value must be known, unless the condition says otherwise.
(x <= 5 or missing)        Rows without x come too.
(x <= 5 or 40% of missing) Each row without x counts for 40% of itself.
(x <= 5 or x is missing and (z > 3 or missing))         Without x, the surrogate z decides.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trees.data.schema import Feature, Level
from trees.inspection import strings
from trees.inspection.strings import Strings
from trees.inspection.wording import splits
from trees.inspection.wording.branches import BY_SURROGATE, Branches, Strays, or_missing
from trees.inspection.wording.splits import WriteSet
from trees.inspection.wording.values import level_set, plain
from trees.kernels.records import KNOWN, STOP, Array
from trees.tree.nested_keys import IS_KNOWN, IS_MISSING, OR_MISSING
from trees.tree.split import Split, Test
from trees.tree.tree import Tree

NONE = -1  # in place of a branch's position. Arrays that it indexes end in a neutral entry


def rule(tree: Tree, node: int, short: bool = False) -> list[str]:
    """The conditions that lead to a node, in the order first asked."""
    conditions = Conditions(tree, np.array([node]), short)
    return strings.to_list(conditions.words.take(conditions.members))


class Conditions:
    """The rules of the `wanted` nodes.

    Every branch on the way to them gets one condition: its own, merged with the `previous` one on the
    same column. A rule is the last condition on each column of its path. A branch that surrogates decide
    cannot be merged, and counts as a column of its own.
    """

    def __init__(
        self,
        tree: Tree,
        wanted: Array,
        short: bool = False,
        write_set: WriteSet | None = None,
        strays: Strays | None = None,
    ) -> None:
        self.tree, self.wanted, self.short = tree, wanted, short
        self.write_set = write_set or (lambda levels: level_set(levels, short))
        self.branches = branches = Branches(tree, _with_ancestors(tree, wanted)[1:], short, strays)
        self.unlisted = (
            np.zeros(len(branches.nodes), bool) if strays is None else strays.unlisted[branches.parent]
        )
        self.apart = (branches.missing == BY_SURROGATE) | (self.unlisted & branches.has_surrogates)
        self.keys = np.where(self.apart, ~branches.parent, branches.column)
        edges = np.flatnonzero(np.diff(tree.depth[branches.nodes], prepend=0, append=0))
        self.generations = [slice(start, stop) for start, stop in pairwise(edges.tolist())]
        self.position = np.full(len(tree), NONE)  # of each node's branch
        self.position[branches.nodes] = np.arange(len(branches.nodes))
        self.previous, self.members, self.sizes = self._trace()
        self.words = self._write()

    def premises(self) -> Strings:
        """Each wanted node's rule as one line."""
        lines = strings.join_groups(self.words.take(self.members), self.sizes[self.sizes > 0], " AND ")
        is_root = self.wanted == 0
        rank = np.cumsum(self.sizes > 0)[self.position[self.wanted[~is_root]]] - 1
        return strings.weave(is_root, strings.of(["TRUE"] * is_root.sum()), lines.take(rank))

    def _trace(self) -> tuple[Array, Array, Array]:
        """Each branch's previous one; the branches whose conditions make up each rule, and how many."""
        nodes, keys = self.branches.nodes, self.keys
        above, is_wanted = self.position[self.branches.parent], np.zeros(len(nodes) + 1, bool)
        is_wanted[self.position[self.wanted]] = True
        previous, sizes, members = np.empty(len(nodes), np.intp), np.zeros(len(nodes), np.intp), [nodes[:0]]

        # A row for each node of one depth, with the branches whose conditions hold there, then NONE.
        held, first = np.full((1, 1), NONE, np.int32), NONE
        for generation in self.generations:
            if (held[:, -1] != NONE).any():
                held = np.column_stack([held, np.full(len(held), NONE, np.int32)])
            held, first = held.take(above[generation] - first, axis=0), generation.start
            row = np.arange(len(held))
            slot = ((held == NONE) | (keys.take(held) == keys[generation, None])).argmax(axis=1)
            previous[generation], held[row, slot] = held[row, slot], row + first
            rules = held[is_wanted[generation]]
            members.append(rules[rules != NONE])
            sizes[generation][is_wanted[generation]] = np.count_nonzero(rules != NONE, axis=1)
        return previous, np.concatenate(members), sizes

    def _write(self) -> Strings:
        branches, previous = self.branches, self.previous
        # The cuts that give each condition its bounds, and the share of a missing value that meets it.
        cut, value = np.cumsum(branches.is_cut) - 1, branches.tests["threshold"][branches.is_cut]
        low, high = (
            np.append(np.where(branches.is_cut & (branches.branch == b), cut, NONE), NONE) for b in (1, 0)
        )
        as_low, as_high = np.append(value, -np.inf), np.append(value, np.inf)
        missing = np.append(branches.missing, 1.0)
        for now in self.generations:
            before = previous[now]
            low[now] = np.where(as_low[low[before]] > as_low[low[now]], low[before], low[now])
            high[now] = np.where(as_high[high[before]] < as_high[high[now]], high[before], high[now])
            missing[now] *= missing[before]

        bounded = ((low != NONE) | (high != NONE))[:-1] & ~branches.is_own & ~self.apart
        low, high, missing = low[:-1][bounded], high[:-1][bounded], missing[:-1]
        both, or_else = (low != NONE) & (high != NONE), missing[bounded]
        bounds = strings.join(
            strings.where(or_else > 0, "("),
            strings.where(both, branches.thresholds.take(low.clip(0))),
            strings.where(both, " < "),
            branches.names().filter(bounded),
            strings.of([" <= ", " > "]).take((high == NONE) * 1),
            branches.thresholds.take(np.where(high == NONE, low, high)),
            strings.each(lambda share: f"{or_missing(share, self.short)})" if share else "", or_else),
        )
        return strings.weave(bounded, bounds, strings.of(self._write_unbounded(~bounded, missing)))

    def _write_unbounded(self, which: Array, missing: Array) -> list[str]:
        """The conditions on levels, on being known, and through surrogates. Many of them repeat."""
        tree, branches = self.tree, self.branches
        pairs, index = branches.others
        pair = np.full(len(which), NONE)
        pair[~branches.is_cut] = index
        allowed, found = [_Levels()], {}  # the different sets so far, and each one's place by its origin
        place, written, words = {NONE: 0}, {}, []
        arrays = np.arange(len(which)), pair, self.previous, self.unlisted, self.apart, missing
        for i, own, before, unlisted, apart, share in zip(*(a[which].tolist() for a in arrays), strict=True):
            if apart:
                split, branch = tree.split(branches.parent[i]), int(branches.branch[i])
                words.append(_by_surrogates(split, branch, unlisted, self.short, self.write_set))
                continue
            test, branch = pairs[own]
            takes_unlisted = unlisted and tree.nodes["unseen"][branches.parent[i]] == branch
            origin = place.get(before, 0), own, takes_unlisted
            if origin not in found:
                found[origin] = len(allowed)
                allowed.append(allowed[origin[0]].narrowed(test, branch, takes_unlisted))
            place[i] = at = found[origin]
            if (at, share) not in written:
                written[at, share] = allowed[at].words(test.feature, share, self.short, self.write_set)
            words.append(written[at, share])
        return words


class _Levels(NamedTuple):
    """The known values that a path allows in one column."""

    only: tuple[Level, ...] | None = None  # None for any; empty on the missing values' own branch
    but: tuple[Level, ...] = ()

    def narrowed(self, test: Test, branch: int, takes_unlisted: bool) -> "_Levels":
        only, but = self
        if branch >= splits.named_branches(test):
            return _Levels(())
        if takes_unlisted:
            but = tuple(dict.fromkeys(but + _listed(test, without=branch)))
        elif test.kind != KNOWN:
            group = test.groups[branch]
            only = group if only is None else tuple(filter(set(only).__contains__, group))
        unwanted = set(but)
        return _Levels(only and tuple(level for level in only if level not in unwanted), but)

    def words(self, feature: Feature, missing: float, short: bool, write_set: WriteSet) -> str:
        name, (only, but) = plain(feature.name), self
        if only == () and missing == 1:
            return f"{name} {IS_MISSING}"
        if only is None:
            known = f"{name} not in {write_set(but)}" if but else f"{name} {IS_KNOWN}"
        else:
            known = _as_range(feature, only) or f"{name} {splits.among(only, write_set)}"
        return f"({known}{or_missing(missing, short)})" if missing else known


def _as_range(feature: Feature, levels: tuple[Level, ...]) -> str:
    """`B < grade <= D`, if the levels are a run of an ordered column's; otherwise nothing."""
    if not (feature.ordered and levels):
        return ""
    name, start = plain(feature.name), feature.position[levels[0]]
    stop = start + len(levels)
    if feature.levels[start:stop] != levels:
        return ""
    low, high = plain(feature.levels[start - 1]), plain(levels[-1])
    if start == 0:
        return f"{name} <= {high}"
    return f"{name} > {low}" if stop == len(feature.levels) else f"{low} < {name} <= {high}"


def _with_ancestors(tree: Tree, nodes: Array) -> Array:
    marked = np.zeros(len(tree), bool)
    marked[0] = True
    while len(nodes := nodes[~marked[nodes]]):
        marked[nodes] = True
        nodes = tree.parent[nodes]
    return np.flatnonzero(marked)


def _listed(test: Test, without: int | None = None) -> tuple[Level, ...]:
    return tuple(level for branch, group in enumerate(test.groups) if branch != without for level in group)


def _by_surrogates(split: Split, branch: int, unlisted: bool, short: bool, write_set: WriteSet) -> str:
    """Each test decides where it can, and otherwise hands the row on. Built from the last to the first."""
    tests = [split.test] if short else [split.test, *split.surrogates]
    words = ""
    for test in reversed(tests):
        name, listed = plain(test.feature.name), _listed(test)
        is_set = bool(listed) and not splits.last_level(test)
        asked = splits.among(test.groups[branch], write_set) if is_set else splits.answer(test, branch, short)
        if short:
            return f"({name} {asked}{or_missing(BY_SURROGATE, short)})"
        partial = unlisted if test is split.test else len(listed) < len(test.feature.levels)
        undecided = f"({name} not in {write_set(listed)}{OR_MISSING})" if partial else f"{name} {IS_MISSING}"
        if words:
            words = f"({name} {asked} or {undecided} and {words})"
        elif split.missing != branch:
            words = f"{name} {asked}"
        elif partial:
            words = f"({name} not in {write_set(_listed(test, without=branch))}{OR_MISSING})"
        else:
            words = f"({name} {asked}{OR_MISSING})"
    return words


def stopping(split: Split, write_set: WriteSet = level_set) -> str:
    """The condition on which a row goes no further than this split."""
    by_level = split.test.groups and split.unseen == STOP
    allowed = _Levels(but=_listed(split.test)) if by_level else _Levels(())
    return allowed.words(split.test.feature, split.missing == STOP, False, write_set)
