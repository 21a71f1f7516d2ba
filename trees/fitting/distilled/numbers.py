"""Any table as finite numbers, for an estimator that reads neither text nor missing values."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from trees.data.schema import Schema
from trees.data.table import Table
from trees.kernels.records import Array

MOST_LEVELS = 32  # of a category; rarer ones get no column
STRAIGHT = 4  # standard deviations within which a number is scaled almost linearly


class Numbers(TransformerMixin, BaseEstimator):
    """Gives a column to each frequent level and to "is missing", and standardises numbers and dates.

    A missing number becomes the mean, and far outliers are drawn in without changing their order.
    """

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    def _table(self, X: Any) -> Table:
        return X if isinstance(X, Table) else Table.encoded(X, self.schema)

    def fit(self, X: Any, y: Any = None) -> Self:
        table = self._table(X)
        self.levels_: list[Array] = []  # for each column, the codes that are marked; -2 stands for missing
        self.scales_: dict[int, tuple[float, float, float]] = {}
        for j, feature in enumerate(table.schema.features):
            column = table.values[table.positions(), j]
            if feature.kind == "category":
                codes, counts = np.unique(np.nan_to_num(column, nan=-2), return_counts=True)
                self.levels_.append(
                    codes[np.argsort(-counts, kind="stable")[: 1 if len(codes) == 2 else MOST_LEVELS]]
                )
                continue
            known = column[~np.isnan(column)]
            self.levels_.append(np.array([-2] if len(known) < len(column) else []))
            if len(known):
                unit = np.abs(known).max() or 1.0  # so that no square overflows
                self.scales_[j] = unit, np.mean(known / unit), np.std(known / unit) or 1.0
        return self

    def transform(self, X: Any) -> Array:
        table = self._table(X)
        columns = []
        for j, levels in enumerate(self.levels_):
            column = table.values[table.positions(), j]
            if j in self.scales_:
                unit, mean, spread = self.scales_[j]
                standard = np.nan_to_num((column / unit - mean) / spread)
                columns.append(STRAIGHT * np.arcsinh(standard / STRAIGHT))
            columns += [np.isnan(column) if level == -2 else column == level for level in levels]
        return np.ascontiguousarray(np.array(columns, np.float32).T)
