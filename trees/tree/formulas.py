"""A linear formula for each node of a model tree, in the columns' own units."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from trees.data.schema import Feature, Level, Schema
from trees.errors import InputError
from trees.kernels.records import Array, spans

_HEAD = np.dtype([("intercept", "f8"), ("low", "f8"), ("high", "f8"), ("start", "i8"), ("stop", "i8")])
_TERM = np.dtype(
    [
        ("column", "i8"),
        ("coefficient", "f8"),
        ("low", "f8"),
        ("high", "f8"),
        ("fill", "f8"),
        ("start", "i8"),  # codes[start:stop] are the term's levels
        ("stop", "i8"),
    ]
)


class Term(NamedTuple):
    """`coefficient` times a column's number, or times 1 where its category is one of `levels`.

    A missing number counts as `fill`, and a number is clipped to `low` and `high`. A missing or unseen
    category is none of the levels. Dates have no terms.
    """

    column: int
    coefficient: float
    low: float = 0.0
    high: float = 1.0
    fill: float = 0.0
    levels: tuple[Level, ...] = ()


class Formula(NamedTuple):
    """The intercept plus the terms, clipped to `low` and `high`."""

    intercept: float
    terms: tuple[Term, ...]
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Formulas:
    """Every node's formula. Inner nodes have one too, for the rows that stop there."""

    schema: Schema
    heads: Array  # for each node; terms[start:stop] are its terms
    terms: Array
    codes: Array

    @classmethod
    def of(cls, formulas: Sequence[Formula], schema: Schema) -> "Formulas":
        """Pack one formula for each node."""
        heads = []
        terms: list[tuple] = []
        codes: list[int] = []
        for formula in formulas:
            first_term = len(terms)
            for *numbers, levels in formula.terms:
                position, first_code = schema.features[int(numbers[0])].position, len(codes)
                codes += [position[level] for level in levels]
                terms.append((*numbers, first_code, len(codes)))
            heads.append((formula.intercept, formula.low, formula.high, first_term, len(terms)))
        return cls(schema, np.array(heads, _HEAD), np.array(terms, _TERM), np.array(codes, np.int64))

    def __len__(self) -> int:
        return len(self.heads)

    @cached_property
    def n_terms(self) -> Array:
        """The number of terms in each node's formula, without the intercept."""
        return self.heads["stop"] - self.heads["start"]

    @cached_property
    def columns(self) -> Array:
        """The columns that some formula reads."""
        return np.unique(self.terms["column"][spans(self.heads["start"], self.heads["stop"])])

    def at(self, node: int) -> Formula:
        intercept, low, high, start, stop = self.heads.item(node)
        terms = []
        for *numbers, first, last in self.terms[start:stop].tolist():
            levels = self.schema.features[numbers[0]].levels
            terms.append(Term._make([*numbers, tuple(levels[code] for code in self.codes[first:last])]))
        return Formula(intercept, tuple(terms), low, high)

    def take(self, nodes: Array) -> "Formulas":
        """The formulas of these nodes, numbered in this order."""
        return Formulas(self.schema, self.heads.take(nodes), self.terms, self.codes)

    def predict(self, values: Array, rows: Array, nodes: Array) -> Array:
        """The formula of `nodes[i]` on `values[rows[i]]`, where `values` is the encoded table."""
        heads, n_terms = self.heads[nodes], self.n_terms[nodes]
        total = heads["intercept"].copy()
        for k in range(n_terms.max(initial=0)):
            which = np.flatnonzero(n_terms > k)
            total[which] += self._term_values(heads["start"][which] + k, values, rows[which])
        return total.clip(heads["low"], heads["high"])

    def _term_values(self, term: Array, values: Array, rows: Array) -> Array:
        terms = self.terms
        cell = values[rows, terms["column"][term]]
        known = ~np.isnan(cell)
        number = np.where(known, cell, terms["fill"][term]).clip(terms["low"][term], terms["high"][term])
        by_level = np.flatnonzero((terms["stop"] > terms["start"])[term])
        code = np.where(known[by_level], cell[by_level], -1).astype(np.int64)
        number[by_level] = np.isin((term[by_level] << 32) + code, self._listed)
        return terms["coefficient"][term] * number

    @cached_property
    def _listed(self) -> Array:
        """Each pair of a term and one of its levels, as one integer."""
        owner = np.repeat(np.arange(len(self.terms)), self.terms["stop"] - self.terms["start"])
        return (owner << 32) + self.codes

    def to_json(self) -> list[dict[str, Any]]:
        return [
            formula._asdict() | {"terms": [term._asdict() for term in formula.terms]}
            for formula in map(self.at, range(len(self)))
        ]

    @classmethod
    def from_json(cls, content: Any, n_nodes: int, schema: Schema) -> "Formulas":
        """Read what `to_json` wrote, and check all of it."""
        if not isinstance(content, list) or len(content) != n_nodes:
            raise InputError("there is not one formula for each node")
        formulas = []
        for item in content:
            formula = Formula(**item | {"terms": tuple(Term(**term) for term in item["terms"])})
            _check_numbers(formula.low, formula.high, formula.intercept)
            for term in formula.terms:
                _check_term(term, schema.features)
            formulas.append(formula)
        return cls.of(formulas, schema)


def _check_numbers(low: Any, high: Any, *others: Any) -> None:
    if not all(isinstance(number, int | float) and isfinite(number) for number in (low, high, *others)):
        raise InputError("a formula holds more than finite numbers")
    if low > high:
        raise InputError("a formula's range is upside down")


def _check_term(term: Term, features: tuple[Feature, ...]) -> None:
    _check_numbers(term.low, term.high, term.coefficient, term.fill)
    if not isinstance(term.column, int) or not 0 <= term.column < len(features):
        raise InputError("a formula names a feature that is not there")
    feature = features[term.column]
    if feature.kind != ("category" if term.levels else "number"):
        raise InputError("a formula's term does not suit its feature")
    if not all(level in feature.position for level in term.levels):
        raise InputError("a formula names a level that is not there")
