"""What a picture's colours, bars and captions mean: for classes, for a rare class's rate, for a number.

Each method answers for an array of nodes. A caption may have several lines.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from trees.inspection import outcomes, strings, wording
from trees.inspection.strings import Strings
from trees.kernels.records import Array
from trees.plot.palette import GREY, PALETTE, RAMP, WHITE, blend
from trees.tree.tree import Tree

SPREADS = {"squared_error": ("sd", "standard deviation"), "absolute_error": ("dev", "mean deviation")}
NAME_IN_CAPTION = 24  # characters
LISTED_CLASSES = 6
LISTED_TERMS = 10


class Bars(NamedTuple):
    """The coloured stretches of some nodes' bars, as parts of a bar's length."""

    owner: Array  # a position among the nodes, ascending
    start: Array
    length: Array
    colour: Strings
    dots: Array | None = None  # one for each node. Bars with dots lie on a thin track


class Facts(NamedTuple):
    """The rows of a small table about each node."""

    heads: list[str]
    owner: Array
    colour: Strings
    cells: list[Strings]


def counted(count: float, noun: str, plural: str = "") -> str:
    figure = f"{count:,.0f}" if count >= 100 else wording.amount(count)
    return f"{figure} {noun if figure == '1' else plural or noun + 's'}"


def class_colours(tree: Tree) -> list[str]:
    """A colour for each of `tree.classes`, the same in every picture of this tree.

    Past ten classes, those that the tree most often gets right take the palette, the next ten take it
    lightened, and the rest are grey.
    """
    leaves, n_classes = np.flatnonzero(tree.is_leaf), tree.value.shape[1]
    answers = tree.prediction[leaves]
    right = np.bincount(answers, tree.value[leaves, answers], n_classes)
    ranked, colours = np.lexsort((-tree.value[0], -right)), [GREY] * n_classes
    for start, strength in ((0, 1.0), (len(PALETTE), 0.45)):
        for index, colour in zip(sorted(ranked[start : start + len(PALETTE)]), PALETTE, strict=False):
            colours[index] = blend((WHITE, colour), strength)
    return colours


class ClassKey:
    """A colour for each class."""

    def __init__(self, tree: Tree) -> None:
        assert tree.classes is not None
        self.tree, self.names = tree, [wording.plain(label) for label in tree.classes]
        self.short_names = wording.shorten(self.names, NAME_IN_CAPTION)
        self.palette, self.crowded = class_colours(tree), len(self.names) > len(PALETTE)

    def note(self) -> str:
        order = ", largest first" if self.crowded else ""
        return f"Bars show the classes of each node's rows{order}.{self._cut_off()}"

    def _cut_off(self) -> str:
        if self.tree.threshold is None or self.tree.positive is None:
            return ""
        name, cut_off = self.short_names[self.tree.positive], wording.percent(self.tree.threshold)
        return f" Class {name} is predicted from a probability of {cut_off}."

    def titles(self, nodes: Array, short: bool) -> Strings:
        return outcomes.outcomes(self.tree, nodes)

    def split_captions(self, nodes: Array, rows: Strings) -> Strings:
        return rows

    def end_captions(self, nodes: Array, rows: Strings) -> Strings:
        share, probability = outcomes.share_and_probability(self.tree, nodes, self.tree.prediction[nodes])
        return strings.join(share, " of ", rows, strings.after("\n", probability))

    def colours(self, nodes: Array, is_open: Array) -> Strings:
        mixed = is_open & (
            outcomes.class_shares(self.tree, nodes).max(axis=1) < 0.25
        )  # it speaks for no class
        return strings.where(mixed, GREY, strings.of(self.palette).take(self.tree.prediction[nodes]))

    def bars(self, nodes: Array) -> Bars:
        shares = outcomes.class_shares(self.tree, nodes)
        owner, classes = np.nonzero(shares > (0.02 if self.crowded else 0))  # slivers leave the bar faint
        if self.crowded:
            classes = classes[np.lexsort((-shares[owner, classes], owner))]
        length = shares[owner, classes]
        before = np.cumsum(length) - length
        start = before - before[np.searchsorted(owner, owner)]
        gap = 0.007 * self.crowded  # neighbours may both be grey
        return Bars(owner, start, length - gap, strings.of(self.palette).take(classes))

    def legend(self) -> list[tuple[str, str]]:
        entries = [entry for entry in zip(self.palette, self.names, strict=True) if entry[0] != GREY]
        others = len(self.names) - len(entries)
        return [*entries, (GREY, counted(others, "other"))] if others else entries

    def facts(self, nodes: Array) -> Facts:
        """Each node's likeliest classes."""
        tree, shares = self.tree, outcomes.class_shares(self.tree, nodes)
        weight = np.maximum(tree.estimate[nodes], shares)
        likeliest = np.argsort(-weight, axis=1, kind="stable")[:, :LISTED_CLASSES]
        owner, rank = np.nonzero(np.take_along_axis(weight, likeliest, axis=1))
        classes = likeliest[owner, rank]
        cells = [
            strings.of(wording.shorten(self.names, 120)).take(classes),
            strings.each(wording.amount, tree.counts[nodes[owner], classes]),
            strings.each(wording.percent, shares[owner, classes]),
            strings.each(wording.percent, tree.estimate[nodes[owner], classes]),
        ]
        heads = ["Class", "Rows", "Share", outcomes.probability_name(tree).capitalize()]
        return Facts(heads, owner, strings.of(self.palette).take(classes), cells)


