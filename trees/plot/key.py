"""What a picture's colours, bars and captions mean: one key for classes, one for a numeric target."""

import math

import numpy as np

from trees.inspection import wording
from trees.plot.palette import FAINT, GREY, INK, PALETTE, RAMP, blend
from trees.tree.tree import Tree

BAR = 8  # a bar's height
SPREADS = {"squared_error": ("sd", "standard deviation"), "absolute_error": ("dev", "mean deviation")}


def rect(x: float, y: float, width: float, height: float, fill: str, extra: str = "") -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{fill}"{extra}/>'


def counted(count: float, noun: str, plural: str = "") -> str:
    figure = f"{count:,.0f}" if count >= 100 else wording.amount(count)
    return f"{figure} {noun if figure == '1' else plural or noun + 's'}"


def percent(share: float) -> str:
    """A whole percentage that says 100% or 0% only when that is exact."""
    if 0.995 <= share < 1 - 1e-9:
        return ">99%"
    return "<1%" if 1e-9 < share <= 0.005 else f"{share:.0%}"


class ClassKey:
    """A colour for each class. With too many, those that the picture gets right most often."""

    def __init__(self, tree: Tree, ends: list[int]) -> None:
        assert tree.classes is not None
        self.tree, self.names = tree, [wording.plain(label) for label in tree.classes]
        answers = tree.prediction[ends]
        predicted = np.bincount(answers, tree.value[ends, answers], len(self.names))
        coloured = np.sort(np.lexsort((-tree.value[0], -predicted))[: len(PALETTE)])
        self.colours = dict(zip(coloured.tolist(), PALETTE, strict=False))
        self.ends = set(ends)
        self.others = len(self.names) - len(self.colours)
        self.note = "Bars show each node's classes" + (", largest first" if self.others else "")
        weighted = not np.allclose(tree.nodes["size"][ends], tree.nodes["weight"][ends], atol=0)
        self.note += "; shares include class weights." if weighted else "."

    def shares(self, node: int) -> list[float]:
        return (self.tree.value[node] / self.tree.value[node].sum()).tolist()

    def colour(self, node: int) -> str:
        if node not in self.ends and max(self.shares(node)) < 0.25:
            return GREY  # the branch into so mixed a split speaks for no class
        return self.colours.get(self.tree.prediction[node], GREY)

    def answer(self, node: int) -> str:
        return self.names[self.tree.prediction[node]]

    def caption(self, node: int, rows: str, answered: bool) -> str:
        return f"{percent(self.shares(node)[self.tree.prediction[node]])} of {rows}" if answered else rows

    def bar(self, node: int, x: float, y: float, width: float) -> str:
        lengths = [(width * share, index) for index, share in enumerate(self.shares(node)) if share]
        parts, gap = [], 0.0
        if self.others:  # neighbours may share a colour, and slivers merge into a faint remainder
            lengths, gap = sorted((pair for pair in lengths if pair[0] >= 2), reverse=True), 0.6
            parts.append(rect(x, y, width, BAR, FAINT))
        for length, index in lengths:
            parts.append(rect(x, y, length - gap, BAR, self.colours.get(index, GREY)))
            x += length
        return "".join(parts)

    def legend(self) -> list[tuple[str, str]]:
        entries = [(colour, self.names[index]) for index, colour in self.colours.items()]
        return [*entries, (GREY, counted(self.others, "other"))] if self.others else entries

    def facts(self, node: int) -> list[tuple[str, str, str]]:
        """Colour, name and predicted probability of the node's likeliest classes."""
        chances = self.tree.estimate[node]
        return [
            (self.colours.get(index, GREY), self.names[index], f"{chances[index]:.1%}")
            for index in np.argsort(-chances, kind="stable")[:6].tolist()
            if chances[index] > 0
        ]


class NumberKey:
    """One scale with round ends, for colour and position alike, over the predictions in the picture."""

    def __init__(self, tree: Tree, nodes: list[int]) -> None:
        self.tree = tree
        low, high = float(tree.prediction[nodes].min()), float(tree.prediction[nodes].max())
        self.ticks = round_ticks(low, high)
        # Enough digits to tell apart predictions that sit close together far from zero.
        offset = max(abs(low), abs(high)) / (high - low) if high > low else 1e4
        self.digits = min(3 + max(round(math.log10(offset)), 0), 17)
        self.centre = "median" if tree.criterion == "absolute_error" else "mean"
        self.spread_mark, self.spread_name = SPREADS.get(tree.criterion, ("", ""))
        band = f", the band one {self.spread_name} ({self.spread_mark}) either side"
        self.note = f"The dot is a node's {'shrunk ' * bool(tree.shrinkage)}{self.centre} on this scale"
        self.note += f"{band}." if self.spread_name else "."

    def position(self, value: float) -> float:
        low, high = self.ticks[0], self.ticks[-1]
        return min(max((float(value) - low) / (high - low), 0.0), 1.0) if high > low else 0.5

    def spread(self, node: int) -> float:
        impurity = max(float(self.tree.nodes["impurity"][node]), 0.0) if self.spread_name else 0.0
        return math.sqrt(impurity) if self.centre == "mean" else impurity

    def colour(self, node: int) -> str:
        return blend(RAMP, round(self.position(self.tree.prediction[node]), 2))

    def answer(self, node: int) -> str:
        return wording.rounded(self.tree.prediction[node], self.digits)

    def caption(self, node: int, rows: str, answered: bool) -> str:
        if not answered:
            return f"{rows}, {self.centre} {self.answer(node)}"
        return (
            f"{rows}, {self.spread_mark} {wording.rounded(spread, 3)}"
            if (spread := self.spread(node))
            else rows
        )

    def bar(self, node: int, x: float, y: float, width: float) -> str:
        value, spread = self.tree.prediction[node], self.spread(node)
        left, dot, right = (x + width * self.position(at) for at in (value - spread, value, value + spread))
        return (
            rect(x, y + 2.5, width, BAR - 5, FAINT)
            + rect(left, y, right - left, BAR, self.colour(node), ' rx="2"')
            + f'<circle cx="{dot:.1f}" cy="{y + BAR / 2:.1f}" r="2.5" fill="#fff" stroke="{INK}"/>'
        )

    def legend(self) -> list[tuple[str, str]]:
        return [(blend(RAMP, self.position(tick)), wording.rounded(tick, self.digits)) for tick in self.ticks]

    def facts(self, node: int) -> list[tuple[str, str, str]]:
        centre = ("", self.centre, wording.rounded(self.tree.prediction[node], self.digits + 2))
        spread = ("", self.spread_name, wording.rounded(self.spread(node), 4))
        return [centre, spread] if self.spread_name else [centre]


def round_ticks(low: float, high: float) -> list[float]:
    """Up to seven evenly spaced round numbers, from at most `low` to at least `high`."""
    least = (high - low) / 5
    if not least > 1e-300:
        return [low]
    unit = 10.0 ** math.floor(math.log10(least))
    step = next(unit * k for k in (1, 2, 5, 10, 20) if unit * k >= least)
    return [step * k for k in range(math.floor(low / step), math.ceil(high / step) + 1)]


def key_for(tree: Tree, shown: dict[int, list[int]]) -> ClassKey | NumberKey:
    nodes = [node for node in shown if node >= 0]
    if tree.classes is None:
        return NumberKey(tree, nodes)
    return ClassKey(tree, [node for node in nodes if not shown[node]])
