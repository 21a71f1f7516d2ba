"""report.xlsx: a run's scores, segments, drift, gain table and picture, ready to read and to print."""

import io
import math
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from unicodedata import east_asian_width

import pandas as pd
from xlsxwriter import Workbook

import trees
from runner.artifacts import figures
from runner.artifacts.description import describe_model
from runner.artifacts.excel import MAX_CHARACTERS, open_workbook, write_cell
from runner.artifacts.listings import (
    Column,
    Listing,
    drift_listing,
    gain_listing,
    score_listing,
    segment_listing,
)
from runner.artifacts.results import Results

LISTED_ROWS = 500  # of a table; the CSV files have the rest
WIDEST = 72  # characters in a column of text
LINE = 15  # points
TALLEST = 409  # points; Excel's limit for a row
PICTURE_WIDTH = 1_400  # pixels on screen
ACCENT, MUTED, RULE = "#0b4f79", "#566070", "#dde1e6"
CHOSEN, WARNING = "#e4f1f9", "#fdf0d5"


def write_workbook(path: Path, results: Results, gains: pd.DataFrame | None, picture: bytes | None) -> None:
    with trees.replacing(path) as file, open_workbook(file, in_memory=True) as book:
        scores = Sheet(book, "Scores", results.title)
        scores.table(score_listing(results), before=describe_model(results))
        scores.paragraphs(results.notes)
        if segments := segment_listing(results, LISTED_ROWS):
            Sheet(book, "Segments").long_table(segments, WARNING)
        if drift := drift_listing(results, LISTED_ROWS):
            Sheet(book, "Drift").long_table(drift, WARNING)
        if picture is not None:
            Sheet(book, "Tree").picture(picture)
        if gains is not None:
            Sheet(book, "Gain table").long_table(gain_listing(gains, LISTED_ROWS), CHOSEN)
        Sheet(book, "Data and settings").table(_settings(results))


def _settings(results: Results) -> Listing:
    given = {name: str(value) for name, value in results.settings.items() if value is not None}
    columns = [Column("Setting", "text", list(given)), Column("Value", "text", list(given.values()))]
    return Listing("Data and settings", list(results.reading), columns, [False] * len(given))


