"""Small x-y charts as inline SVG, so that a run need not import a plotting library."""

import math
from dataclasses import dataclass, replace
from html import escape

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike, NDArray

WIDTH, HEIGHT = 420, 320
LEFT, RIGHT, TOP, BOTTOM = 68, 400, 12, 274
GREY = "#6b7480"


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: dict[float, str]
    log: bool = False

    @classmethod
    def linear(cls, title: str, values: ArrayLike, least_step: float = 0.0) -> "Axis":
        """An axis around `values`, with ticks at round numbers."""
        low, high = float(np.min(values)), float(np.max(values))
        span = max(high - low, 1e-12 * abs(high), 1e-300) if high > low else abs(high) or 1.0
        unit = 10.0 ** math.floor(math.log10(span / 5))
        step = max(next(unit * k for k in (1, 2, 5, 10, 20) if span / (unit * k) <= 6), least_step)
        low, high = low - 0.03 * span, high + 0.03 * span
        size = max(abs(low), abs(high))
        digits = max(math.floor(math.log10(size)) - math.floor(math.log10(step)) + 1, 6)
        ticks = (step * k for k in range(math.ceil(low / step), math.floor(high / step) + 1))
        return cls(title, low, high, {tick: f"{tick:,.{digits}g}" for tick in ticks})

    @classmethod
    def shares(cls, title: str, most: float = 1.0) -> "Axis":
        """An axis from nothing to `most`, in percent."""
        axis = cls.linear(title, [0, most])
        return replace(axis, ticks={tick: f"{100 * tick:g}%" for tick in axis.ticks})

    @classmethod
    def counts(cls, title: str, least: int, most: int) -> "Axis":
        """An axis of whole numbers, logarithmic when it is long."""
        if most <= 30 or most < 10 * least:
            return cls.linear(title, [least, most], least_step=1)
        steps = (1, 2, 5) if most <= 300 * least else (1,)
        ticks = (k * 10**power for power in range(len(str(most))) for k in steps)
        labels = {float(tick): f"{tick:,}" for tick in ticks if least <= tick <= most}
        return cls(title, least * 0.85, most * 1.15, labels, log=True)

    def place(self, values: ArrayLike, start: float, stop: float) -> NDArray[np.float64]:
        scale = np.log if self.log else np.asarray
        low, high = scale(self.low), scale(self.high)
        return start + (stop - start) * (scale(np.atleast_1d(values)) - low) / (high - low)


class Chart:
    """Marks are added in data units and drawn in that order."""

    def __init__(self, x: Axis, y: Axis) -> None:
        self.x, self.y = x, y
        self.marks: list[str] = []

    def _points(self, x: ArrayLike, y: ArrayLike) -> list[str]:
        across, up = np.broadcast_arrays(self.x.place(x, LEFT, RIGHT), self.y.place(y, BOTTOM, TOP))
        return [f"{a:.1f} {b:.1f}" for a, b in zip(across.tolist(), up.tolist(), strict=True)]

    def _stroke(self, path: str, colour: str, width: float, extra: str = "") -> None:
        self.marks.append(
            f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width:.1f}" {extra}/>'
        )

    def line(self, x: ArrayLike, y: ArrayLike, colour: str) -> None:
        self._stroke("M" + "L".join(self._points(x, y)), colour, 1.8, 'stroke-linejoin="round"')

    def curve(self, x: NDArray[np.float64], y: NDArray[np.float64], colour: str) -> None:
        """A line through any number of points, less those that share a pixel with the one before."""
        across, up = self.x.place(x, LEFT, RIGHT).round(), self.y.place(y, BOTTOM, TOP).round()
        moved = (np.diff(across, prepend=-1) != 0) | (np.diff(up, prepend=-1) != 0)
        self.line(x[moved], y[moved], colour)

    def box(self, x: tuple[float, float], y: tuple[float, float], colour: str, opacity: float) -> None:
        (left, right), (bottom, top) = self.x.place(x, LEFT, RIGHT), self.y.place(y, BOTTOM, TOP)
        self.marks.append(
            f'<path d="M{left:.1f} {top:.1f}H{right:.1f}V{bottom:.1f}H{left:.1f}Z" fill="{colour}" '
            f'fill-opacity="{opacity:.2f}" stroke="#3b4452" stroke-width="0.7"/>'
        )

    def label(self, x: tuple[float, float], y: tuple[float, float], text: str) -> None:
        """Write in the top right corner of a box, if there is room."""
        (left, right), (bottom, top) = self.x.place(x, LEFT, RIGHT), self.y.place(y, BOTTOM, TOP)
        if right - left > 7 * len(text) + 6 and bottom - top > 15:
            self.marks.append(
                f'<text x="{right - 3:.1f}" y="{top + 12:.1f}" text-anchor="end" font-size="11" '
                f'stroke="#fff" stroke-width="2" paint-order="stroke">{escape(text)}</text>'
            )

    def guide(self, x: ArrayLike, y: ArrayLike, colour: str = GREY) -> None:
        self._stroke("M" + "L".join(self._points(x, y)), colour, 1.2, 'stroke-dasharray="4 4"')

    def dots(self, x: ArrayLike, y: ArrayLike, colour: str, size: float = 5, opacity: float = 1) -> None:
        dots = "".join(f'<path d="M{point}h0"/>' for point in self._points(x, y))
        self.marks.append(
            f'<g stroke="{colour}" stroke-width="{size}" stroke-opacity="{opacity}" stroke-linecap="round">'
            f"{dots}</g>"
        )

    def bars(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, width: float = 1) -> None:
        ends = zip(self._points(x, low), self._points(x, high), strict=True)
        self._stroke("".join(f"M{start}L{stop}" for start, stop in ends), colour, width)

    def svg(self) -> Markup:
        frame = []
        for tick, text in self.x.ticks.items():
            x = self.x.place(tick, LEFT, RIGHT)[0]
            frame.append(f'<path d="M{x:.1f} {TOP}V{BOTTOM}" stroke="#e8ebee"/>')
            frame.append(f'<text x="{x:.1f}" y="{BOTTOM + 16}"{_squeezed(text)}>{text}</text>')
        for tick, text in self.y.ticks.items():
            y = self.y.place(tick, BOTTOM, TOP)[0]
            frame.append(f'<path d="M{LEFT} {y:.1f}H{RIGHT}" stroke="#e8ebee"/>')
            frame.append(
                f'<text x="{LEFT - 6}" y="{y + 4:.1f}" text-anchor="end"{_squeezed(text)}>{text}</text>'
            )
        across, up = escape(self.x.title), escape(self.y.title)
        return Markup(
            f'<svg width="{WIDTH}" height="{HEIGHT}" viewBox="0 0 {WIDTH} {HEIGHT}" role="img" '
            f'aria-label="{up} against {across}" font-size="12" text-anchor="middle" fill="#3b4452">'
            f'{"".join(frame)}<path d="M{LEFT} {TOP}V{BOTTOM}H{RIGHT}" fill="none" stroke="{GREY}"/>'
            f'<text x="{(LEFT + RIGHT) / 2}" y="{HEIGHT - 8}" font-size="13">{across}</text>'
            f'<text transform="translate(13 {(TOP + BOTTOM) / 2}) rotate(-90)" font-size="13">{up}</text>'
            f"{''.join(self.marks)}</svg>"
        )


def _squeezed(text: str) -> str:
    """Keeps a long tick label clear of its neighbours."""
    return f' font-size="{96 / len(text):.1f}"' if len(text) > 8 else ""
