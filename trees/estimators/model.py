"""A fitted tree as scikit-learn's tools and users see it."""

import copy
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin

from trees.errors import InputError, check_number
from trees.estimators import storage
from trees.estimators.reading import Readable
from trees.kernels.records import Array
from trees.pruning.weakest_link import weakest_links
from trees.tree import routing


class TreeModel(Readable):
    """What all the estimators share."""

    def predict(self, X: Any) -> Array:
        """Each row's class or number.

        Parameters
        ----------
        X : DataFrame, array or Table
            A DataFrame's columns are matched by name, and those that the tree does not use may be absent.

        Examples
        --------
        >>> import trees
        >>> trees.ID3Classifier().fit([[1], [2]], ["a", "b"]).predict([[0], [9]]).tolist()
        ['a', 'b']
        """
        return routing.predictions(self._tree, X, self.n_jobs)

    def apply(self, X: Any) -> Array:
        """The number of the node at which each row, or the largest share of it, stops.

        Parameters
        ----------
        X : DataFrame, array or Table
            As for `predict`.

        Examples
        --------
        >>> import trees
        >>> trees.ID3Classifier().fit([[1], [2]], ["a", "b"]).apply([[0], [9]]).tolist()
        [1, 2]
        """
        return routing.main_nodes(self._tree, X, self.n_jobs)

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return int(np.count_nonzero(self._tree.is_leaf))

    def get_depth(self) -> int:
        """The number of splits on the longest path."""
        return len(self._tree.generations) - 1

    @property
    def shrinkage_(self) -> float:
        """The strength of shrinkage in effect; 0 for none."""
        return self._tree.shrinkage

    @property
    def threshold_(self) -> float | None:
        """The probability from which the positive class is predicted, if there is a cut-off."""
        return self._tree.threshold

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the impurity that the splits remove."""
        tree = self._tree
        inner = tree.nodes[~tree.is_leaf]
        tests = tree.tests[inner["test_start"]]
        removed = np.bincount(tests["feature"], tests["gain"] * inner["weight"], self.n_features_in_)
        return removed / (removed.sum() or 1.0)

    def pruning_path(self) -> pd.DataFrame:
        """The full tree, then each weakest-link step. Without ccp, the fitted tree's own, unscored.

        Examples
        --------
        >>> import trees
        >>> trees.ID3Classifier().fit([[1], [2]], ["a", "b"]).pruning_path()["alpha"].tolist()
        [0.0, 0.5]
        """
        return pd.DataFrame(self._result.path or weakest_links(self._tree).table())

    def truncated(self, max_depth: int) -> Self:
        """The model that a fit with a lower `max_depth` would give, without growing again.

        That holds for greedy growth with no pruner and no cap on leaves, and any other is refused.

        Parameters
        ----------
        max_depth : int
            At most the depth that this model was allowed.

        Examples
        --------
        >>> import trees
        >>> trees.ID3Classifier().fit([[1], [2], [3]], list("aba")).truncated(1).get_depth()
        1
        """
        settings = self.check_params()
        allowed = np.inf if settings.max_depth is None else settings.max_depth
        check_number("max_depth", max_depth, 0, allowed, whole=True)
        if not settings.truncates:
            raise InputError("This tree's top depends on what was grown below it. Fit again with max_depth.")
        shallow = copy.copy(self).set_params(max_depth=max_depth)
        return shallow.adopt(self._tree.collapse(self._tree.depth >= max_depth))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON, for `trees.load`. An earlier file stays until the new one is whole.

        Parameters
        ----------
        path : str or Path

        Examples
        --------
        >>> model.save("model.json")  # doctest: +SKIP
        """
        storage.save(self, path)


class Classifier(ClassifierMixin, TreeModel):
    task = "classification"

    def predict_proba(self, X: Any) -> Array:
        """Each row's probability of each class, in the order of `classes_`.

        Parameters
        ----------
        X : DataFrame, array or Table
            As for `predict`.

        Examples
        --------
        >>> import trees
        >>> trees.ID3Classifier().fit([[1], [1], [2]], ["a", "b", "b"]).predict_proba([[1]]).tolist()
        [[0.5, 0.5]]
        """
        return routing.estimates(self._tree, X, self.n_jobs)


class Regressor(RegressorMixin, TreeModel):
    task = "regression"
