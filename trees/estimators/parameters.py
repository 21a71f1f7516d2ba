"""The estimators' parameters with their defaults, and the checks on them.

Nothing heavy is imported here, so a command line can refuse a bad value at once.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from trees.errors import InputError, Meaningless, check_choice, check_number
from trees.fitting.settings import CUT_OFF_METRICS, Settings
from trees.kernels.criteria import CRITERIA, Criterion
from trees.pruning import PRUNERS, CostComplexity, Pruner
from trees.threads import thread_count

PRE_DEPTH, PRE_ROWS = 5, 5  # what prune="pre" gives to limits left unset


class Preset(NamedTuple):
    """An algorithm as a set of the grower's choices."""

    title: str
    criterion: str  # for classification
    prune: str
    multiway: bool
    missing: str
    quinlan: bool = False
    min_samples_leaf: int = 1
    by_estimates: bool = False  # cost-complexity pruning judges probabilities, and chooses shrinkage too


@dataclass(kw_only=True, repr=False, eq=False)
class Parameters:
    """Those of every estimator."""

    preset: ClassVar[Preset]

    criterion: str = "auto"
    prune: str | Pruner | None = "auto"
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float | None = None
    min_gain: float = 0.0
    max_leaf_nodes: int | None = None
    shrinkage: float | str | None = "auto"
    monotonic: Mapping[Any, int] | None = None
    start: Any = None
    cuts: Mapping[Any, Any] | None = None
    categorical_features: Any = None
    n_jobs: int | None = None
    random_state: Any = 0

    def resolve(self, task: str | None) -> Settings:
        """Check the parameters and settle every "auto". `task` is None while it is not yet known."""
        self._check_ranges()
        preset = self._preset()
        criterion = self._criterion(preset, task)
        regression = criterion.task == "regression"
        pruner, has_costs = self._pruner(preset), getattr(self, "cost_matrix", None) is not None
        chooses = by_estimates = False
        if pruner is not None:
            pruner.check(regression, has_costs)
        if isinstance(pruner, CostComplexity):
            chooses = preset.by_estimates and pruner.alpha is None and pruner.cost != "error"
            by_estimates = chooses and not has_costs
            pruner = pruner.settled(by_estimates)
        return Settings(
            criterion=criterion,
            multiway=preset.multiway,
            missing=preset.missing,
            quinlan=preset.quinlan,
            **self._limits(preset),
            min_gain=self.min_gain,
            max_leaf_nodes=self.max_leaf_nodes,
            surrogates=getattr(self, "surrogates", "none"),
            many_levels=getattr(self, "many_levels", None),
            threads=1 if task is None else thread_count(self.n_jobs),
            pruner=pruner,
            sizes_by_estimates=by_estimates,
            shrinkage=("cv" if chooses else None) if self.shrinkage == "auto" else self.shrinkage,
            threshold=getattr(self, "threshold", None),
            start=self.start,
            effort=getattr(self, "effort", 0),
            seed=self.random_state,
        )

    def _preset(self) -> Preset:
        return self.preset

    def _limits(self, preset: Preset) -> dict[str, Any]:
        depth, split, leaf = self.max_depth, self.min_samples_split, self.min_samples_leaf
        if self.prune == "pre":
            depth = PRE_DEPTH if depth is None else depth
            if not preset.multiway or preset.quinlan:
                leaf = leaf or PRE_ROWS
            elif split == 2 and leaf is None:
                split = 2 * PRE_ROWS  # a limit on leaves would let one rare level rule out its column
        return {
            "max_depth": depth,
            "min_samples_split": split,
            "min_samples_leaf": leaf or preset.min_samples_leaf,
        }

    def _criterion(self, preset: Preset, task: str | None) -> Criterion:
        if self.criterion == "auto":
            criterion = CRITERIA["squared_error" if task == "regression" else preset.criterion]
        else:
            check_choice("criterion", self.criterion, ("auto", *CRITERIA))
            criterion = CRITERIA[self.criterion]
        if preset.multiway and (task or criterion.task) == "regression":
            cause = "the target is numeric" if task else f"{criterion.name} is for a numeric target"
            raise Meaningless(
                f"{preset.title} predicts classes, but {cause}. For regression choose cart or lookahead."
            )
        if task not in (None, criterion.task):
            suited = ", ".join(name for name, other in CRITERIA.items() if other.task == task)
            raise Meaningless(
                f"The {criterion.name} criterion has no meaning for {task}. Choose from: auto, {suited}."
            )
        for name in ClassParameters.__annotations__ if criterion.task == "regression" else ():
            if getattr(self, name, None) is not None:
                raise Meaningless(f"{name} has no meaning for regression, which has no classes.")
        return criterion

    def _pruner(self, preset: Preset) -> Pruner | None:
        """The pruner that `prune` is or names."""
        if self.prune is None or isinstance(self.prune, Pruner):
            return self.prune
        check_choice("prune", self.prune, ("auto", "none", "pre", *PRUNERS))
        name = preset.prune if self.prune == "auto" else self.prune
        return PRUNERS[name]() if name in PRUNERS else None

    def _check_ranges(self) -> None:
        if self.max_depth is not None:
            check_number("max_depth", self.max_depth, 0, whole=True)
        if self.max_leaf_nodes is not None:
            check_number("max_leaf_nodes", self.max_leaf_nodes, 1, whole=True)
        _check_rows("min_samples_split", self.min_samples_split, 2)
        if self.min_samples_leaf is not None:
            _check_rows("min_samples_leaf", self.min_samples_leaf, 1)
        check_number("min_gain", self.min_gain, 0)
        if self.shrinkage not in (None, "auto", "cv"):
            check_number('shrinkage, unless "auto" or "cv",', self.shrinkage, 0)
        for name, example in (("monotonic", "{column: 1 or -1}"), ("cuts", "{column: step or list}")):
            if getattr(self, name) is not None and not isinstance(getattr(self, name), Mapping):
                raise InputError(f"{name} must be {example}, not {getattr(self, name)!r}.")
        for column, direction in (self.monotonic or {}).items():
            check_choice(f"monotonic for {column!r}", direction, (1, -1, 0))
        if self.start is not None and not isinstance(self.start, Mapping | str | int):
            raise InputError(f"start must be a column's name or a nested dict, not {self.start!r}.")
        if self.n_jobs is not None:
            check_number("n_jobs", self.n_jobs, -1024, 1024, whole=True)
            if self.n_jobs == 0:
                raise InputError("n_jobs cannot be 0. Give a number of threads, or -1 for every core.")
        if self.random_state is not None and not hasattr(self.random_state, "permutation"):
            check_number("random_state", self.random_state, 0, whole=True)


