"""The estimator for model trees."""

from dataclasses import dataclass

from trees.data.sample import Sample
from trees.estimators.manual import documented
from trees.estimators.model import Regressor
from trees.estimators.model_tree_parameters import ModelTreeParameters
from trees.fitting.model_tree.fit import fit_model_tree
from trees.fitting.result import Fit
from trees.fitting.settings import Settings


@documented
@dataclass(kw_only=True, repr=False, eq=False)
class ModelTreeRegressor(ModelTreeParameters, Regressor):
    """A few of CART's splits, with a short linear formula in each leaf.

    A formula's inputs and result are clipped to the range of its leaf's training rows. Where inner folds
    find means as good as formulas, the leaves hold means.

    Parameters
    ----------
    max_terms : int, optional
        The most terms in a formula, besides its intercept. By default, as many as earn their place.
    {parameters}
    {binary_parameters}

    Attributes
    ----------
    n_terms_ : int
        The terms in all the leaves' formulas, without their intercepts.
    {attributes}

    Examples
    --------
    >>> import trees
    >>> X, y = [[x] for x in range(200)], [2.0 * x + 1 for x in range(200)]
    >>> model = trees.ModelTreeRegressor().fit(X, y)
    >>> model.n_terms_, model.predict([[10.5]]).round().tolist()
    (1, [22.0])
    """

    algorithm = "model_tree"

    def _fit(self, sample: Sample, settings: Settings) -> Fit:
        return fit_model_tree(sample, settings, self.max_terms)

    @property
    def n_terms_(self) -> int:
        """The terms in all the leaves' formulas, without their intercepts."""
        tree = self._tree
        return 0 if tree.formulas is None else int(tree.formulas.n_terms[tree.is_leaf].sum())
