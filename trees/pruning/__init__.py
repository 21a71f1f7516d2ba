"""The pruners: a tree in, a tree out. They import kernels late, so that settings are checked quickly."""

from trees.pruning.base import Pruner
from trees.pruning.cost_complexity import CostComplexity
from trees.pruning.error_based import ErrorBased
from trees.pruning.held_out import Early, ReducedError
from trees.pruning.minimum_error import MinimumError
from trees.pruning.pessimistic import Pessimistic

__all__ = [
    "PRUNERS",
    "CostComplexity",
    "Early",
    "ErrorBased",
    "MinimumError",
    "Pessimistic",
    "Pruner",
    "ReducedError",
]

PRUNERS: dict[str, type[Pruner]] = {  # by the name that `prune=` and model.json use
    "ccp": CostComplexity,
    "ebp": ErrorBased,
    "rep": ReducedError,
    "pep": Pessimistic,
    "mep": MinimumError,
    "early": Early,
}
