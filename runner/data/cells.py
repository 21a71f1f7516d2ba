"""A table as its source holds it, in Arrow batches, before any column's meaning is decided."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trees import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, check_limit

# In lower case. These mean missing among numbers and dates; among words they may be real categories.
NO_VALUE_WORDS = {"na", "n/a", "n.a.", "nan", "nat", "null", "none", "<na>"}
NOT_A_NUMBER = NO_VALUE_WORDS | {"", "?", "-", "--", "—", ".", "\\n"}
FORMULA = r'^="(.*)"$'  # how exports stop a spreadsheet from reformatting a cell


@dataclass
class Cells:
    names: list[str]
    batches: Iterable[pa.Table]  # can be read once; a file gives at least one
    header: bool = True  # the names came from the source
    headings: list[list[str]] = field(default_factory=list)  # as written: the names, then any types or units
    encoding: str | None = None  # where it was detected
    separator: str | None = None
    decimal: str | None = "."  # the mark to assume in 1.234 or 1,234; None when nothing tells
    streamed: bool = False  # the batches are read as they are needed, so memory is worth saving
    declared: dict[str, list[int]] = field(default_factory=dict)  # columns that the file puts under a key
    unnamed: int = 0  # leading columns without a heading, as a saved index is
    sparse: bool = False  # a column that is absent holds zeros
    how: list[str] = field(default_factory=list)  # the format, in a few words
    notes: list[str] = field(default_factory=list)  # complete once the batches are read


def check_size(rows: int, columns: int) -> None:
    check_limit(rows, MAX_ROWS, "rows")
    check_limit(columns, MAX_COLUMNS, "columns")
    check_limit(rows * columns, MAX_CELLS, "cells")


def cell_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def from_rows(rows: Sequence[Sequence[str]], width: int) -> pa.Table:
    columns = ([(row[j] or None) if j < len(row) else None for row in rows] for j in range(width))
    return pa.table([pa.array(column, pa.string()) for column in columns], names=[""] * width)


def from_frame(frame: pd.DataFrame) -> pa.Table:
    return pa.table([_from_series(column) for _, column in frame.items()], names=list(map(str, frame)))


def _from_series(column: pd.Series) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # values of several types
        return pa.array(column.map(cell_text, na_action="ignore"), from_pandas=True)


def is_text(column: pa.Array) -> bool:
    return column.type in (pa.string(), pa.large_string(), pa.string_view(), pa.null())


def is_numeric(column: pa.Array) -> bool:
    return any(test(column.type) for test in (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal))


def as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, "True", "False")
    if pa.types.is_decimal(column.type):  # Arrow spells a zero of many places as 0E-10
        return pc.replace_substring_regex(column.cast(pa.string()), "^0E.*", "0")
    try:
        return column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, records, bytes
        return pa.array([None if cell is None else str(cell) for cell in column.to_pylist()], pa.string())


def as_floats(column: pa.Array) -> pa.Array:
    """Arrow misrounds a decimal on its way to a float, unless it goes through text."""
    return (as_text(column) if pa.types.is_decimal(column.type) else column).cast(pa.float64(), safe=False)


def says_missing(text: pa.Array) -> pa.Array:
    return pc.is_in(pc.utf8_lower(text), pa.array(NOT_A_NUMBER))


def has_non_ascii(text: pa.Array, pattern: str) -> bool:
    """Whether a regular expression is found in a cell that is not ASCII. Quick where all are."""
    wide = text.filter(pc.invert(pc.string_is_ascii(text)))
    return len(wide) > 0 and bool(pc.any(pc.match_substring_regex(wide, pattern)).as_py())


def matches(text: pa.Array, pattern: str) -> pa.Array:
    """Which cells match a regular expression in full; missing cells do not."""
    found = pc.match_substring_regex(text, f"^(?:{pattern})$").fill_null(False)
    return found.combine_chunks() if isinstance(found, pa.ChunkedArray) else found
