"""Collect a source's batches in little memory, and set apart the rows that are not data."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runner.config.dataset import DatasetConfig
from runner.data.cells import Cells, as_floats, as_text, check_size, is_numeric, is_text, says_missing
from runner.data.columns import tidy
from runner.data.numbers import plain_floats
from runner.data.phrases import count, some
from runner.data.summaries import LAST_ROWS, find_headings, find_summaries

LONG_BATCH = 100


def gather(cells: Cells, config: DatasetConfig, spelt: Collection[str]) -> dict[str, pa.ChunkedArray]:
    """Every column, as text or in its source's type. The spelling of those in `spelt` is always kept."""
    plain = cells.decimal == "." and not config.decimal and config.usual_missing
    stores = {name: Store(plain and cells.streamed and name not in spelt) for name in cells.names}
    rows = 0
    for batch in cells.batches:
        rows += len(batch)
        check_size(rows, len(stores))
        for store, column in zip(stores.values(), batch.columns, strict=True):
            store.add(column)
    pa.default_memory_pool().release_unused()
    return {name: store.column() for name, store in stores.items()}


class Store:
    """One growing column. Plain numbers are kept as floats, in memory that is freed once they are read."""

    def __init__(self, may_parse: bool) -> None:
        self.parsing = may_parse
        self.numbers = bytearray()
        self.chunks: list[pa.Array] = []

    def add(self, column: pa.ChunkedArray) -> None:
        self.parsing = self.parsing and (bool(self.numbers) or _starts_with_numbers(column))
        if self.parsing and (numbers := _parsed(column)) is not None:
            for chunk in numbers.chunks:
                self.numbers += np.asarray(chunk).data
        else:
            self.parsing = False
            self.chunks.append(column.chunk(0) if column.num_chunks == 1 else column.combine_chunks())

    def column(self) -> pa.ChunkedArray:
        """The batches in one type. A query's may differ, as when the first holds only NULL."""
        numbers = pa.array(np.frombuffer(self.numbers), from_pandas=bool(self.chunks))
        if self.numbers and self.chunks:
            with suppress(pa.ArrowInvalid):  # so that whole numbers are spelt as they were
                numbers = numbers.cast(pa.int64())
        chunks = [numbers] * bool(self.numbers) + self.chunks
        if len({chunk.type for chunk in chunks}) == 1:
            return pa.chunked_array(chunks)
        with suppress(pa.ArrowInvalid, pa.ArrowTypeError):
            return pa.concat_tables([pa.table([c], [""]) for c in chunks], promote_options="permissive")[0]
        return pa.chunked_array(map(as_text, chunks), pa.string())


def _starts_with_numbers(column: pa.ChunkedArray) -> bool:
    """A short batch says too little to go by, and has no memory to save."""
    if len(column) < LONG_BATCH or not is_text(column):
        return len(column) >= LONG_BATCH and is_numeric(column)
    head = _parsed(column[:LONG_BATCH])
    return head is not None and head.null_count < 0.9 * LONG_BATCH


def _parsed(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """The cells as floats, unless that could lose something: words, leading zeros or last digits."""
    if is_numeric(column):
        numbers = as_floats(column)
    else:
        column = as_text(column)
        if (numbers := plain_floats(column)) is None:
            column = pc.utf8_trim_whitespace(column)
            numbers = plain_floats(pc.if_else(says_missing(column), None, column))
        if numbers is None or pc.any(pc.and_(pc.greater_equal(column, "00"), pc.less(column, "0:"))).as_py():
            return None
    return numbers if column.type == pa.float64() or (pc.max(pc.abs(numbers)).as_py() or 0) < 2**53 else None


def data_rows(
    columns: dict[str, pa.ChunkedArray],
    cells: Cells,
    levels: Mapping[int, Collection[str]] | None = None,
    last: bool = True,
    keep_empty: bool = False,
) -> np.ndarray:
    """A mask that is false for empty rows, repeats of the header, summary rows and notes below the table.

    `levels` holds, by column, words known to be data; it is None for the training rows, where a row of
    other names or of units is left out too. `last` is false for a batch that others follow.
    """
    table, training, levels = list(columns.values()), levels is None, levels or {}
    empty, repeated = np.ones(len(table[0]), bool), np.full(len(table[0]), cells.header and len(table) > 1)
    headings = dict(zip(cells.names, zip_longest(cells.names, *cells.headings, fillvalue=""), strict=False))
    for name, column in columns.items():
        if not empty.any() and not repeated.any():
            break
        column = tidy(column, DatasetConfig(usual_missing=False))
        blank = np.asarray(column.is_null())
        heading = is_text(column) and np.asarray(pc.is_in(column, pa.array(headings[name])))
        empty &= blank
        repeated &= heading | (blank & ("" in headings[name]))
    repeated &= ~empty
    if repeated.any():
        cells.notes.append(f"Left out {count(repeated.sum(), 'row')} repeating the header.")
    keep = ~(empty | repeated)
    if last:
        _drop_notes(table, keep, cells, levels.get(0, ()))
    if len(summaries := find_summaries(table, keep, levels)):
        keep[summaries.index] = False
        labels = some([repr(label[:40]) for label in summaries.unique()], 4)
        cells.notes.append(f"Left out {count(len(summaries), 'summary row')}: {labels}.")
        if last:
            _drop_notes(table, keep, cells, levels.get(0, ()))
    if training and len(rows := find_headings(table, keep)):
        keep[rows] = False
        first = some([str(column[rows[0]].as_py() or "")[:40] for column in table], 5)
        cells.notes.append(f"Left out {count(len(rows), 'row')} of names or units, such as ({first}).")
    return keep | empty if keep_empty else keep


def _drop_notes(
    columns: list[pa.ChunkedArray], keep: np.ndarray, cells: Cells, levels: Collection[str]
) -> None:
    """Take from `keep` the last rows that fill only their first cell, with a phrase found nowhere else."""
    for row in np.flatnonzero(keep)[:0:-1][:LAST_ROWS]:
        label, *rest = (column[row].as_py() for column in columns)
        alone = len(rest) > 1 and all(cell in (None, "") or cell != cell for cell in rest)
        is_phrase = isinstance(label, str) and re.search(r"[^\x21-\x7e]|:", label) and label not in levels
        if not (alone and is_phrase) or pc.sum(pc.equal(columns[0], label)).as_py() > 1:
            break
        keep[row] = False
        cells.notes.append(f"Left out a row below the table: {label[:40]!r}.")
