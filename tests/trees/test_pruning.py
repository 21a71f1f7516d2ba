"""Each pruner against its definition, written the slow way."""

from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import trees
from tests.trees import naive
from trees.fitting import fit, size
from trees.kernels.raising import estimated_errors

CLASSIFIERS = [trees.ID3Classifier, trees.C45Classifier, trees.CARTClassifier]


def least_cost(tree, cost, node=0):
    """The least total cost of any pruning, and the leaves of the smallest tree that has it."""
    below = [least_cost(tree, cost, child) for child in tree.children(node)]
    total, leaves = sum(c for c, _ in below), sum(n for _, n in below)
    return (total, leaves) if below and total < cost[node] - 1e-12 else (cost[node], 1)


def descendants(tree, node):
    return [node, *(below for child in tree.children(node) for below in descendants(tree, child))]


@pytest.fixture
def folds_used(monkeypatch):
    used, original = [], fit.inner_folds

    def noting(*arguments):
        folds = original(*arguments)
        used.append([(train.rows, test.rows) for train, test in folds])
        return folds

    for module in (fit, size):
        monkeypatch.setattr(module, "inner_folds", noting)
    return used


@pytest.mark.parametrize("estimator", [*CLASSIFIERS, trees.CARTRegressor])
@pytest.mark.parametrize("cost", ["error", "impurity"])
@pytest.mark.parametrize("seed", range(4))
def test_path_holds_the_best_subtree_for_every_alpha(estimator, cost, seed):
    model = estimator(prune=trees.CostComplexity(0, cost=cost)).fit(*naive.random_table(seed, 120))
    grown, path = model.grown_tree_, model.pruning_path().drop_duplicates("alpha", keep="last")
    risk = grown.risk(cost)
    for alpha, leaves in zip(path["alpha"], path["n_leaves"], strict=True):
        assert least_cost(grown, risk + alpha)[1] == leaves
        assert not alpha or least_cost(grown, risk + alpha * 0.9999)[1] > leaves


@pytest.mark.parametrize("estimator", [trees.ID3Classifier, trees.CARTClassifier, trees.CARTRegressor])
def test_cross_validated_errors_equal_refitting_at_each_alpha(estimator, folds_used):
    X, y, w = naive.random_table(3, 60)
    model = estimator(prune=trees.CostComplexity(folds=3, rule="1se", cost="error")).fit(X, y, w)
    path = model.pruning_path()
    steps = path.drop_duplicates("alpha", keep="last")
    typical = np.append(np.sqrt(steps["alpha"].to_numpy()[:-1] * steps["alpha"].to_numpy()[1:]), 1e9)
    for alpha, error, se in zip(typical, steps["cv_error"], steps["cv_se"], strict=True):
        loss = np.zeros(len(y))
        for train, test in folds_used[0]:
            fold = estimator(prune=trees.CostComplexity(alpha)).fit(X.iloc[train], y[train], w[train])
            predicted = fold.predict(X.iloc[test])
            loss[test] = (
                (predicted - y[test]) ** 2 if estimator is trees.CARTRegressor else predicted != y[test]
            )
        assert error == approx(np.average(loss, weights=w))
        assert se == approx(np.sqrt(np.average((loss - error) ** 2, weights=w) / w.sum()))
    best = path.loc[path["cv_error"].round(10)[::-1].idxmin()]
    assert (
        model.get_n_leaves() == path[path["cv_error"] <= best["cv_error"] + best["cv_se"]]["n_leaves"].min()
    )
    assert path[path["chosen"]]["n_leaves"].tolist() == [model.get_n_leaves()]


def row_losses(model, X, y):
    if not hasattr(model, "classes_"):
        return (model.predict(X) - y) ** 2
    return -np.log(model.predict_proba(X)[np.arange(len(y)), y].clip(1e-15))


@pytest.mark.parametrize("estimator", [trees.CARTClassifier, trees.CARTRegressor])
@pytest.mark.parametrize("validated", [False, True])
def test_size_and_shrinkage_are_the_best_of_refitting_at_each_pair(estimator, validated, folds_used):
    X, y, w = naive.random_table(3, 240, classes=2 * (estimator is trees.CARTClassifier))
    model = estimator(prune=trees.CostComplexity(folds=3, rule="min"), max_depth=3)
    if validated:
        model.fit(X[:160], y[:160], w[:160], X_val=X[160:], y_val=y[160:], sample_weight_val=w[160:])
    else:
        model.fit(X, y, w)
    folds = [(np.arange(160), np.arange(160, 240))] if validated else folds_used.pop()
    assert folds_used == []

    def refitted(alpha, strength):
        total = 0.0
        for train, test in folds:
            price = alpha * model.tree_.nodes["weight"][0] / w[train].sum()  # the same, in rows
            again = estimator(
                prune=trees.CostComplexity(price, cost="impurity"), max_depth=3, shrinkage=strength
            )
            again.fit(table.take(train), y[train], w[train])
            total += w[test] @ row_losses(again, table.take(test), y[test])
        return total / sum(w[test].sum() for _, test in folds)

    table, steps = trees.Table(X), model.pruning_path().drop_duplicates("alpha", keep="last")
    alphas = steps["alpha"].to_numpy()
    typical = np.append(np.sqrt(alphas[:-1] * alphas[1:]), 1e9)
    losses = np.array([[refitted(alpha, strength) for strength in size.STRENGTHS] for alpha in typical])
    assert steps["cv_error"].tolist() == approx(losses.min(axis=1))
    chosen = losses[steps["chosen"].to_numpy()][0]
    assert chosen[size.STRENGTHS.index(model.shrinkage_)] == approx(losses.min())
    assert model.selection_["on"] == ("validation rows" if validated else "inner folds")


