"""The default teacher: a forest, boosted trees and a linear model, blended as held-out rows favour."""

from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np
from sklearn import ensemble, linear_model
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_regressor
from threadpoolctl import ThreadpoolController

from trees.data.inputs import training_sample
from trees.data.sample import Sample
from trees.data.table import Table
from trees.fitting.distilled.numbers import Numbers
from trees.fitting.folds import holdout
from trees.kernels.records import Array
from trees.threads import checkpoint, thread_count

HELD_OUT = 0.25
TREES, TRIAL_TREES = 100, 40  # in the forest, and in the one that is only judged
TREE_ROWS = 50_000  # the most that one of its trees draws
ROUNDS, LEAST_ROUNDS = 300, 50  # of boosting
BOOSTED_CLASSES = 10  # each round grows a tree for each class, so more classes are not boosted
STEPS = 10  # blends are tried in tenths

_POOLS = ThreadpoolController()


@dataclass(kw_only=True, repr=False, eq=False)
class Ensemble(BaseEstimator):
    n_jobs: int | None = None
    random_state: int = 0

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time_ordered: bool = False
    ) -> Self:
        """Judge the members on a quarter of the rows, then fit them again on all."""
        table = X if isinstance(X, Table) else Table(X, n_jobs=self.n_jobs)
        sample = training_sample(
            table, y, sample_weight, is_regressor(self), None, None, groups, time_ordered
        )
        self.classes_, self.numbers_ = sample.classes, Numbers(table.schema).fit(sample.X)
        seen, held = holdout(sample, HELD_OUT, self.random_state)
        held = held.take(held.rows[np.isin(held.klass[held.rows], seen.klass[seen.rows])])
        rounds, shares = LEAST_ROUNDS, None
        with _POOLS.limit(limits=1, user_api="openmp"):  # its threads spin, which stalls a busy machine
            if len(held) > 1 and _varies(seen):
                trial = self._fit_members(seen, TRIAL_TREES, ROUNDS, held)
                shares = _blend(self._answers(trial, held.X), held)
                if "boosting" in trial:
                    rounds = max(rounds, trial["boosting"].n_iter_)
            self.members_ = self._fit_members(sample, TREES, rounds)
        self.shares_ = np.full(len(self.members_), 1 / len(self.members_)) if shares is None else shares
        return self

    def _fit_members(
        self, sample: Sample, trees: int, rounds: int, held: Sample | None = None
    ) -> dict[str, Any]:
        members = _members(sample, trees, rounds, self.random_state)
        X, y, weight = self._arrays(sample)
        members["forest"].set_params(n_jobs=thread_count(self.n_jobs))
        for name, member in members.items():
            checkpoint()
            stopping = {}
            if name == "boosting" and held is not None:
                member.set_params(early_stopping=True)
                stopping = dict(zip(("X_val", "y_val", "sample_weight_val"), self._arrays(held), strict=True))
            member.fit(X, y, sample_weight=weight, **stopping)
        members["forest"].set_params(n_jobs=1)  # threads would add its trees up in any order
        return members

    def _arrays(self, sample: Sample) -> tuple[Array, Array, Array | None]:
        y = sample.y if sample.classes is None else sample.klass
        weight = None if sample.sample_weight is None else sample.sample_weight[sample.rows]
        return (
            self.numbers_.transform(sample.X),
            y[sample.rows],
            None if weight is None else weight / weight.mean(),
        )

    def _answers(self, members: dict[str, Any], X: Any) -> Array:
        """Each member's probabilities, or one column of numbers."""
        numbers = self.numbers_.transform(X)
        answers = np.zeros((len(members), len(numbers), 1 if self.classes_ is None else len(self.classes_)))
        with _POOLS.limit(limits=1, user_api="openmp"):
            for answer, member in zip(answers, members.values(), strict=True):
                if self.classes_ is None:
                    answer[:, 0] = member.predict(numbers)
                else:
                    answer[:, member.classes_] = member.predict_proba(numbers)
        return answers

    def _blended(self, X: Any) -> Array:
        return np.tensordot(self.shares_, self._answers(self.members_, X), 1)


class EnsembleClassifier(ClassifierMixin, Ensemble):
    def predict_proba(self, X: Any) -> Array:
        return self._blended(X)

    def predict(self, X: Any) -> Array:
        assert self.classes_ is not None
        return self.classes_[self._blended(X).argmax(axis=1)]


class EnsembleRegressor(RegressorMixin, Ensemble):
    def predict(self, X: Any) -> Array:
        return self._blended(X)[:, 0]


def _varies(sample: Sample) -> bool:
    return bool(np.ptp((sample.y if sample.classes is None else sample.klass)[sample.rows]))


def _members(sample: Sample, trees: int, rounds: int, seed: int) -> dict[str, Any]:
    forest = {"n_estimators": trees, "max_samples": min(len(sample), TREE_ROWS), "random_state": seed}
    boosting = {
        "max_iter": rounds,
        "learning_rate": 0.12,
        "max_leaf_nodes": 12,
        "min_samples_leaf": int(np.clip(len(sample) // 30, 2, 15)),
        "l2_regularization": 1.0,
        "max_features": 0.5,
        "early_stopping": False,
        "tol": 1e-4,
        "random_state": seed,
    }
    if sample.classes is None:
        return {
            "forest": ensemble.RandomForestRegressor(max_features=0.4, min_samples_leaf=2, **forest),
            "linear": linear_model.Ridge(3.0),
            "boosting": ensemble.HistGradientBoostingRegressor(**boosting),
        }
    members = {"forest": ensemble.RandomForestClassifier(**forest)}
    if _varies(sample):
        members["linear"] = linear_model.LogisticRegression(C=0.5, tol=1e-3, max_iter=200)
        if sample.n_classes <= BOOSTED_CLASSES:
            members["boosting"] = ensemble.HistGradientBoostingClassifier(**boosting)
    return members


def _blend(answers: Array, held: Sample) -> Array:
    """The mean of all blends, each weighed by its likelihood. With few rows that stays near equal shares."""
    truth = (
        held.y[held.rows, None]
        if held.classes is None
        else held.klass[held.rows, None] == np.arange(held.n_classes)
    )
    errors = ((answers - truth) * np.sqrt(held.weight[held.rows, None])).reshape(len(answers), -1)
    blends = (
        np.array([parts for parts in product(range(STEPS + 1), repeat=len(answers)) if sum(parts) == STEPS])
        / STEPS
    )
    loss = np.einsum("bi,ij,bj->b", blends, errors @ errors.T, blends).clip(np.finfo(float).tiny)
    return np.average(blends, axis=0, weights=np.exp((np.log(loss.min()) - np.log(loss)) * len(held) / 4))
