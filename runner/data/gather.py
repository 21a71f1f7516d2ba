"""Collect a source's batches in little memory, and set apart the rows that are not data."""

from collections.abc import Collection
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runner.data.cells import Cells, as_text, check_size, is_text
from runner.data.columns import tidy
from runner.data.config import DatasetConfig
from runner.data.phrases import count

TOTALS = {"total", "totals", "grand total", "sum", "合计", "总计", "合計", "總計"}


def gather(cells: Cells, config: DatasetConfig, spelt: Collection[str]) -> dict[str, pa.ChunkedArray]:
    """Every column. Measurements are parsed as they arrive, unless their spelling is needed (`spelt`)."""
    check_size(cells.declared_rows, len(cells.names))
    chunks: dict[str, list[pa.Array]] = {name: [] for name in cells.names}
    measured: set[str] | None = None
    rows = 0
    for batch in cells.batches:
        rows += len(batch)
        check_size(rows, len(chunks))
        columns = dict(zip(cells.names, batch.columns, strict=True))
        if measured is None:
            plain = cells.decimal == "." and not config.decimal and config.missing is None
            measured = {n for n, c in columns.items() if plain and n not in spelt and _is_measured(c)}
        for name, column in columns.items():
            chunks[name] += [(_parsed(column) if name in measured else column).combine_chunks()]
    return {name: _joined(parts) for name, parts in chunks.items()}


def _is_measured(column: pa.ChunkedArray) -> bool:
    head = column[:100]
    return is_text(head) and len(pc.unique(head.filter(pc.match_substring(as_text(head), ".")))) > 50


def _parsed(text: pa.ChunkedArray) -> pa.ChunkedArray:
    with suppress(pa.ArrowInvalid):
        text[:20].cast(pa.float64())  # a cast that fails on every cell is slow
        return text.cast(pa.float64())
    return text


def _joined(chunks: list[pa.Array]) -> pa.ChunkedArray:
    mixed = len({chunk.type for chunk in chunks}) > 1
    return pa.chunked_array([as_text(chunk) for chunk in chunks] if mixed else chunks)


def data_rows(columns: dict[str, pa.ChunkedArray], cells: Cells) -> np.ndarray:
    """A mask that is false for empty rows, repeats of the header, and totals or notes below the table."""
    first = next(iter(columns.values()))
    empty, repeated = np.ones(len(first), bool), np.full(len(first), cells.header and len(columns) > 1)
    blank = DatasetConfig(missing=[])
    for name, column in columns.items():
        if not empty.any() and not repeated.any():
            break
        column = tidy(column, blank)
        empty &= np.asarray(column.is_null())
        repeated &= is_text(column) and np.asarray(pc.equal(column, name).fill_null(False))
    if repeated.any():
        cells.notes.append(f"Left out {count(repeated.sum(), 'row')} repeating the header.")
    keep = ~(empty | repeated)
    for row in np.flatnonzero(keep)[:0:-1][:10]:
        label, *rest = (column[row].as_py() for column in columns.values())
        is_total = str(label).strip(":： ").lower() in TOTALS
        is_note = isinstance(label, str) and len(rest) > 1 and all(cell is None for cell in rest)
        if not (is_total or is_note) or pc.sum(pc.equal(first, label)).as_py() > 1:
            break
        keep[row] = False
        cells.notes.append(f"Left out a row below the table: {label[:40]!r}.")
    return keep
