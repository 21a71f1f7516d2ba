"""A report's chart as an SVG file of its own, with a title, markers, a legend and its font."""

import math
import re
import textwrap
from functools import lru_cache
from html import escape

import numpy as np
from numpy.typing import ArrayLike, NDArray

import trees
from runner.artifacts.report.chart import BOTTOM, HEIGHT, LEFT, RIGHT, TOP, WIDTH, Axis, Chart

INK = "#1c2430"
LINE = 16  # pixels between lines of text
CIRCLE = "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0"
SQUARE = "m-3.5-3.5h7v7h-7z"
MARKERS = (CIRCLE, SQUARE, "m0-5l4.5 8h-9z", "m0-5l5 5-5 5-5-5z", "m0 5l4.5-8h-9z")  # paths from the centre
RING = "m-8 0a8 8 0 1 0 16 0a8 8 0 1 0-16 0"
FRAME = "m-10-10h20v20h-20z"
DASHES = "m-9 0h5m2 0h5m2 0h5"


class Plot(Chart):
    def __init__(self, x: Axis, y: Axis) -> None:
        super().__init__(x, y)
        self.legend: list[tuple[str, str, str]] = []  # a marker, its paint and its name

    def markers(self, x: ArrayLike, y: ArrayLike, marker: str, colour: str, name: str = "") -> None:
        hollow = marker in (RING, FRAME, DASHES)
        paint = f'fill="none" stroke="{colour}"' if hollow else f'fill="{colour}" fill-opacity="0.85"'
        places = zip(self.x.place(x, LEFT, RIGHT), self.y.place(y, BOTTOM, TOP), strict=True)
        self.marks += [f'<path d="M{across:.1f} {up:.1f}{marker}" {paint}/>' for across, up in places]
        if name:
            self.legend.append((marker, paint, name))

    def dashes(self, x: ArrayLike, y: ArrayLike, colour: str, name: str) -> None:
        self.guide(x, y, colour)
        self.markers([], [], DASHES, colour, name)

    def document(self, title: str) -> str:
        parts, bottom = [str(self.svg())], HEIGHT
        for marker, paint, name in self.legend:
            parts.append(f'<path d="M24 {bottom + 12}{marker}" {paint}/>')
            for line in wrapped(name, WIDTH - 50):
                bottom += LINE
                parts.append(text(42, bottom, line))
            bottom += 4
        return document(title, "".join(parts), WIDTH, bottom + 8)


def document(title: str, body: str, width: float, height: float) -> str:
    lines = wrapped(title, width - 60)
    top = LINE * len(lines) + 6
    heading = "".join(text(8, LINE * n, line, 'font-size="14"') for n, line in enumerate(lines, 1))
    content = f'{heading}<g transform="translate(0 {top})">{body}</g>'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height + top:.0f}" '
        f'viewBox="0 0 {width:.0f} {height + top:.0f}" font-family="gaintree, sans-serif" font-size="12" '
        f'fill="{INK}"><style>{_font_face(frozenset(c for c in content if not c.isascii()))}</style>'
        '<rect width="100%" height="100%" fill="#fff"/>'
        + re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", content)  # XML has no way to write these
        + "</svg>\n"
    )


@lru_cache(maxsize=16)
def _font_face(characters: frozenset[str]) -> str:
    return trees.font_face("".join(characters))


def text(x: float, y: float, words: str, extra: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {extra}>{escape(words)}</text>'


def text_width(words: str) -> float:
    """In pixels, a little more than the font takes."""
    return sum(6.8 if character.isascii() else 12 for character in words)


def wrapped(words: str, width: float) -> list[str]:
    fitting = int(width * len(words) / text_width(words)) if words else 1
    return textwrap.wrap(words, fitting, max_lines=4, placeholder=" …")


def is_wide(values: NDArray) -> bool:
    return bool(values.min() > 0 and values.max() > 15 * values.min())


def axis_for(title: str, values: NDArray) -> Axis:
    """Logarithmic if the values are positive and far apart."""
    if not is_wide(values):
        return Axis.linear(title, values, least_step=float((values % 1 == 0).all()))
    low, high = values.min(), values.max()
    steps = (1, 2, 5) if high < 60 * low else (1, 3) if high < 600 * low else (1,)
    powers = np.arange(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    ticks = [step * 10.0**power for power in powers[:: 1 + len(powers) // 8] for step in steps]
    labels = {tick: f"{tick:,.6g}" for tick in ticks if 0.85 * low <= tick <= 1.15 * high}
    return Axis(title, 0.85 * low, 1.15 * high, labels, log=True)