def test_inner_folds_respect_classes_groups_and_time(folds_used):
    X, y, _ = naive.random_table(2, 200)
    groups = np.arange(200) // 7
    model = trees.CARTClassifier(prune=trees.CostComplexity(folds=10))
    model.fit(X, y).fit(X, y, groups=groups).fit(X, y, time_ordered=True)
    stratified, grouped, timed = folds_used
    assert np.ptp([np.bincount(y[test]) for _, test in stratified], axis=0).max() <= 1
    assert [set(groups[train]) & set(groups[test]) for train, test in grouped] == [set()] * 10
    assert [train.max() < test.min() for train, test in timed] == [True] * 10


@pytest.mark.parametrize("estimator", [trees.ID3Classifier, trees.CARTClassifier, trees.CARTRegressor])
def test_reduced_error_finds_the_best_subtree_for_the_rows_set_aside(estimator):
    X, y, _ = naive.random_table(2, 150)
    model = estimator(prune="rep").fit(X, y, time_ordered=True)
    grown, loss = (
        model.grown_tree_,
        (lambda a, b: (a - b) ** 2) if estimator is trees.CARTRegressor else np.not_equal,
    )
    assert grown.nodes["size"][0] == 100
    passing, stopping = naive.reach(grown, X[100:])
    losses = loss(grown.prediction[:, None], y[None, 100:])
    stopped = np.where(grown.is_leaf, 0, (stopping * losses).sum(axis=1))  # at inner nodes, for unseen levels
    below = np.array([stopped[descendants(grown, node)].sum() for node in range(len(grown))])
    least, leaves = least_cost(grown, (passing * losses).sum(axis=1) - below)
    assert (loss(model.predict(X[100:]), y[100:]).sum(), model.get_n_leaves()) == (
        approx(least + below[0]),
        leaves,
    )


@pytest.mark.parametrize("estimator", [trees.ID3Classifier, trees.CARTClassifier, trees.CARTRegressor])
def test_early_splits_only_where_that_split_alone_helps_the_validation_rows(estimator):
    X, y, _ = naive.random_table(2, 900, classes=0)
    y = y if estimator is trees.CARTRegressor else y > 1.2
    model = estimator(prune="early").fit(X[:600], y[:600], X_val=X[600:], y_val=y[600:])
    grown = model.grown_tree_
    passing, _ = naive.reach(grown, X[600:])
    losses = (grown.answer[:, None] * 1.0 - y[None, 600:]) ** 2

    def leaves(node):
        saved = sum(passing[child] @ (losses[node] - losses[child]) for child in grown.children(node))
        return sum(map(leaves, grown.children(node))) if saved > 1e-9 else 1

    assert grown.nodes["size"][0] == 600
    assert 1 < model.get_n_leaves() == leaves(0) < grown.n_leaves[0]


@pytest.mark.parametrize("estimator", CLASSIFIERS)
@pytest.mark.parametrize("m", [None, 8])
def test_minimum_error(estimator, m):
    model = estimator(prune=trees.MinimumError(m), max_depth=6).fit(*naive.random_table(1, 300))
    grown = model.grown_tree_
    n, prior = grown.nodes["weight"], grown.value[0] / 300
    rate = (
        (n - grown.value.max(axis=1) + 2) / (n + 3)
        if m is None
        else 1 - (grown.value + m * prior).max(axis=1) / (n + m)
    )
    assert 1 < model.get_n_leaves() == least_cost(grown, n * rate)[1] < grown.n_leaves[0]


@pytest.mark.parametrize("estimator", CLASSIFIERS)
def test_pessimistic(estimator):
    model = estimator(prune="pep").fit(*naive.random_table(2, 400, classes=4))
    grown = model.grown_tree_
    n = grown.nodes["weight"]
    errors = n - grown.value.max(axis=1)

    def leaves(node):
        corrected = sum(errors[t] + 0.5 for t in descendants(grown, node) if grown.is_leaf[t])
        if errors[node] + 0.5 <= corrected + max(corrected * (1 - corrected / n[node]), 0) ** 0.5 + 1e-9:
            return 1
        return sum(map(leaves, grown.children(node)))

    assert 1 < model.get_n_leaves() == leaves(0) < grown.n_leaves[0]


