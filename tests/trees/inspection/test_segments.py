"""The ranked list of leaves, against the rows that each rule selects and SciPy's intervals."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import trees

COLUMNS = "node rule n share rate rate_low rate_high lift cumulative_share cumulative_recall"


def test_each_segment_is_what_its_rule_selects_in_training_and_test_rows(fitted, meets, gappy):
    model, X, y, weight = fitted
    later, signal = gappy(9, 200, "rgbkwx")
    later.loc[::5, "age"] = np.nan
    labels = signal if model.task == "regression" else (signal > 2.5).map({True: "bad", False: "good"})
    table = model.segments(X, y, weight, later, labels)
    assert " ".join(table) == f"{COLUMNS} test_n test_rate"
    assert (table["n"].sum(), table["test_n"].sum()) == pytest.approx((weight.sum(), 200))
    assert table["rate"].dropna().is_monotonic_decreasing
    assert table.iloc[-1][["cumulative_share", "cumulative_recall"]].tolist() == [1, 1]
    own, other = (part if model.task == "regression" else part == "bad" for part in (y, labels))
    for segment in table.iloc[:: len(table) // 15 + 1].itertuples():
        met, met_later = meets(segment.rule, X) * weight, meets(segment.rule, later)
        assert (met.sum(), met_later.sum()) == pytest.approx((segment.n, segment.test_n), abs=1e-3), (
            segment.rule
        )
        if segment.n:
            assert segment.rate == pytest.approx(met @ own / met.sum(), abs=1e-4)
            assert segment.lift == pytest.approx(segment.rate / np.average(own, weights=weight))
        if segment.test_n:
            assert segment.test_rate == pytest.approx(met_later @ other / met_later.sum(), abs=1e-4)


def test_the_trees_own_counts_give_the_training_rows(fitted):
    model, X, y, weight = fitted
    own, counted = (
        table.set_index("node").sort_index() for table in (model.segments(), model.segments(X, y, weight))
    )
    pd.testing.assert_frame_equal(own.loc[:, :"lift"], counted.loc[:, :"lift"], atol=1e-6)


def test_intervals_are_wilsons_and_students_and_a_weight_counts_as_rows():
    random = np.random.default_rng(0)
    x, weight = random.integers(0, 3, 60), random.integers(1, 4, 60)
    X, amount = x[:, None], 1e9 + random.normal(size=60) + x
    bad = (random.random(60) < x / 3) * 1
    for estimator, y in (trees.CARTClassifier, bad), (trees.CARTRegressor, amount):
        model = estimator(prune=None).fit(X, y, sample_weight=weight)
        for segment in model.segments(X, y, weight).itertuples():
            rows = np.repeat(y, weight * (model.apply(X) == segment.node))
            if y is bad:
                interval = stats.binomtest(rows.sum(), len(rows)).proportion_ci(method="wilson")
            else:
                interval = stats.ttest_1samp(rows, 0).confidence_interval()
            assert (segment.rate_low, segment.rate_high) == pytest.approx(tuple(interval), rel=0, abs=1e-6)


def test_rows_that_stop_leaves_without_rows_and_no_labels():
    model = trees.ID3Classifier().fit(pd.DataFrame({"x": list("aab")}), [0, 0, 1])
    rows = pd.DataFrame({"x": ["a", "c", None]})
    table = model.segments(rows, [0, 1, 2])
    assert table[["rule", "n"]].values.tolist() == [
        ["(x not in {a, b} or missing)", 2],
        ["x = a", 1],
        ["x = b", 0],
    ]
    np.testing.assert_array_equal(table["rate"], [0.5, 0, np.nan])
    unlabelled = model.segments(rows, max_rules=1)
    assert unlabelled["rule"].tolist() == ["x = b", "", ""]
    assert unlabelled[["rate", "lift", "cumulative_recall"]].isna().all(axis=None)
    assert model.segments(max_rules=0)["rule"].tolist() == ["", ""]


def test_three_classes_report_each_leafs_own_class():
    X, y = [[0], [0], [0], [1], [2], [2]], list("aabbcc")
    table = trees.CARTClassifier(prune=None).fit(X, y).segments(X, y)
    assert table[["class", "rate", "lift"]].values.tolist() == [["c", 1, 3], ["b", 1, 3], ["a", 2 / 3, 2]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"X": [[0]], "y": ["1"]}, "none of the model's classes"),
        ({"X": [[0]], "y": [0, 1]}, "one value for each"),
        ({"X": [[0], [1]], "y": [0, np.nan]}, "missing"),
        ({"X": np.empty((0, 1))}, "no rows"),
        ({"y_test": [0]}, "without X_test"),
        ({"max_rules": -1}, "max_rules"),
    ],
)
def test_bad_input_is_named(arguments, cause):
    with pytest.raises(trees.InputError, match=cause):
        trees.CARTClassifier(prune=None).fit([[0], [1]], [0, 1]).segments(**arguments)
