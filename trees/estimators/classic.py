"""The scikit-learn estimators and their parameters. docs/library.md describes each parameter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from trees.estimators.model import Classifier, Regressor
from trees.pruning import Pruner


@dataclass(kw_only=True, repr=False, eq=False)
class _Parameters:
    criterion: str = "auto"
    prune: str | Pruner | None = "auto"
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float | None = None
    min_gain: float = 0.0
    max_leaf_nodes: int | None = None
    shrinkage: float | str | None = None
    categorical_features: Any = None
    n_jobs: int | None = None
    random_state: Any = 0


@dataclass(kw_only=True, repr=False, eq=False)
class _ClassParameters(_Parameters):
    class_weight: str | Mapping[Any, float] | None = None
    cost_matrix: Sequence[Sequence[float]] | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class _BinaryParameters(_Parameters):
    surrogates: str = "auto"
    many_levels: int | None = 50


@dataclass(kw_only=True, repr=False, eq=False)
class ID3Classifier(_ClassParameters, Classifier):
    """Information gain, a branch for each level and one for missing values; not pruned by default."""

    algorithm = "id3"


@dataclass(kw_only=True, repr=False, eq=False)
class C45Classifier(_ClassParameters, Classifier):
    """Gain ratio and fractional rows: Quinlan's pruned `release8`, or the plain `textbook` form."""

    algorithm = "c45"
    variant: str = "release8"


@dataclass(kw_only=True, repr=False, eq=False)
class CARTClassifier(_BinaryParameters, _ClassParameters, Classifier):
    """Binary Gini splits with surrogates, pruned by cross-validated cost-complexity."""

    algorithm = "cart"


@dataclass(kw_only=True, repr=False, eq=False)
class CARTRegressor(_BinaryParameters, Regressor):
    """Binary squared-error splits with surrogates, pruned by cross-validated cost-complexity."""

    algorithm = "cart"


@dataclass(kw_only=True, repr=False, eq=False)
class LookaheadClassifier(_BinaryParameters, _ClassParameters, Classifier):
    """CART's splits, chosen by the trees they lead to rather than by their own gain."""

    algorithm = "lookahead"
    effort: int = 2


@dataclass(kw_only=True, repr=False, eq=False)
class LookaheadRegressor(_BinaryParameters, Regressor):
    """CART's splits, chosen by the trees they lead to rather than by their own gain."""

    algorithm = "lookahead"
    effort: int = 2
