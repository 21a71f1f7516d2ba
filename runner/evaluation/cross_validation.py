"""Cross-validate a learner, fit it on all rows, and score both. Nothing is learned from a test row."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import trees
from runner.evaluation import metrics as scores
from runner.evaluation.learner import Learner
from runner.evaluation.problem import Data
from runner.evaluation.splitters import Fold

KEPT_MODELS = 10  # the report compares the top splits of this many fold trees
SMALL_FOLD = 10  # rows
LARGE_TABLE = 20_000_000  # cells; past this, folds take turns, so that memory holds one fit


@dataclass(frozen=True)
class Answers:
    """What a model said about some rows. Classes are positions in `Data.classes`."""

    rows: np.ndarray
    predicted: np.ndarray
    proba: np.ndarray | None

    @classmethod
    def of(cls, model: Any, data: Data, rows: np.ndarray) -> "Answers":
        table = data.table.take(rows)
        if data.classes is None:
            return cls(rows, model.predict(table), None)
        own, columns = model.predict_proba(table), data.classes.get_indexer(model.classes_)
        proba = np.zeros((len(rows), len(data.classes)))
        proba[:, columns] = own
        return cls(rows, columns[model.tree_.decide(own)], proba)

    @classmethod
    def guess(cls, data: Data, train: np.ndarray, rows: np.ndarray) -> "Answers":
        """The baseline: the training rows' commonest class, or their mean."""
        y, weight = data.y[train], data.weight[train]
        if data.classes is None:
            return cls(rows, np.full(len(rows), np.average(y, weights=weight)), None)
        prior = np.bincount(y, weight, len(data.classes)) / weight.sum()
        return cls(rows, np.full(len(rows), prior.argmax()), np.broadcast_to(prior, (len(rows), len(prior))))

    @classmethod
    def joined(cls, parts: list["Answers"]) -> "Answers":
        probas = [part.proba for part in parts if part.proba is not None]
        rows, predicted = (
            np.concatenate([p.rows for p in parts]),
            np.concatenate([p.predicted for p in parts]),
        )
        return cls(rows, predicted, np.concatenate(probas) if probas else None)

    def score(self, data: Data) -> dict[str, float]:
        y, weight = data.y[self.rows], data.weight[self.rows]
        if not weight.any():
            return {}
        if self.proba is None:
            return scores.regression(y, self.predicted, weight)
        return scores.classification(y, self.predicted, self.proba, weight)


@dataclass(frozen=True)
class Trial:
    """One fold's outcome."""

    answers: Answers
    guess: Answers
    facts: dict[str, float]  # the start of its line in folds.csv
    scores: dict[str, float]
    guess_scores: dict[str, float]
    model: Any  # None past KEPT_MODELS


@dataclass(frozen=True)
class Evaluation:
    model: Any
    trials: list[Trial]
    metrics: dict[str, float]
    baseline: dict[str, float]
    notes: list[str]
    pooled: list[str]  # the scores taken over all test rows together

    def folds(self) -> pd.DataFrame:
        return pd.DataFrame([trial.facts | trial.scores for trial in self.trials])


def evaluate(learner: Learner, threads: int, on_fit: Callable[[], None]) -> Evaluation:
    data, plan = learner.problem.data, learner.problem.plan
    n_rows, n_features = len(data.table), data.dataset.X.shape[1]
    at_once = 1 if n_rows * n_features > LARGE_TABLE else min(threads, len(plan.folds) + 1)

    def timed_fit(rows: np.ndarray) -> tuple[Any, float]:
        start = time.perf_counter()
        model = learner.fit(rows, threads // at_once)
        seconds = time.perf_counter() - start
        on_fit()
        return model, seconds

    def final() -> tuple[Any, float, float]:
        rows = np.arange(n_rows) if plan.order is None else plan.order
        model, seconds = timed_fit(rows)
        return model, seconds, _training_score(model, data)

    def trial(fold: Fold) -> Trial:
        train = fold.train(n_rows)
        model, seconds = timed_fit(train)
        answers, guess = Answers.of(model, data, fold.test), Answers.guess(data, train, fold.test)
        facts: dict[str, float] = {"repeat": fold.repeat, "fold": fold.number}
        facts |= {"n_train": len(train), "n_test": len(fold.test)}
        facts |= {"n_leaves": model.get_n_leaves(), "fit_seconds": seconds}
        kept = any(fold is first for first in plan.folds[:KEPT_MODELS])
        return Trial(answers, guess, facts, answers.score(data), guess.score(data), model if kept else None)

    (model, seconds, training), *trials = trees.parallel_map(
        lambda fold: trial(fold) if fold else final(), [None, *plan.folds], at_once
    )
    pooled = _needs_pooling(data, plan.folds)
    metrics = _summary(data, [t.answers for t in trials], [t.scores for t in trials], pooled)
    baseline = _summary(data, [t.guess for t in trials], [t.guess_scores for t in trials], pooled)
    if "roc_auc" in baseline:  # a constant ranks nothing; only pooling could suggest otherwise
        baseline["roc_auc"] = 0.5
    main = "rmse" if data.classes is None else "accuracy"
    if main in baseline:
        metrics[f"baseline_{main}"] = baseline[main]
    metrics |= {f"train_{main}": training, "n_leaves": int(model.get_n_leaves())}
    metrics |= {"depth": int(model.get_depth()), "n_rows": n_rows, "n_features": n_features}
    notes = [*plan.notes, *model.notes_]
    together = [n for n in baseline if pooled and f"{n}_std" in baseline and n not in scores.ROW_AVERAGES]
    if together:
        notes.append(f"{pooled}, so {', '.join(together)} are taken over all test rows together.")
    return Evaluation(model, trials, metrics | {"fit_seconds": seconds}, baseline, notes, together)


def _training_score(model: Any, data: Data) -> float:
    predicted = model.predict(data.table)
    if data.classes is None:
        return float(scores.regression(data.y, predicted, data.weight)["rmse"])
    return float(np.average(data.classes.get_indexer(predicted) == data.y, weights=data.weight))


def _needs_pooling(data: Data, folds: list[Fold]) -> str:
    """Why some scores would mislead fold by fold, if they would."""
    if len(folds) < 2:
        return ""
    if min(len(fold.test) for fold in folds) < SMALL_FOLD:
        return f"Some folds have fewer than {SMALL_FOLD} rows"
    if data.classes is not None and any(len(np.unique(data.y[f.test])) < len(data.classes) for f in folds):
        return "Some folds lack a class"
    return ""


def _summary(
    data: Data, answers: list[Answers], by_fold: list[dict[str, float]], pooled: str
) -> dict[str, float]:
    """Each score's mean and standard deviation over the folds that define it."""
    together = Answers.joined(answers).score(data) if pooled else {}
    summary: dict[str, float] = {}
    for name in dict.fromkeys(name for fold in by_fold for name in fold):
        values = np.array([fold[name] for fold in by_fold if np.isfinite(fold.get(name, scores.NAN))])
        mean = values.mean() if len(values) else scores.NAN
        value = mean if name in scores.ROW_AVERAGES else together.get(name, mean)
        if np.isfinite(value):
            summary |= {
                name: float(value),
                f"{name}_std": float(values.std(ddof=1)) if len(set(values)) > 1 else 0.0,
            }
    return summary
