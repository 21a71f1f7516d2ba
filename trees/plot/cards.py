"""The box drawn for each node, and the label above it. viewer.js draws the same from the same lines."""

from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trees.inspection import strings, wording
from trees.inspection.strings import Strings
from trees.plot.lettering import Line, width, wrap
from trees.plot.palette import FAINT, INK, MUTED, blend
from trees.plot.scene import NAME_LIMIT, Scene
from trees.tree.split import Test

TITLE, LABEL, CAPTION = 14, 12.5, 11  # font sizes
LEADING = 1.25
TITLE_WIDTH, FORMULA_WIDTH, LABEL_WIDTH = 150, 230, 172
MIN_WIDTH = 70
PAD = 7
BAR = 8  # a bar's height
LABEL_LINES = 5
LISTED_LEVELS = 40


class Faces(NamedTuple):
    """For each box, its words broken into lines, and its colours."""

    label: Strings
    title: Strings
    caption: Strings
    fold: Strings
    colour: Strings
    fill: Strings
    edge: Strings


def faces(scene: Scene, fate: str = "folded") -> Faces:
    branches = wording.Branches(scene.tree, scene.nodes[1:], short=True)
    answers = branches.answers(_answer, at_most="≤")
    long = branches.is_cut & (strings.lengths(answers) > LABEL_WIDTH / LABEL)
    answers = strings.replace(answers, long, strings.each(_label_lines, answers.filter(long)))
    missing = strings.each(lambda words: words.replace(" ", "\n", 1), branches.missing_words())

    titles, index = strings.distinct(scene.titles)
    short = wording.shorten(titles, NAME_LIMIT)
    titles = strings.of([_title_lines(*pair) for pair in zip(titles, short, strict=True)]).take(index)
    edges = strings.each(lambda colour: blend((colour, INK), 0.15), scene.colours)
    edges = strings.where(scene.is_open, strings.where(scene.is_given, INK, MUTED), edges)
    label = scene.on_branches(strings.join(answers, missing))
    return Faces(label, titles, scene.captions, scene.folds(fate), scene.colours, scene.fills, edges)


def _title_lines(title: str, shortened: str) -> str:
    if len(title) <= TITLE_WIDTH / TITLE:
        return title
    if "\n" in title:  # a formula
        return "\n".join(line for part in title.split("\n") for line in wrap(part, TITLE, FORMULA_WIDTH, 3))
    return "\n".join(wrap(shortened, TITLE, TITLE_WIDTH, 12))


def _label_lines(words: str) -> str:
    return "\n".join(wrap(words, LABEL, LABEL_WIDTH, LABEL_LINES))


def _answer(test: Test, branch: int) -> str:
    """A branch's wording in a few short lines. Levels that do not fit are counted."""
    if branch >= len(test.groups) or wording.last_level(test):
        words = wording.answer(test, branch, short=True)
        return _label_lines(f"≤{words[2:]}" if words.startswith("<=") else words)
    levels = test.groups[branch]
    if len(levels) == 1:
        return _label_lines(wording.plain(levels[0]))

    def more(count: int) -> list[str]:
        return [f"+{len(levels) - count:,}\N{NO-BREAK SPACE}more"] if count < len(levels) else []

    def naming(count: int) -> list[str]:
        words = ", ".join([wording.level_set(levels[:count])[1:-1], *more(count)])
        return wrap(words, LABEL, LABEL_WIDTH, LABEL_LINES + 1)

    most = min(len(levels), LISTED_LEVELS)
    if len(lines := naming(most)) > LABEL_LINES:
        count = bisect(range(1, most), LABEL_LINES, key=lambda count: len(naming(count)))
        first = wrap(wording.plain(levels[0]), LABEL, LABEL_WIDTH, LABEL_LINES - 1)
        lines = naming(count) if count else first + more(1)
    return "\n".join(lines)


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


class _Bar(NamedTuple):
    stretches: list[tuple[float, float, str]]  # start, length and colour
    dot: float | None


def draw_cards(scene: Scene) -> dict[int, Card]:
    bars: list[_Bar | None] = [None] * len(scene.boxes)
    if scene.is_counted:
        owner, start, length, colour, dots = scene.key.bars(scene.nodes)
        stretches = list(zip(start.tolist(), length.tolist(), strings.to_list(colour), strict=True))
        starts = np.searchsorted(owner, np.arange(len(scene.nodes) + 1))
        for i in range(len(scene.nodes)):
            bars[i] = _Bar(stretches[starts[i] : starts[i + 1]], None if dots is None else dots[i])
    words = map(Faces._make, zip(*map(strings.to_list, faces(scene)), strict=True))
    cards = map(_card, words, bars, scene.thickness.tolist(), scene.is_given.tolist())
    return dict(zip(scene.boxes.tolist(), cards, strict=True))


def _card(face: Faces, bar: _Bar | None, thickness: float, is_given: bool) -> Card:
    label, title, caption = face.label.splitlines(), face.title.splitlines(), face.caption.splitlines()
    inner = max(
        MIN_WIDTH, *(width(text, CAPTION) for text in caption), *(width(text, TITLE) for text in title)
    )
    outer, bar_y = inner + 2 * PAD, PAD + len(title) * TITLE * LEADING + 1
    height = bar_y + (BAR + len(caption) * CAPTION * LEADING + PAD if caption else 4)
    rise = len(label) * LABEL * LEADING + 4 if label else 0
    lines = [
        *(Line(text, 0, (i + 0.9) * LABEL * LEADING - rise, LABEL) for i, text in enumerate(label)),
        *(Line(text, 0, PAD + 12 + i * TITLE * LEADING, TITLE, INK, True) for i, text in enumerate(title)),
        *(
            Line(text, 0, bar_y + BAR + i * CAPTION * LEADING, CAPTION, MUTED)
            for i, text in enumerate(caption, 1)
        ),
    ]
    edge, shapes = f' rx="6" stroke="{face.edge}"' + ' stroke-width="2"' * is_given, ""
    if face.fold:
        for step in (6, 3):
            shapes += rect(-outer / 2 + 1.5 * step, step, outer - 3 * step, height, face.fill, edge)
        lines.append(Line(face.fold, 0, height + 18, CAPTION, MUTED))
    shapes += rect(-outer / 2, 0, outer, height, face.fill, edge + ' class="box"')
    if bar:
        shapes += _draw_bar(bar, -inner / 2, bar_y, inner)
    extent = max(outer, *(width(line.text, line.size) for line in lines))
    return Card(extent, rise, height, height + 20 * bool(face.fold), face.colour, thickness, shapes, lines)


def _draw_bar(bar: _Bar, x: float, y: float, wide: float) -> str:
    stretches = "".join(
        rect(x + wide * start, y, wide * length, BAR, fill) for start, length, fill in bar.stretches
    )
    if bar.dot is None:
        return rect(x, y, wide, BAR, FAINT) + stretches
    dot = f'<circle cx="{x + wide * bar.dot:.1f}" cy="{y + BAR / 2:.1f}" r="2.5" fill="#fff" stroke="{INK}"/>'
    return rect(x, y + 2.5, wide, BAR - 5, FAINT) + stretches + dot


def rect(x: float, y: float, width: float, height: float, fill: str, extra: str = "") -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{fill}"{extra}/>'
