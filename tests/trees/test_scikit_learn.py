"""The same trees as scikit-learn, and a good citizen among its tools."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor, BaggingClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

import trees
from tests.trees import naive

CLASSIFIERS = [trees.ID3Classifier, trees.C45Classifier, trees.CARTClassifier, trees.LookaheadClassifier]
REGRESSORS = [trees.CARTRegressor, trees.LookaheadRegressor]
CRITERIA = ["gini", "entropy", "squared_error", "absolute_error", "poisson"]


def pair(criterion, seed, prune=None, **limits):
    """Both libraries' trees on data with no ties: random weights make every gain differ."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(600, 5)).astype(np.float32).astype(float)
    y, w = np.exp(X[:, 0] * X[:, 1] / 2 + random.normal(size=600) / 2), 1 + random.random(600)
    ours, theirs = trees.CARTRegressor, DecisionTreeRegressor
    if criterion in ("gini", "entropy"):
        ours, theirs, y = (
            trees.CARTClassifier,
            DecisionTreeClassifier,
            np.digitize(y, [0.8, 1.4][: 1 + seed % 2]),
        )
    ours = ours(criterion=criterion, prune=prune, min_samples_leaf=25, **limits).fit(X, y, w)
    # Without a least decrease, scikit-learn splits a pure node whose impurity rounds to 4e-16.
    limits |= {"min_weight_fraction_leaf": 25 / w.sum(), "min_impurity_decrease": 1e-12}
    return ours, theirs(criterion=criterion, random_state=0, **limits).fit(X, y, w), X, y, w


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("limits", [{}, {"max_depth": 3}, {"max_leaf_nodes": 7}], ids=str)
@pytest.mark.parametrize("seed", [0, 1])
def test_same_tree(criterion, limits, seed):
    ours, theirs, X, _, _ = pair(criterion, seed, **limits)
    assert ours.get_n_leaves() == theirs.get_n_leaves()
    method = "predict_proba" if hasattr(ours, "classes_") else "predict"
    for rows in (X, X[::-1, ::-1]):
        np.testing.assert_allclose(getattr(ours, method)(rows), getattr(theirs, method)(rows), rtol=1e-9)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_same_alphas(criterion):
    ours, theirs, X, y, w = pair(criterion, 1, trees.CostComplexity(alpha=0, cost="impurity"))
    expected = theirs.cost_complexity_pruning_path(X, y, w).ccp_alphas
    np.testing.assert_allclose(ours.pruning_path()["alpha"], expected, rtol=1e-7)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", CLASSIFIERS + REGRESSORS)
def test_estimator_checks(estimator):
    results = check_estimator(estimator(), on_fail=None)
    failed = {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"}
    # A row of weight 2 stays in one inner fold, while its two copies may part. Without folds they agree.
    if isinstance(estimator().pruner(), trees.CostComplexity):
        failed.pop("check_sample_weight_equivalence_on_dense_data", None)
    if estimator is trees.ID3Classifier:  # unpruned, its leaves are pure whatever the classes weigh
        del failed["check_class_weight_classifiers"]
    assert len(results) > 50
    assert failed == {}


@pytest.mark.parametrize("estimator", CLASSIFIERS)
def test_pipeline_search_and_ensembles(estimator):
    X, y = load_wine(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), estimator())
    key = f"{pipeline.steps[-1][0]}__max_depth"
    assert GridSearchCV(pipeline, {key: [1, 4]}, cv=3).fit(X, y).best_params_ == {key: 4}
    stump = estimator(max_depth=1, prune=None)
    alone = cross_val_score(stump, X, y, cv=3).mean()
    assert cross_val_score(AdaBoostClassifier(stump, n_estimators=20), X, y, cv=3).mean() > alone + 0.15
    assert BaggingClassifier(estimator(), n_estimators=5, random_state=0).fit(X, y).score(X, y) > 0.95


def test_boosted_regression():
    X, y = load_wine(return_X_y=True)
    assert (
        AdaBoostRegressor(trees.CARTRegressor(max_depth=3), n_estimators=8, random_state=0)
        .fit(X, y)
        .score(X, y)
        > 0.95
    )


@pytest.mark.parametrize("estimator", CLASSIFIERS + REGRESSORS)
def test_clone_and_pickle(estimator):
    X, y, w = naive.random_table(3, 200)
    model = estimator(prune=trees.CostComplexity(rule="1se")).fit(X, y, w)
    for other in (pickle.loads(pickle.dumps(model)), clone(model).fit(X, y, w)):
        naive.assert_same_tree(other, model)
        np.testing.assert_array_equal(other.predict(X), model.predict(X))
        assert other.pruning_path().equals(model.pruning_path())


def test_across_processes():
    X, y, _ = naive.random_table(1, 300)
    here, there = (cross_val_score(trees.CARTClassifier(), X, y, cv=2, n_jobs=n) for n in (1, 2))
    assert here.tolist() == there.tolist()


def test_a_search_reaches_the_pruners_fields():
    X, y = load_wine(return_X_y=True)
    search = GridSearchCV(trees.CARTClassifier(), {"prune__alpha": [1.0, 0.01]}, cv=3).fit(X, y)
    assert search.best_estimator_.prune == trees.CostComplexity(alpha=0.01)
    with pytest.raises(trees.InputError, match="prune__alpha is no parameter"):
        trees.C45Classifier().set_params(prune__alpha=0.1)
