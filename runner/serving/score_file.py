"""Score a file batch by batch, and put the result in place whole or not at all."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from runner.artifacts.spreadsheet import CsvWriter
from runner.config.dataset import DatasetConfig
from runner.data.cells import Cells, from_frame
from runner.data.conform import open_for
from runner.data.layout import unique_names
from runner.data.phrases import count, some
from trees import InputError, replacing

SEPARATOR_OF = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
SUFFIXES = (*SEPARATOR_OF, ".parquet", ".xlsx")
BATCH_CELLS = 2_000_000


def score_file(model: Any, config: DatasetConfig, output: Path, rule: bool) -> list[str]:
    """Write the rows of `config.path` with their predictions, and give an account of it."""
    if output.suffix.lower() not in SUFFIXES:
        raise InputError(f"output={output} must end in one of: {', '.join(SUFFIXES)}.")
    features = model.tree_.schema.names
    with open_for(model, config) as conform:
        cells = conform.cells
        refuse_overwriting(output, Path(str(config.path)).expanduser())
        probas = [f"proba_{label}" for label in getattr(model, "classes_", ())]
        wanted = ["prediction", *probas, "node", *["rule"] * rule]
        added = unique_names(wanted, cells.names)
        step = max(1024, BATCH_CELLS // (len(cells.names) + len(added) + len(features) + 20 * rule))
        rows = 0
        with _writing(output, model, cells, added[0]) as write:
            for batch, is_data in conform.batches():
                for start in range(0, max(len(batch), 1), step):
                    part, scored = batch.slice(start, step), is_data[start : start + step]
                    answers = _answers(model, conform(part if scored.all() else part.filter(scored)), rule)
                    if not scored.all():  # a total or a footnote keeps its place, with blanks
                        answers = answers.take(pa.array(scored.cumsum() - 1, mask=~scored))
                    write(pa.table(part.columns + answers.columns, names=cells.names + added))
                rows += int(np.count_nonzero(is_data))
    renamed = [new for new, old in zip(added, wanted, strict=True) if new != old]
    return [
        f"Scored {count(rows, 'row')} of {config.path} ({', '.join(cells.how)}).",
        *cells.notes,
        *conform.notes(),
        *[f"The input has columns of the same names, so the new ones are {some(renamed)}."] * bool(renamed),
        f"Wrote {output}",
    ]


def refuse_overwriting(output: Path, source: Path) -> None:
    if output.exists() and output.samefile(source):
        raise InputError(f"{output} is the input file. Choose another output.")
    if source.is_dir() and output.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{output} would become part of the input folder. Choose another output.")


def _answers(model: Any, X: pd.DataFrame, rule: bool) -> pa.Table:
    # The type must not depend on the rows, of which a batch may have none.
    columns = [pd.Series(model.predict(X), dtype=pd.Series(model.tree_.answer[:1]).dtype)]
    if hasattr(model, "classes_"):
        columns += list(model.predict_proba(X).T)
    columns.append(model.apply(X))
    if rule:
        columns.append(pd.Series(model.rules_for(X), dtype="str"))
    return from_frame(pd.DataFrame(dict(enumerate(columns))))


@contextmanager
def _writing(output: Path, model: Any, cells: Cells, prediction: str) -> Iterator[Any]:
    """A function that appends a table to `output`, in the format that its name asks for."""
    output.parent.mkdir(parents=True, exist_ok=True)
    suffix = output.suffix.lower()
    with replacing(output) as file, ExitStack() as closing:
        if suffix in SEPARATOR_OF:
            yield CsvWriter(file, SEPARATOR_OF[suffix]).write_table
        elif suffix == ".xlsx":
            sheet = _sheet(file, model, cells, prediction)
            yield sheet.write_table
            sheet.finish()
        else:
            opened: list[Any] = []  # the first table gives the schema

            def write(table: pa.Table) -> None:
                if not opened:
                    opened.append(closing.enter_context(pyarrow.parquet.ParquetWriter(file, table.schema)))
                opened[0].write_table(table)

            yield write


def _sheet(file: BinaryIO, model: Any, cells: Cells, prediction: str) -> Any:
    from runner.artifacts.excel import XlsxWriter

    if cells.decimal != ".":  # 1.234 may be a thousand and more, so it stays as it was spelt
        return XlsxWriter(file, numeric=(), textual={*cells.names, prediction})
    features = model.tree_.schema.features
    numeric, codes = ({f.name for f in features if f.kind == kind} for kind in ("number", "category"))
    return XlsxWriter(file, numeric, textual={*codes, prediction})
