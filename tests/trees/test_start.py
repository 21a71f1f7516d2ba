"""The user's own splits: counted on the data, kept by every pruner, and grown on from."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import yaml
from pytest import approx
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

import trees
from tests.trees import naive

TEXTBOOK = {"variant": "textbook"}
CLASSIFIERS = {
    "id3": trees.ID3Classifier,
    "c45": trees.C45Classifier,
    "c45_textbook": partial(trees.C45Classifier, **TEXTBOOK),
    "cart": trees.CARTClassifier,
    "cart_textbook": partial(trees.CARTClassifier, **TEXTBOOK),
    "lookahead": trees.LookaheadClassifier,
}
ALL = CLASSIFIERS | {"regressor": trees.CARTRegressor, "lookahead_regressor": trees.LookaheadRegressor}
everything = pytest.mark.parametrize("make", ALL.values(), ids=ALL)
NOISE = {"flag": {"no": "stop", "yes": {"repeating": {"<= 0.33": "grow", "> 0.33": "few"}}}}


def given(tree):
    """The given splits' columns, by node."""
    tests = {node: tree.split(node).test for node in np.flatnonzero(~tree.is_leaf).tolist()}
    return {node: test.feature.name for node, test in tests.items() if test.given}


def assert_starts_with_noise(model, X, w):
    tree = model.tree_
    assert list(given(tree).values()) == ["flag", "repeating", "few"]
    second = list(given(tree))[1]
    assert (tree.is_leaf[1], tree.split(second).test.threshold) == (True, 0.33)
    assert tree.nodes["size"] == approx(naive.reach(tree, X)[0] @ w)


@pytest.mark.parametrize("make", CLASSIFIERS.values(), ids=CLASSIFIERS)
@pytest.mark.parametrize("prune", ["none", "pre", *trees.PRUNERS, trees.CostComplexity(alpha=1.0)], ids=str)
def test_given_splits_survive_every_pruner_with_true_counts(make, prune):
    X, y, w = naive.random_table(3, 160)
    model = make(start=NOISE, prune=prune, max_depth=5).fit(X, y, w, X_val=X[::2], y_val=y[::2])
    assert_starts_with_noise(model, X, w)


@everything
@pytest.mark.parametrize("limit", [{}, {"max_leaf_nodes": 9}, {"max_depth": 3}], ids=str)
def test_given_splits_under_the_defaults_and_limits(make, limit):
    X, y, w = naive.random_table(3, 200)
    model = make(start=NOISE, **limit).fit(X, y, w)
    assert_starts_with_noise(model, X, w)
    assert model.get_n_leaves() <= limit.get("max_leaf_nodes", 999)
    assert model.get_depth() <= limit.get("max_depth", 999)


@pytest.mark.parametrize(
    "model",
    [
        trees.DistilledRegressor(start=NOISE, teacher=LinearRegression(), synthetic_rows=1000),
        trees.ModelTreeRegressor(start=NOISE),
    ],
    ids=["distilled", "model_tree"],
)
def test_given_splits_of_distilled_and_model_trees(model):
    X, y, w = naive.random_table(3, 200, classes=0)
    assert_starts_with_noise(model.fit(X, y, w), X, w)


@pytest.mark.parametrize("name", ["id3", "c45_textbook", "cart", "regressor"])
def test_growth_goes_on_as_it_would_on_each_branchs_rows(name):
    X, y, w = naive.random_table(0, 200)
    model = ALL[name](prune=None, max_depth=4, start={"smooth": {"<= 0.1": "grow", "> 0.1": "grow"}})
    predicted = model.fit(X, y, w).predict(X)
    for side in (X["smooth"] <= 0.1, X["smooth"] > 0.1):
        alone = ALL[name](prune=None, max_depth=3).fit(X[side], y[side], w[side])
        assert predicted[side & (w > 0)] == approx(alone.predict(X[side & (w > 0)]))


@pytest.mark.parametrize("name", ["id3", "c45", "cart", "cart_textbook", "regressor"])
def test_the_same_tree_on_any_threads(name):
    X, y, w = naive.random_table(3, 24_000)
    one, many = (ALL[name](start=NOISE, prune=None, max_depth=6, n_jobs=n).fit(X, y, w) for n in (1, 3))
    naive.assert_same_tree(many, one)


def test_the_gain_table_says_what_a_given_split_cost():
    X, y, w = naive.random_table(2, 200)
    model = trees.CARTClassifier(start={"smooth": {"<= 2": "stop", "> 2": "stop"}}).fit(X, y)
    best = trees.CARTClassifier(prune=None, max_depth=1).fit(X, y).tree_.split(0).test.gain
    gain = naive.score([X["smooth"] <= 2, X["smooth"] > 2], y, w, "gini")
    assert model.gain_table(0).query("given")[["gain", "cost"]].values.tolist() == [
        approx([gain, best - gain])
    ]