def _check_rows(name: str, value: Any, least: int) -> None:
    if not (isinstance(value, float) and 0 < value < 1):
        check_number(f"{name}, unless a share of the rows,", value, least, whole=True)


@dataclass(kw_only=True, repr=False, eq=False)
class ClassParameters(Parameters):
    """Those of every classifier."""

    class_weight: str | Mapping[Any, float] | None = None
    cost_matrix: Sequence[Sequence[float]] | None = None
    positive: Any = None
    threshold: float | str | None = None

    def _check_ranges(self) -> None:
        super()._check_ranges()
        if isinstance(self.threshold, str):
            check_choice("threshold, unless a probability,", self.threshold, CUT_OFF_METRICS)
        elif self.threshold is not None:
            check_number("threshold, unless a metric's name,", self.threshold, 0, 1)
        if self.threshold is not None and self.cost_matrix is not None:
            raise Meaningless("threshold and cost_matrix each decide the class, so give only one of them.")
        if self.class_weight is not None and not isinstance(self.class_weight, Mapping):
            check_choice(
                "class_weight, unless a mapping from class to weight,", self.class_weight, ("balanced",)
            )


@dataclass(kw_only=True, repr=False, eq=False)
class ID3Parameters(ClassParameters):
    preset = Preset("ID3", "entropy", "none", True, "own_branch")


@dataclass(kw_only=True, repr=False, eq=False)
class C45Parameters(ClassParameters):
    preset = Preset("C4.5", "gain_ratio", "ebp", True, "fractional", quinlan=True, min_samples_leaf=2)

    variant: str = "release8"

    def _preset(self) -> Preset:
        check_choice("variant", self.variant, ("release8", "textbook"))
        textbook = self.variant == "textbook"
        return (
            self.preset._replace(prune="none", quinlan=False, min_samples_leaf=1) if textbook else self.preset
        )


@dataclass(kw_only=True, repr=False, eq=False)
class BinaryParameters(Parameters):
    """Those of every estimator that makes CART's splits."""

    preset = Preset("CART", "gini", "ccp", False, "learned", by_estimates=True)

    surrogates: str = "auto"
    many_levels: int | None = 50

    def _check_ranges(self) -> None:
        super()._check_ranges()
        check_choice("surrogates", self.surrogates, ("auto", "always", "none"))
        if self.many_levels is not None:
            check_number("many_levels", self.many_levels, 2, whole=True)


@dataclass(kw_only=True, repr=False, eq=False)
class CARTParameters(BinaryParameters):
    variant: str | None = None

    def _preset(self) -> Preset:
        check_choice("variant", self.variant, (None, "textbook"))
        return self.preset._replace(missing="surrogate", by_estimates=False) if self.variant else self.preset


@dataclass(kw_only=True, repr=False, eq=False)
class LookaheadParameters(BinaryParameters):
    effort: int = 2

    def _check_ranges(self) -> None:
        super()._check_ranges()
        check_number("effort", self.effort, 1, 5, whole=True)


@dataclass(kw_only=True, repr=False, eq=False)
class CARTClassParameters(CARTParameters, ClassParameters):
    pass


@dataclass(kw_only=True, repr=False, eq=False)
class LookaheadClassParameters(LookaheadParameters, ClassParameters):
    pass
