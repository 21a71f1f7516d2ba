"""Write CSV that a spreadsheet opens rightly: UTF-8, and no cell that runs as a formula."""

import codecs
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from runner.data.cells import as_text, from_frame
from trees import replacing

ROWS_AT_ONCE = 100_000
PROBE = 2_000  # rows that show whether a column's numbers repeat
FORMULA_START = ("=", "+", "-", "@", "\t", "\r")
SIGNED_NUMBER = r"^([+-]+|[+-][$€£¥]?[\d.,' ]*([eE][+-]?\d+)?[%€]?)$"  # or a bare sign: harmless


def write_csv(frame: pd.DataFrame, path: Path | str, order: np.ndarray | None = None) -> None:
    """`order` gives the rows' positions in the order to write them."""
    with replacing(path) as file:
        writer = CsvWriter(file)
        for start in range(0, max(len(frame), 1), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            writer.write_table(from_frame(frame.iloc[rows if order is None else order[rows]]))


class CsvWriter:
    """Appends tables to a file; the first one gives the header."""

    def __init__(self, file: BinaryIO, separator: str = ",") -> None:
        self.file, self.separator, self.started = file, separator, False

    def write_table(self, table: pa.Table) -> None:
        data = self._encode(table.columns)
        if not self.started:
            data = self._encode([pa.array([name]) for name in table.column_names]) + data
            if not data.isascii():  # Excel needs the mark to see UTF-8; other readers prefer none
                self.file.write(codecs.BOM_UTF8)
            self.started = True
        self.file.write(data)

    def _encode(self, columns: list[pa.Array]) -> bytes:
        table = pa.table([_written(column) for column in columns], names=[""] * len(columns))
        try:
            return self._join(table, "none")
        except pa.ArrowInvalid:  # some cell needs quotes, and Arrow quotes all text or none
            return self._join(table, "needed")

    def _join(self, table: pa.Table, quoting: str) -> bytes:
        sink = pa.BufferOutputStream()
        options = pyarrow.csv.WriteOptions(
            include_header=False, delimiter=self.separator, quoting_style=quoting
        )
        pyarrow.csv.write_csv(table, sink, options)
        return sink.getvalue().to_pybytes()


def _written(column: pa.Array) -> pa.Array:
    """A tree's answers repeat, and spelling a number is slow, so each distinct one is spelt once."""
    if pa.types.is_dictionary(column.type) and len(column) > PROBE:
        coded = pa.chunked_array(column).combine_chunks()
        if len(coded.dictionary) < len(coded):
            return defused(as_text(coded.dictionary)).take(coded.indices)
    if pa.types.is_float64(column.type) and len(column) > PROBE > 2 * len(pc.unique(column[:PROBE])):
        distinct = pc.unique(column)
        return distinct.cast(pa.string()).take(pc.index_in(column, distinct))
    return defused(column)


def defused(column: pa.Array) -> pa.Array:
    """The column with an apostrophe before each text that a spreadsheet would take for a formula."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column
    text = as_text(column)
    suspects = text.filter(pc.is_in(pc.utf8_slice_codeunits(text, 0, 1), pa.array(FORMULA_START)))
    formulas = suspects.filter(pc.invert(pc.match_substring_regex(suspects, SIGNED_NUMBER)))
    if not len(formulas):
        return text
    return pc.if_else(pc.is_in(text, pc.unique(formulas)), pc.utf8_replace_slice(text, 0, 0, "'"), text)
