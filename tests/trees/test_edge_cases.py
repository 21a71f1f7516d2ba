"""Inputs that have broken other tree tools, for every algorithm."""

from decimal import Decimal
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.datasets import load_breast_cancer

import trees
from tests.trees import naive

CLASSIFIERS = {
    "id3": partial(trees.ID3Classifier, prune=None),
    "c45": partial(trees.C45Classifier, prune=None, min_samples_leaf=1),
    "c45_textbook": partial(trees.C45Classifier, prune=None, variant="textbook"),
    "cart": partial(trees.CARTClassifier, prune=None),
    "cart_textbook": partial(trees.CARTClassifier, prune=None, variant="textbook"),
    "lookahead": partial(trees.LookaheadClassifier, prune=None),
}
REGRESSORS = {
    "cart": partial(trees.CARTRegressor, prune=None),
    "lookahead": partial(trees.LookaheadRegressor, prune=None),
}
ALL = CLASSIFIERS | {f"{name}_regressor": make for name, make in REGRESSORS.items()}
classifiers = pytest.mark.parametrize("make", CLASSIFIERS.values(), ids=CLASSIFIERS)
regressors = pytest.mark.parametrize("make", REGRESSORS.values(), ids=REGRESSORS)
everything = pytest.mark.parametrize("make", ALL.values(), ids=ALL)


def column(values):
    return pd.DataFrame({"x": values})


@classifiers
@pytest.mark.parametrize("y", [[0, 1, 0, 1], [0, 1, 2, 1]])
def test_levels_need_no_order(make, y):
    model = make().fit(column(list("abcd")), y)
    assert model.predict(column(list("abcd"))).tolist() == y
    if not model.check_params().multiway:
        assert model.get_n_leaves() == len(set(y))
        assert model.tree_.split(0).test.groups == (("a", "c"), ("b", "d"))


@classifiers
def test_300_levels_and_3_classes(make):
    level = np.random.default_rng(0).integers(0, 300, 6000)
    assert make().fit(column(level.astype(str)), level % 3).score(column(level.astype(str)), level % 3) == 1


@classifiers
def test_unseen_level_and_missing_at_prediction_only(make):
    model = make().fit(column(["red"] * 3 + ["blue"] * 2), [0, 0, 0, 1, 1])
    expected = [0.6, 0.4] if model.check_params().multiway else [1, 0]  # the node's own, or the larger branch
    np.testing.assert_allclose(model.predict_proba(column(["green", None])), [expected] * 2)
    model = make().fit(column([1.0, 1, 1, 2, 2]), [0, 0, 0, 1, 1])
    np.testing.assert_allclose(model.predict_proba(column([np.nan])), [expected])


@everything
@pytest.mark.parametrize("y", [(0, *rest) for rest in product([0, 1], repeat=3)], ids=str)
def test_column_order_with_missing_values(make, y):
    X = pd.DataFrame({"a": [np.nan, np.nan, 1, 2], "b": [1, 2, 1, 2]})
    one, other = make().fit(X, y), make().fit(X[["b", "a"]], y)
    assert one.predict(X).tolist() == other.predict(X).tolist()
    assert np.isfinite(one.gain_table().select_dtypes("number").to_numpy(float)).all()
    assert np.isfinite(one.tree_.tests["threshold"]).all()


@everything
def test_the_first_of_two_identical_columns_wins(make):
    for seed, n_jobs in [(0, 1), (1, 2), (2, 3)]:
        x = np.random.default_rng(seed).normal(size=400)
        model = make(random_state=seed, n_jobs=n_jobs).fit(np.column_stack([x, x]), (np.sin(3 * x) > 0) * 1)
        assert model.feature_importances_.tolist() == [1, 0]


@everything
@pytest.mark.parametrize(
    "x",
    [
        (1700000000, 1700000030),
        (0, 1e-9),
        (0.1, 0.2),
        (0.001, 0.002),
        (1e308, 1.7e308),
        (-1.7e308, 1.7e308),
        (1.0, np.nextafter(1, 2)),
        (0.0, 5e-324),
    ],
    ids=str,
)
def test_close_and_extreme_values(make, x):
    model = make().fit(column(x), [0, 1])
    threshold = model.tree_.split(0).test.threshold
    assert x[0] <= threshold < x[1]
    assert model.predict(column([*x, threshold, np.nextafter(threshold, np.inf)])).tolist() == [0, 1, 0, 1]