@everything
@pytest.mark.parametrize("seed", [1, 2])
def test_a_tree_fed_back_is_the_same_tree_and_can_be_cross_validated(make, seed):
    X, y, _ = naive.random_table(seed, 150)
    X["few"] = X["few"].astype(pd.CategoricalDtype([0, 1, 2, 3], ordered=True))
    model = make(prune=None, max_depth=3).fit(X, y)
    again = make(start=yaml.safe_load(model.export("start"))).fit(X, y)
    assert len(given(again.tree_)) == np.count_nonzero(~model.tree_.is_leaf) > 2
    assert again.apply(X).tolist() == model.apply(X).tolist()
    assert again.tree_.value == approx(model.tree_.value)
    table = trees.Table(X)
    for fold in range(3):  # a fold may lack the rows that a split needs
        train = np.arange(150) % 3 != fold
        made = clone(again).fit(table.take(train), y[train])
        left_out = len(given(again.tree_)) - len(given(made.tree_))
        assert any(note.startswith(f"{left_out} of the given") for note in made.notes_) == (left_out > 0)


def test_scikit_learn_cross_validates_a_given_root():
    X, y, _ = naive.random_table(2, 150)
    assert np.isfinite(cross_val_score(trees.CARTClassifier(start="flag"), X, y, error_score="raise")).all()


@pytest.mark.parametrize(
    ("start", "rows"),
    [
        ({"x": {"<= 1 or missing": "stop", "> 1": "stop"}}, [4, 2]),
        ({"x": {"<= 1": "stop", "> 1 or missing": "stop"}}, [2, 4]),
        ({"x": {"<= 1": "stop", "> 1": "stop"}}, [4, 2]),
        ({"x": {"is known": "stop", "is missing": "stop"}}, [4, 2]),
    ],
)
def test_missing_values_go_where_they_are_told_or_else_where_they_fit(start, rows):
    X = pd.DataFrame({"x": [0, 1, 2, 3, None, None]})
    assert (
        trees.CARTClassifier(start=start).fit(X, [0, 0, 1, 1, 0, 0]).tree_.nodes["size"][1:].tolist() == rows
    )


def cut(column, at, below="grow"):
    return {column: {f"<= {at}": below, f"> {at}": "grow"}}


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("cart", {"start": "xx"}, "'xx', which is not a column. Did you mean 'x'"),
        ("cart", {"start": cut("z", 1)}, "no column 'z'"),
        ("cart", {"start": ["x"]}, "a column's name or a nested dict"),
        ("cart", {"start": cut("x", 5, "yes")}, """leaves are "grow" or "stop", names 'yes'"""),
        ("cart", {"start": cut("x", 99)}, "'x' at depth 0 has a branch that no row reaches"),
        ("cart", {"start": cut("x", 5, cut("x", 7))}, "'x' at depth 1 has a branch that no row reaches"),
        ("cart", {"start": {"x": {"is known": "grow", "is missing": "grow"}}}, "no row reaches"),
        ("cart", {"start": "same"}, "only one value"),
        ("cart", {"start": cut("level", "a")}, "have no order"),
        ("cart", {"start": {"level": {"a": "grow", "q": "grow"}}}, "no level 'q'"),
        ("cart", {"start": {"level": dict.fromkeys("abc", "grow")}}, "3 branches, but this algorithm"),
        ("cart", {"start": cut("x", 5), "monotonic": {"x": -1}}, "contradicts its monotonic"),
        ("cart", {"start": "x", "monotonic": {"x": -1}}, "against its monotonic"),
        ("cart", {"start": cut("x", 5), "cuts": {"x": 2}}, "contradicts its cuts"),
        ("cart", {"start": cut("x", 5, "x"), "max_depth": 1}, "deeper than max_depth=1"),
        ("cart", {"start": cut("x", 5, "level"), "max_leaf_nodes": 2}, "contradicts max_leaf_nodes=2"),
        ("c45", {"start": {"x": {"<= 5 or missing": "grow", "> 5": "grow"}}}, "C4.5 divides"),
        ("id3", {"start": {"x": {"<= 5 or missing": "grow", "> 5": "grow"}}}, "a branch of their own"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(name, options, message):
    X = pd.DataFrame({"x": range(12), "level": list("abc") * 4, "same": 1})
    with pytest.raises(trees.InputError, match=message):
        ALL[name](**options).fit(X, np.arange(12) > 4)
