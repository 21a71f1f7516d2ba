"""Open a user's file, compressed or not, in any supported format."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from runner.config.dataset import DatasetConfig, listed
from runner.data.cells import Cells, check_size, from_frame, from_rows
from runner.data.delimited import read_delimited
from runner.data.layout import SAMPLE_ROWS, find_layout, unique_names
from runner.data.phrases import suggestion
from trees import InputError

BATCH_CELLS = 1_000_000
ENCODINGS = [  # what spreadsheets save; each further one would make the others less sure
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp932", "cp949", "cp1251", "cp1252"),
]
FORMAT_OF = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
    ".arff": "arff",
}
DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: io.BufferedReader(pa.input_stream(str(path), compression="zstd")),
}
DAMAGED = (OSError, EOFError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, pa.ArrowException)


@contextmanager
def open_cells(config: DatasetConfig, known: Collection[str] = ()) -> Iterator[Cells]:
    """The cells of `config.path`, under unique names. `known` names help to find the header."""
    with ExitStack() as stack:
        with _explained(config):
            source = Source(config, known, stack)
            cells = READERS[source.format](source)
        if not cells.names:
            raise InputError(f"{config.path} holds no table: it has no columns.")
        cells.how[:0] = [source.format, *filter(None, [source.encoding])]
        if names := listed(config.names):
            if len(names) != len(cells.names):
                raise InputError(f"dataset.names has {len(names)} names for {len(cells.names)} columns.")
            cells.names, cells.header = names, True
        cells.names = unique_names(cells.names)
        cells.batches = _ahead(iter(cells.batches), stack.enter_context(ThreadPoolExecutor(1)), config)
        yield cells


def _ahead(
    batches: Iterator[pa.Table], worker: ThreadPoolExecutor, config: DatasetConfig
) -> Iterator[pa.Table]:
    """Read the next batch while the caller works on this one."""
    with _explained(config):
        batch = next(batches, None)
        while batch is not None:
            coming = worker.submit(next, batches, None)
            yield batch
            batch = coming.result()


@contextmanager
def _explained(config: DatasetConfig) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise InputError(f"Cannot decode {config.path}: {error}. Set dataset.encoding.") from error
    except DAMAGED as error:
        raise InputError(f"Cannot read {config.path}: {error}") from error


class Source:
    """A file's format, and its bytes or text. What is opened closes with `stack`."""

    def __init__(self, config: DatasetConfig, known: Collection[str], stack: ExitStack) -> None:
        if not config.path:
            raise InputError("dataset=file needs dataset.path=FILE.")
        self.config, self.known, self.stack = config, known, stack
        self.path = path = Path(config.path).expanduser()
        if not path.is_file():
            others = [other.name for other in path.parent.glob("*") if other.is_file()]
            problem = "is a folder, not a file" if path.is_dir() else "does not exist"
            raise InputError(f"{path} {problem}.{suggestion(path.name, others)}")
        self.open: Callable[[], IO[bytes]] = lambda: path.open("rb")
        self.inner = path
        if path.suffix.lower() == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(path))
            members = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/", name)]
            if len(members) != 1:
                raise InputError(f"{path} holds {len(members)} files. Unpack the one that you want.")
            self.open, self.inner = lambda: archive.open(members[0]), Path(members[0])
        elif decompress := DECOMPRESSORS.get(path.suffix.lower()):
            self.open, self.inner = lambda: decompress(path), Path(path.stem)
        self.format = config.format or FORMAT_OF.get(self.inner.suffix.lower(), "text")
        if self.format not in READERS:
            raise InputError(f"dataset.format={self.format} is unknown. Choose from: {', '.join(READERS)}.")
        self.encoding: str | None = None

    def seekable(self) -> IO[bytes]:
        file = self.stack.enter_context(self.open())
        return file if self.inner is self.path else io.BytesIO(file.read())

    def text(self) -> io.TextIOWrapper:
        try:
            self.encoding = codecs.lookup(self.config.encoding or self._detected_encoding()).name
            encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
            return io.TextIOWrapper(self.stack.enter_context(self.open()), encoding)
        except LookupError as error:
            raise InputError(f"dataset.encoding: {error}. Examples: utf-8, gbk, utf-16, cp1252.") from error

    def _detected_encoding(self) -> str:
        import chardet

        # ASCII tells nothing and drowns the rest, so chardet is shown only the other words, once each.
        with self.open() as file:
            blocks = iter(lambda: file.read(1 << 20) + file.readline(1 << 20), b"")
            first = next(blocks, b"")
            data = next((block for block in chain([first], blocks) if not block.isascii()), first[:4096])
        if b"\0" not in data:  # UTF-16 cannot be cut into words bytewise
            data = b"".join(word for word in dict.fromkeys(re.split(rb'[,;"\s]', data)) if not word.isascii())
        return (
            chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)["encoding"] or "utf-8"
        )


