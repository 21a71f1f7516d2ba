"""The cells of a user's file, in any supported format."""

import json
import lzma
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import chain, takewhile
from typing import Any

import pandas as pd
import pyarrow as pa

from runner.config.dataset import DatasetConfig, listed
from runner.data.cells import Cells, check_size, from_frame
from runner.data.delimited import read_delimited
from runner.data.layout import unique_names
from runner.data.ml_formats import read_arff, read_c45, read_libsvm, text_format
from runner.data.opened import Source
from runner.data.workbook import read_workbook
from trees import InputError

BATCH_CELLS = 200_000  # of Parquet; larger batches raise the peak of memory
NOT_SPACE = re.compile(r"\S")
FORMAT_OF = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
    **dict.fromkeys([".sav", ".zsav", ".por"], "spss"),
    **dict.fromkeys([".sas7bdat", ".xpt"], "sas"),
    ".dta": "stata",
    ".arff": "arff",
}
READSTAT = {"stata": "dta", "spss": "sav", "sas": "sas7bdat", ".por": "por", ".xpt": "xport"}
DAMAGED = (OSError, EOFError, ValueError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, pa.ArrowException)


@contextmanager
def open_cells(config: DatasetConfig, known: Collection[str] = ()) -> Iterator[Cells]:
    """The cells of `config.path`, under unique names. `known` names help to find the header."""
    with ExitStack() as stack:
        with _explained(config):
            source = Source(config, known, stack)
            form = _format(source)
            cells = READERS[form](source)
        if not cells.names:
            raise InputError(f"{config.path} holds no table: it has no columns.")
        cells.encoding = None if config.encoding else source.encoding
        cells.how[:0] = [form, *filter(None, [source.encoding])]
        if names := listed(config.names):
            if len(names) != len(cells.names):
                raise InputError(f"dataset.names has {len(names)} names for {len(cells.names)} columns.")
            cells.names, cells.header = names, True
        cells.unnamed = len(list(takewhile("".__eq__, cells.names))) if cells.header else 0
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
    except InputError:
        raise
    except UnicodeError as error:
        raise InputError(f"Cannot decode {config.path}: {error}. Set dataset.encoding.") from error
    except DAMAGED as error:
        cause = str(error).partition(" You might want")[0]  # pandas' advice is for programmers
        raise InputError(f"Cannot read {config.path}: {cause}") from error


def _format(source: Source) -> str:
    if source.path.is_dir():
        return "parquet"
    form = source.config.format or FORMAT_OF.get(source.suffix) or text_format(source)
    if form not in READERS:
        raise InputError(f"dataset.format={form} is unknown. Choose from: {', '.join(READERS)}.")
    return form


