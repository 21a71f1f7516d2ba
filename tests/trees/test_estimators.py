"""The positive class, the cut-off, validation rows, truncation, and the estimators' own manual."""

import doctest
import re
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import metrics
from sklearn.base import clone

import trees
from tests.trees import naive

ROOT = Path(trees.__file__).parents[1]
ESTIMATORS = [name for name in trees.__all__ if name.endswith(("Classifier", "Regressor"))]
SCORES = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "ks": lambda y, called: called[y].mean() - called[~y].mean(),
    "f1": metrics.f1_score,
    "f1_macro": lambda y, called: metrics.f1_score(y, called, average="macro"),
    "matthews_corrcoef": metrics.matthews_corrcoef,
}


def loans(seed, n):
    X, y, _ = naive.random_table(seed, n, classes=0)
    return X, np.where(y > 2, "bad", "good")


@pytest.mark.parametrize(
    ("y", "positive", "expected"),
    [
        ([1, 1, 0], None, 1),
        ([True, True, False], None, True),
        (["a", "a", "b"], None, "b"),
        (["a", "b", "b"], None, "a"),
        (["a", "b", "b"], "b", "b"),
        ([1, 2, 3], "2", 2),
    ],
)
def test_the_positive_class(y, positive, expected):
    model = trees.ID3Classifier(positive=positive).fit([[0], [1], [2]], y)
    assert model.classes_[model.tree_.positive] == expected


@pytest.mark.parametrize("positive", ["bad", "good"])
def test_a_cut_off_changes_the_decision_but_not_the_probabilities(positive):
    X, y = loans(1, 400)
    plain = trees.CARTClassifier(positive=positive, prune=None, max_depth=3).fit(X, y)
    probability = plain.predict_proba(X)[:, plain.tree_.positive]
    for threshold in np.unique(probability):
        model = clone(plain).set_params(threshold=threshold).fit(X, y)
        assert (model.predict(X) == positive).tolist() == (probability >= threshold).tolist()
    assert model.predict_proba(X).tolist() == plain.predict_proba(X).tolist()


@pytest.mark.parametrize("metric", SCORES)
def test_a_chosen_cut_off_is_the_best_on_the_validation_rows(metric):
    X_val, y_val = loans(3, 300)
    model = trees.CARTClassifier(positive="bad", threshold=metric, max_depth=3)
    probability = model.fit(*loans(1, 600), X_val=X_val, y_val=y_val).predict_proba(X_val)[:, 0]
    scores = [SCORES[metric](y_val == "bad", probability >= cut) for cut in [*np.unique(probability), 2]]
    assert SCORES[metric](y_val == "bad", model.predict(X_val) == "bad") == approx(max(scores))
    assert len(scores) > 3


@pytest.mark.parametrize("estimator", [trees.CARTClassifier, trees.LookaheadClassifier, trees.C45Classifier])
def test_a_cut_off_from_inner_folds_helps_on_new_rows(estimator):
    X, y = loans(3, 2000)
    plain, chosen = (
        estimator(positive="bad", threshold=threshold).fit(*loans(1, 1000)).predict(X)
        for threshold in (None, "balanced_accuracy")
    )
    assert metrics.balanced_accuracy_score(y, chosen) > metrics.balanced_accuracy_score(y, plain) + 0.02


def test_a_fold_may_lack_the_positive_class():
    table, y = trees.Table(np.arange(10)[:, None]), np.array(["good"] * 9 + ["bad"])
    model = trees.CARTClassifier(positive="bad", threshold=0.2, monotonic={0: 1})
    model.fit(table.take(range(9)), y[:9], X_val=table, y_val=y)
    assert model.predict(table).tolist() == ["good"] * 10


@pytest.mark.parametrize("prune", ["ccp", "rep", "early"])
@pytest.mark.parametrize("estimator", [trees.CARTClassifier, trees.LookaheadClassifier])
def test_validation_rows_decide_the_size_and_teach_nothing(estimator, prune):
    X = pd.DataFrame({"a": np.arange(300) % 7, "b": np.arange(300) % 5})
    y = np.where(X["a"] > 3, "bad", "good")
    agreeing, contrary = (
        estimator(prune=prune).fit(X, y, X_val=X[["b", "a"]], y_val=labels)
        for labels in (y, np.where(y == "bad", "good", "bad"))
    )
    assert (agreeing.get_n_leaves(), contrary.get_n_leaves()) == (2, 1)
    assert agreeing.tree_.value[0].tolist() == contrary.tree_.value[0].tolist() == [128, 172]


def test_validation_rows_of_a_weightless_class_are_left_out():
    X, y, _ = naive.random_table(2, 400)
    model, kept = trees.CARTClassifier(class_weight={2: 0}), y[200:] != 2
    without = clone(model).fit(X[:200], y[:200], X_val=X[200:][kept], y_val=y[200:][kept])
    assert (
        model.fit(X[:200], y[:200], X_val=X[200:], y_val=y[200:])
        .pruning_path()
        .equals(without.pruning_path())
    )


