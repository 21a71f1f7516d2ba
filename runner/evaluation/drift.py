"""How far new rows have moved from the training rows: the population stability index (PSI).

    PSI = sum over bins of (new share - training share) * ln(new share / training share)

A column's training distribution is kept as JSON in the model, so that drift needs no training file.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtri

DECILES = np.arange(1, 10) / 10
SAMPLE = 20_000  # rows enough to place the deciles
MOST_LEVELS = 30  # the rarer levels share a bin with the unseen ones
WATCH, SHIFTED = 0.1, 0.25  # credit scoring's rule of thumb


class Stability(NamedTuple):
    psi: float
    verdict: str


def stability(training: np.ndarray, new: np.ndarray) -> Stability:
    """From the rows in each bin. A bin that is empty on one side only is given half a row there."""
    used = training + new > 0
    old, now = (np.where(rows > 0, rows, 0.5)[used] / rows.sum() for rows in (training, new))
    index = float((now - old) @ np.log(now / old))
    # Between two samples of one population, PSI is about chi-squared times (1/n + 1/m).
    by_chance = chdtri(max(used.sum() - 1, 1), 0.05) * (1 / training.sum() + 1 / new.sum())
    if index < WATCH:
        return Stability(index, "stable")
    return Stability(
        index, "within chance" if index < by_chance else "watch" if index < SHIFTED else "shifted"
    )


def leaf_stability(segments: pd.DataFrame, n_training: float, n_new: float) -> Stability:
    """Weights are scaled to the numbers of rows, since it is those that limit chance."""
    old, new = segments["n"].to_numpy(), segments["test_n"].to_numpy()
    return stability(old * (n_training / old.sum()), new * (n_new / new.sum()))


def score_stability(training: np.ndarray, new: np.ndarray) -> Stability:
    """For a model without leaves: of its predictions."""
    bins = _choose_bins(pd.Series(training))
    return stability(*(_rows_in(bins, pd.Series(values), None) for values in (training, new)))


def distributions(X: pd.DataFrame, names: Iterable[str], weight: np.ndarray | None) -> dict[str, Any]:
    """For each named column its bins, as `edges` or `levels`, and the `rows` in each."""
    found = {}
    for name in names:
        bins = _choose_bins(X[name])
        found[name] = bins | {"rows": _rows_in(bins, X[name], weight).tolist()}
    return found


def column_drift(training: Mapping[str, Any], X: pd.DataFrame, weight: np.ndarray | None) -> pd.DataFrame:
    """Each column's PSI and shares of missing values, the most shifted first."""
    lines = []
    for name, bins in training.items():
        old, new = np.array(bins["rows"]), _rows_in(bins, X[name], weight)
        lines.append((name, *stability(old, new), old[-1] / old.sum(), new[-1] / new.sum()))
    table = pd.DataFrame(lines, columns=["column", "psi", "verdict", "train_missing", "new_missing"])
    return table.sort_values("psi", ascending=False, kind="stable", ignore_index=True)


def _choose_bins(column: pd.Series) -> dict[str, list[Any]]:
    if column.dtype.kind not in "fM":
        return {"levels": column.value_counts().index[:MOST_LEVELS].tolist()}
    sample = np.sort(_numbers(column.iloc[:: len(column) // SAMPLE + 1]))
    known = sample[~np.isnan(sample)]
    return {
        "edges": np.unique(known[(DECILES * (len(known) - 1)).astype(int)]).tolist() if len(known) else []
    }


def _rows_in(bins: Mapping[str, Any], column: pd.Series, weight: np.ndarray | None) -> np.ndarray:
    """The rows up to each edge or at each level, then the other known ones, then the missing."""
    if weight is not None:
        weight = weight / weight[weight > 0].mean()  # so that half a row is small on any scale of weights
    if "levels" in bins:
        codes, levels = pd.factorize(column)
        place = {level: i for i, level in enumerate(bins["levels"])}
        bin_of = np.array([*(place.get(level, len(place)) for level in levels.tolist()), len(place) + 1])
        return np.bincount(bin_of[codes], weight, len(place) + 2)
    values, n_edges = _numbers(column), len(bins["edges"])
    above = np.isnan(values) * np.uint8(n_edges + 1)
    for edge in bins["edges"]:  # quicker than a search, for so few
        above += values > edge
    return np.bincount(above, weight, n_edges + 2)


def _numbers(column: pd.Series) -> np.ndarray:
    """Dates become seconds since 1970."""
    if column.dtype.kind == "M":
        return (column.to_numpy("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")
    return np.ascontiguousarray(column, float)