def _text(source: Source) -> Cells:
    return read_delimited(source.text(), source.config, source.known)


def _excel(source: Source) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported

    try:
        book = CalamineWorkbook.from_filelike(source.seekable())
        names, wanted = book.sheet_names, source.config.sheet
        if wanted is not None and wanted not in names:
            if not (wanted.isdecimal() and int(wanted) < len(names)):
                raise InputError(f"{source.path} has no sheet {wanted!r}. Its sheets: {', '.join(names)}.")
            wanted = names[int(wanted)]
        chosen = [wanted] if wanted else names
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
    rows = [list(map(_excel_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    while rows and not any(rows[-1]):
        rows.pop()
    layout = find_layout(rows[: SAMPLE_ROWS + (source.config.skip_rows or 0)], source.config, source.known)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        if top >= layout.start:
            _fill_down(rows[top : bottom + 1], left)
    cells = Cells(layout.names, [from_rows(rows[layout.start :], len(layout.names))], layout.header)
    cells.how = [f"sheet {sheet.name}", *layout.describe()]
    if others := [other.name for other in sheets if other is not sheet and other.height]:
        cells.notes.append(f"Read the largest sheet, not {', '.join(others)} (dataset.sheet).")
    return cells


def _fill_down(rows: list[list[str]], column: int) -> None:
    """Give a merged cell's value to each row that it spans, unless that row holds nothing else."""
    for row in rows[1:]:
        if any(row) and column < len(row):
            row[column] = rows[0][column]


def _excel_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _parquet(source: Source) -> Cells:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(source.seekable(), buffer_size=1 << 16, pre_buffer=False)
    schema = file.schema_arrow
    batches = file.iter_batches(max(4096, BATCH_CELLS // max(1, len(schema))), use_threads=False)
    tables = (pa.Table.from_batches([batch]) for batch in batches)
    rows = file.metadata.num_rows
    return Cells(schema.names, tables if rows else [schema.empty_table()], streamed=True, declared_rows=rows)


def _json(source: Source) -> Cells:
    def parse(text: str, line: int) -> Any:
        try:
            return json.loads(text.rstrip())
        except json.JSONDecodeError as error:
            raise InputError(
                f"Line {line + error.lineno} of {source.path} is not JSON: {error.msg}."
            ) from error

    text = source.text().read()
    if re.match(r"\s*\[", text):
        records = parse(text, 0)
    else:
        records = [parse(line, i) for i, line in enumerate(text.split("\n")) if line.strip()]
    if not records or not all(isinstance(record, dict) for record in records):
        raise InputError(f"{source.path} must hold one JSON object for each row.")
    check_size(len(records), len(set().union(*records)))
    table = from_frame(pd.DataFrame(records, dtype=object)).flatten()
    return Cells(table.column_names, [table])


def _arff(source: Source) -> Cells:
    import arff

    # The parser knows no dates and would round the cells of an integer attribute; text loses nothing.
    declaration = r"""(?im)^(\s*@attribute\s+(?:'.*?'|".*?"|\S+)\s+)(?:date|integer)\b.*"""
    try:
        parsed = arff.loads(re.sub(declaration, r"\1string", source.text().read()))
    except arff.ArffException as error:
        raise InputError(f"Cannot read {source.path} as ARFF: {error}") from error
    frame = pd.DataFrame(parsed["data"], columns=[name for name, _ in parsed["attributes"]])
    nominal = {name: "category" for name, kind in parsed["attributes"] if isinstance(kind, list)}
    return Cells(list(frame), [from_frame(frame.astype(nominal))])


READERS = {"text": _text, "excel": _excel, "parquet": _parquet, "json": _json, "arff": _arff}
