"""A split's test in words, one at a time or for a whole array of them."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from trees.data.schema import Level
from trees.inspection import strings
from trees.inspection.strings import Strings
from trees.inspection.wording.values import date, level_names, level_set, number, numbers, plain
from trees.kernels.records import KNOWN, MULTIWAY, REVERSED, SUBSET, THRESHOLD, Array
from trees.tree.nested_keys import IS_KNOWN, IS_MISSING
from trees.tree.split import Test
from trees.tree.tree import Tree

SHORT_DIGITS = 6  # a threshold with no more is never rounded
WriteSet = Callable[[Sequence[Level]], str]


def column_names(tree: Tree, columns: Array) -> Strings:
    return strings.each(lambda column: plain(tree.schema.names[column]), columns)


def threshold(test: Test, short: bool = False) -> str:
    if test.feature.kind == "date":
        return _date(test.threshold, test.gap, short)
    return number(_rounded_down(np.array([test.threshold]), test.gap)[0] if short else test.threshold)


def thresholds(tree: Tree, tests: Array, short: bool) -> Strings:
    """`threshold` for each of many TEST records."""
    values, gaps = tests["threshold"].copy(), tests["gap"]
    is_date = np.array([feature.kind == "date" for feature in tree.schema.features], bool)[tests["feature"]]
    pairs = zip(values[is_date].tolist(), gaps[is_date].tolist(), strict=True)
    dates = strings.of([_date(value, gap, short) for value, gap in pairs])
    return strings.replace(numbers(_rounded_down(values, gaps) if short else values), is_date, dates)


def _date(value: float, gap: float, short: bool) -> str:
    units = (86400, 60, 1) if short else ()
    return date(next((value - value % unit for unit in units if value % unit <= gap), value))


def _rounded_down(values: Array, gaps: Array | float) -> Array:
    """Rounded down, a threshold is still right for every value that is written with as few digits."""
    with np.errstate(all="ignore"):  # 0 and the extremes give NaN, which is never chosen
        decimals = np.arange(4, 17)[:, None] - 1 - np.floor(np.log10(np.abs(values)))
        scale = 10 ** decimals.clip(0)
        lower = np.floor(values * scale) / scale
        # The margin absorbs the rounding of the gap itself.
        fits = (lower <= values) & (values - lower <= 0.99 * gaps)
        scale = 10 ** decimals[SHORT_DIGITS - 4]
        long = np.rint(values * scale) / scale != values
    return np.where(long & fits.any(axis=0), lower[fits.argmax(axis=0), np.arange(len(values))], values)


def last_level(test: Test) -> tuple[int, int] | None:
    """If a test cuts ordered levels in two: the position of the last lower level, and the lower branch."""
    levels = test.feature.levels
    if test.feature.ordered and len(test.groups) == 2:
        for lower in (0, 1):
            if test.groups[lower] + test.groups[1 - lower] == levels:
                return len(test.groups[lower]) - 1, lower
    return None


def named_branches(test: Test) -> int:
    """How many branches a test can name. A further one belongs to the missing values."""
    return 1 if test.kind == KNOWN else 2 if test.kind in (THRESHOLD, REVERSED) else len(test.groups)


def relation(test: Test, branch: int) -> str:
    return ">" if branch == (test.kind == THRESHOLD) else "<="


def answer(test: Test, branch: int, short: bool = False) -> str:
    """What a value must be for `test` to name `branch`: `<= 2.45`, `= red`, `in {a, b}`, `<= C`."""
    if branch >= named_branches(test):
        return IS_MISSING
    if test.kind == KNOWN:
        return IS_KNOWN
    if test.kind in (THRESHOLD, REVERSED):
        return f"{relation(test, branch)} {threshold(test, short)}"
    if cut := last_level(test):
        return f"{'<=' if branch == cut[1] else '>'} {plain(test.feature.levels[cut[0]])}"
    return among(test.groups[branch], lambda levels: level_set(levels, short))


def among(levels: Sequence[Level], write_set: WriteSet) -> str:
    return f"= {plain(levels[0])}" if len(levels) == 1 else f"in {write_set(levels)}"


def describe(test: Test, short: bool = False) -> str:
    """A whole test without its column: `<= 2.45`, `{a, b} | {c}`, `a | b | c`. Empty if there is no split."""
    if test.kind == KNOWN:
        return "known | missing"
    if test.kind in (THRESHOLD, REVERSED) or last_level(test):
        return answer(test, 0, short)
    if test.kind == MULTIWAY:
        return " | ".join(level_names([level for group in test.groups for level in group], short))
    return " | ".join(level_set(group, short) for group in test.groups) if test.kind == SUBSET else ""


def describe_all(tree: Tree, tests: Array, short: bool = False) -> Strings:
    """`describe` for each of many TEST records."""
    kind = tests["kind"].copy()
    is_cut = (kind == THRESHOLD) | (kind == REVERSED)
    others, index = read_distinct(tree, tests.take(np.flatnonzero(~is_cut)))
    is_reversed = kind[is_cut] == REVERSED
    relations = strings.where(is_reversed, "> ", "<= ") if is_reversed.any() else "<= "
    cuts = strings.join(relations, thresholds(tree, tests.compress(is_cut) if others else tests, short))
    return strings.weave(is_cut, cuts, strings.of([describe(test, short) for test in others]).take(index))


def read_distinct(tree: Tree, tests: Array) -> tuple[list[Test], Array]:
    """The different questions among TEST records without thresholds, and which of them each one asks."""
    if not len(tests):
        return [], np.empty(0, np.int64)
    levels, size = tree.levels.tobytes(), tree.levels.itemsize
    starts, stops = (
        (tests[field].astype(np.int64) * size).tolist() for field in ("level_start", "level_stop")
    )
    listed = np.array([levels[start:stop] for start, stop in zip(starts, stops, strict=True)], object)
    index = pd.factorize(listed)[0]
    for field in ("feature", "kind"):
        codes, distinct = pd.factorize(tests[field], use_na_sentinel=False)
        index = pd.factorize(index * len(distinct) + codes)[0]
    example = np.empty(index.max() + 1, np.int64)
    example[index] = np.arange(len(tests))
    return [Test.read(tests[i], tree.levels, tree.schema.features) for i in example.tolist()], index
