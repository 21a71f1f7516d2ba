"""From settings to fitted estimators."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

import trees
from runner.config.settings import Settings
from runner.console.cli import unknown
from runner.evaluation.problem import Problem

WARM_UP_ROWS = 40

_warm: set[type] = set()


class Learner:
    """Fits one configuration on any rows of one problem. Making it checks that the two suit each other."""

    def __init__(self, settings: Settings, problem: Problem, deepest: int | None = None) -> None:
        """`deepest` is the greatest `max_depth` in this job's sweep, if its jobs can share their trees."""
        self.problem, self.config, self.deepest = problem, settings.config, deepest
        dataset, classes = problem.data.dataset, problem.data.classes
        try:
            self.estimator = settings.estimator(dataset.task, dataset.positive)
            self.is_tree = isinstance(self.estimator, trees.TreeModel)
            self._check_task()
        except trees.Meaningless as error:
            if classes is None and dataset.y.nunique() <= trees.MAX_CLASSES and (dataset.y % 1 == 0).all():
                raise trees.Meaningless(
                    f"{error} If the numbers are labels, add dataset.task=classification."
                ) from None
            raise
        self.estimator.set_params(**self.by_class(self.estimator.get_params(deep=False)))

    def _check_task(self) -> None:
        dataset = self.problem.data.dataset
        if not self.is_tree:
            from runner.evaluation.foreign import prepare

            prepare(self.estimator, dataset.task, dataset.weight is not None, self.config.seed)
        elif self.estimator.task != dataset.task:
            raise trees.Meaningless(f"{type(self.estimator).__name__} has no meaning for {dataset.task}.")

    def limits(self) -> dict[str, Any]:
        """The limits in effect, which an algorithm or a pruner may have set."""
        if not self.is_tree:
            return {}
        resolved = self.estimator.check_params()
        return {"max_depth": resolved.max_depth, "min_samples_leaf": resolved.min_samples_leaf}

    def by_class(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """Weights and costs by the table's own labels, so that they also suit a fold that lacks a class."""
        classes, found = self.problem.data.classes, dict[str, Any]()
        if classes is None:
            return found
        labels = {str(label): label for label in classes.tolist()}
        if isinstance(weights := parameters.get("class_weight"), dict):
            for label in weights:
                if str(label) not in labels:
                    raise unknown("class in algo.class_weight", str(label), labels)
            given = {labels[str(label)]: weight for label, weight in weights.items()}
            found["class_weight"] = dict.fromkeys(labels.values(), 1.0) | given
        if self.is_tree and (costs := parameters.get("cost_matrix")) is not None:
            if np.array(costs, object).shape != (len(classes), len(classes)):
                raise trees.InputError(
                    "algo.cost_matrix needs a row and a column for each class, in order: "
                    f"{', '.join(labels)}."
                )
            found["cost_matrix"] = pd.DataFrame(costs, classes, classes)
        return found

    def configured(self, changes: Mapping[str, Any]) -> Any:
        """A fresh estimator with some parameters changed."""
        return clone(self.estimator).set_params(**{**changes, **self.by_class(changes)})

    def warm_up(self) -> None:
        """Load the kernels that this estimator uses, so that no fit's seconds include that."""
        if self.is_tree and type(self.estimator) not in _warm:
            _warm.add(type(self.estimator))
            n = len(self.problem.data.y)
            rows = np.arange(0, n, max(1, n // WARM_UP_ROWS))
            with suppress(Exception):  # the real fits will say what is wrong, if anything is
                self.fit(rows, 1, {}, apart=True)

    def _for_classes_in(self, rows: np.ndarray, estimator: Any) -> Any:
        """The estimator without what needs a class that the table has, but these rows lack."""
        data = self.problem.data
        if data.classes is None or (present := np.bincount(data.y[rows], minlength=len(data.classes))).all():
            return estimator
        unset = ["positive"] if data.positive is not None and not present[data.positive] else []
        if np.count_nonzero(present) == 1:
            if not self.is_tree:
                from sklearn.dummy import DummyClassifier

                return DummyClassifier()
            unset += ["threshold", "monotonic", "cost_matrix"]
        return estimator.set_params(**dict.fromkeys(unset)) if self.is_tree else estimator

    def fit(self, rows: np.ndarray, threads: int, changes: Mapping[str, Any], apart: bool = False) -> Any:
        """With `apart` the rows are encoded anew, which for a few is quicker than using the table."""
        data, plan = self.problem.data, self.problem.plan
        dataset, estimator = data.dataset, self._for_classes_in(rows, self.configured(changes))
        weight = None if dataset.weight is None else data.weight[rows]
        if not self.is_tree:
            from runner.evaluation.foreign import ForeignModel

            X, y = dataset.X.take(rows), dataset.y.take(rows).to_numpy()
            return ForeignModel(estimator, threads).fit(X, y, weight)
        estimator.n_jobs = threads
        held_out = {}
        if (val := dataset.validation) is not None:
            held_out = {"X_val": val.X, "y_val": val.y, "sample_weight_val": val.weight}
        return estimator.fit(
            dataset.X.take(rows) if apart else data.table.take(rows),
            data.target.take(rows),
            sample_weight=weight,
            groups=None if plan.groups is None else plan.groups[rows],
            time_ordered=plan.order is not None,
            **held_out,
        )
