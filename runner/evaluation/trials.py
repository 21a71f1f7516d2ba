"""One fold's outcome, and what the folds say together."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from runner.evaluation.answers import Answers
from runner.evaluation.folds import Fold
from runner.evaluation.metrics import NAN, metric_for, metric_named, score
from runner.evaluation.problem import Data
from runner.record import text

SMALL_FOLD = 10  # rows


@dataclass(frozen=True)
class Trial:
    answers: Answers
    guess: Answers
    facts: dict[str, Any]  # the start of its line in folds.csv
    scores: dict[str, float]
    guess_scores: dict[str, float]
    model: Any  # None past the first folds, and for an estimator that is not ours


def agreement(trials: list[Trial]) -> dict[str, float]:
    """How often tree and teacher give a test row the same class; for regression, their R²."""
    known = [trial for trial in trials if np.isfinite(trial.facts.get("agreement", NAN))]
    values, sizes = ([trial.facts[key] for trial in known] for key in ("agreement", "n_test"))
    return {"agreement": float(np.average(values, weights=sizes))} if known else {}


def choices(chosen: dict[str, Any], trials: list[Trial]) -> list[str]:
    """A line for each key of tune.grid."""
    notes = []
    for key, value in chosen.items():
        counts = Counter(trial.facts[key] for trial in trials).most_common(5)
        tally = ", ".join(f"{choice} ({n})" for choice, n in counts)
        in_folds = f"; the folds chose {tally}" if trials else ""
        notes.append(f"Tuned on all rows, {key}={text(value)}{in_folds}.")
    return notes


def needs_pooling(data: Data, folds: list[Fold]) -> str:
    """Why some scores would mislead fold by fold, if they would."""
    if len(folds) < 2:
        return ""
    if min(len(fold.test) for fold in folds) < SMALL_FOLD:
        return f"Some folds have fewer than {SMALL_FOLD} rows"
    k = 0 if data.classes is None else len(data.classes)
    if k and not all(np.bincount(data.y[fold.test], minlength=k).all() for fold in folds):
        return "Some folds lack a class"
    return ""


def summaries(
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