class Scale:
    """Round ends over the values in a picture, for colour and position alike."""

    def __init__(self, low: float, high: float) -> None:
        self.ticks = round_ticks(low, high)

    def positions(self, values: Array) -> Array:
        low, high = self.ticks[0], self.ticks[-1]
        return ((values - low) / (high - low)).clip(0, 1) if high > low else np.full(len(values), 0.5)

    def colours(self, values: Array) -> Strings:
        return strings.each(lambda position: blend(RAMP, position), self.positions(values).round(2))

    def legend(self, write: Callable[[float], str]) -> list[tuple[str, str]]:
        return list(
            zip(strings.to_list(self.colours(np.array(self.ticks))), map(write, self.ticks), strict=True)
        )


class RateKey(ClassKey):
    """Where one class is rare, nearly every leaf predicts the other. So boxes show the rare one's rate."""

    def __init__(self, tree: Tree, nodes: Array, rare: int) -> None:
        super().__init__(tree)
        self.rare, self.name = rare, self.short_names[rare]
        if not any(map(str.isalpha, self.name)):  # "20% 1" would read as one number
            self.name = f"{wording.clip(wording.plain(tree.target), NAME_IN_CAPTION)}={self.name}"
        self.scale = Scale(0.0, float(self._rates(nodes).max()))
        self.palette = [""] * len(self.names)  # colours stand for rates here, not classes

    def _rates(self, nodes: Array) -> Array:
        return outcomes.class_shares(self.tree, nodes)[:, self.rare]

    def note(self) -> str:
        note = f"Colours and bars show the share of {self.name} in each node's rows, on this scale."
        return note + self._cut_off()

    def titles(self, nodes: Array, short: bool) -> Strings:
        return strings.join(strings.each(wording.percent, self._rates(nodes)), f" {self.name}")

    def split_captions(self, nodes: Array, rows: Strings) -> Strings:
        return strings.join(rows, ", ", self.titles(nodes, True))

    def end_captions(self, nodes: Array, rows: Strings) -> Strings:
        _, probability = outcomes.share_and_probability(self.tree, nodes, self.rare)
        answers = strings.of(self.short_names).take(self.tree.prediction[nodes])
        return strings.join("of ", rows, strings.after("\n", probability), "\npredicts ", answers)

    def colours(self, nodes: Array, is_open: Array) -> Strings:
        return self.scale.colours(self._rates(nodes))

    def bars(self, nodes: Array) -> Bars:
        rates = self._rates(nodes)
        return Bars(np.arange(len(nodes)), 0 * rates, self.scale.positions(rates), self.scale.colours(rates))

    def legend(self) -> list[tuple[str, str]]:
        return self.scale.legend(wording.percent)


