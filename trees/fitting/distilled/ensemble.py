"""The default teacher: a forest, boosted trees and a linear model, blended as held-out rows favour."""

from dataclasses import dataclass
from functools import cache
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
ROUNDS, MORE_ROUNDS = 50, 6  # of boosting; up to so many times more while the held-out rows gain
BOOSTED_CLASSES = 10  # more would take too long
STEPS = 10  # blends are tried in tenths
LEAST_SHARE = 0.03
WORTH_A_THREAD = 20_000  # cells


@dataclass(kw_only=True, repr=False, eq=False)
class Ensemble(BaseEstimator):
    """Once fitted, `members_` holds the models by name and `shares_` their parts of the blend."""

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
        if sample.classes is None:  # boosting has absolute tolerances, and sums in float32
            numbers = sample.y[sample.rows]
            self.centre_, self.scale_ = numbers.mean(), numbers.std() or 1.0
            sample.y = (sample.y - self.centre_) / self.scale_
        self.members_ = _members(sample, self.random_state)
        self.shares_ = np.ones(len(self.members_))
        seen, held = holdout(sample, HELD_OUT, self.random_state)
        held = held.take(held.rows[np.isin(held.klass[held.rows], seen.klass[seen.rows])])
        if len(held) > 1 and _varies(seen):
            self._judge_members(seen, held)
        self.shares_ /= self.shares_.sum()
        self._fit_members(self.members_, sample)
        return self

    def _judge_members(self, seen: Sample, held: Sample) -> None:
        """Set the members' shares and the rounds of boosting, and drop a member with next to no share."""
        trial = _members(seen, self.random_state)
        trial["forest"].set_params(n_estimators=TRIAL_TREES)
        boosting = trial.get("boosting")
        if boosting is not None:
            boosting.set_params(early_stopping=True, max_iter=MORE_ROUNDS * boosting.max_iter)
        self._fit_members(trial, seen, held)
        if boosting is not None:
            final = self.members_["boosting"]
            final.set_params(max_iter=max(final.max_iter, boosting.n_iter_))
        shares = dict(zip(trial, _blend(self._answers(trial, held.X), held), strict=True))
        self.members_ = {name: self.members_[name] for name in shares if shares[name] >= LEAST_SHARE}
        self.shares_ = np.array([shares[name] for name in self.members_])

    def _fit_members(self, members: dict[str, Any], sample: Sample, held: Sample | None = None) -> None:
        X, y, weight = self._arrays(sample)
        for name, member in members.items():
            checkpoint()
            stopping = {}
            if name == "boosting" and held is not None:
                stopping = dict(zip(("X_val", "y_val", "sample_weight_val"), self._arrays(held), strict=True))
            if name == "forest":
                member.set_params(n_jobs=thread_count(self.n_jobs) if X.size > WORTH_A_THREAD else 1)
            with _without_openmp():
                member.fit(X, y, sample_weight=weight, **stopping)
            if name == "forest":
                member.set_params(n_jobs=1)  # threads would add its trees' answers up in any order

    def _arrays(self, sample: Sample) -> tuple[Array, Array, Array | None]:
        y = sample.y if sample.classes is None else sample.klass
        weight = None if sample.sample_weight is None else sample.sample_weight[sample.rows]
        weight = None if weight is None else weight / weight.mean()
        return self.numbers_.transform(sample.X), y[sample.rows], weight

    def _answers(self, members: dict[str, Any], X: Any) -> Array:
        """Each member's probabilities, or one column of standardised numbers."""
        numbers = self.numbers_.transform(X)
        answers = np.zeros((len(members), len(numbers), 1 if self.classes_ is None else len(self.classes_)))
        with _without_openmp():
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
        return self.centre_ + self.scale_ * self._blended(X)[:, 0]


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _without_openmp() -> Any:
    """Boosting's threads spin while they wait for each other, which stalls it on a busy machine."""
    return _thread_pools().limit(limits=1, user_api="openmp")


def _varies(sample: Sample) -> bool:
    return bool(np.ptp((sample.y if sample.classes is None else sample.klass)[sample.rows]))


def _members(sample: Sample, seed: int) -> dict[str, Any]:
    pace = (
        2 if sample.n_classes > 2 else 1
    )  # each round then grows a tree for every class, so take longer steps
    forest = {"n_estimators": TREES, "max_samples": min(len(sample), TREE_ROWS), "random_state": seed}
    boosting = {
        "max_iter": ROUNDS // pace,
        "learning_rate": 0.12 * pace,
        "max_leaf_nodes": 12,
        "min_samples_leaf": int(np.clip(len(sample) // 30, 2, 15)),
        "l2_regularization": 1.0,
        "max_features": 0.5,
        "early_stopping": False,
        "tol": 2e-4,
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
