"""Literals and conditions in SQL, written so that a database reads exactly what the tree holds."""

import math
import re
from collections import Counter
from decimal import Decimal
from functools import cache

import numpy as np

from trees.data.schema import Feature, Level
from trees.errors import InputError
from trees.export.columns import EXACT_INTEGERS, check_spellings, column_type
from trees.export.sql.dialects import Dialect
from trees.inspection import wording
from trees.kernels.records import KNOWN, MULTIWAY, REVERSED, SUBSET, THRESHOLD
from trees.tree.formulas import Formula
from trees.tree.split import Split, Test
from trees.tree.tree import Tree

_FIRST_DATE, _LAST_DATE = -62135596800, 253402300799  # the years 1 to 9999, in seconds since 1970
_TYPED = re.compile(r"true|false|yes|no|[tfyn]|[-+]?[0-9.]+", re.IGNORECASE)


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the NUL character in {text!r}. Export to Python instead.")
    return text


class _Column:
    """A feature in one dialect."""

    def __init__(self, feature: Feature, dialect: Dialect) -> None:
        name, held = dialect.name(_without_nul(feature.name)), column_type(feature)
        # A database may have loaded such text as booleans or numbers, which it would spell otherwise.
        typed = held == "text" and all(_TYPED.fullmatch(str(level)) for level in feature.levels)
        self.stored = (
            name if held == "code" or (typed and dialect.coerces) else getattr(dialect, held).format(name)
        )
        self.value = dialect.without_nan.format(self.stored) if held == "number" else self.stored
        self.nullable = self.value if held in ("number", "date") else name  # NULL where it is missing
        self.as_text = held == "text" and not dialect.untyped
        if self.as_text:
            check_spellings(feature)


class Terms:
    """Writes the pieces of one tree in one dialect."""

    def __init__(self, tree: Tree, dialect: Dialect) -> None:
        self.dialect, features = dialect, tree.schema.features
        self.text = cache(lambda text: dialect.literal(_without_nul(text)))
        self.columns = {j: _Column(features[j], dialect) for j in tree.used_columns.tolist()}
        self.labels = [] if tree.classes is None else list(map(self.literal, tree.classes.tolist()))
        spellings = Counter(name.lower() for name in tree.schema.names)
        for j in self.columns if dialect.ignores_case else ():
            if spellings[features[j].name.lower()] > 1:
                raise InputError(
                    f"Column {features[j].name!r} differs from another only in case, which this database "
                    "ignores in names. Rename one, and fit again."
                )

    def literal(self, value: Level) -> str:
        if isinstance(value, bool):
            return "TRUE" if value else "FALSE"
        if isinstance(value, float):
            return self.real(value, self.dialect.exponent)
        return str(value) if isinstance(value, int) else self.text(str(value))

    def real(self, x: float, exponent: bool = True) -> str:
        """A literal that reads back as exactly `x`.

        SQLite's parser errs where a decimal lies almost halfway between two floats, so those get more
        digits, and it errs on tiny numbers, so those are scaled by a power of two.
        """
        text = repr(x)
        if self.dialect.sloppy:
            if 0 < abs(x) < 1e-250:
                return f"({self.real(x * 2.0**400)} * {self.real(2.0**-400)})"
            if len(text) > 15 or float(abs(Decimal(text) - Decimal(x))) > 0.49 * math.ulp(x):
                text, exponent = f"{x:#.18g}".removesuffix("."), True
        return text + "e0" if exponent and "e" not in text else text

    def _moment(self, test: Test) -> str:
        """The last microsecond that is not past the threshold."""
        if not _FIRST_DATE <= test.threshold <= _LAST_DATE:
            raise InputError(f"SQL cannot hold the dates of {test.feature.name!r}. Export to Python instead.")
        last = math.floor(test.threshold * 1e6)
        while last / 1e6 <= test.threshold:
            last += 1
        while last / 1e6 > test.threshold:
            last -= 1
        text = str(np.datetime64(last, "us")).replace("T", " ")
        return self.dialect.moment.format(text=text, microseconds=last)

    def _among(self, column: _Column, levels: tuple[Level, ...], negated: bool = False) -> str:
        listed = [self.text(str(level)) if column.as_text else self.literal(level) for level in levels]
        if len(listed) == 1:
            return f"{column.value} {'<>' if negated else '='} {listed[0]}"
        return f"{column.value} {'NOT IN' if negated else 'IN'} ({', '.join(listed)})"

    def names(self, test: Test, branch: int) -> str:
        """True where a test names a branch."""
        column = self.columns[test.column]
        if test.kind == KNOWN:
            return f"{column.nullable} IS NOT NULL"
        if test.kind not in (THRESHOLD, REVERSED):
            return self._among(column, test.groups[branch])
        relation = wording.relation(test, branch)
        value = column.stored if relation == "<=" else column.value  # a NaN is at most no threshold anyway
        if test.feature.kind == "date":
            return f"{value} {relation} {self._moment(test)}"
        if abs(test.threshold) >= EXACT_INTEGERS:  # round large integers to floats, as the tree does
            value += " + 0e0"
        return f"{value} {relation} {self.real(test.threshold, self.dialect.exponent)}"

    def way(self, split: Split) -> str:
        """The branch, STOP or SPREAD that a split gives a row."""
        cases = [
            f"WHEN {self.names(test, branch)} THEN {branch}"
            for test in (split.test, *split.surrogates)
            for branch in range(wording.named_branches(test))
        ]
        otherwise = split.unseen if split.test.kind in (SUBSET, MULTIWAY) else split.missing
        if otherwise != split.missing:
            cases.append(f"WHEN {self.columns[split.test.column].nullable} IS NULL THEN {split.missing}")
        return f"CASE {' '.join(cases)} ELSE {otherwise} END"

    def takes(self, split: Split, wanted: int) -> str:
        """True where a split gives a row this branch, STOP or SPREAD; false or NULL elsewhere."""
        if split.surrogates:
            return f"{self.way(split)} = {wanted}"
        test, column, either = split.test, self.columns[split.test.column], []
        if wanted == split.unseen and test.kind in (SUBSET, MULTIWAY):
            others = tuple(level for b, group in enumerate(test.groups) if b != wanted for level in group)
            known = f"{column.nullable} IS NOT NULL"
            either.append(self._among(column, others, negated=True) if others else known)
        elif 0 <= wanted < wording.named_branches(test):
            either.append(self.names(test, wanted))
        if wanted == split.missing:
            either.append(f"{column.nullable} IS NULL")
        return f"({' OR '.join(either)})" if len(either) > 1 else "".join(either) or "1 = 0"

    def formula(self, formula: Formula) -> str:
        """A model tree's answer at a node."""
        if not formula.terms:
            return self.real(min(max(formula.intercept, formula.low), formula.high))
        parts = [self.real(formula.intercept)]
        for term in formula.terms:
            column, coefficient = self.columns[term.column], self.real(term.coefficient)
            if term.levels:
                parts.append(f"CASE WHEN {self._among(column, term.levels)} THEN {coefficient} ELSE 0e0 END")
            else:
                filled = f"COALESCE({column.value}, {self.real(term.fill)})"
                parts.append(f"{coefficient} * {self._clip(filled, term.low, term.high)}")
        return self._clip(" + ".join(parts), formula.low, formula.high)

    def _clip(self, x: str, low: float, high: float) -> str:
        return self.dialect.clip.format(x=x, low=self.real(low), high=self.real(high))
