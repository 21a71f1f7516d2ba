"""An estimator's parameters as JSON values, and back."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any, NoReturn

import numpy as np

from trees.errors import InputError
from trees.pruning import PRUNERS, Pruner


@dataclass(frozen=True)
class Unsaved(Pruner):
    """Stands for a user's own pruner or teacher. A model file names its class, and never loads it."""

    name: str
    description: str

    def prune(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise InputError(
            f"A model file holds no code. To fit this model again, give it its {self.name} anew."
        )

    fit = __sklearn_clone__ = prune


def write_param(value: Any) -> Any:
    """JSON's keys are all text, so a mapping is written as pairs, to keep the type of its labels."""
    for name, kind in PRUNERS.items():
        if type(value) is kind:
            return {"pruner": name, "options": {key: write_param(x) for key, x in asdict(value).items()}}  # type: ignore[call-overload]
    if isinstance(value, Unsaved):
        return {"object": value.name, "description": value.description}
    if isinstance(value, Mapping):
        return {"pairs": [write_param(pair) for pair in value.items()]}
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None
    if isinstance(value, date | np.datetime64):
        return str(value)
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        value = (array.astype(str) if array.dtype.kind == "M" else array).tolist()
    if isinstance(value, list | tuple | set | range):
        return [write_param(item) for item in value]
    if isinstance(value, str | int | float | None):
        return value
    return {"object": f"{type(value).__module__}.{type(value).__qualname__}", "description": repr(value)}


def read_param(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if "pairs" in value:
        return {key: read_param(item) for key, item in value["pairs"]}
    if "object" in value:
        return Unsaved(str(value["object"]), str(value["description"]))
    return PRUNERS[value["pruner"]](**value["options"])
