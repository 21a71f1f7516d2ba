"""A search with Optuna: one for each dataset and set of folds, with `range` as a plain sweep reads it."""

import itertools
import logging
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import yaml
from omegaconf import DictConfig

from runner.config.compose import Loader
from runner.config.overrides import parsed
from runner.sweep.dispatcher import Dispatcher
from runner.sweep.grid import CONTINUOUS
from trees import InputError, replacing

SEARCH_RESULTS = "optimization_results.yaml"
NEVER_SAMPLED = ("dataset", "cv", "seed")  # scores on other rows or folds say nothing about a parameter


def is_search(master: DictConfig) -> bool:
    return "optuna" in master.hydra.sweeper._target_


def searches(loader: Loader, swept: Sequence[str]) -> list[dict[str, str]]:
    """What each search holds fixed."""
    keys = [key for key in swept if key.partition(".")[0] in NEVER_SAMPLED]
    for key in keys:
        if loader.grid[key][0].startswith(CONTINUOUS):
            raise InputError(
                f"{key} cannot be searched, because it changes the rows or folds. List its values."
            )
    combinations = itertools.product(*(loader.grid[key] for key in keys))
    return [dict(zip(keys, values, strict=True)) for values in combinations]


def run_searches(
    loader: Loader,
    master: DictConfig,
    lines: Sequence[str],
    dispatcher: Dispatcher,
    sweep: Callable[[list[str]], None],
) -> None:
    """`sweep` runs a new sweeper on some overrides."""
    import optuna

    optuna.logging.set_verbosity(logging.ERROR)
    settings, path = master.hydra.sweeper, Path(master.hydra.sweep.dir, SEARCH_RESULTS)
    if settings.sampler.get("seed", 0) is None:
        settings.sampler.seed = master.seed
    settings.params = None
    on_grid = "Grid" in settings.sampler._target_
    last = {override.key_or_group: override for override in parsed(lines)}
    space = {
        key: _as_in_a_sweep(override, loader.grid.get(key, []), on_grid) for key, override in last.items()
    }
    each = searches(loader, dispatcher.task.swept)
    dispatcher.ledger.progress.total = settings.n_trials * len(each)
    found = []
    for fixed in each:
        sweep([f"{loader.prefixes[k]}{k}={fixed[k]}" if k in fixed else line for k, line in space.items()])
        best = yaml.safe_load(path.read_text(encoding="utf-8"))
        value = best["best_value"] * dispatcher.turned
        found.append(
            {key: yaml.safe_load(text) for key, text in fixed.items()}
            | {"metric": dispatcher.metric, "best_params": best["best_params"]}
            | {"best_value": value if math.isfinite(value) else None}
        )
    results: dict[str, Any] = {"name": "optuna"} | (found[0] if len(found) == 1 else {"searches": found})
    with replacing(path) as file:
        yaml.safe_dump(results, file, encoding="utf-8", sort_keys=False, allow_unicode=True)


def _as_in_a_sweep(override: Any, values: list[str], on_grid: bool) -> str:
    """Optuna's plugin takes the end of a `range` to be one of its values."""
    if not override.is_range_sweep():
        return override.input_line
    key, numbers = override.input_line.partition("=")[0], override.value()
    whole = all(isinstance(number, int) for number in (numbers.start, numbers.stop, numbers.step))
    if whole and len(values) > 1 and numbers.step > 0 and not (on_grid or numbers.shuffle):
        return f"{key}=range({values[0]},{values[-1]},{numbers.step})"
    return f"{key}=choice({','.join(values)})"
