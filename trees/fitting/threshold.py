"""Choose the probability from which the positive class is predicted."""

from dataclasses import replace

import numpy as np

from trees.fitting.result import Trial
from trees.fitting.settings import CUT_OFF_METRICS
from trees.tree.routing import estimates


def choose_threshold(trials: list[Trial], shrinkage: float, positive: int, metric: str) -> float:
    """The cut-off with the best score on the trials' held-out rows together."""
    probability, is_positive, weight = [], [], []
    for tree, held in trials:
        probability.append(estimates(replace(tree, shrinkage=shrinkage), held.X, 1)[:, positive])
        is_positive.append(held.klass[held.rows] == positive)
        weight.append(np.ones(len(held)) if held.sample_weight is None else held.sample_weight[held.rows])
    values, rank = np.unique(np.concatenate(probability).round(8), return_inverse=True)
    w, hit = np.concatenate(weight), np.concatenate(is_positive)

    # Cut-off i calls values[i:] positive; the last calls none so.
    missed, rejected = (np.append(0, np.bincount(rank, w * kind).cumsum()) for kind in (hit, ~hit))
    with np.errstate(invalid="ignore", divide="ignore"):
        score = np.nan_to_num(
            CUT_OFF_METRICS[metric](missed[-1] - missed, rejected[-1] - rejected, missed, rejected)
        )
    edges = np.concatenate([[0.0], values, [1.0]])
    best = np.flatnonzero(score >= score.max() - 1e-12)
    best = best[np.abs(edges[best] + edges[best + 1] - 1).argmin()]  # of equals, the nearest to a half
    return _short_between(edges[best], edges[best + 1])


def _short_between(low: float, high: float) -> float:
    """A number near the middle of (low, high) that is written with few digits."""
    middle = float(low + high) / 2
    close = (round(middle, digits) for digits in range(1, 10))
    return next((x for x in close if abs(x - middle) <= (high - low) / 4), middle)
