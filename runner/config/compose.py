"""Compose a job's config with Hydra, quickly: from conf/, a user's folders, or a run's saved config."""

import copy
import secrets
import sys
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from hydra import version
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.types import Override
from hydra.core.utils import JobRuntime, setup_globals
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict

from runner.config import credentials, hydra_insides
from runner.config.errors import check_extra, explained
from runner.config.keys import Keys
from runner.config.options import CONF, Options, register_schemas, resolve_name
from runner.config.overrides import key_of, parsed, verbatim
from runner.config.schema import OPTIONS, PARTS
from runner.console.cli import unknown
from trees import InputError

# A launcher sends its workers a new copy of the loader with every job, so the cache lives out here.
_composed: dict[tuple[str, ...], DictConfig] = {}


def expose(config: DictConfig) -> None:
    """Let `${hydra:...}` resolve from this config, before Hydra runs a job with it."""
    HydraConfig.instance().set_config(config)
    OmegaConf.set_readonly(config.hydra, False)


class Loader(hydra_insides.ConfigLoaderImpl):
    """Composes once for each choice of options; a job's other overrides go on a copy."""

    def __init__(self, *config_dirs: str, config_name: str = "config") -> None:
        version.setbase("1.3")
        setup_globals()
        JobRuntime().set("name", "runner")
        register_schemas()
        stamp = f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{secrets.token_hex(3)}"
        OmegaConf.register_new_resolver("stamp", lambda name=None: name or stamp, replace=True)

        for folder in config_dirs:
            if not Path(folder).is_dir():
                raise InputError(f"The config folder {folder} does not exist.")
        folders = [Path(folder).resolve() for folder in config_dirs]
        super().__init__(hydra_insides.search_path(CONF, before=folders))
        self.config_name, self.stamp = config_name, stamp
        self.options = Options([*folders, CONF])
        self.grid: dict[str, list[str]] = {}  # in a sweep, the values that each key takes
        self.prefixes: dict[str, str] = {}  # and the + that it was typed with, if any
        self.ready: dict[tuple[str, ...], DictConfig] = {}  # jobs' configs that need not be made again
        self.code_folders = [str(folder) for folder in (*folders, Path.cwd())]
        self._find_users_code()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._find_users_code()

    def _find_users_code(self) -> None:
        sys.path.extend(folder for folder in self.code_folders if folder not in sys.path)

    def master(self, overrides: Sequence[str]) -> DictConfig:
        """The config of the whole command: its mode, launcher and store, but none of what is swept."""
        sweeps = {override.input_line for override in parsed(overrides) if override.is_sweep_override()}
        for override in sweeps:
            if key_of(str(override)).startswith(("hydra", "tracking", "experiment", "resume", "metric")):
                raise InputError(f"{override}: a sweep takes one value for {key_of(str(override))}.")
        of_jobs = ("dataset.", "algo.", "prune.", "cv.")
        return self.job([o for o in overrides if o not in sweeps and not key_of(o).startswith(of_jobs)])

    def load_configuration(
        self, config_name: str | None, overrides: list[str], *_: Any, **__: Any
    ) -> DictConfig:
        """What Hydra calls for --info."""
        return self.job(overrides)

    def load_sweep_config(self, master_config: DictConfig, sweep_overrides: list[str]) -> DictConfig:
        if tuple(sweep_overrides) in self.ready:
            return self.ready.pop(tuple(sweep_overrides))
        config = self.job([*verbatim(master_config.hydra.overrides.hydra), *sweep_overrides])
        config.hydra.sweep.dir = master_config.hydra.sweep.dir
        config.hydra.mode = RunMode.MULTIRUN
        return config

    def job(self, overrides: Sequence[str]) -> DictConfig:
        choices: list[Override] = []
        values: list[Override] = []
        every = parsed(overrides)
        for override in every:
            if override.is_sweep_override():
                raise InputError(f"{override.input_line} has several values. Add -m to sweep over them.")
            structural = override.is_hydra_override() or self.repository.group_exists(override.key_or_group)
            (choices if structural else values).append(override)
        config = copy.deepcopy(self._compose(choices))
        with explained():
            Keys(config, self.options, self._swept_options).apply(values)
            for key in credentials.KEYS:
                if OmegaConf.is_interpolation(config[key.partition(".")[0]], "uri"):
                    expose(config)
                if (uri := OmegaConf.select(config, key)) and credentials.conceal(uri) != uri:
                    OmegaConf.update(config, key, credentials.conceal(uri))
        task = [override for override in every if not override.is_hydra_override()]
        config.hydra.overrides.task = [override.input_line for override in task]
        style = config.hydra.job.config.override_dirname
        config.hydra.job.override_dirname = hydra_insides.get_overrides_dirname(task, **style)
        return config

    def _swept_options(self, group: str) -> list[DictConfig]:
        return [self._compose(parsed([f"{group}={option}"]))[group] for option in self.grid.get(group, [])]

    def _compose(self, choices: Sequence[Override]) -> DictConfig:
        lines = [str(override.input_line) for override in choices]
        if (self.stamp, *lines) not in _composed:
            searched = any(key_of(line) == "hydra.searchpath" for line in lines)  # then only Hydra knows
            for override in [] if searched else choices:
                self._check_option(override.key_or_group, override.value())
            with explained():
                config = self._compose_primary(lines)
                for group in PARTS:
                    resolve_name(config, group)
            _composed[self.stamp, *lines] = config
        return _composed[self.stamp, *lines]

    def _compose_primary(self, lines: list[str]) -> DictConfig:
        """A primary config that does not build on conf/config.yaml, such as a run's, goes on top of it."""
        load = super().load_configuration
        if self.options.find(self.config_name) == CONF / "config.yaml":
            return load(self.config_name, lines, RunMode.RUN)
        own = load(self.config_name, [], RunMode.RUN)
        if "experiment" in own.hydra.runtime.choices:
            return load(self.config_name, lines, RunMode.RUN)
        ConfigStore.instance().store("built_in", OmegaConf.load(CONF / "config.yaml"))
        config = load("built_in", lines, RunMode.RUN)
        chosen = {key_of(line) for line in lines}
        values: Any = OmegaConf.to_container(own)
        written: Any = OmegaConf.to_container(OmegaConf.load(str(self.options.find(self.config_name))))
        values["hydra"] = written.get("hydra", {})
        values["hydra"].pop("runtime", None)
        for key in values.keys() - chosen:
            if key in OPTIONS:
                label = values[key].get("source") or values[key].get("name") or self.config_name
                config.hydra.runtime.choices[key] = own.hydra.runtime.choices.get(key, label)
            OmegaConf.update(config, key, values[key], merge=key not in PARTS, force_add=True)
        if "dataset" in values.keys() - chosen and "source" not in values["dataset"]:
            config.dataset.source = "file"
        with open_dict(config):
            for override in parsed([line for line in lines if key_of(line).startswith("hydra.")]):
                OmegaConf.update(config, override.key_or_group, override.value())
        return config

    def _check_option(self, group: str, option: Any) -> None:
        if not self.repository.group_exists(group) or (option is None and group == "experiment"):
            return
        options = self.repository.get_group_options(group)
        if str(option) not in options and not isinstance(option, list):
            check_extra(f"{group}={option}")
            if group == "dataset" and Path(str(option)).suffix:
                raise InputError(f"dataset takes an option's name. For a file, write dataset.path={option}")
            raise unknown(group, "null" if option is None else str(option), options)

    def check_grid(self) -> None:
        for key, values in self.grid.items():
            if not values:
                raise InputError(f"The sweep has no value for {key}.")
            for value in values if self.repository.group_exists(key) else []:
                self._check_option(key, None if value == "null" else value)