def _parquet(source: Source) -> Cells:
    import pyarrow.parquet

    if source.path.is_dir():
        folder = _parquet_folder(source)
        schema, rows = folder.schema, folder.count_rows()
        batches = folder.to_batches(batch_readahead=1, fragment_readahead=1)
    else:
        file = pyarrow.parquet.ParquetFile(
            source.seekable(), buffer_size=1 << 16, pre_buffer=False, coerce_int96_timestamp_unit="us"
        )
        schema, rows = file.schema_arrow, file.metadata.num_rows
        batches = file.iter_batches(max(4096, BATCH_CELLS // max(1, len(schema))), use_threads=False)
    check_size(rows, len(schema))
    # pandas stores its index after the columns, and partitions apart from them; its metadata has the order.
    saved = schema.pandas_metadata or {"index_columns": [], "columns": []}
    wanted = [*saved["index_columns"], *(column["field_name"] for column in saved["columns"])]
    names = list(dict.fromkeys(name for name in wanted if name in schema.names))
    order = names if len(names) == len(schema) else range(len(schema))
    empty = schema.empty_table().select(order)
    tables = (pa.Table.from_batches([batch]).select(order) for batch in batches)
    return Cells(empty.column_names, tables if rows else [empty], streamed=True)


def _parquet_folder(source: Source) -> Any:
    """The files as one table. The columns of folders such as `year=2024` come first, as text."""
    import pyarrow.dataset

    if any((source.path / log).is_dir() for log in ("_delta_log", "metadata", ".hoodie")):
        raise InputError(f"{source.path} also keeps deleted rows (Delta, Iceberg or Hudi). Export its table.")
    form = pyarrow.dataset.ParquetFileFormat(coerce_int96_timestamp_unit="us")
    found = pyarrow.dataset.dataset(source.path, format=form, partitioning="hive")
    if not found.files:
        raise InputError(f"{source.path} is a folder without Parquet files.")
    stored = pa.unify_schemas(
        [f.physical_schema for f in found.get_fragments()], promote_options="permissive"
    )
    keys = pa.schema([(name, pa.string()) for name in found.schema.names if name not in stored.names])
    folders = pyarrow.dataset.partitioning(keys, flavor="hive")
    return pyarrow.dataset.dataset(
        source.path, pa.schema([*keys, *stored], stored.metadata), form, partitioning=folders
    )


def _json(source: Source) -> Cells:
    """One JSON value, or several that follow each other."""
    text, decoder, values, end = source.text().read(), json.JSONDecoder(), [], 0
    try:
        while start := NOT_SPACE.search(text, end):
            value, end = decoder.raw_decode(text, start.start())
            values.append(value)
    except json.JSONDecodeError as error:
        raise InputError(f"Line {error.lineno} of {source.path} is not JSON: {error.msg}.") from error
    whole = len(values) == 1 and (isinstance(values[0], list) or source.suffix not in (".jsonl", ".ndjson"))
    table = from_frame(_json_frame(values[0] if whole else values, source)).flatten()
    return Cells(table.column_names, [table])


def _json_frame(content: Any, source: Source) -> pd.DataFrame:
    """An array of records, perhaps inside an object, or an object as pandas' `to_json` writes it."""
    parts = list(content.values()) if isinstance(content, dict) else []
    arrays = [part for part in parts if part and isinstance(part, list) and isinstance(part[0], dict)]
    if len(arrays) == 1:
        content = arrays[0]
    elif parts and {"columns", "data"} <= content.keys():
        return pd.DataFrame(content["data"], columns=content["columns"], dtype=object)
    elif parts and all(isinstance(part, dict | list) for part in parts):
        frame = pd.DataFrame(content, dtype=object)
        by_row, by_column = (all(str(key).isdigit() for key in keys) for keys in (frame.columns, frame.index))
        return frame.T if (by_row, len(frame.columns)) > (by_column, len(frame)) else frame
    records = content if isinstance(content, list) else [content]
    if not records or not all(isinstance(record, dict) for record in records):
        raise InputError(f"{source.path} must hold one JSON object for each row.")
    names = list(dict.fromkeys(chain(max(records, key=len), *records)))  # the fullest record has the order
    check_size(len(records), len(names))
    return pd.DataFrame(records, columns=names, dtype=object)


def _statistics(source: Source) -> Cells:
    """A Stata, SPSS or SAS file, with the labels of its values."""
    import pyreadstat

    read = getattr(pyreadstat, f"read_{READSTAT.get(source.suffix) or READSTAT[_format(source)]}")
    options = {"encoding": source.config.encoding} if source.config.encoding else {}
    try:
        frame, about = read(source.seekable(), **options)
        if (catalog := source.path.with_suffix(".sas7bcat")).is_file() and source.suffix == ".sas7bdat":
            about.value_labels = pyreadstat.read_sas7bcat(catalog, source.config.encoding)[1].value_labels
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"Cannot read {source.path}: {error}") from error
    frame = pyreadstat.set_value_labels(frame, about, formats_as_category=False)
    return Cells(list(frame), [from_frame(frame)])


READERS = {
    "text": lambda source: read_delimited(source.text(), source.config, source.known),
    "excel": read_workbook,
    "parquet": _parquet,
    "json": _json,
    **dict.fromkeys(["stata", "spss", "sas"], _statistics),
    "arff": read_arff,
    "c45": read_c45,
    "libsvm": read_libsvm,
}
