"""Write a run's folder."""

from typing import Any

import numpy as np
import pandas as pd

import trees
from runner.artifacts.report import write_report
from runner.artifacts.spreadsheet import write_csv
from runner.evaluation.cross_validation import Answers, Evaluation
from runner.evaluation.problem import Data, Problem
from runner.record import Job, write_json

EXPORTS = {"tree.txt": "text", "tree.dot": "dot", "tree.svg": "svg", "tree.png": "png", "rules.txt": "rules"}
OPTIONS = {"dot": {"max_leaves": 5000}}  # a larger graph is slower to write than to fit, and too wide to read
WORKED_CELLS, WORKED_SPLITS = 20_000, 15  # nobody checks more by hand
UNWORKED = (
    f"The table has over {WORKED_CELLS:,} cells. For a node's working, use model.working(X, y, node).\n"
)


def write_results(job: Job, problem: Problem, result: Evaluation) -> None:
    folder, model, data = job.folder, result.model, problem.data
    if not isinstance(model, trees.TreeModel):
        if result.trials:
            write_csv(result.folds(), folder / "folds.csv")
            answers = Answers.joined([trial.answers for trial in result.trials])
            write_csv(_predictions(problem, answers), folder / "predictions.csv")
        write_json(folder / "metrics.json", result.metrics)
        return
    write_csv(model.gain_table(), folder / "gain_table.csv")
    if model.path_ is not None:
        write_csv(model.pruning_path(), folder / "pruning_path.csv")
    for name, fmt in EXPORTS.items():
        content = model.export(fmt, **OPTIONS.get(fmt, {}))
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    working = _working(model, data)
    (folder / "working.txt").write_bytes((working or UNWORKED).encode())

    nothing = Answers(np.empty(0, int), np.empty(0, int), None)
    answers = Answers.joined([trial.answers for trial in result.trials] or [nothing])
    if result.trials:
        write_csv(result.folds(), folder / "folds.csv")
        write_csv(_predictions(problem, answers), folder / "predictions.csv")
    write_report(
        folder / "report.html",
        title=job.name,
        model=model,
        metrics=result.metrics,
        baseline=result.baseline,
        y=_labels(problem, data.y[answers.rows]),
        predicted=_labels(problem, answers.predicted),
        proba=answers.proba,
        classes=None if data.classes is None else data.classes.to_numpy(),
        weight=None if data.dataset.weight is None else data.weight[answers.rows],
        fold_models=[trial.model for trial in result.trials if trial.model is not None],
        reading=data.dataset.reading.lines(),
        settings=job.params,
        notes=result.notes,
        working=working,
    )
    model.metadata_["reading"] = data.dataset.reading.to_json()
    model.save(folder / "model.json")
    write_json(folder / "metrics.json", result.metrics)


def _working(model: Any, data: Data) -> str:
    if data.table.values.size > WORKED_CELLS:
        return ""
    nodes = np.flatnonzero(~model.tree_.is_leaf)[:WORKED_SPLITS].tolist() or [0]
    parts = [model.working(data.table, data.dataset.y, node, data.dataset.weight) for node in nodes]
    if model.path_ is not None:
        parts.append("Cost-complexity pruning\n" + model.pruning_working())
    return f"\n{'-' * 80}\n\n".join(parts)


def _labels(problem: Problem, values: np.ndarray) -> np.ndarray:
    classes = problem.data.classes
    return values if classes is None else classes.to_numpy()[values]


def _predictions(problem: Problem, answers: Answers) -> pd.DataFrame:
    data, folds, rows = problem.data, problem.plan.folds, answers.rows
    sizes = [len(fold.test) for fold in folds]
    columns: dict[str, Any] = {
        "row": np.asarray(data.dataset.source_rows)[rows],
        "repeat": np.repeat([fold.repeat for fold in folds], sizes),
        "fold": np.repeat([fold.number for fold in folds], sizes),
    }
    for name, values in (("actual", data.y[rows]), ("predicted", answers.predicted)):
        columns[name] = values if data.classes is None else pd.Categorical.from_codes(values, data.classes)
    if data.dataset.weight is not None:
        columns["weight"] = data.weight[rows]
    if problem.plan.groups is not None and problem.column is not None:
        columns["group"] = problem.column.array.take(rows)
    if data.classes is not None and answers.proba is not None:
        columns |= {
            f"proba_{label}": share for label, share in zip(data.classes, answers.proba.T, strict=True)
        }
    return pd.DataFrame(columns).take(np.lexsort((rows, columns["repeat"])))
