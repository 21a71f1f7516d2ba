"""Every export that predicts gives the model's answers, on the system that it is for."""

import datetime
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import trees
from tests.trees.export.conftest import AWKWARD, DEPLOYED, fitted
from tests.trees.export.scorers import check
from trees.kernels.records import SPREAD
from trees.tree.formulas import Formula, Formulas, Term


@pytest.mark.parametrize("name", DEPLOYED)
def test_every_algorithm_on_missing_values_and_unseen_levels(name, scorer):
    case = fitted(name, 2 * (list(DEPLOYED).index(name) % 2))
    assert case.model.get_n_leaves() > 1
    check(scorer, case.model, case.rows)


@pytest.mark.parametrize("positive", [0, 1])
def test_a_cut_off_also_decides_for_divided_rows(positive, scorer):
    case = fitted("c45", 0)
    y = ((case.X["t_node"] > 0.3) == positive).astype(int)
    plain = trees.C45Classifier(max_depth=2).fit(case.X, y)
    model = trees.C45Classifier(max_depth=2, positive=positive, threshold=0.15).fit(case.X, y)
    divided = case.rows[case.rows["t_node"].isna()]
    assert (model.predict(divided) != plain.predict(divided)).any()
    check(scorer, model, case.rows)


def test_ordered_levels_and_a_split_on_being_missing(scorer):
    grades = pd.CategoricalDtype(["low", "fair", "good", "top"], ordered=True)
    X = pd.DataFrame({"grade": pd.Series([*grades.categories] * 4, dtype=grades), "tick": ["x", None] * 8})
    X["debt"] = [1.0] * 8 + [np.nan] * 8
    X.loc[4:7, "tick"] = ["x", "x", None, None]
    y = X["grade"].cat.codes + 10 * X["tick"].isna() + 100 * X["debt"].isna()
    model = trees.CARTRegressor(prune=None).fit(X, y)
    assert model.predict(X).tolist() == y.tolist()
    values = [[*grades.categories, "new", None], ["x", "new", None], [0, 1, 2, np.nan]]
    check(scorer, model, pd.MultiIndex.from_product(values, names=list(X)).to_frame(index=False))