def test_thresholds_are_as_a_person_would_write_them():
    assert (
        trees.CARTClassifier(prune=None).fit(column([0.1, 0.2]), [0, 1]).tree_.split(0).test.threshold == 0.15
    )


@regressors
@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error", "poisson"])
def test_close_and_constant_targets(make, criterion):
    for y in ([1e-9, 2e-9] if criterion == "poisson" else [0, 1e-9], 1e9 + np.array([0, 0, 1, 1])):
        model = make(criterion=criterion).fit(column(range(len(y))), y)
        assert (model.get_n_leaves(), model.predict(column(range(len(y)))).tolist()) == (2, list(y))
    model = make(criterion=criterion).fit(column(range(10)), [1234.567] * 10)
    assert (model.get_n_leaves(), model.predict(column([3]))[0]) == (1, 1234.567)


@everything
def test_xor(make):
    model = make().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    assert model.get_n_leaves() == (1 if model.check_params().quinlan else 4)  # release 8 needs a gain


@classifiers
def test_last_column_reused_by_siblings_until_columns_run_out(make):
    rows = [("u", *row) for row in ["pl0", "pl0", "pl1", "ql1", "ql1", "pr2", "pr2", "qr3", "qr3"]]
    frame = pd.DataFrame(rows * 3, columns=[*"abcy"])
    X, before = frame[[*"abc"]], frame.copy()
    model = make().fit(X, frame["y"])
    assert [model.tree_.split(node).test.feature.name for node in range(3)] == ["c", "b", "b"]
    assert "".join(model.predict(X[:9])) == "000112233"
    assert frame.equals(before)


@everything
@pytest.mark.parametrize("seed", range(4))
def test_weights_are_repeated_rows(make, seed):
    X, y, _ = naive.random_table(seed, 60)
    w = np.random.default_rng(seed).integers(0, 4, 60)
    repeated = make(min_samples_leaf=2 + seed).fit(X.loc[X.index.repeat(w)], y.repeat(w))
    naive.assert_same_tree(make(min_samples_leaf=2 + seed).fit(X, y, w), repeated)


@everything
def test_two_heavy_rows_and_a_weightless_one(make):
    model = make(min_samples_leaf=2).fit(column([0.0, 1, 4]), [0, 0, 1], [2, 0, 2])
    naive.assert_same_tree(model, make(min_samples_leaf=2).fit(column([0.0, 0, 4, 4]), [0, 0, 1, 1]))
    assert model.get_n_leaves() == 2


@everything
def test_equal_weights_that_sum_to_one(make):
    X, y, _ = naive.random_table(1, 70)
    naive.assert_same_tree(make.func().fit(X, y, np.full(70, 1 / 70)), make.func().fit(X, y))


@regressors
def test_absolute_error_predicts_the_median(make):
    assert make(criterion="absolute_error").fit(column([0] * 4), [1, 1, 1, 100]).predict(column([0])) == 1
    x = np.random.default_rng(0).permutation(100_000)
    stump = make(criterion="absolute_error", max_depth=1).fit(column(x), (x >= 30_000) * 10 + x % 3)
    assert stump.tree_.split(0).test.threshold == 29_999.5


@regressors
def test_a_poisson_leaf_is_never_zero_however_light_its_rows(make):
    model = make(criterion="poisson").fit([[0], [1], [2]], [3, 2, 0], [1, 100, 0.001])
    assert model.predict([[0], [1], [2]]) == pytest.approx([3, *[200 / 100.001] * 2])


@pytest.mark.parametrize("estimator", [trees.CARTRegressor, trees.LookaheadRegressor])
@pytest.mark.parametrize("seed", range(4))
def test_claims_over_exposure_weighted_by_exposure(estimator, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"age": random.integers(18, 80, 400), "power": random.random(400)})
    exposure = random.random(400).round(3) + 0.001
    claims = random.poisson(exposure * np.where(X["age"] < 35, 3, 0.2))
    for prune in ("auto", None):
        model = estimator(criterion="poisson", prune=prune).fit(X, claims / exposure, exposure)
        rate = model.predict(X)
        assert rate.min() > 0
        assert rate[X["age"] < 35].mean() > 3 * rate[X["age"] >= 35].mean()


