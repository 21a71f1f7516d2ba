"""A monotonic tree never moves the wrong way, whatever else is asked of it."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import trees

GRADES = pd.CategoricalDtype(["low", "fair", "unused", "good", "best"], ordered=True)
DIRECTIONS = {"up": 1, "down": -1, "grade": 1}
SURROGATES = {"variant": "textbook", "surrogates": "always"}
CLASSIFIERS = {
    "cart": trees.CARTClassifier,
    "cart_full": partial(trees.CARTClassifier, prune=None, shrinkage=20, surrogates="always"),
    "cart_textbook": partial(trees.CARTClassifier, prune=None, **SURROGATES),
    "cart_raised": partial(trees.CARTClassifier, prune="ebp", class_weight="balanced"),
    "cart_costs": partial(trees.CARTClassifier, cost_matrix=[[0, 1], [2, 0]], prune=trees.CostComplexity(0)),
    "cart_best_first": partial(trees.CARTClassifier, prune=None, max_leaf_nodes=20, threshold=0.3),
    "cart_steered": partial(trees.CARTClassifier, prune="rep", start="town", cuts={"up": 0.5}),
    "id3": partial(trees.ID3Classifier, shrinkage="cv"),
    "c45": trees.C45Classifier,
    "c45_textbook": partial(trees.C45Classifier, variant="textbook", prune="mep"),
    "lookahead": partial(trees.LookaheadClassifier, max_depth=5, shrinkage=5, prune=None),
    "distilled": partial(
        trees.DistilledClassifier, teacher=DecisionTreeClassifier(random_state=0), synthetic_rows=1000
    ),
}
REGRESSORS = {
    "cart_regressor": trees.CARTRegressor,
    "cart_textbook_regressor": partial(trees.CARTRegressor, prune=None, shrinkage=10, **SURROGATES),
    "median": partial(trees.CARTRegressor, prune=None, criterion="absolute_error"),
    "poisson": partial(trees.CARTRegressor, prune=None, criterion="poisson"),
    "lookahead_regressor": trees.LookaheadRegressor,
    "distilled_regressor": partial(
        trees.DistilledRegressor, teacher=DecisionTreeRegressor(random_state=0), synthetic_rows=1000
    ),
}


def table(seed, n, gaps):
    """The target mostly follows DIRECTIONS, with waves against them. `twin` and `up` are surrogates."""
    random = np.random.default_rng(seed)
    up, down, noise = random.normal(size=(3, n))
    X = pd.DataFrame({"up": up, "down": down.round(1), "twin": -up + noise / 2})
    X["town"] = random.choice(list("abc"), n)
    X["grade"] = pd.Categorical.from_codes(random.choice([0, 1, 3, 4], n), dtype=GRADES)
    y = up - down + np.sin(4 * up) - np.cos(3 * down) + X["grade"].cat.codes % 3 + (X["town"] == "a") + noise
    return X.mask(random.random(X.shape) < gaps), np.exp(y.to_numpy() / 3 - 0.3)


def along(X, column):
    """Each row of X at each of a rising series of values."""
    values = pd.Series(GRADES.categories, dtype=GRADES) if column == "grade" else np.linspace(-3, 3, 41)
    return X.loc[X.index.repeat(len(values))].assign(**{column: np.tile(values, len(X))})


@pytest.mark.parametrize("name", CLASSIFIERS | REGRESSORS)
@pytest.mark.parametrize(("gaps", "positive"), [(0, "no"), (0.15, "no"), (0.15, "yes")])
def test_the_answer_never_moves_the_wrong_way(name, gaps, positive):
    X, y = table(len(positive), 400, gaps)
    if name in CLASSIFIERS:
        labels = np.where(y > 1, positive, "other")  # the positive class is sorted first, or last
        model = CLASSIFIERS[name](monotonic=DIRECTIONS, positive=positive).fit(X, labels)
    else:
        model = REGRESSORS[name](monotonic=DIRECTIONS).fit(X, y)
    rows, spans = table(9, 80, 0.25)[0].replace({"town": {"c": "unseen"}}), []
    for column, direction in DIRECTIONS.items():
        series = along(rows, column)
        answers = [model.predict(series)]
        if name in CLASSIFIERS:
            answers = [answers[0] == positive, model.predict_proba(series)[:, model.tree_.positive]]
        for answer in answers:
            steps = direction * np.diff(answer.astype(float).reshape(len(rows), -1))
            assert steps.min() > -1e-12, column
        spans.append(steps.sum(axis=1).max())
    assert min(spans[:2]) > 0  # it does use them


@pytest.mark.parametrize("classes", [False, True])
def test_as_accurate_as_scikit_learns_constraint(classes):
    ours = trees.CARTClassifier if classes else trees.CARTRegressor
    theirs = DecisionTreeClassifier if classes else DecisionTreeRegressor
    lead = []
    for seed in range(8):
        X, y = table(seed, 3000, 0)
        X, y = X[["up", "down", "twin"]], (y > 1) if classes else np.log(y)
        peer = theirs(monotonic_cst=[1, -1, 0], max_depth=5, min_samples_leaf=10, random_state=0)
        same = ours(monotonic={"up": 1, "down": -1}, max_depth=5, min_samples_leaf=10, prune=None)
        scores = [m.fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) for m in (peer, same)]
        lead.append(scores[1] - scores[0])
    assert np.mean(lead) > -0.001


def test_a_column_that_only_goes_the_wrong_way_is_ruled_out():
    X, y = pd.DataFrame({"x": range(20)}), np.arange(20.0)
    model = trees.CARTRegressor(monotonic={"x": -1}, prune=None).fit(X, y)
    assert model.get_n_leaves() == 1
    assert "monotonic" in model.gain_table(0)["ruled_out"][0]
    assert trees.CARTRegressor(monotonic={0: 1}, prune=None).fit(X, y).predict(X).tolist() == y.tolist()


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({"monotonic": {"upp": 1}}, [0, 1], "'upp', which is not a column. Did you mean 'up'"),
        ({"monotonic": {"town": 1}}, [0, 1], "'town', whose levels have no order"),
        ({"monotonic": {"up": 2}}, [0, 1], "monotonic for 'up' cannot be 2"),
        ({"monotonic": [1, 0, 0, 0, 0]}, [0, 1], "must be {column: 1 or -1}"),
        ({"monotonic": {"up": 1}}, ["a", "b"], "needs to know the positive class.*a or b"),
        ({"monotonic": {"up": 1}}, [0, 1, 2], "two classes or a number, and the target has 3"),
    ],
)
def test_an_unsuitable_constraint_is_refused(options, y, message):
    with pytest.raises(trees.InputError, match=message):
        trees.CARTClassifier(**options).fit(table(0, 30, 0)[0], np.resize(y, 30))