@pytest.mark.parametrize("seed", range(4))
def test_a_monotonic_model_stays_monotonic(seed, scorer):
    """Along any line of rows that differ in one constrained column, on labels that go up and down."""
    random, directions = np.random.default_rng(seed), {"up": 1, "down": -1}
    X = pd.DataFrame(random.normal(size=(150, 3)), columns=[*directions, "free"])
    y = X["up"] - X["down"] + 2 * np.sin(3 * X["up"] + X["free"]) + random.normal(size=150)
    X = X.mask(random.random(X.shape) < 0.1)
    settings = {"monotonic": directions, "prune": None, "max_leaf_nodes": 20, "shrinkage": 5.0 * (seed // 2)}
    if seed % 2:
        model = trees.CARTClassifier(positive=True, **settings).fit(X, y > 0)
    else:
        model = trees.CARTRegressor(**settings).fit(X, y)
    starts, steps = X[:10].loc[np.repeat(range(10), 15)], np.tile(np.linspace(-2.5, 2.5, 15), 10)
    lines = pd.concat([starts.assign(**{name: sign * steps}) for name, sign in directions.items()])
    found = scorer(model, lines)
    for answers in found.prediction, *found.probabilities[1:]:
        rises = np.diff(np.array(answers, float).reshape(-1, 15))
        assert rises.min() >= 0 and rises.max() > 0


def test_formulas_with_gaps_clipping_and_rows_that_stop(scorer):
    X = pd.DataFrame({"kind": ["a", "b", "c"], "x": [0.0, 1, 2], "flag": [True, False, True], "n": [1, 2, 3]})
    base = trees.ID3Classifier().fit(X, [0, 1, 2]).tree_
    slope, flag = Term(1, 0.3, -1.0, 4.0, 0.7), Term(2, -1.25, levels=(True,))
    formulas = [
        Formula(0.1, (slope, Term(0, 2.0, levels=("a", "c"))), -5.0, 5.0),
        Formula(1.0, (flag, slope, Term(3, 1e-3, 0.0, 1e6, 2.0)), 0.0, 2.0),
        Formula(7.0, (), 0.0, 6.5),
        Formula(-1.0, (Term(0, 0.5, levels=("c",)), Term(0, 9.0, levels=("b",))), -9.0, 9.0),
    ]
    tree = replace(base, classes=None, value=np.zeros((4, 1)), formulas=Formulas.of(formulas, base.schema))
    values = [["a", "b", "c", "new", None], [-9, 0.1, 9, np.nan], [True, False, None], [5, 2**31]]
    rows = pd.MultiIndex.from_product(values, names=list(X)).to_frame(index=False)
    model = trees.CARTRegressor().adopt(tree)
    assert len(set(model.predict(rows))) > 10
    check(scorer, model, rows.astype({"flag": "boolean"}))


def test_awkward_names_levels_and_labels(scorer):
    names = ['a "b" `c`', "${spark.master} \\", "node", "中.文'"]
    X = pd.DataFrame({name: [None] * 4 * len(AWKWARD) for name in names})
    for j, name in enumerate(names):
        X.loc[j * len(AWKWARD) : (j + 1) * len(AWKWARD) - 1, name] = AWKWARD
    labels = np.array(["a\\'", "${spark.master} ", "是"])
    y = pd.Series(labels[np.random.default_rng(0).integers(0, 3, len(X))], name="node")
    rows = pd.concat(
        [X, pd.DataFrame({name: ["PARIS", "paris  ", "a"] for name in names})], ignore_index=True
    )
    for model in trees.ID3Classifier(), trees.CARTClassifier(prune=None):
        check(scorer, model.fit(X, y), rows)
    check(scorer, trees.C45Classifier(variant="textbook").fit(X[names[:1]], y), rows[names[:1]])


LIMITS = {
    "seconds": [1700000000, 1700000030],
    "small": [0, 1e-9],
    "tenths": [0.1, 0.2],
    "huge": [1e308, 1.7e308],
    "adjacent": [1.0, np.nextafter(1.0, 2)],
    "subnormal": [5e-324, 1e-323],
    "long": [2**60 + 1, 2**60 + 257],
    "epoch": pd.to_datetime(["1969-12-31 23:59:59.999999", "1970-01-01 00:00:00.000000"]),
    "last": pd.to_datetime(["9999-12-30", "9999-12-31"]),
    "day": [datetime.date(2024, 1, 1), datetime.date(2024, 1, 2)],
    "code": [2**60, 2**60 + 1],
    "fraction": [0.1, np.nextafter(0.1, 1)],
}


@pytest.mark.filterwarnings("ignore:The default date.* adapter")
def test_thresholds_and_levels_at_the_limits(scorer):
    which = np.eye(len(LIMITS) + 1, len(LIMITS), dtype=int)
    X = pd.DataFrame(
        {name: pd.Series(pair)[which[:, j]].array for j, (name, pair) in enumerate(LIMITS.items())}
    )
    model = trees.CARTRegressor(prune=None, categorical_features=["code", "fraction"]).fit(
        X, np.arange(len(X))
    )
    assert model.get_n_leaves() == len(X)
    check(scorer, model, X)


def test_votes_within_the_tolerance_go_to_the_first_class(scorer):
    X, gap = pd.DataFrame({"x": [0.0, 1.0, 2.0]}), pd.DataFrame({"x": [np.nan, 0.0]})
    for last, excess, winner in (0, 1e-10, "a"), (1, 1e-10, "a"), (1, 1e-7, "b"):
        n = 2 + last
        model = trees.C45Classifier(variant="textbook").fit(X[:n], list("abc")[:n], [1, 1 + excess, 1][:n])
        assert model.predict(gap)[0] == winner
        check(scorer, model, gap)


def test_a_single_leaf_and_boolean_labels(scorer):
    X = pd.DataFrame({"x": [1.0, 2.0, np.nan]})
    check(scorer, trees.CARTRegressor(prune=None).fit(X, [0.1] * 3), X)
    check(scorer, trees.C45Classifier().fit(X, ["it's"] * 3), X)
    check(scorer, trees.ID3Classifier().fit(X, [True, False, True]), X)


def test_a_deep_tree(scorer):
    """Deeper than the 1,000 levels at which Python, SQLite and DuckDB stop nesting."""
    X = pd.DataFrame({"x": np.arange(1051.0)})
    model = trees.CARTRegressor(prune=None).fit(X, np.arange(1051) % 2)
    assert model.get_depth() == 1050
    check(scorer, model, X.reindex([0, 1, 600, 1049, 1050, -1]))


def test_a_deep_tree_that_divides_rows(scorer):
    X = pd.DataFrame({"x": np.arange(21.0)})
    model = trees.CARTClassifier(prune=None).fit(X, np.arange(21) % 2)
    nodes = model.tree_.nodes.copy()
    nodes["missing"][~model.tree_.is_leaf] = SPREAD
    check(
        scorer,
        trees.C45Classifier().adopt(replace(model.tree_, nodes=nodes)),
        X.reindex([0, 1, 10, 19, 20, -1]),
    )
