"""Numbers, dates, names and levels in words."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from trees.data.schema import Level
from trees.inspection import strings
from trees.inspection.strings import Strings
from trees.kernels.records import Array

SHORT_LEVELS = 12  # the most levels that a short list names
_CONTROLS = {
    code: ascii(chr(code))[1:-1] for code in (*range(32), *range(127, 160), 0x2028, 0x2029, 0xFFFE, 0xFFFF)
}


def number(x: float) -> str:
    """The shortest text that reads back as exactly `x`."""
    return repr(float(x) + 0.0).removesuffix(".0")


def numbers(values: Array) -> Strings:
    """`number` of every value. Arrow is several times faster, and agrees where neither needs an exponent."""
    size = np.abs(values)
    exponent = ((size < 1e-4) & (size > 0)) | (size >= 1e10)
    return strings.replace(strings.of(values + 0.0), exponent, strings.each(number, values[exponent]))


def rounded(x: float, digits: int = 6) -> str:
    """`x` to so many significant digits, keeping all those before the point."""
    text = "%.*g" % (digits, x + 0.0)  # noqa: UP031 (twice as fast as a nested format)
    return f"{x:.0f}" if "e" in text and 1 <= abs(x) < 1e15 else text


def amount(rows: float) -> str:
    """A number of rows, which weights and missing values can make fractional."""
    return rounded(rows, 3) if rows < 1 else f"{rows:.2f}".rstrip("0").removesuffix(".")


def rows(size: float) -> str:
    return "1 row" if size == 1 else f"{amount(size)} rows"


def percent(share: float) -> str:
    """Three digits, and above 99% two of what is left, so that 99.997% and 99.96% differ."""
    digits = 3
    if 1e-12 < 1 - share < 0.01:
        digits = 1 - math.floor(math.log10(1 - share))
    return f"{100 * share:.{digits}g}%" if share >= 1e-6 or not share else "<0.0001%"


def date(seconds: float) -> str:
    """Seconds since 1970 as an ISO date, with the time of day unless that is midnight."""
    whole = math.floor(seconds)
    return moment(whole * 10**6 + round((seconds - whole) * 1e6))


def moment(microseconds: int) -> str:
    text = str(np.datetime64(microseconds, "us")).replace("T", " ")
    return text.removesuffix(".000000").removesuffix(" 00:00:00")


def plain(value: Any) -> str:
    """A name, level or label as the user spelt it, kept on one line and never invisible."""
    text = str(value)
    if not text.isprintable():
        text = text.translate(_CONTROLS).encode(errors="backslashreplace").decode()
    return text if text and text == text.strip() else f'"{text}"'


def level_names(levels: Sequence[Level], short: bool) -> list[str]:
    if short and len(levels) > SHORT_LEVELS:
        return [*map(plain, levels[: SHORT_LEVELS - 2]), f"... {len(levels) - SHORT_LEVELS + 2} more"]
    return [plain(level) for level in levels]


def level_set(levels: Sequence[Level], short: bool = False) -> str:
    names = [f'"{name}"' if ", " in name else name for name in level_names(levels, short)]
    return "{" + ", ".join(names) + "}"


def clip(text: str, limit: int = 120) -> str:
    """At most `limit` characters. The middle goes, because names often differ only at the end."""
    if len(text) <= limit:
        return text
    tail = limit // 2
    return f"{text[: limit - tail - 1]}…{text[-tail:]}"


def shorten(names: Sequence[str], limit: int) -> list[str]:
    """The names clipped to about `limit` characters, but never so that two which differ look the same."""
    alike = defaultdict(set)
    for name in names:
        alike[clip(name, limit)].add(name)
    shortened = {}
    for clipped, group in alike.items():
        if len(group) == 1:
            shortened[group.pop()] = clipped
            continue
        # Skip to just before the first difference. Names that still look the same stay whole.
        first, last, head = min(group), max(group), limit // 3
        shared = next(i for i in range(len(last)) if first[i : i + 1] != last[i])
        start = max(shared - limit // 8, head)
        cut = {name: f"{name[:head]}…{clip(name[start:], limit - head - 1)}" for name in group}
        shortened |= cut if len(set(cut.values())) == len(cut) else {name: name for name in group}
    return [shortened[name] for name in names]
