"""A composed config as plain objects: checked, named, and flattened into short parameters."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

import trees
from runner.compare.metric import METRICS
from runner.config.compose import explained, verbatim
from runner.config.dataset import DatasetConfig
from runner.config.overrides import key_of
from runner.config.schema import Config, CVConfig, HoldoutConfig
from runner.console.cli import unknown
from runner.record import Job, text

OPTIONS = ("dataset", "algo", "criterion", "prune", "cv")
FAMILIES = {"id3": "ID3", "c45": "C45", "cart": "CART", "lookahead": "Lookahead"}  # of estimators
RENAMED = {"prune.folds": "inner_folds", "cv.column": "cv_column"}
UNUSED = {  # the keys that a kind of cross-validation has no use for
    "loo": ("folds", "repeats"),
    "none": ("folds", "repeats"),
    "holdout": ("folds",),
    "time": ("repeats",),
}


def short(key: str) -> str:
    """A key's name among the logged parameters."""
    return RENAMED.get(key) or (key.replace(".", "_") if key.endswith(".name") else key.rpartition(".")[2])


@dataclass(frozen=True)
class Settings:
    config: Config
    options: dict[str, str]  # the option chosen in each group
    overrides: list[str]

    @classmethod
    def of(cls, composed: DictConfig) -> "Settings":
        """From a config that still has its `hydra` node, or from a running job's."""
        if "hydra" in composed:
            HydraConfig.instance().set_config(composed)  # for ${hydra:...}
            OmegaConf.set_readonly(composed.hydra, False)
        hydra = HydraConfig.get()
        with explained():
            values: dict[str, Any] = {key.name: composed[key.name] for key in fields(Config)}
            values |= {group: OmegaConf.to_object(values[group]) for group in (*OPTIONS, "tracking")}
        options = {group: hydra.runtime.choices[group] for group in OPTIONS}
        return cls(Config(**values), options, verbatim(hydra.overrides.task))

    def check(self) -> None:
        """Refuse what is wrong whatever the data."""
        config = self.config
        if config.algo.name not in FAMILIES:
            raise unknown("algo.name", config.algo.name, FAMILIES)
        _check_cv(config.cv)
        if not 0 <= config.seed < 2**32:
            raise trees.InputError(f"seed must be from 0 to {2**32 - 1}, not {config.seed}.")
        if config.metric not in (None, *METRICS):
            raise unknown("metric", str(config.metric), METRICS)
        trees.check_settings(config.algo.name, None, **self.parameters())

    def parameters(self) -> dict[str, Any]:
        """The estimator's keywords."""
        config = self.config
        algo, prune = asdict(config.algo), asdict(config.prune)
        del algo["name"]
        pruner = prune.pop("name")
        return algo | {
            "class_weight": _class_weight(config.algo.class_weight),
            "criterion": config.criterion.name,
            "prune": trees.PRUNERS[pruner](**prune) if prune and pruner in trees.PRUNERS else pruner,
            "random_state": config.seed,
            "n_jobs": config.n_jobs,
        }

    def identity(self) -> str:
        """Everything but the data that decides the result."""
        deciding = {group: asdict(getattr(self.config, group)) for group in OPTIONS}
        for key in UNUSED.get(self.config.cv.name, ()):
            del deciding["cv"][key]
        return json.dumps([deciding, self.options, self.config.seed], sort_keys=True, default=str)

    def job(self, folder: Path, sweep: str | None = None, swept: Sequence[str] = ()) -> Job:
        """The record of a job that is about to start. `swept` holds the keys that vary in its sweep."""
        dataset = self.config.dataset
        params: dict[str, Any] = {**self.options, "seed": self.config.seed}
        if params["dataset"] in ("file", "openml"):
            params["dataset"] = Path(dataset.path or str(dataset.id or params["dataset"])).stem
        params["dataset"] = dataset.name or params["dataset"]
        hidden = {f"{group}.name" for group in OPTIONS} | {"dataset.source"}
        hidden |= {
            f"dataset.{key}" for key, value in vars(DatasetConfig()).items() if getattr(dataset, key) == value
        }
        values = {f"{g}.{k}": v for g in OPTIONS for k, v in vars(getattr(self.config, g)).items()}
        values["n_jobs"] = self.config.n_jobs
        for key in UNUSED.get(self.config.cv.name, ()):
            del values[f"cv.{key}"]
        for key, value in values.items():
            if key in swept or key not in hidden | {"n_jobs"}:
                params[short(key)] = value if isinstance(value, int | float | str | None) else str(value)

        typed = [key_of(override) for override in self.overrides]
        telling = swept if sweep else [key for key in typed if key.startswith(("algo.", "prune."))]
        words = [params[group] for group in OPTIONS[:4] if params[group] != "auto"]
        words += [
            f"{k}={text(params[k])}" for k in map(short, telling) if k in params and k not in OPTIONS[:4]
        ]
        return Job(
            folder,
            name=self.config.name if self.config.name and not sweep else " ".join(words),
            params=params,
            dataset=params["dataset"],
            cv=self.options["cv"],
            sweep=sweep,
            swept={key: params[key] for key in map(short, swept) if key in params},
        )


def _check_cv(cv: CVConfig) -> None:
    kinds = ("kfold", "group", *UNUSED)
    if cv.name not in kinds:
        raise unknown("cv.name", cv.name, kinds)
    if cv.folds < 2:
        raise trees.InputError(f"cv.folds must be at least 2, not {cv.folds}. For no folds use cv=none.")
    if cv.repeats < 1:
        raise trees.InputError(f"cv.repeats must be at least 1, not {cv.repeats}.")
    if isinstance(cv, HoldoutConfig) and not 0 < cv.test_size < 1:
        raise trees.InputError(f"cv.test_size must be between 0 and 1, not {cv.test_size}.")
    if cv.name == "group" and getattr(cv, "column", None) is None:
        raise trees.InputError("cv=group needs cv.column: the column that says which rows belong together.")


def _class_weight(setting: Any) -> Any:
    """`{label:weight,...}` from the command line arrives as text, so that any label can be written."""
    if not (isinstance(setting, str) and setting.startswith("{")):
        return setting
    pairs = (entry.rpartition(":") for entry in setting.strip("{}").split(","))
    try:
        return {label.strip(" '\""): float(weight) for label, _, weight in pairs}
    except ValueError:
        raise trees.InputError(
            f"Write algo.class_weight as balanced or {{a:2,b:1}}, not {setting}."
        ) from None
