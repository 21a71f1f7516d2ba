"""The pruners, by option name. Their modules import kernels late, so that settings are checked quickly."""

from trees.pruning.base import Pruner
from trees.pruning.cost_complexity import CostComplexity
from trees.pruning.error_based import ErrorBased
from trees.pruning.minimum_error import MinimumError
from trees.pruning.pessimistic import Pessimistic
from trees.pruning.reduced_error import ReducedError

PRUNERS: dict[str, type[Pruner]] = {
    "ccp": CostComplexity,
    "ebp": ErrorBased,
    "rep": ReducedError,
    "pep": Pessimistic,
    "mep": MinimumError,
}
