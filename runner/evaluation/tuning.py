"""`tune.grid`: choose parameters on inner folds of the training rows, so that no test row has a say."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import trees
from runner.console import background
from runner.console.cli import unknown
from runner.evaluation.answers import Answers
from runner.evaluation.learner import Learner
from runner.evaluation.metrics import metric_for

MAX_POINTS = 10_000
TIE = 1e-12  # of the best score; of the points this close to it, the first listed wins


class Tuner:
    """Making one checks every point of the grid. With no grid, it chooses nothing."""

    def __init__(self, learner: Learner) -> None:
        self.learner, self.config = learner, learner.config
        grid = {str(k): v if isinstance(v, list) else [v] for k, v in (self.config.tune.grid or {}).items()}
        trees.check_limit(math.prod(map(len, grid.values())), MAX_POINTS, "points in tune.grid")
        self.names = {key: self._parameter(key) for key in grid}
        self.points = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
        self.metric = metric_for(learner.problem.data.dataset.task, self.config.metric)
        self.families = self._families() if grid else []

    def _families(self) -> list[list[tuple[float, int]]]:
        """The points that can be cut from one tree, the deepest first, each as its depth and its position."""
        families: dict[object, list[tuple[float, int]]] = {}
        for index, parameters in enumerate(map(self.parameters, self.points)):
            try:
                estimator = self.learner.configured(parameters)
                resolved = estimator.check_params() if self.learner.is_tree else None
            except trees.InputError as error:
                raise type(error)(f"In tune.grid: {error}") from None
            if resolved and resolved.truncates:
                others = repr(parameters | {"max_depth": None})
                depth = math.inf if resolved.max_depth is None else resolved.max_depth
                families.setdefault(others, []).append((depth, index))
            else:
                families[index] = [(0, index)]
        return [sorted(family, reverse=True) for family in families.values()]

    def _parameter(self, key: str) -> str:
        """scikit-learn's name for a key, which may be written as on the command line."""
        name = key.removeprefix("algo.").replace(".", "__")
        known = self.learner.estimator.get_params()
        if name not in known and not (self.learner.is_tree and name.startswith("prune__")):
            raise unknown("key in tune.grid", key, known)
        return name

    def parameters(self, point: dict[str, Any]) -> dict[str, Any]:
        return {self.names[key]: value for key, value in point.items()}

    def choose(self, rows: np.ndarray, threads: int) -> dict[str, Any]:
        """The point with the best mean score over the inner folds of these rows."""
        if len(self.points) == 1:
            return self.points[0]
        data, plan = self.learner.problem.data, self.learner.problem.plan
        try:
            folds = plan.inside(rows, data.strata, self.config.tune.folds, self.config.seed)
        except trees.InputError:  # a single row, group or time
            return self.points[0]
        losses = np.full((len(self.points), len(folds)), np.nan)
        for column, fold in enumerate(folds):
            test = rows[fold.test]
            for index, model in self._models(rows[fold.train(len(rows))], threads):
                background.check()
                if data.weight[test].any():
                    outcomes = Answers.of(model, data, test).outcomes(data)
                    losses[index, column] = self.metric.sign * self.metric.formula(outcomes)
        defined = np.isfinite(losses).any(axis=0)
        if not defined.any():
            raise trees.InputError(
                f"No inner fold has a {self.metric.name}, so tune.grid cannot choose. "
                "Try another metric, or fewer tune.folds."
            )
        mean = np.nan_to_num(losses[:, defined], nan=np.inf, posinf=np.inf).mean(axis=1)
        return self.points[int(np.argmax(mean <= mean.min() + TIE * abs(mean.min())))]

    def _models(self, rows: np.ndarray, threads: int) -> Iterator[tuple[int, Any]]:
        for family in self.families:
            deepest = self.learner.fit(rows, threads, self.parameters(self.points[family[0][1]]))
            yield family[0][1], deepest
            for depth, index in family[1:]:
                yield index, deepest if depth == math.inf else deepest.truncated(int(depth))
