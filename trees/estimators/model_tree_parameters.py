"""The parameters of model trees, and the checks on them. Nothing heavy is imported here."""

from dataclasses import dataclass

from trees.errors import Meaningless, check_number
from trees.estimators.algorithms import Algorithm
from trees.estimators.parameters import BinaryParameters, Preset
from trees.kernels.criteria import Criterion
from trees.pruning import CostComplexity, Pruner


@dataclass(kw_only=True, repr=False, eq=False)
class ModelTreeParameters(BinaryParameters):
    preset = BinaryParameters.preset._replace(
        title="A model tree", criterion="squared_error", by_estimates=False
    )

    max_terms: int | None = None

    def _check_ranges(self) -> None:
        super()._check_ranges()
        if self.max_terms is not None:
            check_number("max_terms", self.max_terms, 0, whole=True)
        if self.monotonic:
            raise Meaningless(
                "A model tree cannot be monotonic: its formulas may jump either way at a split."
            )
        if self.cuts:
            raise Meaningless("A model tree takes no cuts, which round the values that its formulas need.")
        if self.shrinkage not in (None, "auto"):
            raise Meaningless("A model tree draws each formula towards its parent's, and takes no shrinkage.")

    def _criterion(self, preset: Preset, task: str | None) -> Criterion:
        if task == "classification":
            raise Meaningless(
                "A model tree predicts numbers, but the target is classes. Choose cart or distilled."
            )
        criterion = super()._criterion(preset, task)
        if criterion.name != "squared_error":
            raise Meaningless(
                f"Formulas are fitted by least squares, so a model tree has no meaning with {criterion.name}."
            )
        return criterion

    def _pruner(self, preset: Preset) -> Pruner | None:
        pruner = super()._pruner(preset)
        if pruner is not None and not (isinstance(pruner, CostComplexity) and pruner.rule == "auto"):
            raise Meaningless(
                "A model tree is pruned by its formulas' errors and their number. "
                "Choose pre, none, or ccp with its default rule."
            )
        return pruner


model_tree = Algorithm(ModelTreeParameters, regression="ModelTreeRegressor")
