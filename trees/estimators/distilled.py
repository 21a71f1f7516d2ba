"""The estimators for distilled trees."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.metrics import r2_score

from trees.data.sample import Sample
from trees.data.table import Table
from trees.errors import InputError
from trees.estimators.distilled_parameters import DistilledClassParameters, DistilledParameters
from trees.estimators.manual import documented
from trees.estimators.model import Classifier, Regressor, TreeModel
from trees.fitting.distilled.fit import distil
from trees.fitting.distilled.teacher import GivenTable, readable
from trees.fitting.fit import fit
from trees.fitting.result import Fit
from trees.fitting.settings import Settings
from trees.tree.tree import Tree


class _Distilled(DistilledParameters, TreeModel):
    def _table(self, X: Any) -> Table:
        if isinstance(X, Table):
            return super()._table(X)
        return GivenTable(X, self.categorical_features, self.n_jobs)

    def _fit(self, sample: Sample, settings: Settings) -> Fit:
        return fit(sample, settings, distil)

    def _constrain(self, sample: Sample, settings: Settings) -> None:
        table = sample.table
        super()._constrain(sample, settings)
        sample.table = table  # the teacher reads the true values; its lesson is rounded to the cuts

    def adopt(self, fitted: Tree | Fit) -> Self:
        """Become the fitted model of a tree."""
        self.teacher_ = getattr(fitted, "teacher", None)
        return super().adopt(fitted)

    def agreement(self, X: Any) -> float:
        """How faithful the tree is to its teacher: the share of rows given the same class, or R² for numbers.

        Parameters
        ----------
        X : DataFrame, array or Table
            Rows that neither has seen, with all the training columns.

        Examples
        --------
        >>> import trees
        >>> X, y = [[x] for x in range(40)], ["low"] * 20 + ["high"] * 20
        >>> trees.DistilledClassifier().fit(X, y).agreement([[4.5], [35.5]])
        1.0
        """
        own = self.predict(X)
        if self.teacher_ is None:
            raise InputError(
                "A saved model does not keep its teacher. Measure their agreement before saving."
            )
        taught = np.ravel(self.teacher_.predict(readable(self.teacher_, X)))
        return float(r2_score(taught, own) if self.task == "regression" else np.mean(own == taught))


@documented
@dataclass(kw_only=True, repr=False, eq=False)
class DistilledClassifier(DistilledClassParameters, _Distilled, Classifier):
    """A tree grown on a teacher's probabilities for many rows near the real ones.

    Its counts and limits are those of the real rows, and its probabilities are the teacher's.

    Parameters
    ----------
    teacher : estimator, optional
        A copy is fitted on the training rows. To explain a fitted one as it is, wrap it in
        `sklearn.frozen.FrozenEstimator`. By default, a forest, boosted trees and a linear model, blended.
    synthetic_rows : int, optional
        How many rows to make. By default five for each real one, but from 10,000 to 100,000.
    {parameters}
    {class_parameters}
    {binary_parameters}

    Attributes
    ----------
    teacher_ : estimator or None
        The fitted teacher, in a Pipeline if it needed the table as numbers. `save` does not keep it.
    {attributes}

    Examples
    --------
    >>> import trees
    >>> X, y = [[x] for x in range(40)], ["low"] * 20 + ["high"] * 20
    >>> trees.DistilledClassifier(max_leaf_nodes=8).fit(X, y).predict([[5], [35]]).tolist()
    ['low', 'high']
    """

    algorithm = "distilled"


@documented
@dataclass(kw_only=True, repr=False, eq=False)
class DistilledRegressor(_Distilled, Regressor):
    """A tree grown on a teacher's predictions for many rows near the real ones.

    Its counts and limits are those of the real rows, and its predictions are the teacher's means.

    Parameters
    ----------
    teacher : estimator, optional
        A copy is fitted on the training rows. To explain a fitted one as it is, wrap it in
        `sklearn.frozen.FrozenEstimator`. By default, a forest, boosted trees and a linear model, blended.
    synthetic_rows : int, optional
        How many rows to make. By default ten for each real one, but from 20,000 to 100,000.
    {parameters}
    {binary_parameters}

    Attributes
    ----------
    teacher_ : estimator or None
        The fitted teacher, in a Pipeline if it needed the table as numbers. `save` does not keep it.
    {attributes}

    Examples
    --------
    >>> import trees
    >>> X, y = [[x] for x in range(40)], [1.0] * 20 + [3.0] * 20
    >>> trees.DistilledRegressor(max_depth=1).fit(X, y).predict([[5], [35]]).round().tolist()
    [1.0, 3.0]
    """

    algorithm = "distilled"