@pytest.mark.parametrize("wrap", [column, lambda values: values[:, None]])
def test_whole_numbers_too_long_for_float64_are_refused(wrap):
    y = np.arange(100) >= 37
    with pytest.raises(trees.InputError, match="too long to tell apart"):
        trees.CARTClassifier().fit(wrap(2**60 + np.arange(100)), y)
    apart = wrap(2**60 + 1024 * np.arange(100))
    assert trees.CARTClassifier(prune=None).fit(apart, y).score(apart, y) == 1


@pytest.mark.parametrize("outlier", [1e6, 1e9, 1e10, 1e11, 1e12, 1e15])
def test_one_huge_target_gives_the_right_tree_or_a_refusal(outlier):
    X, y = column(range(100)), np.where(np.arange(100) < 40, 0.0, 10.0)
    y[70] = outlier
    model = trees.CARTRegressor(criterion="absolute_error", prune=None, max_depth=1)
    if outlier > 1e10 + 10:
        with pytest.raises(trees.InputError, match="a billion times further"):
            model.fit(X, y)
    else:
        assert model.fit(X, y).tree_.split(0).test.threshold == 39.5


@classifiers
@pytest.mark.parametrize("prune", trees.PRUNERS)
def test_tiny_tables_and_lone_classes(make, prune):
    for y in ([0], [0, 1], [0, 0, 1, 1, 2]):
        model = make(prune=prune).fit(column(range(len(y))), y)
        np.testing.assert_allclose(model.predict_proba(column([0, 9])).sum(axis=1), 1)
    notes = [
        "With 5 rows, inner cross-validation used 5 folds, not 10.",
        "Class 2 has only one row, so an inner fold cannot both learn and test it.",
    ]
    assert [note for note in model.notes_ if "one leaf" not in note] == (notes if prune == "ccp" else [])


@everything
def test_columns_are_matched_by_name(make):
    X, y, _ = naive.random_table(0, 80)
    model = make().fit(X, y)
    assert model.predict(X.assign(extra="?").iloc[:, ::-1]).tolist() == model.predict(X).tolist()
    with pytest.raises(trees.InputError, match=r"lacks.*'smooth'"):
        model.predict(X.drop(columns="smooth"))


@classifiers
def test_labels_keep_their_spelling(make):
    words = ["yes", "no", "010", "None", "NA"]
    assert make().fit(column(words * 2), words * 2).predict(column(words)).tolist() == words


def test_depth_5000():
    x, y = np.arange(5001.0)[:, None], np.arange(5001) % 2
    model = trees.CARTClassifier(prune=trees.CostComplexity(alpha=0)).fit(x, y)
    assert (model.get_depth(), model.score(x, y)) == (5000, 1)
    assert trees.CARTClassifier(prune="ebp").fit(x, y).get_depth() < 5000


def test_dates_booleans_and_nullable_columns():
    X = pd.DataFrame(
        {
            "day": pd.to_datetime(["2024-01-01", "2024-01-03", "2024-01-02", "2024-02-01"]),
            "flag": pd.array([True, None, False, True], "boolean"),
            "count": pd.array([1, 2, None, 4], "Int64"),
        }
    )
    model = trees.CARTClassifier(prune=None).fit(X, [0, 0, 0, 1])
    assert [feature.kind for feature in model.tree_.schema.features] == ["date", "category", "number"]
    assert model.predict(X.assign(day=["2023-05-05", "2025-01-01", None, "2025-01-01"])).tolist() == [
        0,
        1,
        0,
        1,
    ]


