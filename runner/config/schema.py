"""The typed settings of a job. Each option in conf/ fills one of these."""

from dataclasses import dataclass, field, fields
from typing import Any

from omegaconf import MISSING

from runner.config.dataset import DatasetConfig


@dataclass
class AlgoConfig:
    """Every key but `name` is a parameter of the estimator."""

    name: str = MISSING
    max_depth: int | None = None
    min_samples_split: Any = 2  # rows, or a share of them
    min_samples_leaf: Any = None
    min_gain: float = 0.0
    max_leaf_nodes: int | None = None
    class_weight: Any = None
    cost_matrix: Any = None
    shrinkage: Any = None


@dataclass
class C45Config(AlgoConfig):
    variant: str = "release8"


@dataclass
class CARTConfig(AlgoConfig):
    surrogates: str = "auto"
    many_levels: int | None = 50


@dataclass
class LookaheadConfig(CARTConfig):
    effort: int = 2


@dataclass
class CriterionConfig:
    name: str = MISSING


@dataclass
class PruneConfig:
    """Every key but `name` is a parameter of the pruner."""

    name: str = MISSING


@dataclass
class CostComplexityConfig(PruneConfig):
    alpha: float | None = None
    rule: str = "min"
    cost: str = "error"
    folds: int = 10


@dataclass
class ErrorBasedConfig(PruneConfig):
    confidence: float = 0.25
    raising: bool = True


@dataclass
class ReducedErrorConfig(PruneConfig):
    fraction: float = 1 / 3


@dataclass
class MinimumErrorConfig(PruneConfig):
    m: float | None = None


@dataclass
class CVConfig:
    name: str = MISSING
    folds: int = 10
    repeats: int = 1


@dataclass
class HoldoutConfig(CVConfig):
    test_size: float = 0.25


@dataclass
class ColumnCVConfig(CVConfig):
    column: str | None = None


@dataclass
class TrackingConfig:
    enabled: bool = True
    uri: str | None = None
    experiment: str = "gaintree"


@dataclass
class Config:
    dataset: DatasetConfig = field(default_factory=DatasetConfig)
    algo: AlgoConfig = MISSING
    criterion: CriterionConfig = field(default_factory=CriterionConfig)
    prune: PruneConfig = MISSING
    cv: CVConfig = MISSING
    tracking: TrackingConfig = field(default_factory=TrackingConfig)
    seed: int = 0
    n_jobs: int | None = None
    name: str | None = None
    metric: str | None = None
    resume: bool = False


# A file in conf/ takes one of these as its base with `defaults: [/schema/NAME@_here_]`.
SCHEMAS = {
    "config": Config,
    "algo": AlgoConfig,
    "c45": C45Config,
    "cart": CARTConfig,
    "lookahead": LookaheadConfig,
    "prune": PruneConfig,
    "ccp": CostComplexityConfig,
    "ebp": ErrorBasedConfig,
    "rep": ReducedErrorConfig,
    "mep": MinimumErrorConfig,
    "cv": CVConfig,
    "holdout": HoldoutConfig,
    "column": ColumnCVConfig,
}


def keys_of(schema: type | None) -> list[str]:
    """The keys that a user sets, as opposed to those that tell the options apart."""
    own = [key.name for key in fields(schema)] if schema else []
    return [key for key in own if key not in ("name", "source", "enabled")]