@pytest.mark.parametrize("estimator", CLASSIFIERS)
@pytest.mark.parametrize("seed", range(8))
def test_error_based_pruning_leaves_true_counts_and_a_lower_estimate(estimator, seed):
    X, y, w = naive.random_table(seed, 250)
    model = estimator(prune="ebp").fit(X, y, w)
    tree, z = model.tree_, NormalDist().inv_cdf(0.75)
    passing, stopping = naive.reach(tree, X)
    np.testing.assert_allclose(tree.value, passing * w @ np.eye(3)[y], atol=1e-9)
    assert (stopping * w)[~tree.is_leaf].sum() == 0

    def estimate(tree):
        return sum(
            estimated_errors.py_func(c.sum(), c.sum() - c.max(), 0.25, z) for c in tree.value[tree.is_leaf]
        )

    assert estimate(tree) < estimate(model.grown_tree_)


@pytest.mark.parametrize("prune", ["ebp", "pep", "mep"])
def test_error_counting_pruners_refuse_regression_and_costs(prune):
    for model in (
        trees.CARTRegressor(prune=prune),
        trees.CARTClassifier(prune=prune, cost_matrix=[[0, 1], [5, 0]]),
    ):
        with pytest.raises(trees.Meaningless, match="no meaning with"):
            model.check_params()


@pytest.mark.parametrize("estimator", CLASSIFIERS)
@pytest.mark.parametrize("prune", ["none", "pre", *trees.PRUNERS])
def test_every_pruner_keeps_the_limits(estimator, prune):
    model = estimator(prune=prune, max_leaf_nodes=9, max_depth=3, min_samples_leaf=4).fit(
        *naive.random_table(2, 300)
    )
    assert model.grown_tree_.n_leaves[0] <= 9
    assert model.get_depth() <= 3


def test_class_weights_are_row_weights_but_limits_count_rows():
    X, y, _ = naive.random_table(2, 200)
    by_class = trees.CARTClassifier(prune=None, class_weight={0: 3, 2: 2}).fit(X, y)
    naive.assert_same_tree(by_class, trees.CARTClassifier(prune=None).fit(X, y, np.array([3, 1, 2])[y]))
    model = trees.CARTClassifier(prune=None, class_weight={0: 50}, min_samples_leaf=10).fit(X, y)
    assert pd.Series(model.apply(X)).value_counts().min() >= 10
    balanced = trees.CARTClassifier(max_depth=0, class_weight="balanced").fit(X, y)
    assert balanced.predict_proba(X[:1])[0] == approx([1 / 3] * 3)


def test_costs_change_the_decision_but_not_the_probabilities():
    X, y = pd.DataFrame({"x": [0] * 10 + [1] * 10}), [0] * 10 + [0] * 7 + [1] * 3
    fixed = trees.CostComplexity(alpha=0)
    assert trees.CARTClassifier(prune=fixed).fit(X, y).get_n_leaves() == 1
    model = trees.CARTClassifier(prune=fixed, cost_matrix=[[0, 1], [4, 0]]).fit(X, y)
    assert model.predict(X[9:11]).tolist() == [0, 1]
    assert model.predict_proba(X[10:11])[0] == approx([0.7, 0.3])
    assert model.pruning_path()["train_error"].tolist() == approx([7 / 20, 12 / 20])


def test_shrinkage_pulls_each_step_towards_the_parent():
    X, y = pd.DataFrame({"x": [0, 0, 1, 2]}), [0, 0, 8, 12]
    predicted = trees.CARTRegressor(prune=None, shrinkage=4).fit(X, y).predict(X)
    assert predicted == approx([2.5, 2.5, 7.5 - 2 / 3, 7.5 + 2 / 3])


@pytest.mark.parametrize("prune", ["none", "ccp", "ebp"])
def test_cross_validated_shrinkage_lowers_log_loss(prune, folds_used):
    X, y, _ = naive.random_table(1, 1200, classes=0)
    y = (y > 1.2) * 1
    plain, shrunk = (
        trees.CARTClassifier(variant="textbook", prune=prune, shrinkage=s).fit(X[:600], y[:600])
        for s in (None, "cv")
    )
    losses = [
        -np.log(m.predict_proba(X[600:])[np.arange(600), y[600:]].clip(1e-15)).mean() for m in (plain, shrunk)
    ]
    assert losses[1] < losses[0]
    assert len(folds_used) == 1 + (prune == "ccp")  # the pruner's fold trees are used again