@pytest.mark.parametrize(
    ("options", "X", "y", "w", "message"),
    [
        ({}, column([1, np.inf]), [0, 1], None, "'x' holds infinity"),
        ({}, column([1, np.inf] * 200), [0, 1] * 200, None, "'x' holds infinity"),
        ({}, column([1, 2]), [0, None], None, "missing"),
        ({}, column([1, 2]), [0.5, 1], None, "continuous"),
        ({}, column([1, 2]), [0], None, "one value for each"),
        ({}, column([1, 2]), [0, 1], [1, -1], "not negative"),
        ({}, column(range(2001)), range(2001), None, "2,001 classes is past the limit"),
        ({}, pd.DataFrame([[1, 2]], columns=["a", "a"]), [0], None, "Two columns are named 'a'"),
        ({"categorical_features": ["z"]}, column([1]), [0], None, "'z', which is not a column"),
        (
            {"class_weight": {"maybe": 2}},
            column([1, 2]),
            ["no", "yes"],
            None,
            "'maybe', which is not a class",
        ),
        ({}, column([1, 2]), ["a", np.nan], None, "missing"),
        ({}, column(pd.to_timedelta([1, 2], "h")), [0, 1], None, "'x' holds timedelta.*total_seconds"),
        ({}, column(pd.period_range("2024-01", periods=2, freq="M")), [0, 1], None, "'x' holds period"),
        ({"categorical_features": [True, False]}, np.eye(3), [0, 1, 1], None, "mask of 2 for 3 columns"),
        ({"categorical_features": 0}, trees.Table(np.eye(2)), [0, 1], None, "already encoded"),
        ({"cost_matrix": pd.DataFrame(1 - np.eye(2))}, column([1, 2]), ["a", "b"], None, "labelled 'a'"),
        ({"cost_matrix": [[0, 1]]}, column([1, 2]), [0, 1], None, "2 by 2"),
        ({"max_depth": -1}, column([1]), [0], None, "max_depth must be a whole number of at least 0"),
        ({"prune": "hard"}, column([1]), [0], None, "Choose from: auto, none, pre, ccp"),
        ({"criterion": "poisson"}, column([1]), [0], None, "no meaning for classification"),
    ],
)
def test_bad_input_names_its_cause(options, X, y, w, message):
    with pytest.raises(trees.InputError, match=message):
        trees.CARTClassifier(**options).fit(X, y, w)


def test_levels_read_with_another_type_are_refused_not_ignored():
    model = trees.CARTClassifier(prune=None).fit(column(["1", "2"]), [0, 1])
    with pytest.raises(trees.InputError, match="same type"):
        model.predict(column([1, 2]))


def test_dates_are_no_regression_target():
    with pytest.raises(trees.InputError, match="y must be numeric"):
        trees.CARTRegressor().fit(column([1, 2]), pd.Series(pd.to_datetime(["2020-01-01", None])))


def test_arrow_decimals_with_a_null():
    X = column(pd.array([Decimal("1.5"), None, Decimal("2.5")], pd.ArrowDtype(pa.decimal128(5, 2))))
    assert trees.CARTClassifier(prune=None).fit(X, [0, 0, 1]).tree_.split(0).test.threshold == 2


@pytest.mark.parametrize("labels", [[0, 1], [5, 0]])
def test_numbered_columns_are_matched_by_number(labels):
    X = pd.DataFrame(np.arange(40)[:, None] % [4, 3], columns=labels)
    y = X[labels[0]] % 2
    model = trees.CARTClassifier().fit(X, y)
    assert [model.score(rows, y) for rows in (X, X[labels[::-1]], X.to_numpy())] == [1, 1, 1]


@pytest.mark.parametrize("prune", ["ccp", "ebp", "pep", "mep", "rep"])
def test_only_the_ratios_of_class_weights_matter(prune):
    X, y = load_breast_cancer(return_X_y=True)
    small, large = (
        trees.C45Classifier(prune=prune, class_weight={0: scale, 1: 2 * scale}).fit(X, y)
        for scale in (0.01, 50)
    )
    assert small.get_n_leaves() > 1
    assert small.apply(X).tolist() == large.apply(X).tolist()


def test_a_labelled_cost_matrix_is_read_by_label_and_may_hold_absent_classes(tmp_path):
    labels = ["yes", "rare", "no"]
    costs = pd.DataFrame([[0, 1, 1], [1, 0, 1], [9, 1, 0]], labels, labels)
    X, y = column([0] * 20), ["yes", "no"] * 10
    trees.CARTClassifier(cost_matrix=costs).fit(X, y).save(tmp_path / "model.json")
    loaded = trees.load(tmp_path / "model.json")
    assert loaded.predict(X)[0] == loaded.fit(X, y).predict(X)[0] == "no"


def test_a_class_of_weight_zero_does_not_set_the_scale_of_the_others():
    X, y = load_breast_cancer(return_X_y=True)
    y[::3] = 2
    small, large = (
        trees.C45Classifier(class_weight={0: scale, 1: 2 * scale, 2: 0}).fit(X, y).tree_.nodes["weight"]
        for scale in (0.01, 50)
    )
    assert small[0] == pytest.approx((y < 2).sum())
    assert small == pytest.approx(large)
