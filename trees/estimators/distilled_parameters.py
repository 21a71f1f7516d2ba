"""The parameters of distilled trees, and the checks on them. Nothing heavy is imported here."""

from dataclasses import dataclass
from typing import Any

from trees.errors import MAX_ROWS, InputError, Meaningless, check_number
from trees.estimators.algorithms import Algorithm
from trees.estimators.parameters import BinaryParameters, ClassParameters, Preset
from trees.fitting.distilled.settings import DistilledSettings
from trees.kernels.criteria import Criterion
from trees.pruning import CostComplexity, Pruner


@dataclass(kw_only=True, repr=False, eq=False)
class DistilledParameters(BinaryParameters):
    preset = BinaryParameters.preset._replace(
        title="A distilled tree", criterion="entropy", by_estimates=False
    )

    teacher: Any = None
    synthetic_rows: int | None = None

    def resolve(self, task: str | None) -> DistilledSettings:
        settings = vars(super().resolve(task))
        return DistilledSettings(**settings, teacher=self.teacher, synthetic_rows=self.synthetic_rows)

    def _check_ranges(self) -> None:
        super()._check_ranges()
        if self.synthetic_rows is not None:
            check_number("synthetic_rows", self.synthetic_rows, 0, MAX_ROWS, whole=True)
        if self.teacher is not None and (isinstance(self.teacher, type) or not hasattr(self.teacher, "fit")):
            raise InputError(
                f"teacher must be an estimator, such as RandomForestClassifier(), not {self.teacher!r}."
            )

    def _criterion(self, preset: Preset, task: str | None) -> Criterion:
        criterion = super()._criterion(preset, task)
        if criterion.task == "regression" and criterion.name != "squared_error":
            raise Meaningless(
                f"A distilled tree averages its teacher's numbers, so it cannot use {criterion.name}. "
                "Give it a teacher that is fitted by that loss."
            )
        return criterion

    def _pruner(self, preset: Preset) -> Pruner | None:
        pruner = super()._pruner(preset)
        if pruner is not None and pruner != CostComplexity(alpha=getattr(pruner, "alpha", None)):
            raise Meaningless(
                "A distilled tree is pruned by its teacher's answers, not by the real rows. "
                "Choose pre, none, or ccp with no option but alpha."
            )
        return pruner


@dataclass(kw_only=True, repr=False, eq=False)
class DistilledClassParameters(DistilledParameters, ClassParameters):
    pass


distilled = Algorithm(
    DistilledClassParameters, classification="DistilledClassifier", regression="DistilledRegressor"
)
