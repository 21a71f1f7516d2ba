"""Cross-validate a learner, fit it on all rows, and score both. Nothing is learned from a test row."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import trees
from runner.evaluation.answers import Answers, answer
from runner.evaluation.folds import Fold
from runner.evaluation.metrics import NAN, metric_for, metric_named, score
from runner.evaluation.outcomes import Outcomes
from runner.evaluation.problem import Data
from runner.evaluation.tuning import Tuner
from runner.record import text

KEPT_MODELS = 10  # the report compares the top splits of this many fold trees
SMALL_FOLD = 10  # rows
LARGE_TABLE = 20_000_000  # cells; past this, folds take turns, so that memory holds one fit


@dataclass(frozen=True)
class Trial:
    """One fold's outcome."""

    answers: Answers
    guess: Answers
    facts: dict[str, Any]  # the start of its line in folds.csv
    scores: dict[str, float]
    guess_scores: dict[str, float]
    model: Any  # None past KEPT_MODELS, and for an estimator that is not ours


@dataclass(frozen=True)
class Evaluation:
    data: Data
    model: Any  # a trees.TreeModel or a ForeignModel
    trials: list[Trial]
    metrics: dict[str, float]
    baseline: dict[str, float]
    notes: list[str]
    pooled: list[str]  # the scores taken over all test rows together
    chosen: dict[str, Any]  # by tune.grid, for the final model
    remarks: list[str]  # the notes that are about the final model

    def folds(self) -> pd.DataFrame:
        return pd.DataFrame([trial.facts | trial.scores for trial in self.trials])

    def answer(self, X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray | None]:
        """The final model's predictions for other rows, and its probabilities if it gives any."""
        return answer(self.model, self.data, X)


