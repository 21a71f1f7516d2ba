"""A finished job as the comparison reads it: its settings, and its scores fold by fold."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from pyarrow import csv

from runner.evaluation.metrics import Metric
from runner.evaluation.outcomes import Outcomes
from runner.record import CONFIGS, Job, text

SMALL_FOLD = 10  # rows
LARGE_FILE = 4_000_000  # bytes; for a smaller one, threads cost more than they save


class Result(Job):
    """Each file is read once."""

    @cached_property
    def scores(self) -> dict[str, float]:
        return self.metrics()

    @cached_property
    def folds(self) -> pd.DataFrame:
        """folds.csv, which has no rows without cross-validation."""
        path = self.folder / "folds.csv"
        return pd.read_csv(path) if path.is_file() else pd.DataFrame(columns=["repeat", "fold"])

    @cached_property
    def config(self) -> dict[str, Any]:
        path = self.folder / CONFIGS[0]
        return yaml.load(path.read_text(encoding="utf-8"), yaml.BaseLoader) if path.is_file() else {}

    @cached_property
    def is_tree(self) -> bool:
        """Whether the model is one of our trees. Any other estimator is a baseline."""
        return (self.folder / "model.json").is_file()

    @property
    def problem(self) -> str:
        """What is predicted, from which table. Variants, such as with a column dropped, share it."""
        return f"{self.source} {self.value('target')}"

    def value(self, key: str) -> str | None:
        """A parameter as it would be typed; None where the job has no such parameter."""
        return text(self.params[key]) if key in self.params else None

    def label(self, keys: Iterable[str]) -> str:
        return " ".join(f"{key}={self.value(key)}" for key in keys if key in self.params)

    def typical(self, name: str) -> list[float]:
        """A size or a time in each fold, or without folds, the final fit's."""
        values = self.folds[name].dropna().tolist() if name in self.folds else []
        return values or [self.scores.get(name, np.nan)]

    def predictions(self, *columns: str) -> pd.DataFrame:
        """Some columns of predictions.csv, or all. One that the file lacks is empty."""
        target = "float64" if self.task == "regression" else "string"
        types = {"group": "string", "weight": "float64", "actual": target, "predicted": target}
        wanted = csv.ConvertOptions(column_types=types, include_columns=columns, include_missing_columns=True)
        quoted = csv.ParseOptions(newlines_in_values=True)
        path = self.folder / "predictions.csv"
        threads = csv.ReadOptions(use_threads=path.stat().st_size > LARGE_FILE)
        return csv.read_csv(path, threads, quoted, wanted).to_pandas(use_threads=False)

    def add_score(self, metric: Metric) -> None:
        """Score the out-of-fold predictions by a metric that the job did not compute, as it would have."""
        if metric.name in self.folds or self.folds.empty:
            return
        rows = self.predictions()
        outcomes = self._outcomes(rows)
        places = rows.groupby(["repeat", "fold"]).indices
        parts = [
            _part(outcomes, places[fold])
            for fold in zip(self.folds["repeat"], self.folds["fold"], strict=True)
        ]
        by_fold = pd.Series(
            [metric.formula(part) if part.weight.any() else np.nan for part in parts], dtype=float
        )
        self.folds[metric.name] = by_fold
        too_small = any(len(part.y) < SMALL_FOLD or len(np.unique(part.y)) < part.n_classes for part in parts)
        self.scores[metric.name] = (
            metric.formula(outcomes) if too_small and not metric.row_average else by_fold.mean()
        )

    def _outcomes(self, rows: pd.DataFrame) -> Outcomes:
        weight = rows["weight"].to_numpy() if "weight" in rows else np.ones(len(rows))
        if self.task == "regression":
            return Outcomes(rows["actual"].to_numpy(), rows["predicted"].to_numpy(), weight)
        shares = rows.filter(regex="^proba_")
        classes = [name.removeprefix("proba_") for name in shares] or sorted(
            {*rows["actual"], *rows["predicted"]}
        )
        code = {
            f"'{label}": k for k, label in enumerate(classes)
        }  # as a cell that looks like a formula is written
        code |= {label: k for k, label in enumerate(classes)}
        if not set(rows["actual"].unique()) <= code.keys():
            code |= {f"{float(label):g}": k for k, label in enumerate(classes)}  # a cell spells 1.0 as 1
        y, predicted = (rows[name].map(code).to_numpy(int) for name in ("actual", "predicted"))
        proba = shares.to_numpy(float) if len(shares.columns) else None
        return Outcomes(y, predicted, weight, len(classes), proba, code.get(str(self.params.get("positive"))))


def _part(rows: Outcomes, kept: np.ndarray) -> Outcomes:
    proba = None if rows.proba is None else rows.proba[kept]
    return Outcomes(
        rows.y[kept], rows.predicted[kept], rows.weight[kept], rows.n_classes, proba, rows.positive
    )


def read_results(jobs: Iterable[Job]) -> list[Result]:
    """The finished jobs, in the order of their folders: 2 before 10."""
    finished = [Result(**vars(job)) for job in jobs if job.status == "FINISHED"]
    return sorted(finished, key=lambda job: (len(str(job.folder)), job.folder))


def rounded(label: str) -> str:
    """A label for display, without the many digits of a number that a search drew."""
    return re.sub(r"(?<==)\d+\.\d{8,}(e-\d+)?", lambda number: f"{float(number[0]):.4g}", label)


def relative(folder: Path, start: Path) -> str:
    """A job's folder as a link from the comparison's."""
    return Path(os.path.relpath(folder.resolve(), start.resolve())).as_posix()
