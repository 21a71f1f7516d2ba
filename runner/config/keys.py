"""Set the keys of a composed config, with errors that name the valid ones."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from hydra.core.override_parser.types import Override
from omegaconf import DictConfig, OmegaConf, open_dict

from runner.config import targets
from runner.config.options import Options
from runner.config.overrides import value_of
from runner.config.schema import PARTS
from runner.console.cli import unknown
from trees import InputError

OF_EVERY_CV = ("folds", "repeats")  # our splitters that have no use for these pass them over


def keys_of(group: str, node: DictConfig) -> list[str]:
    target = node.get("_target_")
    return list(dict.fromkeys([*map(str, node), *(targets.parameters(group, target) if target else ())]))


def _tunable(algo: DictConfig) -> list[str]:
    """An estimator's parameters, and the names that make_pipeline gives to its steps."""
    steps = [
        str(step.get("_target_")).rpartition(".")[2].lower()
        for step in algo.get("_args_", ())
        if isinstance(step, DictConfig)
    ]
    elsewhere = targets.SET_ELSEWHERE if targets.grows_our_trees(algo._target_) else ()
    return [*keys_of("algo", algo), *elsewhere, *steps]


@dataclass(frozen=True)
class Keys:
    config: DictConfig
    options: Options
    swept_options: Callable[[str], list[DictConfig]]  # of a group

    def apply(self, overrides: Sequence[Override]) -> None:
        """Set the overrides, then add the defaults of each `_target_`."""
        for override in sorted(overrides, key=lambda o: not o.key_or_group.endswith("._target_")):
            key = override.key_or_group
            if override.is_delete():
                self._delete(key)
            elif self._applies(key, added=override.is_add() or override.is_force_add()):
                OmegaConf.update(self.config, key, value_of(override), merge=False, force_add=True)
                group, _, name = key.partition(".")
                if name == "_target_":
                    self.config.hydra.runtime.choices[group] = str(override.value()).rpartition(".")[2]
        for group in PARTS:
            self._add_defaults(group)
        if isinstance(grid := self.config.tune.grid, DictConfig):
            for tuned in [key for key in grid if self._is_for_other_options(str(key))]:
                with open_dict(grid):
                    del grid[tuned]

    def _is_for_other_options(self, tuned: str) -> bool:
        """Whether a key of tune.grid is not this job's, but is that of another in the sweep."""
        name, *inside = re.split(r"\.|__", tuned.removeprefix("algo."))
        if name not in _tunable(self.config.algo):
            return any(name in _tunable(other) for other in self.swept_options("algo"))
        if name == "prune" and inside and inside[0] not in keys_of("prune", self.config.prune):
            return any(inside[0] in keys_of("prune", other) for other in self.swept_options("prune"))
        return False

    def _add_defaults(self, group: str) -> None:
        node: Any = OmegaConf.to_container(self.config[group])
        target = node.get("_target_")
        if target and not targets.is_ours(target):
            return
        known = list(targets.parameters(group, target)) if target else ["name"]
        if group == "cv":
            node = {key: value for key, value in node.items() if key in known or key not in OF_EVERY_CV}
        also = ("regression", *targets.SET_ELSEWHERE) if group == "algo" else ()
        for key in node:
            if key not in (*known, *also) and not str(key).startswith("_"):
                raise unknown("key", f"{group}.{key}", [f"{group}.{name}" for name in known])
        if target:
            self.config[group] = {"_target_": target} | targets.defaults(group, target) | node

    def _delete(self, key: str) -> None:
        """Only a key that a file gave to a `_target_` can go, and the target's own default then holds."""
        parent, _, name = key.rpartition(".")
        node = OmegaConf.select(self.config, parent) if key.startswith(PARTS) and parent else None
        if not isinstance(node, DictConfig) or name not in node or name in ("_target_", "name"):
            raise InputError(f"{key} cannot be deleted. To unset it, write {key}=null.")
        with open_dict(node):
            del node[name]

    def _applies(self, key: str, added: bool) -> bool:
        """Whether this job has the key. In a sweep it is enough that another swept option does."""
        group, name = [*key.split("."), ""][:2]
        if group not in self.config:
            if added:
                return True
            raise self._unknown(key)
        node = self.config[group]
        if not isinstance(node, DictConfig):
            if name:
                raise self._unknown(key)
            return True
        if name in keys_of(group, node) or (group in PARTS and name.startswith("_")):
            return True
        if any(name in keys_of(group, other) for other in self.swept_options(group)):
            return False
        target = node.get("_target_")
        if group == "cv" and name in OF_EVERY_CV and targets.is_ours(target):
            return False
        if added and target and not targets.is_ours(target):
            return True  # its **kwargs may take it
        raise self._not_of_group(group, name)

    def _settable(self, group: str) -> list[str]:
        node = self.config[group]
        names = keys_of(group, node) if isinstance(node, DictConfig) else []
        return [f"{group}.{name}" for name in names if name != "name" and not name.startswith("_")]

    def _unknown(self, key: str) -> InputError:
        groups = [str(name) for name in self.config if name != "hydra"]
        inside = [name for group in groups for name in self._settable(group) if name.endswith(f".{key}")]
        return unknown("key", key, [*groups, *inside, "experiment"])

    def _not_of_group(self, group: str, name: str) -> InputError:
        key, chosen = f"{group}.{name}", f"{group}={self.config.hydra.runtime.choices.get(group)}"
        if group == "algo" and name in targets.SET_ELSEWHERE:
            return InputError(f"{key} is set outside algo, by {targets.SET_ELSEWHERE[name]}=.")
        options = self.options.names(group) if group in PARTS else []
        owners = [f"{group}={option}" for option in options if name in self.options.keys(group, option)]
        if owners:
            return InputError(f"{key} is not a key of {chosen}. Add {' or '.join(owners)}.")
        if not self._settable(group):
            return InputError(f"Unknown key '{key}': {chosen} has no keys.")
        return unknown("key", key, self._settable(group))
