"""All that a report, a workbook and the terminal tell, whether of a run or of a saved model on new rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

import trees
from runner.evaluation.drift import Stability
from runner.evaluation.metrics import Metric, metric_named, score
from runner.evaluation.outcomes import Outcomes

RARE = 0.25  # of the rows
WHEN_RARE = ("roc_auc", "ks", "lift", "average_precision")  # accuracy says little when one class is rare


@dataclass(frozen=True)
class Scored:
    """Rows that the model did not learn from, and how it did on them."""

    name: str  # "cross-validated", "held-out rows", "test file" or "new rows"
    outcomes: Outcomes
    scores: Mapping[str, float]
    baseline: Mapping[str, float]
    spread: Mapping[str, float] = field(default_factory=dict)  # only of the scores that are means over folds

    @classmethod
    def of(cls, name: str, outcomes: Outcomes, prior: np.ndarray, metric: str | None) -> Self:
        """`prior` is the training rows' class shares, or [their mean]. Undefined scores are left out."""
        scores, baseline = (score(rows, metric) for rows in (outcomes, outcomes.baseline(prior)))
        return cls(name, outcomes, {key: x for key, x in scores.items() if math.isfinite(x)}, baseline)


@dataclass(frozen=True)
class Results:
    title: str
    target: str
    classes: Sequence[Any] | None
    positive: int | None  # the position in `classes` of the class of interest
    prior: np.ndarray  # the training rows' class shares, or [their mean]
    model: "trees.TreeModel | None"  # None for an estimator that is not ours
    metrics: Mapping[str, float]  # as in metrics.json
    scored: Sequence[Scored] = ()
    later: str = ""  # what the rows in the test_ columns and the drift are called, if there are any
    segments: pd.DataFrame | None = None
    stability: Stability | None = None  # of the leaves
    drift: pd.DataFrame | None = None  # of the columns
    notes: Sequence[str] = ()
    reading: Sequence[str] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    # Only a run has these.
    training: tuple[pd.DataFrame, Any] | None = None  # X, and y as in Outcomes
    n_folds: int = 0
    tuned: bool = False
    fold_models: Sequence[Any] = ()
    working: str = ""

    @property
    def rare(self) -> bool:
        """Whether one of two classes is rare, or the positive one of more."""
        if self.positive is None:
            return False
        return bool((self.prior.min() if len(self.prior) == 2 else self.prior[self.positive]) < RARE)

    @property
    def noun(self) -> str:
        return "model" if self.model is None else "tree"

    @property
    def baseline_name(self) -> str:
        return "mean" if self.classes is None else "majority class"

    @property
    def rate_name(self) -> str:
        """What a segment's `rate` is."""
        if self.classes is None:
            return f"mean of {trees.wording.plain(self.target)}"
        if self.positive is None:
            return "share of the class that the leaf predicts"
        return (
            f"rate of {trees.wording.plain(self.target)} = {trees.wording.plain(self.classes[self.positive])}"
        )

    def shown_metrics(self) -> list[Metric]:
        """The scores in the order to read them."""
        known = {name: None for part in self.scored for name in part.scores}
        first = [name for name in WHEN_RARE if self.rare and name in known]
        return [metric_named(name) for name in dict.fromkeys([*first, *known])]
