"""The one place where numbers, tests, branches and rules become words.

Wording is exact unless `short` is set. Then a long list of levels is cut, and a long threshold is
rounded down, but only so far that it still parts the node's training rows alike.
"""

import math
from collections.abc import Callable, Sequence
from decimal import ROUND_FLOOR, Context
from typing import Any, NamedTuple

import numpy as np

from trees.data.schema import Feature, Level
from trees.kernels.records import KNOWN, MULTIWAY, REVERSED, SUBSET, THRESHOLD
from trees.tree.split import Split, Test
from trees.tree.tree import Tree

IS_MISSING, IS_KNOWN = "is missing", "is known"
SHORT_LEVELS = 12  # the most levels that a short list names
SHORT_DIGITS = 6  # a threshold with no more is never rounded
_CONTROLS = {code: ascii(chr(code))[1:-1] for code in (*range(32), *range(127, 160), 0x2028, 0x2029)}


def number(x: float) -> str:
    """The shortest text that reads back as exactly `x`."""
    return repr(float(x) + 0.0).removesuffix(".0")


def rounded(x: float, digits: int = 6) -> str:
    """`x` to so many significant digits, keeping all those before the point."""
    if 10 ** (digits - 1) <= abs(x) < 1e15:
        return f"{x:.0f}"
    return f"{x + 0.0:.{digits}g}"


def amount(rows: float) -> str:
    """A number of rows, which weights and missing values can make fractional."""
    return rounded(rows, 3) if rows < 1 else f"{rows:.2f}".rstrip("0").removesuffix(".")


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
        text = text.translate(_CONTROLS)
    return text if text and text == text.strip() else f'"{text}"'


def level_set(levels: Sequence[Level], short: bool = False) -> str:
    names = [f'"{name}"' if ", " in name else name for name in _names(levels, short)]
    return "{" + ", ".join(names) + "}"


def _names(levels: Sequence[Level], short: bool) -> list[str]:
    if short and len(levels) > SHORT_LEVELS:
        return [*map(plain, levels[: SHORT_LEVELS - 2]), f"... {len(levels) - SHORT_LEVELS + 2} more"]
    return [plain(level) for level in levels]


def threshold(test: Test, short: bool = False) -> str:
    value = test.threshold
    if test.feature.kind == "date":
        units = (86400, 60, 1) if short else ()
        return date(next((value - value % unit for unit in units if value % unit <= test.gap), value))
    exact = number(value)
    if short and len(exact.strip("-0.")) > SHORT_DIGITS + 1:
        for digits in range(4, 17):
            # Rounded down, it is still right for every value that is written with as few digits.
            lower = float(Context(max(digits, len(str(int(abs(value))))), ROUND_FLOOR).create_decimal(exact))
            if value - lower <= 0.99 * test.gap:  # the margin absorbs the rounding of `gap` itself
                return number(lower)
    return exact


def named_branches(test: Test) -> int:
    """How many branches a test can name. A further one belongs to the missing values."""
    return 1 if test.kind == KNOWN else 2 if test.kind in (THRESHOLD, REVERSED) else len(test.groups)


def relation(test: Test, branch: int) -> str:
    return ">" if branch == (test.kind == THRESHOLD) else "<="


def answer(test: Test, branch: int, short: bool = False) -> str:
    """What a value must be for `test` to name `branch`: `<= 2.45`, `= red`, `in {a, b}`."""
    if branch >= named_branches(test):
        return IS_MISSING
    if test.kind == KNOWN:
        return IS_KNOWN
    if test.kind in (THRESHOLD, REVERSED):
        return f"{relation(test, branch)} {threshold(test, short)}"
    return _among(test.groups[branch], lambda levels: level_set(levels, short))


def _among(levels: Sequence[Level], write_set: Callable[[Sequence[Level]], str]) -> str:
    return f"= {plain(levels[0])}" if len(levels) == 1 else f"in {write_set(levels)}"


def branch_label(split: Split, branch: int, short: bool = False) -> str:
    """The words on a branch, to follow the column's name."""
    return answer(split.test, branch, short)


def describe(test: Test, short: bool = False) -> str:
    """A whole test without its column: `<= 2.45`, `{a, b} | {c}`, `a | b | c`."""
    if test.kind == KNOWN:
        return "known | missing"
    if test.kind == MULTIWAY:
        return " | ".join(_names([level for group in test.groups for level in group], short))
    if test.kind == SUBSET:
        return " | ".join(level_set(group, short) for group in test.groups)
    return answer(test, 0, short)


class Condition(NamedTuple):
    """All that a path from the root has asked of one column."""

    low: Test | None = None
    high: Test | None = None
    levels: tuple[Level, ...] | None = None
    missing: bool = False

    def narrowed(self, split: Split, branch: int) -> "Condition":
        """This condition, after also taking `branch`."""
        test, (low, high, levels, _) = split.test, self
        if branch >= named_branches(test):
            return Condition(missing=True)
        if test.kind == THRESHOLD and branch == 0:
            high = test if high is None or test.threshold < high.threshold else high
        elif test.kind == THRESHOLD:
            low = test if low is None or test.threshold > low.threshold else low
        elif test.kind != KNOWN:
            group = test.groups[branch]
            levels = group if levels is None else tuple(filter(set(levels).__contains__, group))
        return Condition(low, high, levels)

    def words(
        self,
        feature: Feature,
        short: bool = False,
        write_set: Callable[[Sequence[Level]], str] | None = None,
    ) -> str:
        name, (low, high, levels, missing) = plain(feature.name), self
        if low and high:
            return f"{threshold(low, short)} < {name} <= {threshold(high, short)}"
        if high:
            return f"{name} <= {threshold(high, short)}"
        if low:
            return f"{name} > {threshold(low, short)}"
        if levels is not None:
            return f"{name} {_among(levels, write_set or (lambda group: level_set(group, short)))}"
        return f"{name} {IS_MISSING if missing else IS_KNOWN}"


def rule(tree: Tree, node: int, short: bool = False) -> list[str]:
    """The conditions that lead to a node, one for each column, in the order first asked."""
    path = [node]
    while path[-1]:
        path.append(int(tree.parent[path[-1]]))
    asked: dict[int, Condition] = {}
    for child in reversed(path[:-1]):
        split = tree.split(int(tree.parent[child]))
        column = split.test.column
        asked[column] = asked.get(column, Condition()).narrowed(split, child - split.children.start)
    return [condition.words(tree.schema.features[column], short) for column, condition in asked.items()]
