"""`python -m runner.predict`: add a saved model's predictions to the rows of a file."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import trees
from runner.config.dataset import DatasetConfig
from runner.console import cli
from runner.serving.models import find_model
from trees import InputError

USAGE = """
Copy a table, adding `prediction` and each class's probability to every row.

  python -m runner.predict model=MODEL input=new.csv [output=scored.csv] [rule=true]

model   a model.json, a run's folder or an MLflow run id (uri= names the store)
input   any file that dataset=file reads
output  .csv, .tsv or .parquet; by default INPUT-scored.csv
rule    also give the rule that each row meets

If the input is misread, set dataset.format, .encoding, .separator, .sheet, .skip_rows, .header,
.names, .missing, .decimal, .day_first or .date_format, as for training.
"""
TEXT_KEYS = ("format", "encoding", "separator", "sheet", "decimal", "date_format")
READER_KEYS = (*TEXT_KEYS, "skip_rows", "header", "day_first", "names", "missing")


def main(argv: Sequence[str]) -> int:
    defaults = dict.fromkeys(
        ["model", "input", "output", "rule", "uri", *(f"dataset.{k}" for k in READER_KEYS)]
    )
    options = cli.read_options(argv, USAGE, **defaults)
    if not options["model"] or not options["input"]:
        raise InputError("Give model=MODEL and input=FILE. See --help.")
    given = {key: options[f"dataset.{key}"] for key in READER_KEYS}
    config = DatasetConfig(path=options["input"], **{key: _value(key, text) for key, text in given.items()})
    source, rule = Path(options["input"]), bool(_value("rule", options["rule"]))
    output = Path(options["output"] or source.parent / f"{source.stem}-scored.csv").expanduser()
    model = trees.load(find_model(options["model"], options["uri"]))

    from runner.serving.score_file import score_file

    print("\n".join(score_file(model, config, output, rule)))
    return 0


def _value(key: str, text: str | None) -> Any:
    if text is None or key in TEXT_KEYS:
        return text
    if key in ("names", "missing"):
        return [entry.strip(" '\"") for entry in text.removeprefix("[").removesuffix("]").split(",")]
    if key == "skip_rows":
        if not text.isdecimal():
            raise InputError(f"dataset.skip_rows={text} must be a whole number.")
        return int(text)
    if text.lower() not in ("true", "false"):
        raise InputError(f"{key}={text} must be true or false.")
    return text.lower() == "true"


if __name__ == "__main__":
    cli.collect_garbage_rarely()
    cli.leave(cli.run_command(lambda: main(sys.argv[1:])))
