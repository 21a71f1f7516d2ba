"""The values that each key of a sweep takes, and the mistakes in them that stop the whole command."""

import re
from collections.abc import Sequence
from contextlib import suppress

from hydra.core.override_parser.types import Transformer
from omegaconf import DictConfig, OmegaConf

from runner.config.compose import Loader
from runner.config.credentials import conceal_override
from runner.config.overrides import as_typed, parsed
from runner.config.patterns import expanded
from runner.config.settings import Settings
from runner.job.checks import check
from trees import InputError, Meaningless

CHECKED = 20  # values of one key; a search may range over millions
CONTINUOUS = ("interval(", "tag(", "int(", "float(")
NOT_OF_RESULTS = ("hydra", "tracking", "n_jobs", "resume", "name", "metric")


def study_overrides(master: DictConfig) -> list[str]:
    """What `hydra.sweeper.params` sweeps over, taken as typed. The config is left holding the same."""
    sweeper = master.hydra.sweeper
    study = OmegaConf.to_container(sweeper.params) if sweeper.get("params") else {}
    assert isinstance(study, dict)
    words = [
        conceal_override(f"{key!s}={'null' if value is None else value}") for key, value in study.items()
    ]
    lines = [expanded(as_typed(word, sweeping=True)) for word in words]
    if lines:
        sweeper.params = dict(line.split("=", 1) for line in lines)
    return lines


def read_grid(loader: Loader, overrides: Sequence[str]) -> list[str]:
    """Note the values of each key, the last override of it winning. Give the keys that vary."""
    varies = {}
    for override in parsed(overrides):
        if override.is_delete():
            continue
        override.config_loader = loader
        key, varies[override.key_or_group] = override.key_or_group, override.is_sweep_override()
        loader.prefixes[key] = re.split(r"[^+]", str(override.input_line))[0]
        if override.is_discrete_sweep():
            loader.grid[key] = [str(value) for value in override.sweep_iterator(Transformer.encode)]
        else:
            loader.grid[key] = [str(override.input_line).partition("=")[2]]
    loader.check_grid()
    return [key for key in varies if varies[key]]


def deciding(loader: Loader) -> dict[str, list[str]]:
    """The part of the grid that decides results, by which a sweep to resume is found."""
    return {key: values for key, values in loader.grid.items() if not key.startswith(NOT_OF_RESULTS)}


def check_command(loader: Loader, master: DictConfig) -> Settings:
    """Refuse a mistake that every job shares, or a word among numbers. Give a sound job's settings."""
    grid = {key: values for key, values in loader.grid.items() if not values[0].startswith(CONTINUOUS)}
    firsts = {key: values[0] for key, values in grid.items()}

    def checked(change: dict[str, str]) -> Settings:
        lines = [f"{loader.prefixes[key]}{key}={value}" for key, value in (firsts | change).items()]
        settings = Settings.of(loader.load_sweep_config(master, lines))
        with suppress(Meaningless):
            check(settings)
        return settings

    for key, values in grid.items():
        words = [value for value in values[:CHECKED] if not re.fullmatch(r"-?[\d.]+(e.+)?|null", value)]
        for word in words if len(words) < len(values[:CHECKED]) else ():
            try:
                checked({key: word})
            except InputError as error:
                if str(error).startswith(key):
                    raise
    errors = []
    for change in [{}, *({key: value} for key, values in grid.items() for value in values[1:CHECKED])]:
        try:
            return checked(change)
        except InputError as error:
            errors.append(error)
    raise errors[0]