class NumberKey:
    """One scale over the predictions in the picture."""

    def __init__(self, tree: Tree, nodes: Array) -> None:
        low, high = float(tree.prediction[nodes].min()), float(tree.prediction[nodes].max())
        self.tree, self.scale = tree, Scale(low, high)
        # Enough digits to tell apart predictions that sit close together far from zero.
        offset = max(abs(low), abs(high)) / (high - low) if high > low else 1e4
        self.digits = min(3 + max(round(math.log10(offset)), 0), 17)
        self.centre = outcomes.centre_name(tree)
        self.spread_mark, self.spread_name = SPREADS.get(tree.criterion, ("", ""))

    def _write(self, value: float) -> str:
        return wording.rounded(value, self.digits)

    def _spreads(self, nodes: Array) -> Array:
        impurity = self.tree.nodes["impurity"][nodes].clip(0) * bool(self.spread_name)
        return np.sqrt(impurity) if self.centre == "mean" else impurity

    def note(self) -> str:
        dot = self.centre if np.array_equal(self.tree.estimate, self.tree.value) else "prediction"
        band = f", the band one {self.spread_name} ({self.spread_mark}) either side" * bool(self.spread_name)
        note = f"The dot is a node's {dot} on this scale{band}."
        if self.tree.taught is not None:
            note += " Predictions are the teacher's estimates."
        if self.tree.formulas is not None:
            note += " A formula holds its inputs and result within their ranges in training."
        return note

    def titles(self, nodes: Array, short: bool) -> Strings:
        if self.tree.formulas is None:
            return strings.each(self._write, self.tree.prediction[nodes])

        def write(node: int) -> str:
            parts = [part.replace(" * ", " × ", 1) for part in wording.formula_parts(self.tree, node, short)]
            if short and len(parts) > LISTED_TERMS + 1:
                parts[LISTED_TERMS:] = [f"+ {len(parts) - LISTED_TERMS} more terms"]
            return "\n".join(parts)

        return strings.each(write, nodes)

    def split_captions(self, nodes: Array, rows: Strings) -> Strings:
        return strings.join(rows, f", {self.centre} ", strings.each(self._write, self.tree.value[nodes, 0]))

    def end_captions(self, nodes: Array, rows: Strings) -> Strings:
        def write(spread: float) -> str:
            return f", {self.spread_mark} {wording.rounded(spread, 3)}" if spread else ""

        own = outcomes.own_centres(self.tree, nodes, self._write)
        return strings.join(rows, strings.each(write, self._spreads(nodes)), strings.after("\n", own))

    def colours(self, nodes: Array, is_open: Array) -> Strings:
        return self.scale.colours(self.tree.prediction[nodes])

    def bars(self, nodes: Array) -> Bars:
        value, spread = self.tree.prediction[nodes], self._spreads(nodes)
        left, dots, right = (self.scale.positions(at) for at in (value - spread, value, value + spread))
        return Bars(np.arange(len(nodes)), left, right - left, self.scale.colours(value), dots)

    def legend(self) -> list[tuple[str, str]]:
        return self.scale.legend(self._write)

    def facts(self, nodes: Array) -> Facts:
        cells = {
            self.centre: strings.each(
                lambda x: wording.rounded(x, self.digits + 2), self.tree.value[nodes, 0]
            )
        }
        if self.spread_name:
            cells[self.spread_name] = strings.each(lambda x: wording.rounded(x, 4), self._spreads(nodes))
        blank = strings.of([""] * len(nodes))
        return Facts(
            [name.capitalize() for name in cells], np.arange(len(nodes)), blank, list(cells.values())
        )


def round_ticks(low: float, high: float) -> list[float]:
    """Up to seven evenly spaced round numbers, from at most `low` to at least `high`."""
    least = (high - low) / 5
    if not least > 1e-300:
        return [low]
    unit = 10.0 ** math.floor(math.log10(least))
    step = next(unit * k for k in (1, 2, 5, 10, 20) if unit * k >= least)
    return [step * k for k in range(math.floor(low / step), math.ceil(high / step) + 1)]


def key_for(tree: Tree, nodes: Array) -> ClassKey | NumberKey:
    if tree.classes is None:
        return NumberKey(tree, nodes)
    rare = outcomes.rare_class(tree)
    return ClassKey(tree) if rare is None else RateKey(tree, nodes, rare)
