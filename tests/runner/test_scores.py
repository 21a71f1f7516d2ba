import numpy as np
import pytest
from sklearn import metrics

from runner.evaluation import metrics as scores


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
    assert scores.classification(y, predicted, proba, w.astype(float)) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, predicted, sample_weight=w),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted, sample_weight=w),
            "f1_macro": metrics.f1_score(y, predicted, average="macro", sample_weight=w),
            "roc_auc": metrics.roc_auc_score(
                y, proba[:, 1] if k == 2 else proba, multi_class="ovr", sample_weight=w
            ),
            "log_loss": metrics.log_loss(y, proba, sample_weight=w),
        }
    )


def test_regression_scores_equal_scikit_learn():
    y, predicted, w = np.random.default_rng(0).random((3, 100))
    assert scores.regression(y, predicted, w) == pytest.approx(
        {
            "rmse": metrics.root_mean_squared_error(y, predicted, sample_weight=w),
            "mae": metrics.mean_absolute_error(y, predicted, sample_weight=w),
            "r2": metrics.r2_score(y, predicted, sample_weight=w),
        }
    )


def test_undefined_scores_are_nan():
    ones = np.ones(3)
    one_class = scores.classification(np.zeros(3, int), np.zeros(3, int), np.tile([0.9, 0.1], (3, 1)), ones)
    assert np.isnan(one_class["roc_auc"])
    assert np.isnan(scores.regression(ones * 0.1, ones, ones)["r2"])


def test_huge_errors_do_not_overflow():
    assert scores.regression(np.array([1e200, -1e200]), np.zeros(2), np.ones(2))["rmse"] == pytest.approx(
        1e200
    )
