"""The estimator, pruner and splitter: the keys that each `_target_` takes, and having Hydra build it.

The classes hold the defaults. Those of this project's own are copied into the config, to be shown and logged.
"""

import hashlib
import inspect
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from hydra.utils import instantiate

import trees
from runner.config.errors import explained
from runner.config.hydra_insides import locate
from runner.console.cli import reason

SET_ELSEWHERE = {  # parameters of our estimators, and the keys outside `algo` that set them
    "criterion": "criterion",
    "prune": "prune",
    "random_state": "seed",
    "n_jobs": "n_jobs",
    "categorical_features": "dataset.categorical",
    "positive": "dataset.positive",
}


def is_ours(target: object) -> bool:
    return str(target).startswith(("trees.", "runner."))


@cache
def located(target: str) -> Any:
    try:
        return locate(target)
    except (ImportError, ValueError) as error:
        raise trees.InputError(
            f"Cannot load _target_ {target}: {reason(error.__cause__ or error)}. Write it as MODULE.NAME, "
            "with the module installed, in the working folder or in the folder of -cd."
        ) from error


def grows_our_trees(target: str) -> bool:
    made_by = located(target)
    if isinstance(made_by, trees.Algorithm):
        return True
    return isinstance(made_by, type) and issubclass(made_by, trees.TreeModel)


@cache
def parameters(group: str, target: str) -> dict[str, Any]:
    """The keys that a target takes, each with its default, or `Parameter.empty`."""
    made_by = located(target)
    if not callable(made_by):
        raise trees.InputError(f"The _target_ {target} is neither a class nor a function.")
    if isinstance(made_by, trees.Algorithm):
        found = dict(made_by.defaults)
    else:
        every = inspect.signature(made_by).parameters.values()
        found = {p.name: p.default for p in every if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    if group == "algo" and grows_our_trees(target):
        return {key: default for key, default in found.items() if key not in SET_ELSEWHERE}
    if group == "cv" and not is_ours(target):
        return found | {"column": None}  # the groups that `split` is given
    return found


def defaults(group: str, target: object) -> dict[str, Any]:
    """What a config shows of a target without being told. Nothing foreign is imported for it."""
    if not is_ours(target):
        return {}
    return {k: v for k, v in parameters(group, target).items() if isinstance(v, str | int | float | None)}


def build(group: str, node: Mapping[str, Any], **given: Any) -> Any:
    """Call a group's `_target_` with its keys, and with `given` in place of any of the same name."""
    # Plain values pass Hydra by: it would take `${x}` in a column's name for an interpolation.
    for_hydra = {key: value for key, value in node.items() if key.startswith("_") or _has_target(value)}
    plain = {key: value for key, value in node.items() if key not in for_hydra}
    located(node["_target_"])
    with explained():
        make = instantiate(for_hydra, _partial_=True, _convert_="all")
    try:
        return make(**plain | given)
    except trees.InputError as error:
        if str(error).split()[0].rstrip(",") in node:
            raise type(error)(f"{group}.{error}") from None
        raise
    except (TypeError, ValueError) as error:
        raise trees.InputError(
            f"Cannot build {node['_target_']} from the keys of {group}: {error}"
        ) from error


def code_of(node: Mapping[str, Any]) -> str:
    """A digest of the file that defines a foreign target, so that an edit there is never missed."""
    target = node.get("_target_")
    module = inspect.getmodule(located(target)) if target and not is_ours(target) else None
    path = Path(getattr(module, "__file__", None) or "")
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""


def _has_target(value: Any) -> bool:
    if isinstance(value, dict):
        return "_target_" in value or _has_target(list(value.values()))
    return isinstance(value, list) and any(map(_has_target, value))
