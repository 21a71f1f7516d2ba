"""The typed settings of a job. The keys of `algo`, `prune` and `cv` are those of their `_target_`."""

from dataclasses import dataclass, field
from typing import Any

from omegaconf import MISSING

from runner.config.dataset import DatasetConfig

PARTS = ("algo", "prune", "cv")
OPTIONS = ("dataset", "algo", "criterion", "prune", "cv")  # the groups that decide a job's result
GROUPS = (*OPTIONS, "tracking", "experiment")


@dataclass
class CriterionConfig:
    name: str = MISSING


@dataclass
class TuneConfig:
    grid: Any = None  # for each key of the estimator, the values to try inside each training fold
    folds: int = 5


@dataclass
class TrackingConfig:
    enabled: bool = True
    uri: str | None = None
    experiment: str = "gaintree"


@dataclass
class Config:
    dataset: DatasetConfig = field(default_factory=DatasetConfig)
    algo: Any = MISSING
    criterion: CriterionConfig = field(default_factory=CriterionConfig)
    prune: Any = MISSING
    cv: Any = MISSING
    tune: TuneConfig = field(default_factory=TuneConfig)
    tracking: TrackingConfig = field(default_factory=TrackingConfig)
    seed: int = 0
    n_jobs: int | None = None
    name: str | None = None
    metric: str | None = None
    resume: bool = False