class Sheet:
    """Filled from the top down. It prints one page wide."""

    def __init__(self, book: Workbook, name: str, title: str = "") -> None:
        self.book, self.sheet = book, book.add_worksheet(name)
        self.sheet.hide_gridlines(2)
        self.sheet.set_landscape()
        self.sheet.set_paper(9)  # A4
        self.sheet.fit_to_pages(1, 0)
        self.sheet.set_footer("&L&A&R&P / &N")
        self.sheet.set_row(0, 26)
        self._write(0, 0, title or name, book.add_format({"bold": True, "font_size": 16, "color": ACCENT}))
        self.row = 1
        self.widths: list[float] = []

    def paragraphs(self, texts: Iterable[str]) -> None:
        style = self.book.add_format({"color": MUTED, "text_wrap": True, "valign": "top"})
        for text in texts:
            self.sheet.merge_range(self.row, 0, self.row, len(self.widths) - 1, "", style)
            self._write(self.row, 0, text, style)
            self.sheet.set_row(self.row, min(LINE * _lines(text, sum(self.widths)) + 2, TALLEST))
            self.row += 1
        self.row += 1

    def table(self, listing: Listing, mark: str = CHOSEN, before: Iterable[str] = ()) -> int:
        """Write the notes and the table, and give the row of its headings."""
        self.widths = [_width(column) for column in listing.columns]
        self.widths += [WIDEST - sum(self.widths) + 20] * (sum(self.widths) < WIDEST)  # room for the notes
        for j, width in enumerate(self.widths):
            self.sheet.set_column(j, j, width)
        self.paragraphs([*before, *listing.notes])
        head = self.row
        if not listing.marked:
            return head
        self.sheet.set_row(head, 3 * LINE + 4 if len(listing.columns) > 8 else 2 * LINE + 4)
        heights = [1] * len(listing.marked)
        for j, column in enumerate(listing.columns):
            self._column(j, column, listing.marked, mark)
            if self.widths[j] == WIDEST:
                heights = [
                    max(h, _lines(text, WIDEST)) for h, text in zip(heights, column.words(), strict=True)
                ]
        for i, lines in enumerate(heights, head + 1):
            if lines > 1:
                self.sheet.set_row(i, min(LINE * lines + 2, TALLEST))
        self.row += len(heights) + 2
        return head

    def long_table(self, listing: Listing, mark: str) -> None:
        """A table whose headings stay in view and can filter it."""
        head = self.table(listing, mark)
        if listing.marked:
            self.sheet.freeze_panes(head + 1, 0)
            self.sheet.repeat_rows(head)
            self.sheet.autofilter(head, 0, head + len(listing.marked), len(listing.columns) - 1)

    def picture(self, png: bytes) -> None:
        (width,) = struct.unpack(">I", png[16:20])  # from the PNG's header
        scale = min(PICTURE_WIDTH / width, 0.75)
        options = {"image_data": io.BytesIO(png), "x_scale": scale, "y_scale": scale}
        self.sheet.insert_image(2, 0, "tree.png", options | {"description": "The decision tree"})
        self.sheet.fit_to_pages(1, 1)

    def _column(self, j: int, column: Column, marked: Iterable[bool], mark: str) -> None:
        align = {"align": "left", "indent": 1} if column.kind == "text" else {"align": "right"}
        heading = {"bold": True, "color": "#ffffff", "bg_color": ACCENT, "text_wrap": True, "valign": "top"}
        self._write(self.row, j, column.heading, self.book.add_format(heading | align))
        cell = {"num_format": _number_format(column), "valign": "top", "bottom": 1, "bottom_color": RULE}
        cell |= align | {"text_wrap": column.kind == "text"}
        styles = {False: self.book.add_format(cell), True: self.book.add_format(cell | {"bg_color": mark})}
        for i, (value, is_marked) in enumerate(zip(column.values, marked, strict=True), self.row + 1):
            self._write(i, j, value, styles[is_marked])

    def _write(self, row: int, column: int, value: Any, style: Any) -> None:
        if isinstance(value, str) and len(value) > MAX_CHARACTERS:
            value = value[: MAX_CHARACTERS - 1] + "…"
        write_cell(self.sheet, row, column, value, style)


def _number_format(column: Column) -> str:
    """One format for the column, with the decimals that its smallest value needs."""
    if column.kind in ("text", "id", "multiple"):
        return {"text": "@", "id": "0", "multiple": "0.00"}[column.kind]
    values = [abs(value) for value in column.values if figures.is_known(value)]
    if column.kind == "rows":
        return "#,##0" if all(math.isclose(value, round(value)) for value in values) else "#,##0.00"
    if column.kind == "percent":
        least = min((100 * gap for value in values for gap in (value, 1 - value) if gap > 1e-9), default=1)
        return f"0.{'0' * min(max(-math.floor(math.log10(least)), 1), 6)}%"
    largest = max(values, default=1) or 1
    if not 1e-6 < largest < 1e12:
        return "0.000E+00"
    decimals = max(3 - math.floor(math.log10(largest)), 4 if column.kind == "score" else 0)
    return f"#,##0.{'0' * decimals}".rstrip(".")


def _width(column: Column) -> float:
    cells = max(map(_length, column.words()), default=0) + (3 if column.kind == "text" else 4)
    heading = max(map(_length, column.heading.split())) + 4
    return min(max(cells, heading, 8), WIDEST)


def _length(text: str) -> int:
    """In the widths of a digit, of which a Chinese character takes two."""
    return len(text) if text.isascii() else sum(1 + (east_asian_width(char) in "WF") for char in text)


def _lines(text: str, width: float) -> int:
    """Excel does not fit a row's height to merged cells, nor every viewer to wrapped ones."""
    return max(1, math.ceil(1.1 * _length(text) / width))
