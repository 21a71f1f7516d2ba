"""Each algorithm as one name for both tasks, for config files to use as their `_target_`."""

from dataclasses import fields
from importlib import import_module
from typing import Any

from trees.errors import InputError, Meaningless
from trees.estimators import parameters


class Algorithm:
    """Call it with a task and parameters to get the estimator for that task.

    With no task it only checks the parameters, and imports nothing heavy.

    Examples
    --------
    >>> import trees
    >>> trees.cart("regression", max_depth=3)
    CARTRegressor(max_depth=3)
    """

    def __init__(self, parameters: type[parameters.Parameters], **estimators: str) -> None:
        self.parameters = parameters  # those of either task
        self.estimators = estimators  # the public name of each task's class

    @property
    def defaults(self) -> dict[str, Any]:
        return {field.name: field.default for field in fields(self.parameters)}

    def __call__(self, task: str | None = None, **params: Any) -> Any:
        if unknown := params.keys() - self.defaults.keys():
            raise InputError(
                f"There is no parameter {min(unknown)!r}. Choose from: {', '.join(self.defaults)}."
            )
        self.parameters(**params).resolve(task)
        if task is None:
            return None
        if task not in self.estimators:
            raise Meaningless(f"{', '.join(self.estimators.values())} has no meaning for {task}.")
        estimator = getattr(import_module("trees"), self.estimators[task])
        own = {field.name for field in fields(estimator)}
        return estimator(**{key: value for key, value in params.items() if key in own})


id3 = Algorithm(parameters.ID3Parameters, classification="ID3Classifier")
c45 = Algorithm(parameters.C45Parameters, classification="C45Classifier")
cart = Algorithm(parameters.CARTClassParameters, classification="CARTClassifier", regression="CARTRegressor")
lookahead = Algorithm(
    parameters.LookaheadClassParameters, classification="LookaheadClassifier", regression="LookaheadRegressor"
)
