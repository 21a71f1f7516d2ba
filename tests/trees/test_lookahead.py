"""Lookahead: never worse than greedy, optimal where that can be checked, and deterministic."""

from functools import cache

import numpy as np
import pytest
from pytest import approx
from sklearn.datasets import load_breast_cancer

import trees
from tests.trees import naive
from trees.pruning.knapsack import best_pruning

PAIRS = [(trees.LookaheadClassifier, trees.CARTClassifier), (trees.LookaheadRegressor, trees.CARTRegressor)]
COSTS = [[0, 1, 2], [5, 0, 1], [1, 3, 0]]


def loss(model, X, y, w):
    predicted = model.predict(X)
    if hasattr(model, "classes_"):
        return w @ np.array(model.cost_matrix or 1 - np.eye(3))[y, predicted]
    return w @ np.abs(predicted - y) ** (1 if model.criterion == "absolute_error" else 2)


@pytest.mark.parametrize(
    ("pair", "options"),
    [
        (0, {}),
        (0, {"cost_matrix": COSTS}),
        (0, {"min_samples_leaf": 9}),
        (1, {}),
        (1, {"criterion": "absolute_error"}),
    ],
    ids=str,
)
@pytest.mark.parametrize(
    "limit", [{"max_depth": 3}, {"max_leaf_nodes": 7}, {"max_depth": 2, "max_leaf_nodes": 3}], ids=str
)
def test_never_worse_than_greedy_and_usually_better(pair, options, limit, monkeypatch):
    monkeypatch.setattr(
        "trees.fitting.lookahead._clearly_better", lambda *trees: True
    )  # keep small gains too
    gains = []
    for seed in range(4):
        X, y, w = naive.random_table(seed, 280, classes=0 if pair else 3)
        ahead, greedy = (
            PAIRS[pair][0](prune=None, **options, **limit).fit(X, y, w),
            PAIRS[pair][1](prune=None, **options, **limit).fit(X, y, w),
        )
        gains.append(loss(greedy, X, y, w) - loss(ahead, X, y, w))
        assert ahead.get_depth() <= limit.get("max_depth", 99)
        assert ahead.get_n_leaves() <= limit.get("max_leaf_nodes", 99)
        passing, _ = naive.reach(ahead.tree_, X)
        assert ahead.tree_.nodes["size"] == approx(passing @ w)
        assert ahead.tree_.nodes["size"].min() >= options.get("min_samples_leaf", 1)
    assert min(gains) > -1e-9
    assert sum(gains) > 0


@pytest.mark.parametrize("estimator", [trees.LookaheadClassifier, trees.LookaheadRegressor])
def test_finds_a_planted_interaction_that_greedy_misses(estimator):
    X = np.random.default_rng(0).integers(0, 2, (600, 8))
    y = X[:, 5] ^ X[:, 6]
    X[:, 0] = np.where(np.arange(600) % 4, X[:, 0], y)  # a weak decoy
    assert trees.CARTClassifier(max_depth=2, prune=None).fit(X, y).score(X, y) < 0.7
    for model in (estimator(), estimator(max_depth=2), estimator(max_leaf_nodes=4, prune=None)):
        assert (model.fit(X, y).score(X, y), model.get_n_leaves()) == (approx(1, abs=0.01), 4)
        table = model.gain_table(0)
        assert table[table["chosen"]]["feature"].tolist() in (["x5"], ["x6"])
        assert table.loc[table["gain"].idxmax(), "feature"] == "x0"


@pytest.mark.parametrize("seed", range(5))
def test_depth_two_on_binary_columns_is_optimal(seed):
    random = np.random.default_rng(seed)
    X, y = random.integers(0, 2, (80, 6)).astype(bool), random.integers(0, 3, 80)

    def fewest_errors(rows, depth):
        splits = [
            fewest_errors(rows & x, depth - 1) + fewest_errors(rows & ~x, depth - 1) for x in X.T if depth
        ]
        return min([rows.sum() - np.bincount(y[rows], minlength=1).max(), *splits])

    model = trees.LookaheadClassifier(max_depth=2, prune=None).fit(X, y)
    assert (model.predict(X) != y).sum() == fewest_errors(np.ones(80, bool), 2)


def test_the_same_tree_for_any_threads_and_row_order():
    X, y, w = naive.random_table(3, 500)
    order = np.random.default_rng(0).permutation(500)
    one = trees.LookaheadClassifier(max_leaf_nodes=12, prune=None, n_jobs=1).fit(X, y, w)
    naive.assert_same_tree(
        trees.LookaheadClassifier(max_leaf_nodes=12, prune=None, n_jobs=2).fit(
            X.iloc[order], y[order], w[order]
        ),
        one,
    )


def test_best_pruning_tries_every_subtree():
    tree = trees.CARTRegressor(prune=None, max_depth=5).fit(*naive.random_table(2, 100, classes=0)).tree_
    risk = tree.risk()

    @cache
    def least(node, leaves):
        splits = range(1, 0 if tree.is_leaf[node] else leaves)
        left = tree.children(node).start
        return min([risk[node], *(least(left, k) + least(left + 1, leaves - k) for k in splits)])

    for cap in (1, 2, 5, 11):
        pruned = best_pruning(tree, cap)
        assert (pruned.risk()[pruned.is_leaf].sum(), pruned.n_leaves[0]) == (
            approx(least(0, cap)),
            cap,
        )


@pytest.mark.parametrize("limit", [{"max_depth": 2}, {"max_leaf_nodes": 3}], ids=str)
def test_an_outlier_does_not_hide_the_rest(limit):
    x, y = np.arange(101.0)[:, None], [0] * 50 + [1] * 50 + [999_999]
    assert trees.LookaheadRegressor(prune=None, **limit).fit(x, y).predict(x).tolist() == y


@pytest.mark.parametrize("least", [0.02, 0.05, 0.1])
def test_every_split_reaches_min_gain(least):
    model = trees.LookaheadClassifier(max_depth=3, min_gain=least, prune=None)
    model.fit(*load_breast_cancer(return_X_y=True))
    assert model.gain_table().query("chosen")["gain"].min() >= least


@pytest.mark.parametrize("seed", range(4))
def test_poisson_never_predicts_zero(seed):
    random = np.random.default_rng(seed)
    X = random.random((300, 4))
    model = trees.LookaheadRegressor(criterion="poisson", prune=None).fit(X, random.poisson(2 * X[:, 0] ** 2))
    assert model.predict(X).min() > 0


@pytest.mark.parametrize("estimator", [trees.LookaheadClassifier, trees.LookaheadRegressor])
@pytest.mark.parametrize(
    "limit", [{"prune": trees.CostComplexity(alpha=0.001)}, {"max_depth": 4, "prune": None}], ids=str
)
def test_subtrees_on_other_threads_come_back_the_same(estimator, limit, monkeypatch):
    monkeypatch.setattr("trees.growth.lookahead.search.WORTH_A_THREAD", 50)
    X, y, w = naive.random_table(3, 1500, classes=3 * (estimator is trees.LookaheadClassifier))
    one, many = (estimator(n_jobs=n, **limit).fit(X, y, w) for n in (1, 4))
    assert one.get_n_leaves() > 4
    naive.assert_same_tree(many, one)


def test_a_regression_search_that_only_fits_noise_leaves_the_greedy_tree():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(100, 4)), random.standard_cauchy(100)
    ahead = trees.LookaheadRegressor(max_depth=2, prune=None).fit(X, y)
    naive.assert_same_tree(ahead, trees.CARTRegressor(max_depth=2, prune=None).fit(X, y))
    assert "no more than chance" in ahead.notes_[0]
