"""What a picture's colours and bars mean: one key for classes, one for a numeric target."""

import math
from typing import NamedTuple

import numpy as np

from trees.draw.palette import FAINT, INK, PALETTE, RAMP, blend
from trees.export import wording
from trees.tree import Tree

BAR = 8  # a bar's height


class Entry(NamedTuple):
    """One item of a legend."""

    colour: str
    text: str


def rect(x: float, y: float, width: float, height: float, fill: str, extra: str = "") -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{fill}"{extra}/>'


def percent(share: float) -> str:
    """A whole percentage that says 100% or 0% only when that is exact."""
    if 0.995 <= share < 1 - 1e-9:
        return ">99%"
    return "<1%" if 1e-9 < share <= 0.005 else f"{share:.0%}"


class ClassKey:
    """A colour for each class. With too many, those that the picture predicts most get one."""

    note = "Bars show the classes of a node's rows; the percentage is that of the predicted class."

    def __init__(self, tree: Tree, ends: list[int]) -> None:
        assert tree.classes is not None
        self.tree, self.classes = tree, tree.classes
        predicted = np.bincount(tree.prediction[ends], tree.nodes["weight"][ends], len(tree.classes))
        coloured = np.sort(np.lexsort((-tree.value[0], -predicted))[: len(PALETTE)])
        self.colours = dict(zip(coloured.tolist(), PALETTE, strict=False))

    def colour(self, node: int) -> str:
        return self.colours.get(self.tree.prediction[node], FAINT)

    def answer(self, node: int) -> str:
        return wording.plain(self.classes[self.tree.prediction[node]])

    def detail(self, node: int, answered: bool) -> str:
        return percent(self.tree.estimate[node, self.tree.prediction[node]]) if answered else ""

    def bar(self, node: int, x: float, y: float, width: float) -> str:
        parts = [rect(x, y, width, BAR, FAINT)] if len(self.colours) < len(self.classes) else []
        for index, colour in self.colours.items():
            length = width * self.tree.estimate[node, index]
            if length >= 0.1:
                parts.append(rect(x, y, length, BAR, colour))
            x += length
        return "".join(parts)

    def legend(self) -> list[Entry]:
        entries = [Entry(colour, wording.plain(self.classes[i])) for i, colour in self.colours.items()]
        others = len(self.classes) - len(entries)
        return [*entries, Entry(FAINT, counted(others, "other"))] if others else entries

    def facts(self, node: int) -> list[tuple[str, str, str]]:
        """Colour, name and figure of the node's largest classes."""
        shares = self.tree.estimate[node]
        return [
            (self.colours.get(i, FAINT), wording.plain(self.classes[i]), f"{shares[i]:.1%}")
            for i in np.argsort(-shares, kind="stable")[:6].tolist()
            if shares[i] > 0
        ]


class NumberKey:
    """One scale, for colour and position alike, over the predictions in the picture."""

    def __init__(self, tree: Tree, nodes: list[int]) -> None:
        self.tree = tree
        self.low, self.high = float(tree.prediction[nodes].min()), float(tree.prediction[nodes].max())
        self.span = self.high - self.low
        # Enough digits to tell apart predictions that sit close together far from zero.
        offset = max(abs(self.low), abs(self.high)) / self.span if self.span else 1e4
        self.digits = min(3 + max(round(math.log10(offset)), 0), 17)
        self.centre = "median" if tree.criterion == "absolute_error" else "mean"
        self.spread_name = {"squared_error": "standard deviation", "absolute_error": "mean deviation"}.get(
            tree.criterion, ""
        )
        band = f", the band one {self.spread_name} either side" if self.spread_name else ""
        self.note = f"The dot is a node's {self.centre} on this scale{band}."

    def position(self, value: float) -> float:
        return min(max((value - self.low) / self.span, 0.0), 1.0) if self.span else 0.5

    def spread(self, node: int) -> float:
        impurity = max(float(self.tree.nodes["impurity"][node]), 0.0) if self.spread_name else 0.0
        return math.sqrt(impurity) if self.centre == "mean" else impurity

    def colour(self, node: int) -> str:
        return blend(RAMP, self.position(self.tree.prediction[node]))

    def answer(self, node: int) -> str:
        return wording.rounded(self.tree.prediction[node], self.digits)

    def detail(self, node: int, answered: bool) -> str:
        if not answered:
            return f"{self.centre} {self.answer(node)}"
        return f"±{wording.rounded(self.spread(node), 3)}" if self.spread(node) else ""

    def bar(self, node: int, x: float, y: float, width: float) -> str:
        value, spread, colour = self.tree.prediction[node], self.spread(node), self.colour(node)
        left, dot, right = (x + width * self.position(value + side * spread) for side in (-1, 0, 1))
        return (
            rect(x, y + 2.5, width, BAR - 5, FAINT)
            + rect(left, y, right - left, BAR, colour, ' rx="2"')
            + f'<circle cx="{dot:.1f}" cy="{y + BAR / 2:.1f}" r="3" fill="#fff" stroke="{INK}"/>'
        )

    def legend(self) -> list[Entry]:
        steps = np.linspace(0, 1, len(RAMP)) if self.span else [0.5]
        return [
            Entry(blend(RAMP, step), wording.rounded(self.low + step * self.span, self.digits))
            for step in steps
        ]

    def facts(self, node: int) -> list[tuple[str, str, str]]:
        centre = ("", self.centre, wording.rounded(self.tree.prediction[node], self.digits + 2))
        spread = ("", self.spread_name, wording.rounded(self.spread(node), 4))
        return [centre, spread] if self.spread_name else [centre]


Key = ClassKey | NumberKey


def key_for(tree: Tree, shown: dict[int, list[int]]) -> Key:
    nodes = [node for node in shown if node >= 0]
    if tree.classes is None:
        return NumberKey(tree, nodes)
    return ClassKey(tree, [node for node in nodes if not shown[node]])


def counted(count: float, noun: str, plural: str = "") -> str:
    figure = f"{count:,.0f}" if count >= 100 else wording.amount(count)
    return f"{figure} {noun if figure == '1' else plural or noun + 's'}"
