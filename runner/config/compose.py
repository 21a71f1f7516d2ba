"""Compose a job's config with Hydra: quickly, and with errors that name the valid choices."""

import copy
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl, get_overrides_dirname
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.core.utils import JobRuntime, setup_globals
from hydra.errors import HydraException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from runner.config.overrides import key_of
from runner.config.schema import SCHEMAS, keys_of
from runner.console.cli import unknown
from runner.tracking.address import conceal
from trees import InputError

_PACKAGE = Path(__file__).resolve().parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
GROUPS = ("dataset", "algo", "criterion", "prune", "cv", "tracking", "experiment")
EXTRAS = {"submitit": "slurm", "optuna": "optuna"}  # plugin -> the extra that installs it

# A launcher sends its workers a new copy of the loader with every job, so the cache lives out here.
_composed: dict[tuple[str, ...], DictConfig] = {}


@contextmanager
def explained() -> Iterator[None]:
    """Turn the errors of Hydra, OmegaConf and YAML into a short InputError."""
    try:
        yield
    except OverrideParseException as error:
        raise InputError(f"Cannot read '{error.override}'. Try key=\"'value'\".") from error
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        _check_extra(getattr(error, "missing_cfg_file", None) or "")
        cause = error.__cause__ or error
        key = getattr(cause, "full_key", None)
        text = re.split(r"\n\s+(?:full_key|Config search path)", str(cause))[0].strip()
        raise InputError(f"{key}: {text}" if key else text) from error


def _check_extra(option: str) -> None:
    for plugin, extra in EXTRAS.items():
        if option.startswith("hydra/") and plugin in option and not find_spec(plugin):
            raise InputError(f"{option} needs the '{extra}' extra: pip install \".[{extra}]\"")


def verbatim(overrides: Any) -> list[str]:
    """A list of overrides in a config. Reading it the usual way would run the `${...}` in them."""
    return [str(line) for line in OmegaConf.to_container(overrides, resolve=False) or []]


def parsed(overrides: Sequence[str]) -> list[Override]:
    return [_parse(override) for override in overrides]


@cache
def _parse(override: str) -> Override:
    with explained():
        return OverridesParser.create().parse_overrides([override])[0]


class Loader(ConfigLoaderImpl):
    """Composes once for each choice of options; a job's other overrides go on a copy."""

    def __init__(self, config_dir: str | None = None) -> None:
        version.setbase("1.3")
        setup_globals()
        JobRuntime().set("name", "runner")
        for name, schema in SCHEMAS.items():
            ConfigStore.instance().store(group="schema", name=name, node=schema, package="_global_")
        stamp = f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{secrets.token_hex(3)}"
        OmegaConf.register_new_resolver("stamp", lambda name=None: name or stamp, replace=True)

        search_path = create_config_search_path(str(CONF))
        self.folders = [CONF]
        if config_dir is not None:
            self.folders.insert(0, Path(config_dir).resolve())
            if not self.folders[0].is_dir():
                raise InputError(f"The config folder {config_dir} does not exist.")
            search_path.prepend("command-line", f"file://{self.folders[0]}", SearchPathQuery("main"))
        super().__init__(search_path)
        self.stamp = stamp
        self.grid: dict[str, list[str]] = {}  # in a sweep, the values that each key takes

    def options(self, group: str) -> list[str]:
        return self.repository.get_group_options(group)

    def source(self, group: str, option: str) -> str:
        paths = (folder / group / f"{option}.yaml" for folder in self.folders)
        return next((path.read_text(encoding="utf-8") for path in paths if path.is_file()), "")

    def schema(self, group: str, option: str) -> type | None:
        """The schema that an option's file names, found without composing it."""
        source = self.source(group, option)
        return next((schema for name, schema in SCHEMAS.items() if f"/schema/{name}@" in source), None)

    def master(self, overrides: Sequence[str]) -> DictConfig:
        """The config of the whole command: its mode, launcher and store, but none of what is swept."""
        sweeps = {override.input_line for override in parsed(overrides) if override.is_sweep_override()}
        for override in sweeps:
            if key_of(str(override)).startswith(("hydra", "tracking", "experiment", "resume", "metric")):
                raise InputError(f"{override}: a sweep takes one value for {key_of(str(override))}.")
        of_jobs = ("dataset.", "algo.", "prune.", "cv.")
        return self.job([o for o in overrides if o not in sweeps and not key_of(o).startswith(of_jobs)])

    def load_sweep_config(self, master_config: DictConfig, sweep_overrides: list[str]) -> DictConfig:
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
            self._apply_overrides_to_config([o for o in values if self._applies(o, config)], config)
            if config.tracking.uri:
                config.tracking.uri = conceal(config.tracking.uri)
        task = [override for override in every if not override.is_hydra_override()]
        config.hydra.overrides.task = [override.input_line for override in task]
        style = config.hydra.job.config.override_dirname
        config.hydra.job.override_dirname = get_overrides_dirname(task, **style)
        return config

    def _compose(self, choices: Sequence[Override]) -> DictConfig:
        lines = [str(override.input_line) for override in choices]
        if (self.stamp, *lines) not in _composed:
            for override in choices:
                self._check_option(override.key_or_group, override.value())
            with explained():
                _composed[self.stamp, *lines] = self.load_configuration("config", lines, RunMode.RUN)
        return _composed[self.stamp, *lines]

    def _check_option(self, group: str, option: Any) -> None:
        if not self.repository.group_exists(group) or (option is None and group == "experiment"):
            return
        if str(option) not in self.options(group):
            _check_extra(f"{group}={option}")
            if group == "dataset" and Path(str(option)).suffix:
                raise InputError(f"dataset takes an option's name. For a file, write dataset.path={option}")
            raise unknown(group, "null" if option is None else str(option), self.options(group))

    def check_grid(self) -> None:
        for key, values in self.grid.items():
            if not values:
                raise InputError(f"The sweep has no value for {key}.")
            for value in values if self.repository.group_exists(key) else []:
                self._check_option(key, None if value == "null" else value)

    def _applies(self, override: Override, config: DictConfig) -> bool:
        """Whether this job has the key. In a sweep it is enough that another swept option does."""
        key = override.key_or_group
        group, _, name = key.partition(".")
        known = [str(name) for name in config if name != "hydra"]
        known += [f"{g}.{name}" for g in GROUPS if g in config for name in config[g]]
        if ".".join(key.split(".")[:2]) in known:
            if override.is_delete():
                raise InputError(f"{key} cannot be deleted. To unset it, write {key}=null.")
            return True
        if group not in GROUPS or group not in config:
            plain = [name for name in known if "." not in name or name.endswith(f".{key}")]
            raise unknown("key", key, [*plain, "experiment"])
        if any(name in self._compose(parsed([f"{group}={o}"]))[group] for o in self.grid.get(group, [])):
            return False
        chosen = f"{group}={config.hydra.runtime.choices[group]}"
        owners = [f"{group}={o}" for o in self.options(group) if name in keys_of(self.schema(group, o))]
        if owners:
            raise InputError(f"{key} is not a key of {chosen}. Add {' or '.join(owners)}.")
        own = [name for name in known if name.startswith(f"{group}.") and name != f"{group}.name"]
        if not own:
            raise InputError(f"Unknown key '{key}': {chosen} has no keys.")
        raise unknown("key", key, own)
