"""`python -m runner.evaluate`: how a saved model does on new rows, and how far they have drifted."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import trees
from runner.console import cli
from runner.console.imports import postpone_scipy_stats
from runner.serving.models import find_model
from runner.serving.options import read_options

USAGE = """
Score a saved model on new rows, and measure their drift from the training rows. Drift needs no labels.

  python -m runner.evaluate model=MODEL input=new.csv [output=FOLDER] [metric=NAME]

model   a model.json, a run's folder, an MLflow run id or models:/NAME/1 (uri= names the store)
input   any file that dataset=file reads
output  a folder for metrics.json, segments.csv, drift.csv, report.html and report.xlsx;
        by default INPUT-evaluation
metric  a scikit-learn scorer to add to the usual scores
dataset.target, dataset.weight   these columns, if they are not named as in training
"""


def main(argv: Sequence[str]) -> int:
    options, config = read_options(argv, USAGE, "metric", "dataset.target", "dataset.weight")
    source = Path(options["input"])
    folder = Path(options["output"] or source.parent / f"{source.stem}-evaluation").expanduser()
    model = trees.load(find_model(options["model"], options["uri"]))

    from runner.artifacts.summary import print_summary
    from runner.serving.evaluate_file import evaluate_file

    results = evaluate_file(model, options["model"], config, folder, options["metric"])
    for line in results.reading:
        cli.say(line)
    print_summary(results)
    cli.show(f"Files   {folder}{os.sep}\nReport  {folder / 'report.html'}")
    return 0


if __name__ == "__main__":
    cli.collect_garbage_rarely()
    postpone_scipy_stats()
    cli.leave(cli.run_command(lambda: main(sys.argv[1:])))
