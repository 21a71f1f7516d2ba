"""One sheet of an Excel or OpenDocument workbook."""

import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from runner.data.cells import Cells, cell_text, check_size, from_rows
from runner.data.layout import SAMPLE_ROWS, find_layout
from runner.data.opened import Source
from trees import InputError

ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read_workbook(source: Source) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(source.seekable())
        names, wanted = book.sheet_names, source.config.sheet
        if wanted is not None and wanted not in names:
            if not (wanted.isdecimal() and int(wanted) < len(names)):
                raise InputError(f"{source.path} has no sheet {wanted!r}. Its sheets: {', '.join(names)}.")
            wanted = names[int(wanted)]
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        chosen = [wanted] if wanted else visible or names
        try:
            sheets, merges = [book.get_sheet_by_name(name, load_merged_cells=True) for name in chosen], True
        except MergedCellsNotSupported:  # ODS
            sheets, merges = [book.get_sheet_by_name(name, load_merged_cells=False) for name in chosen], False
    except CalamineError as error:
        raise InputError(
            f"Cannot read {source.path} as a workbook: {error}. If it is text with columns, set "
            "dataset.format=text; otherwise save it again as .xlsx."
        ) from error
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    check_size(sheet.height, sheet.width)
    rows = [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    while rows and not any(rows[-1]):
        rows.pop()
    cells, start = find_layout(
        rows[: SAMPLE_ROWS + (source.config.skip_rows or 0)], source.config, source.known
    )
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else _ods_merges(source, sheet.name):
        for row in rows[top + 1 : bottom + 1]:  # a row that holds nothing else stays empty
            if top >= start and any(row) and left < len(row):
                row[left] = rows[top][left]
    cells.batches = [from_rows(rows[start:], len(cells.names))]
    cells.how.insert(0, f"sheet {sheet.name}")
    if others := [other.name for other in sheets if other is not sheet and other.height]:
        cells.notes.append(f"Read the largest sheet, not {', '.join(others)} (dataset.sheet).")
    return cells


def _ods_merges(source: Source, sheet: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """The first and last cell of each vertical merge, which calamine does not give for this format."""
    content = zipfile.ZipFile(source.seekable()).read("content.xml")
    if b"number-rows-spanned" not in content:
        return
    tables = ElementTree.fromstring(content).iter(f"{ODS}table")
    top = 0
    for row in next(table for table in tables if table.get(f"{ODS}name") == sheet).iter(f"{ODS}table-row"):
        left = 0
        for cell in row:
            if span := cell.get(f"{ODS}number-rows-spanned"):
                yield (top, left), (top + int(span) - 1, left)
            left += int(cell.get(f"{ODS}number-columns-repeated", 1))
        top += int(row.get(f"{ODS}number-rows-repeated", 1))
