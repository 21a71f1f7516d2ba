"""Cross-validate a learner, fit it on all rows, and score both. Nothing is learned from a test row."""

import copy
import ctypes
import platform
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

import trees
from runner.evaluation.answers import Answers, answer
from runner.evaluation.deep_trees import cut_from_deepest
from runner.evaluation.folds import Fold
from runner.evaluation.metrics import NAN, metric_for, metric_named, score
from runner.evaluation.outcomes import Outcomes
from runner.evaluation.problem import Data
from runner.evaluation.trials import Trial, agreement, choices, needs_pooling, summaries
from runner.evaluation.tuning import Tuner
from runner.record import text

KEPT_MODELS = 10  # the report compares the top splits of this many fold trees
LARGE_TABLE = 20_000_000  # cells; past this, folds take turns, so that memory holds one fit
GIVEN_SPLITS = (
    "Every fold was given the splits of algo.start. If those were chosen on these rows, as in a run's "
    "start.yaml, the cross-validated scores flatter: judge by dataset.test."
)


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


@dataclass(frozen=True)
class Fitter:
    """Tunes and fits on some rows. Several threads use one at once."""

    tuner: Tuner
    threads: int  # for each fit
    on_fit: Callable[[], None]
    on_model: Callable[[Any], None]

    def timed(self, rows: np.ndarray) -> tuple[Any, dict[str, Any], float]:
        if _is_large(self.tuner.learner.problem.data):
            _return_freed_memory()
        start = time.perf_counter()
        chosen = self.tuner.choose(rows, self.threads)
        model = self.tuner.learner.fit(rows, self.threads, self.tuner.parameters(chosen))
        return model, chosen, time.perf_counter() - start

    def final(self) -> tuple[Any, dict[str, Any], dict[str, float]]:
        """The model of all rows, what tuning chose for it, and its figures for metrics.json."""
        learner = self.tuner.learner
        data, order = learner.problem.data, learner.problem.plan.order
        n_rows, n_features = data.dataset.X.shape
        model, chosen, seconds = self.timed(np.arange(n_rows, dtype=np.int32) if order is None else order)
        self.on_fit()
        X = data.table if learner.is_tree else data.dataset.X
        main = metric_for(data.dataset.task, None).name
        facts = {f"train_{main}": _main_score(model, data, X, data.y, data.weight)}
        if learner.is_tree:
            facts |= {"n_leaves": model.get_n_leaves(), "depth": model.get_depth()}
        if hasattr(model, "n_terms_"):
            facts["n_terms"] = int(model.n_terms_)
        self.on_model(model)
        return model, chosen, facts | {"n_rows": n_rows, "n_features": n_features, "fit_seconds": seconds}

    def trial(self, fold: Fold, keep_model: bool) -> Trial:
        learner = self.tuner.learner
        data = learner.problem.data
        train = fold.train(len(data.y))
        if (model := cut_from_deepest(learner, fold, self.threads)) is None:
            model, chosen, seconds = self.timed(train)
        else:
            chosen, seconds = {}, NAN  # it had no fit of its own to time
        self.on_fit()
        facts: dict[str, Any] = {"repeat": fold.repeat, "fold": fold.number}
        facts |= {"n_train": len(train), "n_test": len(fold.test)}
        facts |= {key: text(value) for key, value in chosen.items()}
        facts |= {"n_leaves": model.get_n_leaves()} if learner.is_tree else {}
        facts["fit_seconds"] = seconds
        if hasattr(model, "teacher_"):
            facts["agreement"] = model.agreement(data.table.take(fold.test))
        answers, guess = Answers.of(model, data, fold.test), Answers.guess(data, train, fold.test)
        scores, guess_scores = (score(one.outcomes(data), learner.config.metric) for one in (answers, guess))
        kept = copy.copy(model).adopt(model.tree_) if keep_model else None  # without the unpruned tree
        return Trial(answers, guess, facts, scores, guess_scores, kept)


def evaluate(
    tuner: Tuner, threads: int, on_fit: Callable[[], None], on_model: Callable[[Any], None]
) -> Evaluation:
    """`on_model` gets the final model as soon as it is fitted, while other threads go on with the folds."""
    learner = tuner.learner
    data, folds = learner.problem.data, learner.problem.plan.folds
    at_once = 1 if _is_large(data) else min(threads, len(folds) + 1)
    if learner.is_tree:
        _ = data.table  # encoded once, before the threads ask for it
    fitter = Fitter(tuner, threads // at_once, on_fit, on_model)
    steps: list[Callable[[], Any]] = [fitter.final]
    steps += [
        partial(fitter.trial, fold, learner.is_tree and i < KEPT_MODELS) for i, fold in enumerate(folds)
    ]
    (model, chosen, facts), *trials = trees.parallel_map(lambda step: step(), steps, at_once)

    pooling = needs_pooling(data, folds)
    metrics, baseline = summaries(data, trials, learner.config.metric, bool(pooling))
    validation, remarks = _validated(model, data)
    metrics |= facts | validation | agreement(trials)
    if learner.is_tree:
        remarks += model.notes_
        if trials and model.tree_.tests["given"].sum() > 1:
            remarks.append(GIVEN_SPLITS)
        metrics |= {"n_leaves_mean": fmean(trial.facts["n_leaves"] for trial in trials)} if trials else {}

    notes = [*learner.problem.notes, *remarks, *choices(chosen, trials)]
    scored = [name for name in metrics if f"{name}_std" in metrics]
    pooled = [name for name in scored if pooling and not metric_named(name).row_average]
    if pooled:
        notes.append(f"{pooling}, so {', '.join(pooled)} are taken over all test rows together.")
    return Evaluation(data, model, trials, metrics, baseline, notes, pooled, chosen, remarks)


def _is_large(data: Data) -> bool:
    return data.dataset.X.size > LARGE_TABLE


def _return_freed_memory() -> None:
    """The allocators keep the small blocks of earlier steps, which a fit's large arrays cannot reuse."""
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _main_score(model: Any, data: Data, X: Any, y: np.ndarray, weight: np.ndarray) -> float:
    """The task's default score on some rows, from the predictions alone."""
    predicted = model.predict(X)
    if data.classes is not None:
        codes, labels = pd.factorize(predicted)
        predicted = data.classes.get_indexer(labels)[codes]
    return float(
        metric_for(data.dataset.task, None).formula(Outcomes(y, predicted, weight, len(data.labels)))
    )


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
