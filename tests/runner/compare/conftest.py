"""Sweep folders with chosen results, laid out as the runner writes them."""

import json

import numpy as np
import pandas as pd
import pytest

from runner.compare.board import build_board
from runner.compare.contests import contests, model_keys
from runner.compare.results import read_results
from runner.evaluation.metrics import metric_for
from runner.record import Job, jobs_in


class Sweep:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()

    def add(self, scores=None, *, rows=None, leaves=5, dataset="d", task="classification", **params):
        """Add a job from its fold scores, or from its out-of-fold `rows`. A baseline has no leaves."""
        status = params.pop("status", "FINISHED")
        digest, final = params.pop("digest", None), params.pop("final", {})
        params = {"dataset": dataset, "cv": "kfold", "seed": 0, **params}
        metric = "accuracy" if task == "classification" else "rmse"
        job = self.folder / str(len(list(self.folder.glob("*/job.json"))))
        job.mkdir()
        if scores is not None:
            rows = self._rows_scoring(scores, task)
        metrics = {"fit_seconds": 0.01, f"baseline_{metric}": 0.5, **final}
        if leaves is not None:
            metrics["n_leaves"] = int(np.max(leaves))
            (job / "model.json").touch()
        if rows is not None:
            rows = pd.DataFrame({"repeat": 0, "row": np.arange(len(rows["fold"])), **rows})
            rows.to_csv(job / "predictions.csv", index=False, encoding="utf-8-sig")
            each = (
                rows.actual == rows.predicted if metric == "accuracy" else (rows.actual - rows.predicted) ** 2
            )
            folds = (
                each.groupby([rows["repeat"], rows["fold"]]).agg(score="mean", n_test="size").reset_index()
            )
            folds[metric] = folds["score"] if metric == "accuracy" else folds["score"] ** 0.5
            folds["n_train"] = (rows["row"].nunique() - folds["n_test"]).clip(lower=1)
            folds["fit_seconds"], folds["n_leaves"] = 0.01, leaves
            folds["f1_macro"] = 1 - folds[metric]
            folds.drop(columns="score").to_csv(job / "folds.csv", index=False, encoding="utf-8-sig")
            for name in (metric, "f1_macro"):
                metrics |= {name: folds[name].mean(), f"{name}_std": np.std(folds[name])}
        (job / "metrics.json").write_text(json.dumps(metrics), encoding="utf-8")
        Job(
            job,
            f"job {job.name}",
            params,
            status,
            reason="" if status == "FINISHED" else "it <broke>",
            dataset=dataset,
            source=dataset,
            digest=dataset,
            task=task,
            cv=params["cv"],
            folds_digest=digest or f"{dataset} {params['cv']} {params['seed']}",
            swept=params,
        ).save()

    @staticmethod
    def _rows_scoring(scores, task):
        fold = np.repeat(np.arange(len(scores)), 100)
        wanted = np.asarray(scores)[fold]
        if task == "regression":
            return {"fold": fold, "actual": 0.0, "predicted": wanted}
        right = np.arange(len(fold)) % 100 < (100 * wanted).round()
        return {"fold": fold, "actual": "NA", "predicted": np.where(right, "NA", "None")}

    def jobs(self):
        return read_results(jobs_in(self.folder))

    def boards(self, metric=None):
        jobs = self.jobs()
        score = metric_for(jobs[0].task, metric)
        return [build_board(contest, model_keys(jobs), score) for contest in contests(jobs)]


@pytest.fixture
def sweep(tmp_path):
    return Sweep(tmp_path / "sweep")
