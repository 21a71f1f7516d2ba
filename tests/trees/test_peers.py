"""C4.5 against J48 and textbook CART against rpart, on tables that come with scikit-learn."""

import json

import numpy as np
import pytest
from pytest import approx

import trees
from tests.trees.peers import make

ANSWERS = json.loads(make.ANSWERS.read_bytes())
PRUNING = {"default": "auto", "unpruned": None, "no_raising": trees.ErrorBased(raising=False)}


@pytest.mark.parametrize("name", make.CLASSIFICATION)
def test_c45_is_j48(name):
    X, y = make.table(name)
    train = make.training_rows(X)
    for option, prune in PRUNING.items():
        model = trees.C45Classifier(prune=prune).fit(X[train], y[train])
        assert ANSWERS["j48"][name][option] == {
            "leaves": model.get_n_leaves(),
            "root": model.tree_.split(0).test.feature.name,
            "classes": "".join(map(str, model.predict(X))),
        }


@pytest.mark.parametrize("name", make.CLASSIFICATION + make.REGRESSION)
def test_textbook_cart_is_rpart(name):
    X, y = make.table(name)
    estimator = trees.CARTRegressor if name in make.REGRESSION else trees.CARTClassifier
    controls = {"min_samples_split": 20, "min_samples_leaf": 7, "max_depth": 30, "surrogates": "always"}
    model = estimator(variant="textbook", prune=trees.CostComplexity(alpha=0), **controls).fit(X, y)
    theirs, root = ANSWERS["rpart"][name], model.tree_.nodes[0]
    scale = 1 / root["impurity"] if name in make.REGRESSION else root["weight"]
    gains = model.gain_table(0).set_index("feature")["gain"]
    assert (gains.nlargest(5) * scale).to_dict() == approx(theirs["root"])
    assert model.get_n_leaves() == theirs["leaves"]
    if name in make.REGRESSION:
        assert np.mean((model.predict(X) - y) ** 2) == approx(theirs["mse"])
    else:
        assert "".join(map(str, model.predict(X))) == theirs["classes"]
