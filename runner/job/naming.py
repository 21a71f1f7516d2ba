"""A job's name and its short parameters, as MLflow and the leaderboard show them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from runner.config.dataset import DatasetConfig
from runner.config.overrides import key_of
from runner.config.schema import OPTIONS, PARTS
from runner.config.settings import Settings
from runner.config.targets import is_ours
from runner.record import Job, text

RENAMED = {"prune.folds": "inner_folds", "cv.column": "cv_column", "tune.folds": "tune_folds"}
OWN_NAMES = (*OPTIONS, "seed", "n_jobs")  # which a key inside a group never takes
NAMING = OPTIONS[:4]  # the options in every job's name


def describe(settings: Settings, folder: Path, sweep: str | None = None, swept: Sequence[str] = ()) -> Job:
    """The record of a job that is about to start. `swept` holds the keys that vary in its sweep."""
    params: dict[str, Any] = {
        **settings.options,
        "dataset": _dataset_name(settings),
        "seed": settings.config.seed,
    }
    names = {key: key for key in params} | {f"{group}._target_": group for group in PARTS}
    for key, value in _keys(settings, swept).items():
        names[key] = name = _short(key, params)
        params[name] = value if isinstance(value, int | float | str | None) else str(value)

    def word(key: str) -> str:
        name = "dataset" if key == "dataset.path" else names[key]
        return params[name] if name in NAMING and params[name] != "auto" else f"{name}={text(params[name])}"

    usual = [word(group) for group in NAMING if params[group] != "auto"]
    if sweep:
        varying = list(dict.fromkeys(word(key) for key in swept if key in names))
        title = " · ".join(filter(None, [" ".join(varying), " ".join(w for w in usual if w not in varying)]))
    else:
        typed = [key for key in map(key_of, settings.overrides) if key.startswith(("algo.", "prune."))]
        words = dict.fromkeys([*usual, *(word(key).partition("={")[0] for key in typed if key in names)])
        title = settings.config.name or " ".join([*words, *(["tuned"] if settings.config.tune.grid else [])])
    return Job(
        folder,
        name=title,
        params=params,
        dataset=params["dataset"],
        cv=settings.options["cv"],
        metric=settings.config.metric,
        sweep=sweep,
        swept={names[key]: params[names[key]] for key in swept if key in names},
    )


def _dataset_name(settings: Settings) -> str:
    dataset, option = settings.config.dataset, settings.options["dataset"]
    if option in ("file", "openml"):
        option = Path(dataset.path or str(dataset.id or option)).stem
    return dataset.name or option


def _keys(settings: Settings, swept: Sequence[str]) -> dict[str, Any]:
    """The values worth logging, by their keys in the config."""
    values, usual = settings.values(), vars(DatasetConfig())
    found = {f"dataset.{key}": value for key, value in values["dataset"].items() if value != usual[key]}
    for group in (*PARTS, *(["tune"] if settings.config.tune.grid else [])):
        found |= {f"{group}.{key}": value for key, value in values[group].items() if key[:1] != "_"}
    for key in ("dataset.source", "dataset.name", "prune.name", "algo.regression"):
        found.pop(key, None)
    if not is_ours(settings.config.algo["_target_"]):
        found["algo.estimator_class"] = settings.config.algo["_target_"]
    for key in swept:
        *parents, name = key.split(".")
        node = values
        for parent in parents:
            node = node[parent] if isinstance(node.get(parent), dict) else {}
        if key not in (*OPTIONS, "seed") and name in node and key.partition(".")[2] != "_target_":
            found[key] = node[name]
    if settings.start_file:
        found["algo.start"] = settings.start_file
    return found | settings.added


def _short(key: str, taken: dict[str, Any]) -> str:
    name = RENAMED.get(key) or key.partition(".")[2] or key
    return key.replace(".", "_") if "." in key and name in (*OWN_NAMES, *taken, "name") else name
