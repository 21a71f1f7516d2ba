"""Score a file batch by batch, and put the result in place whole or not at all."""

from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from runner.artifacts.spreadsheet import CsvWriter
from runner.config.dataset import DatasetConfig
from runner.data.cells import from_frame
from runner.data.columns import check_options
from runner.data.conform import Conformer
from runner.data.files import open_cells
from runner.data.layout import unique_names
from runner.data.phrases import count, some
from trees import InputError, replacing

SEPARATOR_OF = {".csv": ",", ".tsv": "\t", ".txt": "\t", ".parquet": None}
BATCH_CELLS = 2_000_000


def score_file(model: Any, config: DatasetConfig, output: Path, rule: bool) -> list[str]:
    """Write the rows of `config.path` with their predictions, and give an account of it."""
    check_options(config)
    if output.suffix.lower() not in SEPARATOR_OF:
        raise InputError(f"output={output} must end in one of: {', '.join(SEPARATOR_OF)}.")
    features = [feature.name for feature in model.tree_.schema.features]
    with open_cells(config, features) as cells:
        if output.exists() and output.samefile(Path(str(config.path)).expanduser()):
            raise InputError(f"output={output} is the input file. Choose another name.")
        conform = Conformer(model, cells, config)
        wanted = ["prediction", *(f"proba_{c}" for c in getattr(model, "classes_", ())), *["rule"] * rule]
        added = unique_names(wanted, cells.names)
        step = max(1024, BATCH_CELLS // (len(cells.names) + len(added) + len(features) + 20 * rule))
        rows, writer = 0, None
        output.parent.mkdir(parents=True, exist_ok=True)
        with replacing(output) as file:
            try:
                for batch in cells.batches:
                    for start in range(0, max(len(batch), 1), step):
                        part = batch.slice(start, step)
                        answers = _answers(model, conform(part), rule)
                        table = pa.table(part.columns + answers.columns, names=cells.names + added)
                        writer = writer or _writer(file, output, table.schema)
                        writer.write_table(table)
                    rows += len(batch)
            finally:
                if isinstance(writer, pyarrow.parquet.ParquetWriter):
                    writer.close()
    renamed = [new for new, old in zip(added, wanted, strict=True) if new != old]
    return [
        f"Scored {count(rows, 'row')} of {config.path} ({', '.join(cells.how)}).",
        *cells.notes,
        *conform.notes(),
        *[f"The input has columns of the same names, so the new ones are {some(renamed)}."] * bool(renamed),
        f"Wrote {output}",
    ]


def _answers(model: Any, X: pd.DataFrame, rule: bool) -> pa.Table:
    columns = [model.predict(X)]
    if hasattr(model, "classes_"):
        columns += list(model.predict_proba(X).T)
    if rule:
        columns.append(pd.Series(model.rules_for(X), dtype="str"))
    return from_frame(pd.DataFrame(dict(enumerate(columns))))


def _writer(file: BinaryIO, output: Path, schema: pa.Schema) -> Any:
    separator = SEPARATOR_OF[output.suffix.lower()]
    return CsvWriter(file, separator) if separator else pyarrow.parquet.ParquetWriter(file, schema)
