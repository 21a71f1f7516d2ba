"""A composed config as plain objects, and the estimator and splitter that it describes."""

import json
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import yaml
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

import trees
from runner.config import targets
from runner.config.compose import expose
from runner.config.errors import explained
from runner.config.overrides import escaped, verbatim
from runner.config.schema import OPTIONS, Config, CriterionConfig
from runner.console.cli import reason


@dataclass(frozen=True)
class Settings:
    config: Config
    options: dict[str, str]  # the option chosen in each group
    overrides: list[str]
    added: dict[str, Any]  # the user's own keys, from +key=value
    cwd: str  # where relative paths start, whatever hydra.job.chdir says
    notes: list[str]
    start_file: str | None  # that algo.start was read from

    @classmethod
    def of(cls, composed: DictConfig) -> "Settings":
        """From a config that still has its `hydra` node, or from a running job's."""
        if "hydra" in composed:
            expose(composed)
        hydra = HydraConfig.get()
        with explained():
            values = {str(key): _plain(composed[key]) for key in composed if key != "hydra"}
        config = Config(**{key.name: values.pop(key.name) for key in fields(Config)})
        options = {group: hydra.runtime.choices[group] for group in OPTIONS}
        notes = []
        if not _is_tree(config):
            unused = [f"{g}={options[g]}" for g in ("criterion", "prune") if options[g] != "auto"]
            notes = [
                f"{word} is for our trees, so algo={options['algo']} runs without it." for word in unused
            ]
            config = replace(config, criterion=CriterionConfig("auto"), prune={"name": "auto"})
            options |= {"criterion": "auto", "prune": "auto"}
        start, cwd = config.algo.get("start"), hydra.runtime.cwd
        file = start if isinstance(start, str) and start.endswith((".yaml", ".yml")) else None
        if file:
            config.algo["start"] = _read_start(Path(cwd, Path(file).expanduser()))
        return cls(config, options, verbatim(hydra.overrides.task), values, cwd, notes, file)

    @property
    def is_tree(self) -> bool:
        """Whether the estimator is one of ours."""
        return _is_tree(self.config)

    def estimator(self, task: str | None, positive: Any = None) -> Any:
        """Build the estimator. With no task, ours only check their parameters."""
        config, node = self.config, dict(self.config.algo)
        for_numbers = node.pop("regression", None)
        if for_numbers and task == "regression":
            node |= for_numbers
        if not self.is_tree:
            return targets.build("algo", node)
        chosen = {"criterion": config.criterion.name, "prune": self._pruner()}
        given = {key: value for key, value in chosen.items() if value != "auto"}
        given |= {} if positive is None else {"positive": positive}
        if isinstance(targets.located(node["_target_"]), trees.Algorithm):
            given["task"] = task
        return targets.build("algo", {"random_state": config.seed} | node, n_jobs=config.n_jobs, **given)

    def _pruner(self) -> Any:
        node = self.config.prune
        if "_target_" not in node:
            return node["name"]
        pruner = targets.build("prune", node)
        if not isinstance(pruner, trees.Pruner):
            raise trees.InputError(f"The _target_ of prune, {node['_target_']}, must be a trees.Pruner.")
        return pruner

    def splitter(self) -> Any:
        """One of ours, or anything with scikit-learn's `split`."""
        node = dict(self.config.cv)
        takes = targets.parameters("cv", node["_target_"])
        if not targets.is_ours(node["_target_"]):
            node.pop("column", None)
        shuffles = node.get("shuffle", takes.get("shuffle", True))
        if "random_state" in takes and node.get("random_state") is None and shuffles:
            node["random_state"] = self.config.seed
        return targets.build("cv", node)

    @property
    def column(self) -> str | None:
        """The column that steers the folds."""
        name = self.config.cv.get("column")
        return None if name is None else str(name)

    def values(self) -> dict[str, Any]:
        return asdict(self.config) | self.added

    def identity(self) -> str:
        """Everything but the data that decides the result."""
        values = self.values()
        deciding = [values[key] for key in (*OPTIONS, "seed", "tune", *self.added)]
        tuned_by = self.config.metric if self.config.tune.grid else None
        return json.dumps([deciding, self.options, tuned_by], default=str)

    def saved(self) -> dict[str, Any]:
        """A config that repeats this job alone, given to --config-path."""
        return escaped(self.values()) | {"resume": False, "hydra": {"runtime": {"choices": self.options}}}


def _read_start(path: Path) -> Any:
    try:
        return yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise trees.InputError(f"Cannot read algo.start: {reason(error)}") from error


def _is_tree(config: Config) -> bool:
    return targets.grows_our_trees(config.algo["_target_"])


def _plain(value: Any) -> Any:
    return OmegaConf.to_object(value) if OmegaConf.is_config(value) else value
