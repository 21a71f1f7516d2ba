"""Write cells of an .xlsx file so that Excel shows each as it is: text never becomes a formula or link."""

import io
import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from runner.data.cells import as_text, is_text, matches
from trees import check_limit

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_575, 16_384, 32_767  # Excel's; the header takes one more row
MAX_DIGITS = 15  # Excel rounds a number that has more
INSTEAD = "That is Excel's limit. Write .csv or .parquet instead."
DECIMAL = r"-?(0|[1-9]\d{0,14})(\.\d+)?"
SHORTEST_DECIMAL = r"0|-?[1-9]\d{0,14}|-?(0|[1-9]\d{0,14})\.\d*[1-9]"  # a number is shown exactly so
ROWS_AT_ONCE = 10_000


@contextmanager
def open_workbook(file: BinaryIO, **options: Any) -> Iterator[Workbook]:
    """It is written when the block ends well. A full disk is an OSError, as for any other file."""
    zipped = io.BytesIO()
    book = Workbook(zipped, options)
    yield book
    try:
        book.close()
    except FileCreateError as error:  # from its drafts
        raise error.args[0] from None
    file.write(zipped.getbuffer())


def write_cell(sheet: Any, row: int, column: int, value: Any, style: Any = None) -> None:
    """A value that Excel has no exact form for is written as text."""
    if value is None or value != value or value == "":
        sheet.write_blank(row, column, None, style)
    elif isinstance(value, bool):
        sheet.write_boolean(row, column, value, style)
    elif _is_exact_number(value):
        sheet.write_number(row, column, value, style)
    elif isinstance(value, date) and value.year > 1900 and getattr(value, "tzinfo", None) is None:
        sheet.write_datetime(row, column, value, style)
    else:
        _write_text(sheet, row, column, str(value), style)


def _is_exact_number(value: Any) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, Decimal):
        return len(value.normalize().as_tuple().digits) <= MAX_DIGITS
    return isinstance(value, int) and abs(value) < 10**MAX_DIGITS


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own markup
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *filter(None, [style]))
    else:
        sheet.write_string(row, column, text, style)


class XlsxWriter:
    """Collects tables and writes them as one sheet at the end, so that too many rows are refused quickly.

    A text file holds only text. Its `numeric` columns become numbers, and so does any other column,
    apart from the `textual` ones, that would look the same as numbers.
    """

    def __init__(self, file: BinaryIO, numeric: Collection[str], textual: Collection[str]) -> None:
        self.file, self.numeric, self.textual = file, numeric, textual
        self.tables: list[pa.Table] = []
        self.rows = 0

    def write_table(self, table: pa.Table) -> None:
        self.rows += len(table)
        check_limit(self.rows, MAX_ROWS, "rows or more", INSTEAD)
        check_limit(table.num_columns, MAX_COLUMNS, "columns", INSTEAD)
        for name, column in zip(table.column_names, table.columns, strict=True):
            if not pa.types.is_primitive(column.type):
                longest = pc.max(pc.utf8_length(as_text(column))).as_py() or 0
                check_limit(longest, MAX_CHARACTERS, f"characters in a cell of {name}", INSTEAD)
        self.tables.append(table)

    def finish(self) -> None:
        with (
            TemporaryDirectory(ignore_cleanup_errors=True) as drafts,
            open_workbook(self.file, constant_memory=True, tmpdir=drafts, use_zip64=True) as book,
        ):
            self._fill(book, pa.concat_tables(self.tables, promote_options="permissive"))

    def _fill(self, book: Workbook, table: pa.Table) -> None:
        sheet, bold = book.add_worksheet("Scored"), book.add_format({"bold": True})
        day, moment = (
            book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss")
        )
        styles = [
            day if pa.types.is_date(kind) else moment if pa.types.is_timestamp(kind) else None
            for kind in table.schema.types
        ]
        for j, name in enumerate(table.column_names):
            sheet.set_column(j, j, _width(name, table[j]))
            write_cell(sheet, 0, j, name, bold)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(table), table.num_columns - 1)
        as_numbers = [self._holds_numbers(name, table[name]) for name in table.column_names]
        for start in range(0, len(table), ROWS_AT_ONCE):
            columns = map(_values, table.slice(start, ROWS_AT_ONCE).columns, as_numbers)
            for i, values in enumerate(zip(*columns, strict=True), start + 1):
                for j, value in enumerate(values):
                    write_cell(sheet, i, j, value, styles[j])

    def _holds_numbers(self, name: str, column: pa.ChunkedArray) -> bool:
        if not is_text(column) or name in self.textual:
            return False
        written = as_text(column).drop_null()
        if name in self.numeric or not len(written):
            return True
        short = pc.max(pc.utf8_length(written)).as_py() <= MAX_DIGITS + 1
        return short and pc.all(matches(written, SHORTEST_DECIMAL)).as_py()


def _width(name: str, column: pa.ChunkedArray) -> int:
    """To fit the heading and the first cells."""
    first = pc.max(pc.binary_length(as_text(column[:100]))).as_py() or 0
    return min(max(len(name.encode()) + 4, 12 if pa.types.is_floating(column.type) else first + 2), 60)


def _values(column: pa.ChunkedArray, as_numbers: bool) -> Sequence[Any]:
    cells = column.to_pylist()
    if not as_numbers:
        return cells
    plain = matches(as_text(column), DECIMAL).to_pylist()
    return [float(cell) if is_plain else cell for cell, is_plain in zip(cells, plain, strict=True)]
