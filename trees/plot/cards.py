"""The box drawn for each node, and the label above it. Static pictures and the page share them."""

from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass

from trees.inspection import wording
from trees.kernels.records import Array
from trees.plot.key import BAR, counted, key_for, rect
from trees.plot.lettering import Line, width, wrap
from trees.plot.palette import GREY, INK, MUTED, WHITE, blend
from trees.tree.split import Split
from trees.tree.tree import Tree

TITLE, LABEL, CAPTION = 14, 12.5, 11  # font sizes
LEADING = 1.25
TITLE_WIDTH, LABEL_WIDTH = 150, 172
MIN_WIDTH = 70
PAD = 7
LABEL_LINES = 5
LISTED_LEVELS = 40
THICKEST = 16  # the root's rows as a branch's thickness


@dataclass
class Card:
    """Drawn about the middle of the box's top edge: the label rises above it, the box hangs below."""

    width: float
    rise: float
    height: float  # of the box
    drop: float  # the same, with the mark of a fold
    colour: str
    thickness: float
    shapes: str
    lines: list[Line]

    def svg(self, write: Callable[[Line], str]) -> str:
        return self.shapes + "".join(map(write, self.lines))


class Scene:
    """The part of a tree that is drawn, with its key and the splits of its open nodes."""

    def __init__(self, tree: Tree, shown: dict[int, list[int]]) -> None:
        self.tree, self.shown = tree, shown
        self.top = next(iter(shown))
        self.key = key_for(tree, shown)
        # A tree read from a nested dict never saw a row: it has no counts or gains to show.
        self.fitted = bool(len(tree) == 1 or len(tree.gains) or tree.nodes["impurity"][0])
        self.splits = {node: tree.split(node) for node, children in shown.items() if children}

    def branch(self, node: int) -> tuple[Split, int]:
        """The split above a node, and which of its branches leads there."""
        split = self.splits[int(self.tree.parent[node])]
        return split, node - split.children.start

    def total(self, amount: Array, node: int) -> float:
        """A node's amount, or for `~node` the sum over the branches that there was no room for."""
        if node >= 0:
            return float(amount[node])
        return float(amount[list(set(self.tree.children(~node)) - set(self.shown[~node]))].sum())

    def title(self, node: int) -> str:
        if node < 0:
            hidden = len(self.tree.children(~node)) - len(self.shown[~node]) + 1
            return counted(hidden, "more branch", "more branches")
        if node in self.splits:
            return wording.plain(self.splits[node].test.feature.name)
        return self.key.answer(node)

    def caption(self, node: int) -> str:
        if not self.fitted:
            return ""
        rows = counted(self.total(self.tree.nodes["size"], node), "row")
        return self.key.caption(node, rows, node not in self.splits) if node >= 0 else rows

    def fold(self, node: int) -> str:
        """What a box hides, if anything."""
        if node in self.splits or (node >= 0 and self.tree.is_leaf[node]):
            return ""
        return f"{self.total(self.tree.n_leaves, node):,.0f} leaves folded"

    def note(self) -> str:
        """How to read the picture."""
        return f"{self.key.note} A branch is as thick as its share of the rows." if self.fitted else ""

    def colour(self, node: int) -> str:
        return self.key.colour(node) if node >= 0 else GREY

    def fill(self, node: int) -> str:
        return WHITE if node in self.splits else blend((WHITE, self.colour(node)), 0.16)

    def thickness(self, node: int) -> float:
        size = self.tree.nodes["size"]
        return max(THICKEST * self.total(size, node) / float(size[self.top]), 1.4) if self.fitted else 3

    def card(self, node: int) -> Card:
        label = [] if node < 0 or node == self.top else _label(*self.branch(node))
        title = wrap(self.title(node), TITLE, TITLE_WIDTH, 3)
        caption, fold, colour = self.caption(node), self.fold(node), self.colour(node)

        inner = max(MIN_WIDTH, width(caption, CAPTION), *(width(text, TITLE) for text in title))
        bar_y = PAD + len(title) * TITLE * LEADING + 1
        height = bar_y + (BAR + CAPTION * LEADING + PAD if self.fitted else 4)
        rise = len(label) * LABEL * LEADING + 4 if label else 0
        lines = [
            *(Line(text, 0, (i + 0.9) * LABEL * LEADING - rise, LABEL) for i, text in enumerate(label)),
            *(
                Line(text, 0, PAD + 12 + i * TITLE * LEADING, TITLE, INK, True)
                for i, text in enumerate(title)
            ),
        ]
        outer = inner + 2 * PAD
        edge = f' rx="6" stroke="{MUTED if node in self.splits else blend((colour, INK), 0.15)}"'
        shapes = ""
        if fold:
            shapes = "".join(
                rect(-outer / 2 + 1.5 * step, step, outer - 3 * step, height, self.fill(node), edge)
                for step in (6, 3)
            )
            lines.append(Line(fold, 0, height + 18, CAPTION, MUTED))
        shapes += rect(-outer / 2, 0, outer, height, self.fill(node), edge + ' class="box"')
        if caption:
            lines.append(Line(caption, 0, height - PAD, CAPTION, MUTED))
        if caption and node >= 0:
            shapes += self.key.bar(node, -inner / 2, bar_y, inner)
        extent = max(outer, *(width(line.text, line.size) for line in lines))
        drop = height + 20 * bool(fold)
        return Card(extent, rise, height, drop, colour, self.thickness(node), shapes, lines)


def _label(split: Split, branch: int) -> list[str]:
    """A branch's wording in a few short lines. Levels that do not fit are counted."""
    if branch >= len(split.test.groups):
        words = wording.branch_label(split, branch, short=True).replace("<=", "≤")
        return wrap(words, LABEL, LABEL_WIDTH, LABEL_LINES)
    levels = split.test.groups[branch]
    if len(levels) == 1:
        return wrap(wording.plain(levels[0]), LABEL, LABEL_WIDTH, LABEL_LINES)

    def more(count: int) -> list[str]:
        return [f"+{len(levels) - count:,}\N{NO-BREAK SPACE}more"] if count < len(levels) else []

    def naming(count: int) -> list[str]:
        words = ", ".join([wording.level_set(levels[:count])[1:-1], *more(count)])
        return wrap(words, LABEL, LABEL_WIDTH, LABEL_LINES + 1)

    most = min(len(levels), LISTED_LEVELS)
    if len(lines := naming(most)) <= LABEL_LINES:
        return lines
    if count := bisect(range(1, most), LABEL_LINES, key=lambda count: len(naming(count))):
        return naming(count)
    return wrap(wording.plain(levels[0]), LABEL, LABEL_WIDTH, LABEL_LINES - 1) + more(1)
