"""Scores of predictions, defined as in scikit-learn. NaN stands for a score that is undefined.

They are computed here because scikit-learn's checks take longer than a small tree's fit.
"""

import numpy as np

NAN = float("nan")
ROW_AVERAGES = ("accuracy", "log_loss", "mae")  # meaningful in a fold of any size


def classification(
    y: np.ndarray, predicted: np.ndarray, proba: np.ndarray, w: np.ndarray
) -> dict[str, float]:
    """`y` and `predicted` are column numbers of `proba`; `w` holds the rows' weights."""
    k = proba.shape[1]
    actual, claimed = np.bincount(y, w, k), np.bincount(predicted, w, k)
    right = np.bincount(y, w * (y == predicted), k)
    present, seen = actual > 0, actual + claimed > 0
    areas = [roc_auc(y == label, proba[:, label], w) for label in np.flatnonzero(present)[k == 2 :]]
    tiny = np.finfo(float).eps
    return {
        "accuracy": right.sum() / actual.sum(),
        "balanced_accuracy": (right[present] / actual[present]).mean(),
        "f1_macro": (2 * right[seen] / (actual + claimed)[seen]).mean(),
        "roc_auc": float(np.mean(areas)) if areas else NAN,
        "log_loss": np.average(-np.log(proba[np.arange(len(y)), y].clip(tiny, 1 - tiny)), weights=w),
    }


def roc_auc(positive: np.ndarray, score: np.ndarray, w: np.ndarray) -> float:
    """The chance that a positive row outscores a negative one, counting a tie as half."""
    values = np.unique(score)  # few: about one for each leaf
    rank = np.searchsorted(values, score)
    ups, downs = np.bincount(rank, w * positive), np.bincount(rank, w * ~positive)
    pairs = ups.sum() * downs.sum()
    return ups @ (downs.cumsum() - downs / 2) / pairs if pairs else NAN


def regression(y: np.ndarray, predicted: np.ndarray, w: np.ndarray) -> dict[str, float]:
    error, deviation = y - predicted, y - np.average(y, weights=w)
    rmse = _root_mean_square(error, w)
    return {
        "rmse": rmse,
        "mae": np.average(np.abs(error), weights=w),
        "r2": 1 - (rmse / _root_mean_square(deviation, w)) ** 2 if np.ptp(y[w > 0]) else NAN,
    }


def _root_mean_square(x: np.ndarray, w: np.ndarray) -> float:
    scale = np.abs(x).max() or 1.0  # keeps the squares from overflowing
    return scale * np.sqrt(np.average((x / scale) ** 2, weights=w))
