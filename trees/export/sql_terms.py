"""Literals and conditions in SQL, written so that a database reads exactly what the tree holds."""

import math
from decimal import Decimal

import numpy as np

from trees.data.schema import Level
from trees.errors import InputError
from trees.inspection import wording
from trees.kernels.records import KNOWN, MULTIWAY, REVERSED, SUBSET, THRESHOLD
from trees.tree.split import Split, Test

_FIRST_DATE, _LAST_DATE = -62135596800, 253402300799  # the years 1 to 9999, in seconds since 1970


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the NUL character in {text!r}. Export to Python instead.")
    return mark + text.replace(mark, mark * 2) + mark


def column(test: Test) -> str:
    return _quoted(test.feature.name, '"')


def literal(value: Level) -> str:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float):
        return real(value)
    return str(value) if isinstance(value, int) else _quoted(str(value), "'")


def real(x: float) -> str:
    """A literal that reads back as exactly `x`, although SQLite's parser can be one bit out.

    It errs where a decimal lies almost halfway between two floats, so those get more digits, and it
    errs on tiny numbers, so those are scaled by a power of two. An exponent keeps other databases
    from reading many digits as a fixed-point number.
    """
    if 0 < abs(x) < 1e-250:
        return f"({real(x * 2.0**400)} * {real(2.0**-400)})"
    text = repr(x)
    if len(text) > 15 or float(abs(Decimal(text) - Decimal(x))) > 0.49 * math.ulp(x):
        text = f"{x:#.18g}".removesuffix(".")
        return text if "e" in text else text + "e0"
    return text


def _timestamp(test: Test) -> str:
    """The last microsecond that is not past the threshold."""
    if not _FIRST_DATE <= test.threshold <= _LAST_DATE:
        raise InputError(f"SQL cannot hold the dates of {test.feature.name!r}. Export to Python instead.")
    last = math.floor(test.threshold * 1e6)
    while last / 1e6 <= test.threshold:
        last += 1
    while last / 1e6 > test.threshold:
        last -= 1
    return f"'{str(np.datetime64(last, 'us')).replace('T', ' ')}'"


def _among(name: str, levels: tuple[Level, ...], negated: bool = False) -> str:
    if len(levels) == 1:
        return f"{name} {'<>' if negated else '='} {literal(levels[0])}"
    return f"{name} {'NOT IN' if negated else 'IN'} ({', '.join(map(literal, levels))})"


def names(test: Test, branch: int) -> str:
    """True where a test names a branch."""
    name = column(test)
    if test.kind == KNOWN:
        return f"{name} IS NOT NULL"
    if test.kind not in (THRESHOLD, REVERSED):
        return _among(name, test.groups[branch])
    relation = wording.relation(test, branch)
    if test.feature.kind == "date":
        return f"{name} {relation} {_timestamp(test)}"
    if abs(test.threshold) >= 2**53:  # round large integers to floats, as the tree does
        name += " + 0e0"
    return f"{name} {relation} {real(test.threshold)}"


def way(split: Split) -> str:
    """The branch, STOP or SPREAD that a split gives a row."""
    cases = [
        f"WHEN {names(test, branch)} THEN {branch}"
        for test in (split.test, *split.surrogates)
        for branch in range(wording.named_branches(test))
    ]
    otherwise = split.unseen if split.test.kind in (SUBSET, MULTIWAY) else split.missing
    if otherwise != split.missing:
        cases.append(f"WHEN {column(split.test)} IS NULL THEN {split.missing}")
    return f"CASE {' '.join(cases)} ELSE {otherwise} END"


def takes(split: Split, wanted: int) -> str:
    """True where a split gives a row this branch, STOP or SPREAD; false or NULL elsewhere."""
    if split.surrogates:
        return f"{way(split)} = {wanted}"
    test, either = split.test, []
    if wanted == split.unseen and test.kind in (SUBSET, MULTIWAY):
        others = tuple(level for b, group in enumerate(test.groups) if b != wanted for level in group)
        either.append(_among(column(test), others, negated=True) if others else f"{column(test)} IS NOT NULL")
    elif 0 <= wanted < wording.named_branches(test):
        either.append(names(test, wanted))
    if wanted == split.missing:
        either.append(f"{column(test)} IS NULL")
    return f"({' OR '.join(either)})" if len(either) > 1 else "".join(either) or "1 = 0"
