"""What every estimator does with its parameters and its training data."""

from dataclasses import fields, is_dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from trees.data import constraints, inputs, targets
from trees.data.encoding import column_positions
from trees.data.sample import Sample
from trees.data.table import Table
from trees.errors import InputError, Meaningless
from trees.estimators.parameters import Parameters
from trees.fitting.finish import finish
from trees.fitting.fit import fit
from trees.fitting.result import Fit
from trees.fitting.settings import Settings
from trees.kernels.criteria import ABSOLUTE_ERROR, POISSON
from trees.pruning import Pruner
from trees.tree.tree import Tree


class BaseTree(Parameters, BaseEstimator):
    algorithm: ClassVar[str]
    task: ClassVar[str]

    def check_params(self) -> Settings:
        """Refuse a bad parameter or combination, without data. Return the settings in effect."""
        return self.resolve(self.task)

    def pruner(self) -> Pruner | None:
        """The pruner in effect."""
        return self.check_params().pruner

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. `prune__alpha` and the like replace the pruner with a changed copy."""
        nested = [key for key in params if key.startswith("prune__")]
        options = {key.removeprefix("prune__"): params.pop(key) for key in nested}
        super().set_params(**params)
        if options:
            pruner: Any = self._pruner(self._preset())
            known = [field.name for field in fields(pruner)] if is_dataclass(pruner) else []
            if unknown := options.keys() - known:
                raise InputError(f"prune__{min(unknown)} is no parameter of the pruner, which is {pruner}.")
            self.prune = replace(pruner, **options)
        return self

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        time_ordered: bool = False,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """Grow the tree and prune it.

        Parameters
        ----------
        X : DataFrame, array or Table
            Text, category and boolean columns are levels, and NaN or None is missing.
        y : array-like
            Each row's class or number.
        sample_weight : array-like, optional
            A row of weight 2 counts as two rows.
        groups : array-like, optional
            Inner folds keep the rows of each group together.
        time_ordered : bool, default=False
            The rows are oldest first, and inner folds test only on later ones.
        X_val, y_val, sample_weight_val : optional
            Rows on which size, shrinkage and the cut-off are judged, in place of inner folds.

        Examples
        --------
        >>> import trees
        >>> trees.ID3Classifier().fit([["sun"], ["rain"]], ["go", "stay"]).get_n_leaves()
        2
        """
        settings = self.check_params()
        sample = self._sample(settings, X, y, sample_weight, groups, time_ordered)
        self._constrain(sample, settings)
        if X_val is not None or y_val is not None:
            sample.validation = inputs.validation_sample(sample, X_val, y_val, sample_weight_val)
        settings.owns_table, settings.insists = not isinstance(X, Table), not sample.is_fold
        return self.adopt(finish(self._fit(sample, settings), sample, settings))

    def _constrain(self, sample: Sample, settings: Settings) -> None:
        """Note the positive class, the monotonic columns and the cuts in the sample."""
        if settings.threshold is not None and sample.n_classes not in ((1, 2) if sample.is_fold else (2,)):
            raise Meaningless(f"threshold is for two classes, and the target has {sample.n_classes}.")
        if sample.classes is not None:
            needed_by = (
                "threshold" if settings.threshold is not None else "monotonic" if self.monotonic else None
            )
            sample.positive = inputs.find_positive(sample, getattr(self, "positive", None), needed_by)
        if self.monotonic:
            constraints.set_monotonic(sample, self.monotonic)
        if self.cuts:
            constraints.set_cuts(sample, self.cuts)

    def _fit(self, sample: Sample, settings: Settings) -> Fit:
        return fit(sample, settings)

    def _sample(
        self, settings: Settings, X: Any, y: Any, weight: Any, groups: Any = None, time_ordered: bool = False
    ) -> Sample:
        by_class = getattr(self, "class_weight", None), getattr(self, "cost_matrix", None)
        regression = self.task == "regression"
        sample = inputs.training_sample(
            self._table(X), y, weight, regression, *by_class, groups, time_ordered
        )
        if settings.criterion.formula == POISSON:
            targets.check_counts(sample.y[sample.rows])
        if settings.criterion.formula == ABSOLUTE_ERROR:
            targets.check_spread(sample.y[sample.rows])
        if settings.pruner and settings.pruner.counts_errors and (sample.class_weight != 1).any():
            inputs.keep_row_count(sample)
        return sample

    def _table(self, X: Any) -> Table:
        if not isinstance(X, Table):
            return Table(X, self.categorical_features, self.n_jobs)
        for j in column_positions(self.categorical_features, X.schema.names):
            if X.schema.features[j].kind != "category":
                raise InputError("This Table is already encoded. Give categorical_features to Table(...).")
        return X

    def adopt(self, fitted: Tree | Fit) -> Self:
        """Become the fitted model of a tree."""
        self._fitted = fitted = fitted if isinstance(fitted, Fit) else Fit(fitted)
        fitted.trials = []
        self.tree_ = tree = fitted.tree
        self.path_, self.alpha_, self.notes_ = fitted.path, fitted.alpha, fitted.notes
        self.selection_ = fitted.selection and fitted.selection._asdict()
        self.metadata_: dict[str, Any] = {}
        self.n_features_in_ = len(tree.schema.features)
        self.__dict__.pop("feature_names_in_", None)
        if tree.schema.named:
            self.feature_names_in_ = np.array(tree.schema.names, dtype=object)
        if tree.classes is not None:
            self.classes_ = tree.classes
        return self

    @property
    def _tree(self) -> Tree:
        if "tree_" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.tree_

    @property
    def _result(self) -> Fit:
        """All that is kept of the fit."""
        tree = self._tree
        return replace(self._fitted, tree=tree, notes=self.notes_)

    @property
    def grown_tree_(self) -> Tree | None:
        """The tree before pruning. A saved or pickled model does not keep it."""
        return self._result.grown

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "tree_" in state:
            state["_fitted"] = replace(self._fitted, grown=None, decisions=None)
        return state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
