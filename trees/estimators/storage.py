"""Save an estimator as model.json, and load it."""

from os import PathLike
from typing import Any

import trees
from trees.estimators.base import BaseTree
from trees.io import document
from trees.io.arrays import require
from trees.io.fit import read_fit, write_fit
from trees.io.params import read_param, write_param


def _ours(name: Any) -> Any:
    """The public estimator of this name, or None."""
    named = isinstance(name, str) and name.endswith(("Classifier", "Regressor"))
    return getattr(trees, name, None) if named else None


def save(model: BaseTree, path: str | PathLike[str]) -> None:
    fitted = model._result
    # A user's subclass is saved as the estimator that it extends.
    kind = next(kind for kind in type(model).__mro__ if _ours(kind.__name__) is kind)
    params = {key: getattr(model, key) for key in kind().get_params(deep=False)}
    if fitted.tree.costs is not None:  # in the order of the classes, however it was given
        params["cost_matrix"] = fitted.tree.costs
    written = {key: write_param(value) for key, value in params.items()}
    document.write(
        path,
        {"estimator": kind.__name__, "params": written, "metadata": model.metadata_, **write_fit(fitted)},
    )


def load(path: str | PathLike[str]) -> Any:
    """The estimator in a model.json. Nothing in the file is run, and all of it is checked.

    Parameters
    ----------
    path : str or Path
        A file that `model.save` or a run wrote, in this release or an earlier one.

    Examples
    --------
    >>> trees.load("model.json").predict(X)  # doctest: +SKIP
    """
    return document.read(path, _build)


def _build(content: dict[str, Any]) -> Any:
    name, fitted = content["estimator"], read_fit(content)
    require(_ours(name) is not None, f"{name!r} is no estimator")
    model = _ours(name)(**{key: read_param(value) for key, value in content["params"].items()})
    require((model.task == "regression") == (fitted.tree.classes is None), f"its tree does not suit a {name}")
    model.check_params()
    require(isinstance(content["metadata"], dict), "the metadata is not an object")
    model.adopt(fitted).metadata_ = content["metadata"]
    return model
