"""Text in pictures: wrapped to a width, then written as SVG text or as glyph outlines."""

from html import escape
from typing import NamedTuple

from trees.plot import fonts
from trees.plot.palette import INK

Breaks = tuple[tuple[str, ...], ...]  # where a line may end, best first
PROSE_BREAKS: Breaks = ((" ",), ("_", "-", "/"))
LIST_BREAKS: Breaks = ((", ", "，", "、"), *PROSE_BREAKS)


def width(text: str, size: float) -> float:
    return fonts.shape(text)[1] * size / fonts.EM


def wrap(text: str, size: float, limit: float, max_lines: int, breaks: Breaks = LIST_BREAKS) -> list[str]:
    """Break text into lines about `limit` wide at most.

    Text that is too long loses part of its last line but keeps its end, where names often differ.
    """
    rest, room = text, limit * fonts.EM / size
    lines: list[str] = []
    while rest:
        stop = _fitting(rest, room)
        if stop == len(rest):
            return [*lines, rest]
        if len(lines) + 1 == max_lines:
            half = (room - fonts.advance("…")) / 2
            return [*lines, f"{rest[: _fitting(rest, half)]}…{rest[-_fitting(rest[::-1], half) :]}"]
        stop = _break(rest, stop, breaks)
        lines.append(rest[:stop].rstrip())
        rest = rest[stop:].lstrip()
    return lines


def _fitting(text: str, room: float) -> int:
    """How many of the first characters fit in so many font units, kerning aside; at least one."""
    for count, character in enumerate(text):
        room -= fonts.advance(character)
        if room < 0:
            return max(count, 1)
    return len(text)


def _break(text: str, stop: int, breaks: Breaks) -> int:
    """The best place to end a line at or before `stop`: after an item, a word or part of a name."""
    for marks in breaks:
        found = max(text.rfind(mark, 0, stop + len(mark) - 1) for mark in marks)
        if found >= stop // 3:
            return found + 1
    return stop


class Line(NamedTuple):
    """One line of text, centred on `x` with its baseline at `y`."""

    text: str
    x: float
    y: float
    size: float
    colour: str = INK
    bold: bool = False

    def as_text(self, paint: str = "") -> str:
        """For a page that embeds the font."""
        paint = paint or self._paint(self.size)
        return (
            f'<text x="{self.x:.1f}" y="{self.y:.1f}" font-size="{self.size}" {paint}>'
            f"{escape(self.text, quote=False)}</text>"
        )

    def as_outlines(self, used: set[int]) -> str:
        """For any viewer: references to glyph outlines, which are noted in `used`."""
        glyphs, _ = fonts.shape(self.text)
        used.update(glyph for glyph, _ in glyphs)
        scale, left = self.size / fonts.EM, self.x - width(self.text, self.size) / 2
        return (
            f'<g transform="matrix({scale:g} 0 0 {-scale:g} {left:.1f} {self.y:.1f})" '
            f"{self._paint(fonts.EM)}>"
            + "".join(f'<use xlink:href="#glyph{glyph}" x="{x}"/>' for glyph, x in glyphs)
            + "</g>"
        )

    def _paint(self, em: float) -> str:
        """The font has one weight, so bold is a stroke around each glyph."""
        stroke = f' stroke="{self.colour}" stroke-width="{0.036 * em:.2g}"' if self.bold else ""
        return f'fill="{self.colour}"{stroke}'
