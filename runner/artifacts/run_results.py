"""Gather what a run found: its cross-validation, its final model, and that model on the test file."""

from dataclasses import replace

import numpy as np

import trees
from runner.artifacts.portrait import Portrait
from runner.artifacts.results import Results, Scored
from runner.evaluation.answers import Answers
from runner.evaluation.cross_validation import Evaluation
from runner.evaluation.drift import column_drift, distributions, leaf_stability, score_stability
from runner.evaluation.metrics import metrics_of
from runner.evaluation.outcomes import Outcomes
from runner.evaluation.problem import Data
from runner.record import Job


def run_results(
    job: Job, data: Data, evaluation: Evaluation, answers: Answers | None, portrait: Portrait | None
) -> Results:
    """`answers` are those of all the folds. Only our trees have a `portrait`."""
    dataset = data.dataset
    model = evaluation.model if isinstance(evaluation.model, trees.TreeModel) else None
    results = Results(
        title=job.name,
        target=str(dataset.y.name),
        classes=None if data.classes is None else data.classes.tolist(),
        positive=data.positive,
        prior=_prior(data),
        model=model,
        metrics=evaluation.metrics,
        scored=[] if answers is None else [_cross_validated(job, data, evaluation, answers)],
        notes=evaluation.notes,
        reading=dataset.reading.lines(),
        settings=job.params,
        training=(dataset.X, data.y),
        n_folds=len(evaluation.trials),
        tuned=bool(evaluation.chosen),
    )
    if portrait is not None:
        fold_models = [trial.model for trial in evaluation.trials if trial.model is not None]
        results = replace(
            results, segments=portrait.segments, fold_models=fold_models, working=portrait.working
        )
    return results if dataset.test is None else _with_test_file(results, job, data, evaluation)


def _prior(data: Data) -> np.ndarray:
    if data.classes is None:
        return np.array([np.average(data.y, weights=data.weight)])
    return np.bincount(data.y, data.weight, len(data.classes)) / data.weight.sum()


def _cross_validated(job: Job, data: Data, evaluation: Evaluation, answers: Answers) -> Scored:
    metrics, folded = evaluation.metrics, len(evaluation.trials) > 1
    names = [metric.name for metric in metrics_of(job.task, job.metric) if metric.name in metrics]
    return Scored(
        "cross-validated" if folded else "held-out rows",
        answers.outcomes(data),
        {name: metrics[name] for name in names},
        evaluation.baseline,
        {name: _spread(metrics, name) for name in names if folded and name not in evaluation.pooled},
    )


def _spread(metrics: dict[str, float], name: str) -> float:
    """Folds that agree may still differ by rounding."""
    return metrics[f"{name}_std"] if metrics[f"{name}_std"] > 1e-12 * abs(metrics[name]) else 0.0


def _with_test_file(results: Results, job: Job, data: Data, evaluation: Evaluation) -> Results:
    dataset, test = data.dataset, data.dataset.test
    assert test is not None and test.y is not None
    predicted, proba = evaluation.answer(test.X)
    y = test.y.to_numpy(float) if data.classes is None else data.classes.get_indexer(test.y)
    weight = np.ones(len(y)) if test.weight is None else test.weight
    outcomes = Outcomes(y, predicted, weight, len(results.classes or ()), proba, data.positive)
    scored = [*results.scored, Scored.of("test file", outcomes, results.prior, job.metric)]
    if results.model is not None:
        training = results.model.metadata_["distributions"]
        stability = leaf_stability(results.segments, len(data.y), len(y))
    else:
        training = distributions(dataset.X, dataset.X.columns, dataset.weight)
        # An ensemble is surer of its own training rows than of any others, so prefer held-out ones.
        first = scored[0].outcomes
        before = (first.predicted, first.proba) if results.scored else evaluation.answer(dataset.X)
        stability = score_stability(_score(*before, data.positive), _score(predicted, proba, data.positive))
    metrics = {f"test_{name}": value for name, value in scored[-1].scores.items()} | {"psi": stability.psi}
    return replace(
        results,
        metrics={**results.metrics, **metrics},
        scored=scored,
        later="test file",
        stability=stability,
        drift=column_drift(training, test.X, test.weight),
    )


def _score(predicted: np.ndarray, proba: np.ndarray | None, positive: int | None) -> np.ndarray:
    return predicted if proba is None or positive is None else proba[:, positive]
