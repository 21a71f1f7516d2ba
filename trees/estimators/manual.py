"""The parts of the estimators' docstrings that they share."""

from inspect import cleandoc
from typing import TypeVar

Estimator = TypeVar("Estimator", bound=type)

_PARTS = {
    "parameters": """
criterion : str, default="auto"
    "gini", "entropy" or "gain_ratio" for classes; "squared_error", "absolute_error" or "poisson" for numbers.
prune : str, Pruner or None, default="auto"
    A pruner, or its name: "ccp", "ebp", "rep", "early", "pep" or "mep". "auto" is the algorithm's own.
    "pre" limits growth instead: to depth 5, and to leaves of 5 rows (ID3, textbook C4.5: nodes of 10).
max_depth : int, optional
    The deepest level; the root is 0.
min_samples_split : int or float, default=2
    The fewest rows that a node needs to split, or a share of all rows.
min_samples_leaf : int or float, optional
    The fewest rows in a child, or a share of all rows.
min_gain : float, default=0
    The least gain that a split needs.
max_leaf_nodes : int, optional
    The most leaves.
shrinkage : float, "cv", "auto" or None, default="auto"
    How strongly estimates are pulled towards their ancestors'. "cv" chooses it on held-out rows.
    "auto" does so where default CART or lookahead chooses its own size, and is otherwise none.
monotonic : dict, optional
    {column: 1 or -1}: the mean, or the positive class's probability, only rises or only falls along it.
start : str or dict, optional
    The root's column, or the top of the tree as a nested dict whose leaves are "grow" or "stop".
cuts : dict, optional
    {column: step or list}: the only thresholds allowed.
categorical_features : list, optional
    Numeric columns to treat as levels: names, positions or a mask.
n_jobs : int, optional
    Threads. None and -1 mean every core.
random_state : int, default=0
    Draws the inner folds. Growth uses no randomness.
""",
    "class_parameters": """
class_weight : "balanced" or dict, optional
    A weight for each class.
cost_matrix : array or DataFrame, optional
    The cost of each mistake, true class by predicted.
positive : label, optional
    The class of interest. By default 1 or true, else the rarer of two.
    `threshold` and `monotonic` do not take the rarer, and ask for it instead.
threshold : float or str, optional
    The probability from which the positive class is predicted, or a metric to choose it by on held-out rows:
    "accuracy", "balanced_accuracy", "ks", "f1", "f1_macro" or "matthews_corrcoef".
""",
    "binary_parameters": """
surrogates : "auto", "always" or "none", default="auto"
    Where to look for tests on other columns that stand in for a missing value. "auto" seeks none, as each
    split learns a branch for missing values; textbook CART seeks them for columns that have such values.
many_levels : int or None, default=50
    A column with more levels has its gain corrected for chance.
""",
    "attributes": """
tree_ : Tree
    The fitted tree.
grown_tree_ : Tree or None
    The tree before pruning. A saved or pickled model does not keep it.
classes_ : ndarray
    The sorted labels, for a classifier.
path_ : dict or None
    The columns of `pruning_path()`, if cost-complexity pruning was used.
alpha_ : float or None
    The alpha that cost-complexity pruning used.
selection_ : dict or None
    What `alpha_` is measured in ("cost"), the "loss" that chose it, and the rows that it was judged "on".
shrinkage_ : float
    The strength of shrinkage in effect.
threshold_ : float or None
    The cut-off in effect.
feature_importances_ : ndarray
    Each column's share of the impurity that the splits remove.
n_features_in_, feature_names_in_
    The number and names of the training columns.
notes_ : list of str
    What the fit had to adjust, and why a tree is one leaf.
metadata_ : dict
    Your own JSON values, which `save` keeps.
""",
}


def documented(estimator: Estimator) -> Estimator:
    """Fill in the lines of a docstring that name a part, such as `{parameters}`."""
    text = cleandoc(estimator.__doc__ or "")
    for name, part in _PARTS.items():
        text = text.replace(f"{{{name}}}", part.strip())
    estimator.__doc__ = text
    return estimator
