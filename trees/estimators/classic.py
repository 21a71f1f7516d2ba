"""The estimators for ID3, C4.5, CART and lookahead."""

from dataclasses import dataclass
from typing import Any

from trees.estimators import parameters
from trees.estimators.manual import documented
from trees.estimators.model import Classifier, Regressor


@documented
@dataclass(kw_only=True, repr=False, eq=False)
class ID3Classifier(parameters.ID3Parameters, Classifier):
    """Information gain, a branch for each level and one for missing values; not pruned by default.

    Parameters
    ----------
    {parameters}
    {class_parameters}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> import trees
    >>> X, y = [["sun"], ["sun"], ["rain"], ["rain"]], ["go", "go", "stay", "stay"]
    >>> trees.ID3Classifier().fit(X, y).predict([["rain"]]).tolist()
    ['stay']
    """

    algorithm = "id3"


@documented
@dataclass(kw_only=True, repr=False, eq=False)
class C45Classifier(parameters.C45Parameters, Classifier):
    """Gain ratio, a branch for each level, fractional rows and error-based pruning.

    Parameters
    ----------
    {parameters}
    {class_parameters}
    variant : "release8" or "textbook", default="release8"
        Quinlan's program, as in Weka's J48, or plain gain ratio without pruning.

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> import trees
    >>> X, y = [["sun"], ["sun"], ["rain"], ["rain"]], ["go", "go", "stay", "stay"]
    >>> trees.C45Classifier().fit(X, y).predict([["rain"]]).tolist()
    ['stay']
    """

    algorithm = "c45"


@documented
@dataclass(kw_only=True, repr=False, eq=False)
class CARTClassifier(parameters.CARTClassParameters, Classifier):
    """Binary Gini splits, pruned by cross-validated cost-complexity.

    Parameters
    ----------
    {parameters}
    {class_parameters}
    {binary_parameters}
    variant : None or "textbook", default=None
        "textbook" is Breiman's CART: pruned by errors, with surrogates and plain shares.

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> import trees
    >>> X, y = [[x] for x in range(40)], ["low"] * 20 + ["high"] * 20
    >>> trees.CARTClassifier(max_depth=3).fit(X, y).predict([[5], [35]]).tolist()
    ['low', 'high']
    """

    algorithm = "cart"


@documented
@dataclass(kw_only=True, repr=False, eq=False)
class CARTRegressor(parameters.CARTParameters, Regressor):
    """Binary squared-error splits, pruned by cross-validated cost-complexity.

    Parameters
    ----------
    {parameters}
    {binary_parameters}
    variant : None or "textbook", default=None
        "textbook" is Breiman's CART: pruned by errors, with surrogates and plain shares.

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> import trees
    >>> X, y = [[x] for x in range(40)], [1.0] * 20 + [3.0] * 20
    >>> trees.CARTRegressor(max_depth=1, prune=None).fit(X, y).predict([[5], [35]]).tolist()
    [1.0, 3.0]
    """

    algorithm = "cart"


@documented
@dataclass(kw_only=True, repr=False, eq=False)
class LookaheadClassifier(parameters.LookaheadClassParameters, Classifier):
    """CART's splits, chosen by the trees they lead to rather than by their own gain.

    Parameters
    ----------
    {parameters}
    {class_parameters}
    {binary_parameters}
    effort : int, default=2
        How widely to search, from 1 to 5.

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> import trees
    >>> X, y = [[x] for x in range(40)], ["low"] * 20 + ["high"] * 20
    >>> trees.LookaheadClassifier(max_depth=3).fit(X, y).predict([[5], [35]]).tolist()
    ['low', 'high']
    """

    algorithm = "lookahead"


@documented
@dataclass(kw_only=True, repr=False, eq=False)
class LookaheadRegressor(parameters.LookaheadParameters, Regressor):
    """CART's splits, chosen by the trees they lead to rather than by their own gain.

    Parameters
    ----------
    {parameters}
    {binary_parameters}
    effort : int, default=2
        How widely to search, from 1 to 5.

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> import trees
    >>> X, y = [[x] for x in range(40)], [1.0] * 20 + [3.0] * 20
    >>> trees.LookaheadRegressor(max_depth=1, prune=None).fit(X, y).predict([[5], [35]]).tolist()
    [1.0, 3.0]
    """

    algorithm = "lookahead"


def from_dict(mapping: Any, target: str = "y") -> Any:
    """A fitted estimator from the textbook's nested dict: a regressor if every label is a float.

    A dict holds no counts, so each leaf counts as one row. A row that no key matches is answered
    from all the leaves below that split. To count a given tree on data, pass it as `start` instead.

    Parameters
    ----------
    mapping : dict
        {"feature": {value: subtree or label}}, as `to_dict` gives.
    target : str, default="y"
        The name of what the tree predicts.

    Examples
    --------
    >>> import trees
    >>> trees.from_dict({"sky": {"sun": "go", "rain": "stay"}}).predict([["sun"]]).tolist()
    ['go']
    """
    from trees.export.nested import read_dict

    tree = read_dict(mapping, target)
    return (CARTRegressor() if tree.classes is None else ID3Classifier()).adopt(tree)
