"""From settings to fitted estimators."""

from typing import Any

import numpy as np

import trees
from runner.config.settings import FAMILIES, Settings
from runner.console.cli import unknown
from runner.evaluation.problem import Problem

FOR_CLASSES = ("class_weight", "cost_matrix")


class Learner:
    """Fits one configuration on any rows of one problem. Making it checks that the two suit each other."""

    def __init__(self, settings: Settings, problem: Problem) -> None:
        self.problem = problem
        self.parameters = settings.parameters()
        dataset, classes = problem.data.dataset, problem.data.classes
        algorithm = settings.config.algo.name
        try:
            resolved = trees.check_settings(algorithm, dataset.task, **self.parameters)
        except trees.Meaningless as error:
            if classes is None and dataset.y.nunique() <= trees.MAX_CLASSES and (dataset.y % 1 == 0).all():
                raise trees.Meaningless(
                    f"{error} If the numbers are labels, add dataset.task=classification."
                ) from None
            raise
        self.limits = {"max_depth": resolved.max_depth, "min_samples_leaf": resolved.min_samples_leaf}
        self.estimator = getattr(
            trees, FAMILIES[algorithm] + ("Regressor" if classes is None else "Classifier")
        )
        if classes is None:
            self.parameters = {key: value for key, value in self.parameters.items() if key not in FOR_CLASSES}
        else:
            self._match_classes(classes.tolist())

    def _match_classes(self, classes: list[Any]) -> None:
        weights, costs = (self.parameters[key] for key in FOR_CLASSES)
        labels = {str(label): label for label in classes}
        if isinstance(weights, dict):
            for label in weights:
                if str(label) not in labels:
                    raise unknown("class in algo.class_weight", str(label), labels)
            self.parameters["class_weight"] = {labels[str(label)]: w for label, w in weights.items()}
        if costs is not None and np.array(costs, object).shape != (len(classes), len(classes)):
            raise trees.InputError(
                f"algo.cost_matrix needs a row and a column for each class, in order: {', '.join(labels)}."
            )

    def fit(self, rows: np.ndarray, threads: int) -> Any:
        data, plan = self.problem.data, self.problem.plan
        model = self.estimator(**self.parameters | self._for_classes_in(rows) | {"n_jobs": threads})
        return model.fit(
            data.table.take(rows),
            data.dataset.y.take(rows),
            sample_weight=None if data.dataset.weight is None else data.weight[rows],
            groups=None if plan.groups is None else plan.groups[rows],
            time_ordered=plan.order is not None,
        )

    def _for_classes_in(self, rows: np.ndarray) -> dict[str, Any]:
        """Weights and costs without the classes that these training rows lack."""
        data = self.problem.data
        if data.classes is None:
            return {}
        present = np.flatnonzero(np.bincount(data.y[rows]))
        weights, costs = (self.parameters[key] for key in FOR_CLASSES)
        if isinstance(weights, dict):
            weights = {label: w for label, w in weights.items() if label in data.classes[present]}
        if costs is not None:
            costs = np.asarray(costs)[np.ix_(present, present)].tolist()
        return {"class_weight": weights, "cost_matrix": costs}
