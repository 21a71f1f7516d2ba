"""The significance tests behind a leaderboard. All p-values are two-sided."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

LEVEL = 0.05
DIGITS = 12  # scores that agree to this many decimals tie


def corrected_t_test(differences: NDArray, test_to_train: float) -> float:
    """Nadeau and Bengio's resampled t-test on paired fold scores.

    Training sets overlap, so the variance of the mean is (1/k + n_test/n_train) s^2, not s^2/k.
    """
    k = len(differences)
    if k < 2:
        return np.nan
    error = np.sqrt((1 / k + test_to_train) * differences.var(ddof=1))
    if error == 0:
        return float(not differences.any())
    return float(2 * special.stdtr(k - 1, -abs(differences.mean()) / error))


def holm(p_values: ArrayLike) -> NDArray:
    """Holm's step-down adjustment. NaN marks a test that could not be made and stays NaN."""
    p = np.asarray(p_values, float)
    made = np.count_nonzero(~np.isnan(p))
    order = np.argsort(p)[:made]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(made, 0, -1)).clip(max=1)
    return adjusted


def ranks(losses: NDArray) -> NDArray:
    """Rank along the last axis, 1 for the least; ties share their mean rank."""
    rounded = losses.round(DIGITS)
    others, own = rounded[..., None, :], rounded[..., None]
    return (others < own).sum(axis=-1) + ((others == own).sum(axis=-1) + 1) / 2


def friedman(rank_table: NDArray) -> tuple[float, float]:
    """Friedman's chi-squared and p-value, corrected for ties, from (datasets, configurations) ranks."""
    k = rank_table.shape[1]
    centred = rank_table - (k + 1) / 2
    if not centred.any():
        return 0.0, 1.0
    statistic = (k - 1) * (centred.sum(axis=0) ** 2).sum() / (centred**2).sum()
    return float(statistic), float(special.chdtrc(k - 1, statistic))


def wilcoxon(differences: NDArray) -> float:
    """The signed-rank test, exact even with tied ranks. Zero differences are left out.

    Trees often tie, and there SciPy must either enumerate every sign pattern or approximate.
    """
    differences = differences[differences.round(DIGITS) != 0]
    doubled = (2 * ranks(abs(differences))).astype(int)
    smaller = min(doubled[differences > 0].sum(), doubled[differences < 0].sum())
    chance = np.zeros(smaller + 1)  # of each rank sum up to the observed one, under random signs
    chance[0] = 1
    for rank in doubled:
        chance[rank:] += chance[:-rank]
        chance /= 2
    return min(1.0, 2 * float(chance.sum()))


def datasets_needed(n_pairs: int) -> int:
    """The fewest datasets on which a clean sweep, p = 2 / 2^n, survives Holm's correction."""
    return int(np.log2(2 * n_pairs / LEVEL)) + 1