def evaluate(tuner: Tuner, threads: int, on_fit: Callable[[], None]) -> Evaluation:
    learner, wanted = tuner.learner, tuner.config.metric
    data, plan = learner.problem.data, learner.problem.plan
    n_rows, n_features = data.dataset.X.shape
    at_once = 1 if n_rows * n_features > LARGE_TABLE else min(threads, len(plan.folds) + 1)
    if learner.is_tree:
        _ = data.table  # encoded once, before the threads ask for it

    def timed_fit(rows: np.ndarray) -> tuple[Any, dict[str, Any], float]:
        start = time.perf_counter()
        chosen = tuner.choose(rows, threads // at_once)
        model = learner.fit(rows, threads // at_once, tuner.parameters(chosen))
        seconds = time.perf_counter() - start
        on_fit()
        return model, chosen, seconds

    def final() -> tuple[Any, dict[str, Any], float, float]:
        model, chosen, seconds = timed_fit(np.arange(n_rows) if plan.order is None else plan.order)
        X = data.table if learner.is_tree else data.dataset.X
        return model, chosen, seconds, _main_score(model, data, X, data.y, data.weight)

    def trial(fold: Fold) -> Trial:
        train = fold.train(n_rows)
        if (model := learner.cut_from_deepest(fold, threads // at_once)) is None:
            model, chosen, seconds = timed_fit(train)
        else:
            chosen, seconds = {}, NAN  # it had no fit of its own to time
            on_fit()
        answers, guess = Answers.of(model, data, fold.test), Answers.guess(data, train, fold.test)
        facts: dict[str, Any] = {"repeat": fold.repeat, "fold": fold.number}
        facts |= {"n_train": len(train), "n_test": len(fold.test)}
        facts |= {key: text(value) for key, value in chosen.items()}
        facts |= {"n_leaves": model.get_n_leaves()} if learner.is_tree else {}
        facts["fit_seconds"] = seconds
        if hasattr(model, "teacher_"):
            facts["agreement"] = model.agreement(data.table.take(fold.test))
        kept = learner.is_tree and any(fold is first for first in plan.folds[:KEPT_MODELS])
        scores, guess_scores = (score(given.outcomes(data), wanted) for given in (answers, guess))
        return Trial(answers, guess, facts, scores, guess_scores, model if kept else None)

    steps: list[Callable[[], Any]] = [final, *(partial(trial, fold) for fold in plan.folds)]
    (model, chosen, seconds, training), *trials = trees.parallel_map(lambda step: step(), steps, at_once)
    pooling = _needs_pooling(data, plan.folds)
    metrics, baseline = _summaries(data, trials, wanted, bool(pooling))
    metrics |= {f"train_{metric_for(data.dataset.task, None).name}": training}
    if learner.is_tree:
        metrics |= {"n_leaves": model.get_n_leaves(), "depth": model.get_depth()}
        metrics |= {"n_leaves_mean": float(np.mean([t.facts["n_leaves"] for t in trials]))} if trials else {}
    if hasattr(model, "n_terms_"):
        metrics["n_terms"] = int(model.n_terms_)
    metrics |= {"n_rows": n_rows, "n_features": n_features, "fit_seconds": seconds}

    validation, remarks = _validated(model, data)
    metrics |= validation
    remarks += model.notes_ if learner.is_tree else []
    notes = [*learner.problem.notes, *remarks, *_choices(chosen, trials)]
    if trials and "agreement" in trials[0].facts:
        metrics |= _agreement(trials)
    scored = [name for name in metrics if f"{name}_std" in metrics]
    pooled = [name for name in scored if pooling and not metric_named(name).row_average]
    if pooled:
        notes.append(f"{pooling}, so {', '.join(pooled)} are taken over all test rows together.")
    return Evaluation(data, model, trials, metrics, baseline, notes, pooled, chosen, remarks)


def _main_score(model: Any, data: Data, X: Any, y: np.ndarray, weight: np.ndarray) -> float:
    """The task's default score on some rows, from the predictions alone."""
    predicted, n_classes = model.predict(X), 0
    if data.classes is not None:
        codes, labels = pd.factorize(predicted)
        predicted, n_classes = data.classes.get_indexer(labels)[codes], len(data.classes)
    return float(metric_for(data.dataset.task, None).formula(Outcomes(y, predicted, weight, n_classes)))


def _validated(model: Any, data: Data) -> tuple[dict[str, float], list[str]]:
    """The final model's score on `dataset.validation`, and a line that says so."""
    if (rows := data.dataset.validation) is None or rows.y is None:
        return {}, []
    y = rows.y.to_numpy(float) if data.classes is None else data.classes.get_indexer(rows.y)
    value = _main_score(model, data, rows.X, y, np.ones(len(y)) if rows.weight is None else rows.weight)
    metric = metric_for(data.dataset.task, None)
    line = f"{metric.heading} on the {len(y):,} validation rows: {value:.4g}."
    if not isinstance(model, trees.TreeModel):
        line += " Only our trees are pruned by them."
    return {f"validation_{metric.name}": value}, [line]


def _agreement(trials: list[Trial]) -> dict[str, float]:
    """How often tree and teacher give a test row the same class; for regression, their R²."""
    known = [trial for trial in trials if np.isfinite(trial.facts["agreement"])]
    values, sizes = ([trial.facts[key] for trial in known] for key in ("agreement", "n_test"))
    return {"agreement": float(np.average(values, weights=sizes))} if known else {}


def _choices(chosen: dict[str, Any], trials: list[Trial]) -> list[str]:
    notes = []
    for key, value in chosen.items():
        counts = Counter(trial.facts[key] for trial in trials).most_common(5)
        in_folds = (
            "; the folds chose " + ", ".join(f"{choice} ({n})" for choice, n in counts) if trials else ""
        )
        notes.append(f"Tuned on all rows, {key}={text(value)}{in_folds}.")
    return notes


def _needs_pooling(data: Data, folds: list[Fold]) -> str:
    """Why some scores would mislead fold by fold, if they would."""
    if len(folds) < 2:
        return ""
    if min(len(fold.test) for fold in folds) < SMALL_FOLD:
        return f"Some folds have fewer than {SMALL_FOLD} rows"
    k = 0 if data.classes is None else len(data.classes)
    if k and not all(np.bincount(data.y[fold.test], minlength=k).all() for fold in folds):
        return "Some folds lack a class"
    return ""


def _summaries(
    data: Data, trials: list[Trial], wanted: str | None, pooling: bool
) -> tuple[dict[str, float], dict[str, float]]:
    """The model's scores, and those of the baseline."""

    def together(parts: list[Answers]) -> dict[str, float]:
        return score(Answers.joined(parts).outcomes(data), wanted) if pooling else {}

    metrics = _summary([t.scores for t in trials], together([t.answers for t in trials]))
    baseline = _summary([t.guess_scores for t in trials], together([t.guess for t in trials]))
    for name in [name for name in baseline if f"{name}_std" in baseline]:
        if (chance := metric_named(name).chance) is not None:
            baseline[name] = chance  # a constant ranks nothing; only pooling could suggest otherwise
    main = (metric_for(data.dataset.task, name).name for name in (None, wanted))
    return metrics | {f"baseline_{name}": baseline[name] for name in main if name in baseline}, baseline


def _summary(by_fold: list[dict[str, float]], together: dict[str, float]) -> dict[str, float]:
    """Each score's mean and standard deviation over the folds that define it."""
    summary: dict[str, float] = {}
    for name in dict.fromkeys(name for fold in by_fold for name in fold):
        values = np.array([fold[name] for fold in by_fold if np.isfinite(fold.get(name, NAN))])
        mean = values.mean() if len(values) else NAN
        value = mean if metric_named(name).row_average else together.get(name, mean)
        if np.isfinite(value):
            spread = float(values.std(ddof=1)) if len(set(values)) > 1 else 0.0
            summary |= {name: float(value), f"{name}_std": spread}
    return summary
