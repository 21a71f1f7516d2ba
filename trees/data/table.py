"""A table encoded and sorted once, for any number of fits on any of its rows."""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np

from trees.data.cuts import Cuts
from trees.data.encoding import encode, learn
from trees.data.schema import Schema
from trees.errors import InputError
from trees.kernels import sorting
from trees.kernels.records import Array, flat
from trees.kernels.state import COLUMN, Columns
from trees.threads import checkpoint, parallel_map, thread_count

ROWS_PER_BIN = 16  # a numeric column is counted rather than sorted when its values repeat this often
SMALL = 100_000  # cells that are not worth a second thread


class Table:
    """Training data prepared for growing. An estimator's own methods accept one as X.

    Only the order of each column's values is shared between the views that `take` gives, so a fit
    on one view learns nothing from the other rows. A float64 X is not copied: leave it unchanged.
    """

    def __init__(
        self, X: Any, categorical_features: Iterable[Any] | None = None, n_jobs: int | None = None
    ) -> None:
        self._prepare(*learn(X, categorical_features, n_jobs), n_jobs)

    def _prepare(self, schema: Schema, values: Array, n_jobs: int | None) -> None:
        self.schema, self.values, self.n_jobs = schema, values, n_jobs
        self.rows: Array | None = None  # None for all
        self._rounded: dict[tuple, Table] = {}  # the last result of `rounded_up`, which all views share
        threads = thread_count(n_jobs) if self.values.size > SMALL else 1
        self.columns = self._bin(threads)
        self.lists = self._sort(threads)

    @classmethod
    def from_values(cls, schema: Schema, values: Array, n_jobs: int | None = None) -> "Table":
        """A table to grow on, from a contiguous matrix that is already encoded."""
        table = cls.__new__(cls)
        table._prepare(schema, values, n_jobs)
        return table

    def rounded_up(self, cuts: dict[int, Cuts]) -> "Table":
        """The whole table, with some columns' values rounded up to their cuts."""
        key = tuple(cuts.items())
        table = self._rounded.get(key)
        if table is None:
            values = self.values.copy(order="F")
            for j, allowed in cuts.items():
                values[:, j] = allowed.ceil(values[:, j])
            self._rounded.clear()
            table = self._rounded[key] = Table.from_values(self.schema, values, self.n_jobs)
        return table

    @classmethod
    def encoded(cls, X: Any, schema: Schema, needed: Iterable[int] | None = None) -> "Table":
        """New rows, encoded as a tree's training rows were. They can be routed, but not grown on."""
        table = cls.__new__(cls)
        table.schema, table.values, table.rows = schema, encode(X, schema, needed), None
        return table

    def __len__(self) -> int:
        return len(self.values if self.rows is None else self.rows)

    def take(self, rows: Any) -> "Table":
        """A view of some rows, given as positions or a mask."""
        view = copy.copy(self)
        view.rows = self.positions()[rows]
        return view

    def whole(self) -> "Table":
        """The table that this is a view of."""
        table = copy.copy(self)
        table.rows = None
        return table

    def positions(self) -> Array:
        """Where this view's rows are in the whole table."""
        return np.arange(len(self.values)) if self.rows is None else self.rows

    def _bin(self, threads: int) -> Columns:
        """Give the categorical and few-valued columns their bins."""
        features, (n_rows, n_columns) = self.schema.features, self.values.shape
        categorical = [feature.kind == "category" for feature in features]
        numeric = np.flatnonzero(np.logical_not(categorical))
        bins: dict[int, tuple[Array, Array]] = {}  # each bin's value, and each row's bin
        if n_rows >= 16 * ROWS_PER_BIN:
            for found in parallel_map(self._find_few, np.array_split(numeric, threads), threads):
                bins |= found
        for j in np.flatnonzero(categorical).tolist():
            n_levels = len(features[j].levels)
            bins[j] = np.arange(n_levels), np.fmin(self.values[:, j], n_levels).astype(np.uint32)
        codes = np.empty((n_rows, len(bins)), np.uint32)
        bin_value = np.full(sum(len(values) + 1 for values, _ in bins.values()), np.nan)
        info, code, start = [], 0, 0
        for j in range(n_columns):
            if j in bins:
                values, numbers = bins[j]
                stop = start + len(values) + 1
                bin_value[start : stop - 1] = values
                np.add(numbers, np.uint32(start), out=codes[:, code])
                info.append(
                    (
                        0,
                        code,
                        start,
                        stop,
                        features[j].kind == "category" and not features[j].ordered,
                        True,
                        True,
                        False,
                        0,
                        0,
                    )
                )
                code, start = code + 1, stop
            else:
                info.append((j - code + 1, code, 0, 0, False, True, True, False, 0, 0))
        info.append((0, code, 0, 0, False, False, False, False, 0, 0))
        return Columns(*flat(self.values), codes, bin_value, np.array(info, COLUMN))

    def _find_few(self, which: Array) -> dict[int, tuple[Array, Array]]:
        limit = min(sorting.MAX_FEW, len(self.values) // ROWS_PER_BIN)
        values, counts = np.empty((len(which), limit)), np.empty(len(which), np.int64)
        seen = np.empty((len(which), len(self.values)), np.uint8)
        slots = np.empty(1 << sorting.HASH_BITS, np.int16)
        sorting.find_few(*flat(self.values), which, limit, slots, values, seen, counts)
        found = {}
        for c in np.flatnonzero(counts >= 0):
            order = values[c, : counts[c]].argsort()
            rank = np.full(sorting.MAX_FEW + 1, counts[c], np.uint8)
            rank[order] = np.arange(counts[c])
            found[int(which[c])] = values[c, order], rank.take(seen[c])
            self._refuse_infinity(which[c : c + 1], np.isinf(values[c, order]).any(keepdims=True))
        return found

    def _sort(self, threads: int) -> Array:
        """List the rows as they come, then in the order of each column that has no bins."""
        n_rows, info, table = len(self.values), self.columns.info, self.columns[:3]
        which = info["slot"].nonzero()[0]
        lists = np.empty((len(which) + 1, n_rows), np.uint32)
        lists[0] = np.arange(n_rows, dtype=np.uint32)
        row_mask = (1 << n_rows.bit_length()) - 1
        block = max(1, SMALL // n_rows, min(5, len(which) // (2 * threads)))  # columns packed in one pass
        blocks = [which[start : start + block] for start in range(0, len(which), block)]

        def sort(blocks: list[Array]) -> None:
            room = np.empty((min(block, len(which)), n_rows), np.uint64)
            for some in blocks:
                keys, flags = room[: len(some)], np.zeros((2, len(some)), bool)
                sorting.pack_keys(table[0].view(np.uint64), *table[1:], some, row_mask, keys, flags)
                self._refuse_infinity(some, flags[sorting.INFINITE])
                keys.sort()
                checkpoint()
                sorting.unpack_keys(*table, some, row_mask, keys, flags[sorting.LOSSY], info, lists)
                for j in some[flags[sorting.LOSSY]]:
                    lists[info["slot"][j]] = self.values[:, j].argsort()

        parallel_map(sort, [blocks[start::threads] for start in range(threads)], threads)
        return lists

    def _refuse_infinity(self, which: Array, infinite: Array) -> None:
        for j in which[infinite]:
            name = self.schema.features[j].name
            raise InputError(
                f"Column {name!r} holds infinity. Replace it with a number, or with NaN for missing."
            )
