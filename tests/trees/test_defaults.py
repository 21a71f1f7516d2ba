"""What the defaults must get right on noisy tables with rare classes and telling gaps."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.base import clone
from sklearn.metrics import log_loss, roc_auc_score

import trees
from benchmarks.public import cross_validate, peer_scores, public_tables
from tests.trees import naive

classifiers = pytest.mark.parametrize("estimator", [trees.CARTClassifier, trees.LookaheadClassifier])


def rare(seed, n):
    """One row in twenty is bad, and in no region are they the majority."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.random((n, 4)), columns=list("abcd"))
    return X, 1 * (random.random(n) < np.where(X["a"] > 0.8, 0.2, 0.015))


@classifiers
@pytest.mark.parametrize("limit", [{}, {"max_depth": 4}], ids=str)
def test_a_rare_class_is_ranked_with_probabilities_that_beat_its_base_rate(estimator, limit):
    model, (X, y) = estimator(**limit).fit(*rare(0, 3000)), rare(1, 3000)
    risk = model.predict_proba(X)[:, 1]
    assert roc_auc_score(y, risk) > 0.75
    assert log_loss(y, risk) < 0.9 * log_loss(y, np.full(len(y), y.mean()))


@classifiers
def test_noise_gets_the_base_rates(estimator):
    X, _ = rare(0, 1000)
    model = estimator().fit(X, np.arange(1000) % 4 == 0)
    assert model.predict_proba(rare(1, 500)[0])[:, 1] == approx(0.25, abs=0.05)


@classifiers
@pytest.mark.parametrize("tick", ["x", 1.0])
def test_a_tick_or_a_blank_is_a_predictor(estimator, tick):
    X, y = rare(0, 400)
    X["ticked"] = [tick if bad else None for bad in y]
    model = estimator().fit(X, y)
    assert (model.get_n_leaves(), model.score(X, y)) == (2, 1)
    assert "ticked is missing" in model.export("rules")


@classifiers
@pytest.mark.parametrize("side", [0, 1])
def test_missing_values_go_with_the_rows_that_they_resemble(estimator, side):
    x = np.arange(200.0)
    y, lacking = 1 * (x >= 160), np.arange(200) % 5 == 0
    model = estimator().fit(np.where(lacking & (y == side), np.nan, x)[:, None], y)
    assert (model.get_n_leaves(), model.predict([[np.nan]])[0]) == (2, side)


def test_costs_prune_by_cost():
    X, y = rare(0, 3000)
    model = trees.CARTClassifier(cost_matrix=[[0, 1], [20, 0]]).fit(X, y)
    path = model.pruning_path()
    assert model.selection_ == {"cost": "error", "loss": "mean cost", "on": "inner folds"}
    assert path["train_error"].iloc[-1] == approx(min(20 * y.mean(), 1 - y.mean()))
    assert path["cv_error"][path["chosen"]].item() == path["cv_error"].min()
    assert np.mean(model.predict(X) == (X["a"] > 0.8)) > 0.97


@pytest.mark.parametrize(
    "model",
    [
        trees.CARTClassifier(),
        trees.CARTClassifier(variant="textbook"),
        trees.CARTClassifier(class_weight="balanced", threshold="f1"),
        trees.CARTClassifier(cost_matrix=[[0, 2], [2.1, 0]]),
        trees.CARTClassifier(monotonic={"smooth": 1}, start="flag"),
        trees.CARTRegressor(),
        trees.LookaheadClassifier(),
        trees.LookaheadRegressor(),
    ],
    ids=repr,
)
def test_the_chosen_settings_give_the_same_tree(model):
    X, y, w = naive.random_table(3, 1500, classes=0)
    y = y if model.task == "regression" else y > 1.2
    model.fit(X, y, w)
    pruner = trees.CostComplexity(model.alpha_, cost=model.selection_["cost"])
    again = clone(model).set_params(prune=pruner, shrinkage=model.shrinkage_)
    if model.threshold_ is not None:
        again.set_params(threshold=model.threshold_)
    assert model.get_n_leaves() > 1
    naive.assert_same_tree(again.fit(X, y, w), model)
    assert again.predict(X).tolist() == model.predict(X).tolist()


@pytest.mark.parametrize(
    ("model", "target", "why"),
    [
        (trees.CARTClassifier(), "same", "every row has the same target"),
        (trees.CARTClassifier(max_depth=0), "rare", "all that its settings allow"),
        (trees.CARTClassifier(min_gain=0.4), "rare", "within the limits on growth"),
        (trees.CARTClassifier(prune=trees.CostComplexity(1.0)), "rare", "Lower prune.alpha"),
        (trees.CARTRegressor(), "noise", "no split did better on held-out rows"),
        (trees.CARTClassifier(variant="textbook"), "rare", "a class is rare. Use algo=cart"),
        (trees.ID3Classifier(prune="early"), "noise", "no split did better on held-out rows"),
        (trees.C45Classifier(), "noise", "no split gains enough"),
        (trees.C45Classifier(), "rare", "a class is rare. Use algo=cart"),
    ],
)
def test_one_leaf_says_why(model, target, why):
    X, y = rare(0, 1000)
    model.fit(X, {"rare": y, "same": 0 * y, "noise": np.arange(1000) % 2}[target])
    assert model.get_n_leaves() == 1
    assert why in model.notes_[-1]


@pytest.mark.parametrize(
    "order", [{}, {"time_ordered": True}, {"groups": np.arange(30_000) // 50}], ids=range(3)
)
def test_a_pilot_sizes_a_large_table(order, monkeypatch):
    monkeypatch.setattr("trees.fitting.size.PILOT_FROM", 30_000)
    X, y = rare(0, 30_000)
    model = trees.CARTClassifier().fit(X, y, **order)
    pruner = trees.CostComplexity(model.alpha_, cost="impurity")
    naive.assert_same_tree(trees.CARTClassifier(prune=pruner, shrinkage=model.shrinkage_).fit(X, y), model)
    assert model.pruning_path()["alpha"][0] > 0
    assert 2 <= model.get_n_leaves() <= 6 and model.tree_.split(0).test.threshold == approx(0.8, abs=0.01)
    noise = trees.CARTClassifier().fit(X, np.arange(30_000) % 2, **order)
    assert noise.get_n_leaves() == 1 and "held-out rows" in noise.notes_[-1]


@pytest.mark.integration
def test_scores_on_the_applied_tables(shared_data):
    peers, tables = peer_scores(shared_data / "applied"), list(public_tables(shared_data / "applied"))
    scores = pd.DataFrame({data.name: cross_validate(data, "CART") for data in tables}).T
    classes, numbers = scores.dropna(subset="roc_auc"), scores.dropna(subset="rmse")
    skill = 1 - classes["brier"] / peers.loc["baseline"].loc[classes.index, "brier"]
    ratio = numbers["rmse"] / peers.loc["rpart"].loc[numbers.index, "rmse"]
    assert (len(classes), len(numbers)) == (14, 8)
    assert classes["roc_auc"].mean() > 0.815 and classes["accuracy"].mean() > 0.857
    assert skill.mean() > 0.35 and skill.min() > 0
    assert ratio.mean() < 0.95
    assert np.exp(np.log(classes["leaves"]).mean()) < 25 and np.exp(np.log(numbers["leaves"]).mean()) < 72
