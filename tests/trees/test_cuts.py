"""Allowed thresholds and ordered levels: the search is exact among the splits that they leave."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import trees
from tests.trees import naive
from trees.kernels.records import REVERSED, THRESHOLD

CUTS = {"smooth": 0.3, "repeating": [-1, -0.25, 0.1, 0.7, 99]}
ALLOWED = {"smooth": [k * 3 / 10 for k in range(-20, 21)], "repeating": CUTS["repeating"]}
GREEDY = {
    "id3": trees.ID3Classifier,
    "cart": trees.CARTClassifier,
    "cart_textbook": partial(trees.CARTClassifier, variant="textbook", surrogates="always"),
    "regressor": trees.CARTRegressor,
    "median": partial(trees.CARTRegressor, criterion="absolute_error"),
}
ALL = GREEDY | {"c45": trees.C45Classifier, "lookahead": trees.LookaheadClassifier}
GRADES = pd.CategoricalDtype(["e", "a", "unused", "d", "b", "c"], ordered=True)


@pytest.mark.parametrize("make", GREEDY.values(), ids=GREEDY)
@pytest.mark.parametrize(("seed", "n_rows"), [(0, 40), (1, 60), (3, 300)])
def test_each_candidate_is_the_best_of_the_allowed_thresholds(make, seed, n_rows):
    X, y, w = naive.random_table(seed, n_rows)
    model = make(prune=None, max_depth=2, cuts=CUTS).fit(X, y, w)
    tree, settings = model.tree_, model.check_params()
    passing, _ = naive.reach(tree, X)
    assert tree.nodes["size"] == approx(passing @ w)
    for node in np.flatnonzero(~tree.is_leaf):
        here = passing[node] * w > 0
        found = {test.feature.name: test.gain for test in tree.candidates(node) if not test.ruled_out}
        for name, allowed in ALLOWED.items():
            values = X[name][here]
            passed = sum(values > threshold for threshold in allowed).where(values.notna()).astype(float)
            best = naive.best_score(passed, y[here], w[here], tree.criterion, False, settings.missing, 0)
            assert found.get(name) == approx(best, abs=1e-9)


@pytest.mark.parametrize("make", ALL.values(), ids=ALL)
def test_splits_surrogates_and_candidates_use_only_allowed_thresholds(make):
    X, y, w = naive.random_table(3, 300)
    tree = make(prune=None, max_depth=5, cuts=CUTS).fit(X, y, w).tree_
    tests = np.concatenate([tree.tests, tree.gains])
    for j, allowed in enumerate(ALLOWED.values()):
        used = set(
            tests["threshold"][(tests["feature"] == j) & np.isin(tests["kind"], (THRESHOLD, REVERSED))]
        )
        assert len(used) > 1 and used <= set(allowed)
    assert tree.nodes["size"] == approx(naive.reach(tree, X)[0] @ w)


@pytest.mark.parametrize(("step", "edge"), [(0.1, 0.3), (0.1, -0.7), (0.01, 0.29), (5, 0), (1000, 43000)])
def test_a_value_on_a_cut_is_at_or_below_it(step, edge):
    x = [[edge - step / 2], [edge], [np.nextafter(edge, np.inf)], [edge + step / 2]]
    model = trees.CARTClassifier(prune=None, cuts={0: step}).fit(x, [0, 0, 1, 1])
    assert (model.tree_.split(0).test.threshold, model.predict(x).tolist()) == (edge, [0, 0, 1, 1])


def test_dates_are_cut_at_the_listed_days():
    X = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=120)})
    cuts = {"day": ["2024-01-31", "2024-02-29", pd.Timestamp("2024-03-31")]}
    model = trees.CARTClassifier(prune=None, max_depth=1, cuts=cuts).fit(X, X["day"] > "2024-03-05")
    assert model.predict(X).tolist() == (X["day"] > "2024-02-29").tolist()
    assert "day <= 2024-02-29" in model.export("text")


def test_cuts_leave_a_shared_table_as_it_was():
    X, y, _ = naive.random_table(2, 200)
    table, make = trees.Table(X), partial(trees.CARTClassifier, prune=None, max_depth=4)
    for cuts in (CUTS, {"smooth": 1}, None, CUTS):
        naive.assert_same_tree(make(cuts=cuts).fit(table, y), make(cuts=cuts).fit(X, y))


@pytest.mark.parametrize(
    ("cuts", "message"),
    [
        ({"smoth": 1}, "Did you mean 'smooth'"),
        ({"colour": 1}, "holds levels"),
        ({"smooth": 0}, "a step above 0"),
        ({"smooth": "5"}, "a step above 0"),
        ({"smooth": []}, "at least one threshold"),
        ({"smooth": [1, np.inf]}, "only finite ones"),
        ({"smooth": ["a"]}, "must hold numbers"),
        ({"smooth": 1e-20}, "finer than"),
        ({"day": 7}, "a list of dates"),
        (5, "must be {column: step or list}"),
    ],
)
def test_unsuitable_cuts_are_refused(cuts, message):
    X, y, _ = naive.random_table(2, 20)
    with pytest.raises(trees.InputError, match=message):
        trees.CARTClassifier(cuts=cuts).fit(X.assign(day=pd.date_range("2024-01-01", periods=20)), y)


@pytest.mark.parametrize("make", ALL.values(), ids=ALL)
@pytest.mark.parametrize("seed", [1, 2])
def test_ordered_levels_split_as_their_positions_do(make, seed):
    X, y, _ = naive.random_table(seed, 300)
    y = (y + X["colour"].isin(["e", "a"]) * 4).to_numpy()
    graded = X.assign(colour=X["colour"].astype(GRADES))
    coded = X.assign(colour=graded["colour"].cat.codes.replace(-1, np.nan))
    model, by_code = (make(prune=None, max_depth=4).fit(table, y) for table in (graded, coded))
    assert model.apply(X).tolist() == by_code.apply(coded).tolist()  # as plain text, too
    tests = [model.tree_.split(node).test for node in np.flatnonzero(~model.tree_.is_leaf)]
    groups = [test.groups for test in tests if test.feature.name == "colour" and test.groups]
    assert groups and all([*low, *high] == list(GRADES.categories) for low, high in groups)
    assert "colour <= " in model.export("text")
