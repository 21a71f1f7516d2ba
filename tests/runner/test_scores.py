import subprocess
import sys

import numpy as np
import pytest
from scipy.stats import ks_2samp
from sklearn import metrics

from runner.evaluation.metrics import check_metric, metric_for, metric_named, score
from runner.evaluation.outcomes import Outcomes
from trees import InputError


@pytest.mark.parametrize("k", [2, 5])
@pytest.mark.parametrize("seed", range(3))
def test_class_scores_equal_scikit_learn(k, seed):
    rng = np.random.default_rng(seed)
    leaves = np.vstack([rng.dirichlet(np.ones(k), 6), np.eye(k)])
    y, proba, w = (
        rng.integers(k, size=300),
        leaves[rng.integers(len(leaves), size=300)],
        rng.integers(4, size=300),
    )
    predicted = proba.argmax(axis=1)
    found = score(Outcomes(y, predicted, w.astype(float), k, proba))
    del found["lift"]
    labels, many = range(k == 2, k), np.repeat(np.arange(300), w)
    gaps = [ks_2samp(*(proba[many, c][side] for side in (y[many] == c, y[many] != c))) for c in labels]
    assert found == pytest.approx(
        {
            "ks": np.mean([gap.statistic for gap in gaps]),
            "average_precision": metrics.average_precision_score(
                y, proba[:, 1] if k == 2 else proba, sample_weight=w
            ),
            "brier": metrics.brier_score_loss(y, proba, sample_weight=w),
            "accuracy": metrics.accuracy_score(y, predicted, sample_weight=w),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted, sample_weight=w),
            "f1_macro": metrics.f1_score(y, predicted, average="macro", sample_weight=w),
            "roc_auc": metrics.roc_auc_score(
                y, proba[:, 1] if k == 2 else proba, multi_class="ovr", sample_weight=w
            ),
            "log_loss": metrics.log_loss(y, proba, sample_weight=w),
        }
    )


@pytest.mark.parametrize("k", [2, 3])
def test_scores_of_ranking_follow_the_positive_class(k):
    rng = np.random.default_rng(0)
    y, proba, w = rng.integers(k, size=99), rng.dirichlet(np.ones(k), 99), rng.random(99)
    found = score(Outcomes(y, proba.argmax(axis=1), w, k, proba, positive=0))
    expected = metrics.average_precision_score(y == 0, proba[:, 0], sample_weight=w)
    assert found["average_precision"] == pytest.approx(expected)
    assert found["ks"] == pytest.approx(
        np.abs(np.subtract(*metrics.roc_curve(y == 0, proba[:, 0], sample_weight=w)[:2])).max()
    )


def test_lift_takes_a_proportion_of_the_tied_rows_that_the_top_tenth_cuts_through():
    chance = np.repeat([0.9, 0.5, 0.1], [4, 16, 80])
    y = np.repeat([1, 1, 0, 1, 0], [4, 8, 8, 8, 72])
    found = score(Outcomes(y, y, np.ones(100), 2, np.column_stack([1 - chance, chance])))
    assert found["lift"] == pytest.approx((4 + 6 * 0.5) / 10 / 0.2)


def test_regression_scores_equal_scikit_learn():
    y, predicted, w = np.random.default_rng(0).random((3, 100))
    assert score(Outcomes(y, predicted, w)) == pytest.approx(
        {
            "rmse": metrics.root_mean_squared_error(y, predicted, sample_weight=w),
            "mae": metrics.mean_absolute_error(y, predicted, sample_weight=w),
            "r2": metrics.r2_score(y, predicted, sample_weight=w),
        }
    )


def test_undefined_scores_are_nan():
    ones, zeros = np.ones(3), np.zeros(3, int)
    assert np.isnan(score(Outcomes(zeros, zeros, ones, 2, np.tile([0.9, 0.1], (3, 1))))["roc_auc"])
    assert np.isnan(score(Outcomes(ones * 0.1, ones, ones))["r2"])
    without_probabilities = score(Outcomes(np.arange(3), zeros, ones, 3))
    assert np.isnan(without_probabilities["log_loss"])
    assert without_probabilities["accuracy"] == pytest.approx(1 / 3)


def test_huge_errors_do_not_overflow():
    assert score(Outcomes(np.array([1e200, -1e200]), np.zeros(2), np.ones(2)))["rmse"] == pytest.approx(1e200)


def test_every_scikit_learn_scorer_has_a_record_with_its_task():
    for name in metrics.get_scorer_names():
        is_regression = metrics.get_scorer(name)._score_func.__module__.endswith("_regression")
        assert metric_named(name).task == ("regression" if is_regression else "classification"), name
    assert metric_named("neg_mean_squared_error").has_units
    assert not metric_named("neg_mean_absolute_percentage_error").has_units
    assert metric_for("regression", "f1").name == "rmse"
    with pytest.raises(InputError, match="Did you mean matthews_corrcoef"):
        metric_named("mathews_corrcoef")


@pytest.mark.parametrize("positive", [0, 1])
def test_a_scorer_keeps_its_sign_and_follows_the_positive_class_and_weights(positive):
    rng = np.random.default_rng(0)
    y, proba, w = rng.integers(2, size=99), rng.dirichlet([1, 1], 99), rng.random(99)
    rows = Outcomes(y, proba.argmax(axis=1), w, 2, proba, positive)
    f1 = metrics.f1_score(y, rows.predicted, pos_label=positive, sample_weight=w)
    assert score(rows, "f1")["f1"] == pytest.approx(f1)
    found = score(rows, "neg_log_loss")
    assert found["neg_log_loss"] == pytest.approx(-found["log_loss"])


def test_a_scorer_that_cannot_score_the_table_is_refused():
    with pytest.raises(InputError, match=r"metric=f1 cannot score this table.*multiclass"):
        check_metric("f1", Outcomes(np.arange(3), np.arange(3), np.ones(3), 3, np.eye(3)))


def test_our_own_records_need_neither_pandas_nor_scikit_learn():
    code = (
        "import sys; from runner.evaluation.metrics import metric_named; metric_named('mae');"
        "sys.exit('pandas' in sys.modules or 'sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
