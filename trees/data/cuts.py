"""Allow a column only some thresholds.

Its values are rounded up to the next threshold allowed. Two rows then differ just when an allowed
threshold parts them, so the ordinary search is exact among those.
"""

from collections.abc import Sequence
from fractions import Fraction
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from trees.data.encoding import encode_column
from trees.data.schema import Feature
from trees.errors import InputError
from trees.kernels.records import Array


class Multiples(NamedTuple):
    """The multiples of a step as people write them: 0.3, and not 3 * 0.1."""

    numerator: float
    denominator: float

    def _multiple(self, k: Array) -> Array:
        return k * self.numerator / self.denominator

    def ceil(self, values: Array) -> Array:
        k = np.rint(values * self.denominator / self.numerator)
        return self._multiple(k + (self._multiple(k) < values)) + 0.0

    def floor(self, values: Array) -> Array:
        return -self.ceil(-values) + 0.0


class Listed(NamedTuple):
    thresholds: tuple[float, ...]  # ascending

    def ceil(self, values: Array) -> Array:
        beyond = self.thresholds[-1] + max(1.0, abs(self.thresholds[-1]))
        raised = np.array([*self.thresholds, beyond])[np.searchsorted(self.thresholds, values)]
        return np.where(np.isnan(values), np.nan, raised)

    def floor(self, values: Array) -> Array:
        return np.array([-np.inf, *self.thresholds])[np.searchsorted(self.thresholds, values, side="right")]


Cuts = Multiples | Listed


def read_cuts(feature: Feature, given: Any, values: Array) -> Cuts:
    """`given` is a step or a list, and `values` the column."""
    about = f"The cuts of {feature.name!r}"
    if feature.kind == "category":
        raise InputError(f"cuts names {feature.name!r}, which holds levels. Cuts are for numbers and dates.")
    if isinstance(given, Sequence | np.ndarray | pd.Index | pd.Series) and not isinstance(given, str):
        listed = encode_column(feature, pd.Series(list(given), dtype=object))
        if not len(listed) or not np.isfinite(listed).all():
            raise InputError(f"{about} must list at least one threshold, and only finite ones.")
        return Listed(tuple(np.unique(listed).tolist()))
    if feature.kind == "date":
        raise InputError(f"{about} must be a list of dates, not {given!r}.")
    if isinstance(given, bool) or not isinstance(given, Real) or not 0 < float(given) < np.inf:
        raise InputError(f"{about} must be a step above 0 or a list of thresholds, not {given!r}.")
    step = Fraction(str(given))
    if max(step.denominator, np.nanmax(np.abs(values), initial=1) * step.denominator) > 2**52:
        raise InputError(f"{about} have a step, {given!r}, that is finer than the column's numbers can hold.")
    return Multiples(float(step.numerator), float(step.denominator))
