"""An estimator's parameters and fitted attributes as JSON values, and back."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

import trees
from trees.io.arrays import read_tree, require, write_tree

ESTIMATORS = (
    "ID3Classifier",
    "C45Classifier",
    "CARTClassifier",
    "CARTRegressor",
    "LookaheadClassifier",
    "LookaheadRegressor",
)


def write_estimator(model: Any) -> dict[str, Any]:
    # A user's subclass is saved as the estimator it extends.
    name = next(kind.__name__ for kind in type(model).__mro__ if kind.__name__ in ESTIMATORS)
    params = {key: getattr(model, key) for key in getattr(trees, name)().get_params()}
    if model.tree_.costs is not None:  # in the order of the classes, however it was given
        params["cost_matrix"] = model.tree_.costs
    return {
        "estimator": name,
        "params": {key: _write_param(value) for key, value in params.items()},
        "metadata": model.metadata_,
        "notes": model.notes_,
        "alpha": model.alpha_,
        "path": None if model.path_ is None else {key: _write_column(x) for key, x in model.path_.items()},
        "tree": write_tree(model.tree_),
    }


def read_estimator(content: dict[str, Any]) -> Any:
    name, path, alpha = content["estimator"], content["path"], content["alpha"]
    require(name in ESTIMATORS, f"{name!r} is no estimator")
    tree = read_tree(content["tree"])
    require(name.endswith("Regressor") == (tree.classes is None), f"its tree does not suit a {name}")
    model = getattr(trees, name)(**{key: _read_param(value) for key, value in content["params"].items()})
    model.check_params()
    if path is not None:
        path = {key: np.array(column, float if None in column else None) for key, column in path.items()}
        shapes = {column.shape if column.dtype.kind in "bif" else () for column in path.values()}
        require([len(shape) for shape in shapes] == [1], "the pruning path is not a table of numbers")
    require(isinstance(content["metadata"], dict), "the metadata is not an object")
    model.adopt(tree, path=path, alpha=None if alpha is None else float(alpha))
    model.metadata_, model.notes_ = content["metadata"], list(map(str, content["notes"]))
    return model


def _write_column(column: Any) -> list:
    values = np.asarray(column)
    return np.where(np.isfinite(values), values.astype(object), None).tolist()  # type: ignore[call-overload]


def _write_param(value: Any) -> Any:
    """JSON's keys are all text, so a mapping is written as pairs, to keep the type of its labels."""
    for name, kind in trees.PRUNERS.items():
        if isinstance(value, kind):
            return {"pruner": name, "options": {key: _write_param(x) for key, x in asdict(value).items()}}
    if isinstance(value, Mapping):
        return {"pairs": [_write_param(pair) for pair in value.items()]}
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None
    if hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    return [_write_param(item) for item in value] if isinstance(value, list | tuple | set | range) else value


def _read_param(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return dict(value["pairs"]) if "pairs" in value else trees.PRUNERS[value["pruner"]](**value["options"])
