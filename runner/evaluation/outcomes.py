"""What happened to some rows beside what a model said of them: all that a score is computed from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

TOP_SHARE = 0.1  # of the rows, in which `lift` is measured


@dataclass(frozen=True)
class Ranking:
    """One class against the rest, at each distinct probability of it from the highest down."""

    probability: np.ndarray
    positives: np.ndarray  # the weight of the class's rows that were given this probability
    negatives: np.ndarray

    @classmethod
    def of(cls, is_positive: np.ndarray, probability: np.ndarray, weight: np.ndarray) -> "Ranking":
        from pandas import factorize  # by hashing: there are few values, about one for each leaf

        rank, values = factorize(probability, sort=True, use_na_sentinel=False)
        positives = np.bincount(rank, weight * is_positive)
        negatives = np.bincount(rank, weight * ~is_positive)
        kept = np.flatnonzero(positives + negatives)[::-1]
        return cls(values[kept], positives[kept], negatives[kept])

    @property
    def recall(self) -> np.ndarray:
        """The true positive rate of a cut-off at each probability."""
        return self.positives.cumsum() / self.positives.sum()

    @property
    def false_positive_rate(self) -> np.ndarray:
        return self.negatives.cumsum() / self.negatives.sum()

    @property
    def precision(self) -> np.ndarray:
        return self.positives.cumsum() / (self.positives + self.negatives).cumsum()

    @property
    def share(self) -> np.ndarray:
        """The share of all rows that a cut-off at each probability selects."""
        rows = self.positives + self.negatives
        return rows.cumsum() / rows.sum()

    def auc(self) -> float:
        """The chance that a positive row outscores a negative one, counting a tie as half."""
        above = self.positives.cumsum() - self.positives / 2
        return self.negatives @ above / (self.positives.sum() * self.negatives.sum())

    def ks(self) -> float:
        """Kolmogorov-Smirnov: the widest gap between the two sides' distributions of the probability."""
        return np.abs(self.recall - self.false_positive_rate).max()

    def average_precision(self) -> float:
        return self.positives @ self.precision / self.positives.sum()

    def lift(self, share: Any = TOP_SHARE) -> Any:
        """The rate in the top `share` of the rows over the rate in all. Tied rows count in proportion."""
        return np.interp(share, np.append(0, self.share), np.append(0, self.recall)) / share


@dataclass(frozen=True)
class Outcomes:
    """Classes are numbered from 0, as the columns of `proba` are."""

    y: np.ndarray
    predicted: np.ndarray
    weight: np.ndarray
    n_classes: int = 0  # 0 for regression
    proba: np.ndarray | None = None  # None if the model gives no probabilities
    positive: int | None = None  # the class of interest

    @property
    def task(self) -> str:
        return "classification" if self.n_classes else "regression"

    def baseline(self, prior: np.ndarray) -> "Outcomes":
        """The same rows under a constant prediction: the training rows' class shares, or [their mean]."""
        if not self.n_classes:
            return replace(self, predicted=np.full(len(self.y), prior[0]))
        proba = np.broadcast_to(prior, (len(self.y), self.n_classes))
        return replace(self, predicted=np.full(len(self.y), prior.argmax()), proba=proba)

    def mean(self, values: np.ndarray) -> float:
        return float(np.average(values, weights=self.weight))

    @cached_property
    def tallies(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each class, the weight of the rows that are of it, that were called it, and both."""
        actual = np.bincount(self.y, self.weight, self.n_classes)
        called = np.bincount(self.predicted, self.weight, self.n_classes)
        right = np.bincount(self.y, self.weight * (self.y == self.predicted), self.n_classes)
        return actual, called, right

    @cached_property
    def rankings(self) -> dict[int, Ranking]:
        """Each class that can be ranked against the rest; of two classes, only the positive one."""
        present = np.flatnonzero(self.tallies[0]).tolist()
        if self.proba is None or len(present) < 2:
            return {}
        if self.n_classes == 2:
            present = [1 if self.positive is None else self.positive]
        return {k: Ranking.of(self.y == k, self.proba[:, k], self.weight) for k in present}
