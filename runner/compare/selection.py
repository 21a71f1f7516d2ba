"""An honest score for picking the best configuration: bootstrap bias correction.

The winner's own score is too good, because the same predictions chose it. So resample the
out-of-fold predictions, choose a winner on the rows drawn, and score it on the rows left out.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from runner.compare.results import Result
from runner.evaluation.metrics import Metric

RESAMPLES = 1000
BLOCKS = 997  # larger tables are resampled in this many interleaved blocks, at a constant cost

ROW_SCORES = {
    "accuracy": lambda actual, predicted: actual == predicted,
    "rmse": lambda actual, predicted: (actual - predicted) ** 2,
    "mae": lambda actual, predicted: abs(actual - predicted),
}


class Estimate(NamedTuple):
    score: float
    low: float
    high: float


def honest_estimate(configurations: Sequence[Sequence[Result]], metric: Metric) -> Estimate | None:
    """The corrected score and its 95% interval. Ties go to the configuration listed first."""
    sums = np.stack([_block_sums(jobs, metric) for jobs in configurations], axis=-1)
    totals, weights = sums[:, sums[1].any(axis=1)]
    found = bias_corrected(totals, weights, metric.sign)
    return Estimate(*map(math.sqrt, found)) if found and metric.name == "rmse" else found


def bias_corrected(totals: NDArray, weights: NDArray, sign: int) -> Estimate | None:
    """The mean score of each resample's winner on the blocks that were not drawn.

    `totals` and `weights` are (blocks, configurations): summed scores, and the weight behind them.
    """
    n = len(totals)
    if n < 2:
        return None
    draws = np.random.default_rng(0).integers(n, size=(RESAMPLES, n)) + n * np.arange(RESAMPLES)[:, None]
    drawn = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)
    left = (drawn == 0).astype(float)
    with np.errstate(invalid="ignore"):
        in_bag, left_out = ((part @ totals) / (part @ weights) for part in (drawn, left))
        overall = totals.sum(axis=0) / weights.sum(axis=0)
    winners = np.nan_to_num(sign * in_bag, nan=np.inf).argmin(axis=1)
    scores = left_out[np.arange(RESAMPLES), winners]
    # Averaging the gap to the overall winner, whose mean is known, cancels most resampling noise.
    best = np.nanargmin(sign * overall)
    score = overall[best] + np.nanmean(scores - left_out[:, best])
    return Estimate(float(score), *np.nanquantile(scores, [0.025, 0.975]).tolist())


def _block_sums(jobs: Sequence[Result], metric: Metric) -> NDArray:
    """Summed scores and weights by block. All predictions for one row or group share a block."""
    if metric.name in ROW_SCORES:
        parts = [_row_scores(job, metric) for job in jobs]
        unit, score, weight = (np.concatenate(column) for column in zip(*parts, strict=True))
    else:  # no sum over rows gives this metric: resample the folds of one repeat, which share no row
        digest = min(job.folds_digest for job in jobs)
        folds = pd.concat(job.folds for job in jobs if job.folds_digest == digest)
        folds = folds[folds["repeat"] == folds["repeat"].min()].dropna(subset=metric.name)
        unit, score, weight = folds["fold"].to_numpy(), folds[metric.name].to_numpy(), np.ones(len(folds))
    return np.stack([np.bincount(unit % BLOCKS, amount, BLOCKS) for amount in (score * weight, weight)])


def _row_scores(job: Result, metric: Metric) -> tuple[NDArray, NDArray, NDArray]:
    unit = "fold" if job.cv == "time" else "row"  # neighbours in time are alike, so they stay together
    rows = job.predictions(unit, "group", "weight", "actual", "predicted")
    units = pd.factorize(rows["group"], sort=True)[0] if rows["group"].count() else rows[unit].to_numpy()
    score = ROW_SCORES[metric.name](rows["actual"], rows["predicted"])
    return units, score.to_numpy(float), rows["weight"].fillna(1).to_numpy()
