"""A saved model on the rows of a file: its scores, its segments there, and the drift since training."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import trees
from runner.artifacts.files import write_findings, write_shareable
from runner.artifacts.report import write_report
from runner.artifacts.results import Results, Scored
from runner.config.dataset import DatasetConfig
from runner.data import Rows, read_rows
from runner.evaluation.drift import column_drift, leaf_stability
from runner.evaluation.metrics import check_metric, metric_named
from runner.evaluation.outcomes import Outcomes
from runner.evaluation.segments import segments_of, worded_leaves
from runner.record import RECORD, SWEEP_RECORD, write_json
from runner.serving.score_file import refuse_overwriting

FILES = ("metrics.json", "segments.csv", "drift.csv", "report.html", "report.xlsx")
NO_DISTRIBUTIONS = (
    "This model does not hold its columns' training distributions, so only the leaves' drift is measured. "
    "A model from a new `python -m runner` holds them."
)


def evaluate_file(model: Any, name: str, config: DatasetConfig, folder: Path, metric: str | None) -> Results:
    """Write FILES into `folder`. `name` is what the user called the model."""
    _check_folder(folder, Path(str(config.path)).expanduser())
    if metric is not None and metric_named(metric).task != model.task:
        raise trees.InputError(f"metric={metric} is not for {model.task}, which this model does.")
    rows = read_rows(model, config)
    results = _results(model, name, rows, metric)
    folder.mkdir(parents=True, exist_ok=True)
    write_findings(folder, _new_segments(model, rows, results.segments), results.drift)
    write_report(folder / "report.html", results)
    write_shareable(folder, results, None, model.export("png"))
    write_json(folder / "metrics.json", results.metrics)
    return results


def _check_folder(folder: Path, source: Path) -> None:
    if folder.is_file():
        raise trees.InputError(f"output={folder} is a file. Name a folder.")
    if any((folder / name).exists() for name in (RECORD, SWEEP_RECORD)):
        raise trees.InputError(f"output={folder} holds a run, whose results would be lost. Name another.")
    if source.exists():
        for name in FILES:
            refuse_overwriting(folder / name, source)


def _results(model: Any, name: str, rows: Rows, metric: str | None) -> Results:
    tree = model.tree_
    prior = tree.value[0] if tree.classes is None else tree.counts[0] / tree.counts[0].sum()
    scored = []
    if rows.y is not None:
        outcomes = _outcomes(model, rows)
        check_metric(metric, outcomes)
        scored.append(Scored.of("new rows", outcomes, prior, metric))
    segments = segments_of(model, (), rows)
    n_training = model.metadata_.get("reading", {}).get("rows") or segments["n"].sum()
    stability = leaf_stability(segments, n_training, len(rows.X))
    notes = []
    if "distributions" not in model.metadata_:
        notes.append(NO_DISTRIBUTIONS)
    if len(rows.X) == n_training and len(segments) > 1 and np.allclose(segments["n"], segments["test_n"]):
        notes.append(
            "Every leaf has just as many rows as in training. If these are those rows, the scores flatter."
        )
    if tree.criterion == "absolute_error":
        notes.append("This tree keeps medians, so a segment's training figure is its median, not its mean.")
    return Results(
        title=f"{name} on {Path(rows.source).name}",
        target=tree.target,
        classes=None if tree.classes is None else tree.classes.tolist(),
        positive=tree.positive,
        prior=prior,
        model=model,
        metrics={**(scored[0].scores if scored else {}), "psi": stability.psi, "n_rows": len(rows.X)},
        scored=scored,
        later="new rows",
        segments=segments,
        stability=stability,
        drift=column_drift(model.metadata_.get("distributions", {}), rows.X, rows.weight),
        notes=notes,
        reading=rows.notes,
        settings={"model": name, "input": rows.source},
    )


def _outcomes(model: Any, rows: Rows) -> Outcomes:
    assert rows.y is not None
    tree, weight = model.tree_, np.ones(len(rows.X)) if rows.weight is None else rows.weight
    if tree.classes is None:
        return Outcomes(rows.y.to_numpy(float), model.predict(rows.X), weight)
    y, proba = pd.Index(tree.classes.tolist()).get_indexer(rows.y), model.predict_proba(rows.X)
    return Outcomes(y, tree.decide(proba), weight, len(tree.classes), proba, tree.positive)


def _new_segments(model: Any, rows: Rows, compared: pd.DataFrame) -> pd.DataFrame:
    """The segments counted on the new rows, with what they were in training."""
    names = {"n": "train_n", "share": "train_share", "rate": "train_rate", "test_outside": "outside"}
    training = compared[["node", *names]].rename(columns=names)
    new = model.segments(rows.X, rows.y, rows.weight, max_rules=worded_leaves(model))
    return new.merge(training, on="node", how="left")
