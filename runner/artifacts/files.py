"""Write a run's folder."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import trees
from runner.artifacts.description import TAUGHT
from runner.artifacts.report import write_report
from runner.artifacts.results import Results
from runner.artifacts.run_results import WORKED_CELLS, run_results
from runner.artifacts.spreadsheet import write_csv
from runner.evaluation.answers import Answers
from runner.evaluation.cross_validation import Evaluation
from runner.evaluation.outcomes import Outcomes
from runner.evaluation.problem import Problem
from runner.evaluation.segments import LARGE_TREE, worded_leaves
from runner.record import Job, write_json

DOT_LEAVES = 5_000  # a larger graph is too wide to read
TOP_NODES = 15  # in the gain table of a large tree
UNWORKED = (
    f"The table has over {WORKED_CELLS:,} cells. For a node's working, use model.working(X, y, node).\n"
)
IN_PART = (
    "\nThe tree has over {:,} leaves, so this is a part of it. For all of it, run:\n"
    "python -m runner.export model=THIS_FOLDER format={} output=FILE\n"
)


def write_results(job: Job, problem: Problem, evaluation: Evaluation) -> Results:
    """A sweep's job leaves out tree.png and report.xlsx, which take longer than most jobs' fits."""
    folder, trials = job.folder, evaluation.trials
    answers = Answers.joined([trial.answers for trial in trials]) if trials else None
    results = run_results(job, problem.data, evaluation, answers)

    def write_tables() -> None:
        write_findings(folder, results.segments, results.drift)
        if answers is not None:
            write_csv(evaluation.folds(), folder / "folds.csv")
            write_csv(_out_of_fold(problem, answers.rows, results), folder / "predictions.csv")
        if (test := problem.data.dataset.test) is not None:
            columns = _predictions(results.scored[-1].outcomes, results.classes, test.weight is not None)
            write_csv(pd.DataFrame({"row": test.source_rows} | columns), folder / "test_predictions.csv")

    def write_the_rest() -> None:
        gains = None if results.model is None else _write_tree(folder, results.model, results.working)
        write_report(folder / "report.html", results)
        if job.sweep is None:
            write_shareable(folder, results, gains, keep_picture=True)

    # Arrow writes a long table without Python's lock, so the two overlap.
    steps: list[Callable[[], None]] = [write_the_rest, write_tables]
    trees.parallel_map(lambda step: step(), steps, problem.data.threads)
    write_json(folder / "metrics.json", results.metrics)
    return results


def write_findings(folder: Path, segments: pd.DataFrame | None, drift: pd.DataFrame | None) -> None:
    for name, table in (("segments.csv", segments), ("drift.csv", drift)):
        if table is not None:
            write_csv(table, folder / name)


def write_shareable(folder: Path, results: Results, gains: pd.DataFrame | None, keep_picture: bool) -> None:
    from runner.artifacts.workbook import write_workbook

    picture = None if results.model is None else results.model.export("png")
    if picture is not None and keep_picture:
        _write(folder / "tree.png", picture)
    write_workbook(folder / "report.xlsx", results, gains, picture)


def _write_tree(folder: Path, model: trees.TreeModel, working: str) -> pd.DataFrame:
    """Write the tree in each form, and give its gain table."""
    if limit := worded_leaves(model):
        text = model.export("text", max_nodes=2 * limit) + IN_PART.format(LARGE_TREE, "text")
        rules = model.export("rules", max_leaves=limit) + IN_PART.format(LARGE_TREE, "rules")
        gains = pd.concat([model.gain_table(node) for node in range(TOP_NODES)], ignore_index=True)
    else:
        text, rules, gains = model.export("text"), model.export("rules"), model.gain_table()
    _write(folder / "tree.txt", text)
    _write(folder / "rules.txt", rules)
    _write(folder / "tree.dot", model.export("dot", max_leaves=limit or DOT_LEAVES))
    _write(folder / "tree.svg", model.export("svg"))
    _write(folder / "start.yaml", model.export("start"))
    _write(folder / "working.txt", working or (UNWORKED if model.tree_.taught is None else f"{TAUGHT}\n"))
    write_csv(gains, folder / "gain_table.csv")
    if model.path_ is not None:
        write_csv(model.pruning_path(), folder / "pruning_path.csv")
    model.save(folder / "model.json")
    return gains


def _write(path: Path, content: str | bytes) -> None:
    with trees.replacing(path) as file:
        file.write(content if isinstance(content, bytes) else content.encode())


def _out_of_fold(problem: Problem, rows: np.ndarray, results: Results) -> pd.DataFrame:
    dataset, folds = problem.data.dataset, problem.plan.folds
    sizes = [len(fold.test) for fold in folds]
    columns: dict[str, Any] = {
        "row": np.asarray(dataset.source_rows)[rows],
        "repeat": np.repeat([fold.repeat for fold in folds], sizes),
        "fold": np.repeat([fold.number for fold in folds], sizes),
    }
    groups = (
        None if problem.plan.groups is None or problem.column is None else problem.column.array.take(rows)
    )
    columns |= _predictions(results.scored[0].outcomes, results.classes, dataset.weight is not None, groups)
    order = np.argsort(columns["repeat"] * len(dataset.y) + rows, kind="stable")  # merges the sorted folds
    return pd.DataFrame({name: values.take(order) for name, values in columns.items()}, copy=False)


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