def test_validation_rows_that_nothing_uses_are_noted():
    X, y = loans(1, 100)
    assert "Nothing was judged" in trees.ID3Classifier().fit(X, y, X_val=X, y_val=y).notes_[0]


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"positive": "Bad"}, {}, "'Bad', which is not a class. The classes are: bad, good"),
        ({"positive": "Bad"}, {"sample_weight": [1, 1, 0]}, "'Bad', which is not a class"),
        ({"threshold": 0.3}, {}, "threshold needs to know the positive class"),
        ({"threshold": 0.3}, {"y": [0, 1, 2]}, "for two classes, and the target has 3"),
        ({"threshold": 30}, {}, "from 0 to 1"),
        ({"threshold": "auc"}, {}, "Choose from: accuracy"),
        ({"threshold": 0.3, "cost_matrix": [[0, 1], [2, 0]]}, {}, "only one of them"),
        ({}, {"X_val": [[1]]}, "X_val and y_val together"),
        ({}, {"X_val": [[1]], "y_val": ["fair"]}, "'fair', which no training row has"),
        ({}, {"X_val": [[1]], "y_val": ["bad", "bad"]}, "y_val must have one value for each"),
        ({}, {"X_val": [[1, 2]], "y_val": ["bad"]}, "has 2 features"),
        ({}, {"X_val": trees.Table([["a"]]), "y_val": ["bad"]}, "other columns or levels"),
    ],
)
def test_bad_input_names_its_cause(options, arguments, message):
    with pytest.raises(trees.InputError, match=message):
        trees.CARTClassifier(**options).fit(
            **{"X": [[0], [1], [2]], "y": ["bad", "good", "good"]} | arguments
        )


@pytest.mark.parametrize(
    "model",
    [
        trees.ID3Classifier(prune="pre"),
        trees.C45Classifier(variant="textbook", max_depth=5),
        trees.CARTClassifier(prune=None, shrinkage=10, threshold=0.3, monotonic={"smooth": 1}),
        trees.CARTRegressor(prune=None, variant="textbook", cuts={"smooth": 0.5}),
    ],
    ids=repr,
)
def test_a_truncated_tree_is_the_shallower_fit(model):
    X, y, w = naive.random_table(3, 200, classes=2)
    depth = model.fit(X, y, w).get_depth()
    for limit in range(4):
        shallow, fitted = model.truncated(limit), clone(model).set_params(max_depth=limit).fit(X, y, w)
        naive.assert_same_tree(shallow, fitted)
        assert shallow.export("text") == fitted.export("text")
        assert (shallow.max_depth, model.get_depth()) == (limit, depth)


@pytest.mark.parametrize(
    ("model", "depth"),
    [
        (trees.CARTClassifier(), 1),
        (trees.CARTClassifier(prune=None, max_leaf_nodes=5), 1),
        (trees.CARTClassifier(prune=None, shrinkage="cv"), 1),
        (trees.CARTClassifier(prune="pre"), 6),
        (trees.C45Classifier(prune=None), 1),
        (trees.LookaheadClassifier(max_depth=2, prune=None), 1),
        (trees.ModelTreeRegressor(prune=None, max_depth=2), 3),
    ],
    ids=repr,
)
def test_truncation_is_refused_where_a_fit_would_differ(model, depth):
    with pytest.raises(trees.InputError, match="max_depth"):
        model.fit(*naive.random_table(2, 60)).truncated(depth)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_help_lists_every_parameter_and_attribute(name):
    estimator = getattr(trees, name)
    parameters, attributes = re.split(r"^(?:Parameters|Attributes|Examples)$", estimator.__doc__, flags=re.M)[
        1:3
    ]
    assert set(re.findall(r"^(\w+) : ", parameters, re.M)) == set(estimator().get_params())
    properties = {key for key in dir(estimator) if re.fullmatch(r"[a-z]\w+_", key)}
    model = estimator.__new__(estimator).adopt(trees.ID3Classifier().fit([[1]], [1]).tree_)
    assigned = {key for key in vars(model) if key.endswith("_")}
    assert properties | assigned <= set(re.findall(r"\w+", attributes))


WITH_EXAMPLES = [path for path in sorted(ROOT.glob("trees/**/*.py")) if b">>>" in path.read_bytes()]


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: path.stem)
def test_the_examples_in_docstrings(path):
    module = import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
    assert doctest.testmod(module).failed == 0


@pytest.mark.parametrize("name", ["library.md", "steering.md"])
def test_the_examples_in_the_manual(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / name).read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {"__name__": __name__})
    assert "|-- [1] " in capsys.readouterr().out
