"""The part of a tree that a picture shows, and what each box says. DOT, SVG and the page share it."""

from functools import cached_property

import numpy as np

from trees.inspection import outcomes, strings, wording
from trees.inspection.paths import split_columns
from trees.inspection.strings import Strings
from trees.kernels.records import Array
from trees.plot.key import counted, key_for
from trees.plot.palette import GREY, WHITE, blend
from trees.tree.tree import Tree

THICKEST = 16  # the root's rows as a branch's thickness
NAME_LIMIT = 56  # the characters of a name that a box or legend shows


class Scene:
    """Arrays have an entry for each of the `boxes` from `unfold`. `nodes` are all but a negative one."""

    def __init__(self, tree: Tree, boxes: Array, short: bool = True) -> None:
        self.tree, self.boxes, self.short = tree, boxes, short
        self.top, self.nodes = int(boxes[0]), boxes[boxes >= 0]
        self.key, self.is_counted = key_for(tree, self.nodes), outcomes.is_counted(tree)
        self.parents = np.where(boxes >= 0, tree.parent[boxes], ~boxes)
        self.is_open = np.isin(boxes, self.parents[1:])
        self.is_folded = ~self.is_open & ((boxes < 0) | ~tree.is_leaf[boxes])
        self.is_given = self.is_open & outcomes.is_given(tree, boxes)
        self.opened, self.ends = boxes[self.is_open], boxes[~self.is_open & (boxes >= 0)]
        # The branches that there was no room for. The last box stands for them, if there are any.
        self.rest = np.setdiff1d(tree.children(~boxes[-1]), boxes) if boxes[-1] < 0 else boxes[:0]

    def children(self) -> dict[int, list[int]]:
        """The boxes under each box."""
        below: dict[int, list[int]] = {box: [] for box in self.boxes.tolist()}
        for box, parent in zip(self.boxes[1:].tolist(), self.parents[1:].tolist(), strict=True):
            below[parent].append(box)
        return below

    def totals(self, amount: Array) -> Array:
        """Each box's part of an amount that every node has."""
        return np.where(self.boxes >= 0, amount[self.boxes], amount[self.rest].sum())

    def with_rest(self, words: Strings, last: str) -> Strings:
        """The words of `nodes`, and then those of the box for the other branches, if there is one."""
        return strings.concatenate(words, [last]) if len(self.rest) else words

    def on_branches(self, words: Strings) -> Strings:
        """The words of the nodes below the top, as an entry for each box."""
        return self.with_rest(strings.concatenate([""], words), "")

    def _by_kind(self, of_opened: Strings, of_ends: Strings, of_rest: str) -> Strings:
        return self.with_rest(strings.weave(self.is_open[: len(self.nodes)], of_opened, of_ends), of_rest)

    @cached_property
    def titles(self) -> Strings:
        return self._by_kind(
            wording.column_names(self.tree, split_columns(self.tree, self.opened)),
            self.key.titles(self.ends, self.short),
            counted(len(self.rest), "more branch", "more branches"),
        )

    @cached_property
    def captions(self) -> Strings:
        if not self.is_counted:
            return strings.of([""] * len(self.boxes))
        size = self.tree.nodes["size"]

        def rows(nodes: Array) -> Strings:
            return strings.each(lambda count: counted(count, "row"), size[nodes])

        captions = self._by_kind(
            self.key.split_captions(self.opened, rows(self.opened)),
            self.key.end_captions(self.ends, rows(self.ends)),
            counted(size[self.rest].sum(), "row"),
        )
        return strings.join(captions, strings.where(self.is_given, "\ngiven split"))

    def folds(self, fate: str = "folded") -> Strings:
        """What each box hides, if anything."""
        hidden = self.totals(self.tree.n_leaves) * self.is_folded
        return strings.each(
            lambda count: f"{counted(count, 'leaf', 'leaves')} {fate}" if count else "", hidden
        )

    @cached_property
    def colours(self) -> Strings:
        return self.with_rest(self.key.colours(self.nodes, self.is_open[: len(self.nodes)]), GREY)

    @cached_property
    def fills(self) -> Strings:
        return strings.where(
            self.is_open, WHITE, strings.each(lambda c: blend((WHITE, c), 0.2), self.colours)
        )

    @cached_property
    def thickness(self) -> Array:
        size = self.totals(self.tree.nodes["size"])
        return (THICKEST * size / size[0]).clip(1.4) if self.is_counted else np.full(len(size), 3.0)

    def legend(self) -> list[tuple[str, str]]:
        colours, names = zip(*self.key.legend(), strict=True)
        return list(zip(colours, wording.shorten(names, NAME_LIMIT), strict=True))

    def note(self) -> str:
        """How to read the picture."""
        return f"{self.key.note()} A branch is as thick as its share of the rows." if self.is_counted else ""
