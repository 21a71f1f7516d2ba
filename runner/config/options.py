"""The files of the config folders, read without composing them: for --help, completion and advice."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from hydra.core.config_store import ConfigStore
from omegaconf import DictConfig, OmegaConf

from runner.config import targets
from runner.config.errors import explained
from runner.config.schema import Config
from trees import InputError

_PACKAGE = Path(__file__).resolve().parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
# What users' files may start from, as /schema/NAME@_here_. They add nothing: the `_target_` has the keys.
BASES = ("algo", "c45", "cart", "lookahead", "prune", "ccp", "ebp", "rep", "mep", "cv", "holdout", "column")


@dataclass(frozen=True)
class Options:
    folders: list[Path]  # the first that has a file wins

    def names(self, group: str) -> list[str]:
        return sorted({path.stem for folder in self.folders for path in (folder / group).glob("*.yaml")})

    def find(self, name: str) -> Path | None:
        paths = (folder / f"{name.removesuffix('.yaml')}.yaml" for folder in self.folders)
        return next((path for path in paths if path.is_file()), None)

    def source(self, group: str, option: str) -> str:
        path = self.find(f"{group}/{option}")
        return path.read_text(encoding="utf-8") if path else ""

    def about(self, group: str, option: str) -> str:
        """The file's first comment."""
        comments = [line[1:].strip() for line in self.source(group, option).splitlines() if line[:1] == "#"]
        return next((line for line in comments if not line.startswith("@package")), "").rstrip(".")

    def target(self, group: str, option: str) -> str | None:
        return self._written(group, option).get("_target_")

    def keys(self, group: str, option: str) -> dict[str, Any]:
        """The keys of an estimator, pruner or splitter, with their values."""
        written = self._written(group, option)
        found = targets.defaults(group, written.get("_target_")) | written
        unshown = ("defaults", "name", "regression")
        return {key: value for key, value in found.items() if key not in unshown and key[:1] != "_"}

    def _written(self, group: str, option: str) -> dict[str, Any]:
        with explained():
            return _parse(self.source(group, option))


@cache
def _parse(text: str) -> dict[str, Any]:
    return yaml.safe_load(text) or {}


def register_schemas() -> None:
    store = ConfigStore.instance()
    store.store(group="schema", name="config", node=Config, package="_global_")
    for name in BASES:
        store.store(group="schema", name=name, node={}, package="_global_")


def resolve_name(config: DictConfig, group: str) -> None:
    """Let `name: OPTION` stand for the `_target_` of that built-in option, as it does in saved configs."""
    node: Any = OmegaConf.to_container(config[group])
    if "_target_" in node:
        return
    path = CONF / group / f"{node.get('name')}.yaml"
    if not path.is_file():
        option = config.hydra.runtime.choices[group]
        raise InputError(f"{group}={option} needs a _target_: the class to build, as MODULE.NAME.")
    built_in = yaml.safe_load(path.read_text(encoding="utf-8"))
    if "_target_" in built_in:  # the others are words that the estimator takes, such as prune: pre
        del node["name"]
        config[group] = built_in | node
