"""Write a run's folder."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import trees
from runner.artifacts.portrait import Portrait
from runner.artifacts.report import write_report
from runner.artifacts.results import Results
from runner.artifacts.run_results import run_results
from runner.artifacts.spreadsheet import write_csv
from runner.evaluation.answers import Answers
from runner.evaluation.cross_validation import Evaluation
from runner.evaluation.outcomes import Outcomes
from runner.evaluation.problem import Problem
from runner.record import Job, write_json


def write_results(job: Job, problem: Problem, evaluation: Evaluation, portrait: Portrait | None) -> Results:
    """A sweep's job leaves out report.xlsx, which takes longer than most jobs' fits."""
    folder, trials = job.folder, evaluation.trials
    answers = Answers.joined([trial.answers for trial in trials]) if trials else None
    results = run_results(job, problem.data, evaluation, answers, portrait)

    def write_tables() -> None:
        write_findings(folder, results.segments, results.drift)
        if answers is not None:
            write_csv(evaluation.folds(), folder / "folds.csv")
            _write_out_of_fold(folder / "predictions.csv", problem, answers.rows, results)
        if (test := problem.data.dataset.test) is not None:
            columns = _predictions(results.scored[-1].outcomes, results.classes, test.weight is not None)
            write_csv(pd.DataFrame({"row": test.source_rows} | columns), folder / "test_predictions.csv")

    def write_reports() -> None:
        write_report(folder / "report.html", results)
        if job.sweep is None:
            gains, picture = (None, None) if portrait is None else (portrait.gains, portrait.picture)
            write_shareable(folder, results, gains, picture)

    # A long table and a large model are mostly written without Python's lock, so the steps overlap.
    steps: list[Callable[[], None]] = [write_reports, write_tables]
    if portrait is not None:
        steps.insert(0, partial(_write_tree, folder, evaluation.model, portrait))
    trees.parallel_map(lambda step: step(), steps, problem.data.threads)
    write_json(folder / "metrics.json", results.metrics)
    return results


def write_findings(folder: Path, segments: pd.DataFrame | None, drift: pd.DataFrame | None) -> None:
    for name, table in (("segments.csv", segments), ("drift.csv", drift)):
        if table is not None:
            write_csv(table, folder / name)


def write_shareable(
    folder: Path, results: Results, gains: pd.DataFrame | None, picture: bytes | None
) -> None:
    from runner.artifacts.workbook import write_workbook  # XlsxWriter, which a sweep never loads

    write_workbook(folder / "report.xlsx", results, gains, picture)


def _write_tree(folder: Path, model: trees.TreeModel, portrait: Portrait) -> None:
    for name, text in portrait.texts.items():
        _write(folder / name, text.encode())
    if portrait.picture is not None:
        _write(folder / "tree.png", portrait.picture)
    write_csv(portrait.gains, folder / "gain_table.csv")
    if model.path_ is not None:
        write_csv(model.pruning_path(), folder / "pruning_path.csv")
    model.save(folder / "model.json")


def _write(path: Path, content: bytes) -> None:
    with trees.replacing(path) as file:
        file.write(content)


def _write_out_of_fold(path: Path, problem: Problem, rows: np.ndarray, results: Results) -> None:
    dataset, folds = problem.data.dataset, problem.plan.folds
    sizes = [len(fold.test) for fold in folds]
    columns: dict[str, Any] = {
        "row": np.asarray(dataset.source_rows)[rows],
        "repeat": np.array([fold.repeat for fold in folds], np.int16).repeat(sizes),
        "fold": np.array([fold.number for fold in folds], np.int16).repeat(sizes),
    }
    groups = (
        None if problem.plan.groups is None or problem.column is None else problem.column.array.take(rows)
    )
    columns |= _predictions(results.scored[0].outcomes, results.classes, dataset.weight is not None, groups)
    order = np.argsort(columns["repeat"] * np.int64(len(dataset.y)) + rows, kind="stable")  # merges the folds
    write_csv(pd.DataFrame(columns, copy=False), path, order)


def _predictions(
    rows: Outcomes, classes: Sequence[Any] | None, weighted: bool, groups: Any = None
) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for name, values in (("actual", rows.y), ("predicted", rows.predicted)):
        columns[name] = values if classes is None else pd.Categorical.from_codes(values, classes)
    if weighted:
        columns["weight"] = rows.weight
    if groups is not None:
        columns["group"] = groups
    if classes is not None and rows.proba is not None:
        columns |= {f"proba_{label}": share for label, share in zip(classes, rows.proba.T, strict=True)}
    return columns
