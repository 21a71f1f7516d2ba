"""`python -m runner.predict`: add a saved model's predictions to the rows of a file."""

import sys
from collections.abc import Sequence
from pathlib import Path

import trees
from runner.console import cli
from runner.console.imports import postpone_scipy_stats
from runner.serving.models import find_model
from runner.serving.options import flag, read_options

USAGE = """
Copy a table, adding `prediction`, each class's probability and the leaf's `node` to every row.

  python -m runner.predict model=MODEL input=new.csv [output=scored.csv] [rule=true]

model   a model.json, a run's folder, an MLflow run id or models:/NAME/1 (uri= names the store)
input   any file that dataset=file reads
output  .csv, .tsv, .parquet or .xlsx; by default INPUT-scored.csv
rule    also give the rule that each row meets
"""


def main(argv: Sequence[str]) -> int:
    options, config = read_options(argv, USAGE, "rule")
    source, rule = Path(options["input"]), flag("rule", options["rule"] or "false")
    output = Path(options["output"] or source.parent / f"{source.stem}-scored.csv").expanduser()
    model = trees.load(find_model(options["model"], options["uri"]))

    from runner.serving.score_file import score_file

    for line in score_file(model, config, output, rule):
        cli.show(line)
    return 0


if __name__ == "__main__":
    cli.collect_garbage_rarely()
    postpone_scipy_stats()
    cli.leave(cli.run_command(lambda: main(sys.argv[1:])))
