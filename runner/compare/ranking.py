"""Rank configurations across datasets: Friedman's test, then Wilcoxon's on every pair, with Holm."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from runner.compare.board import Board, with_verdicts
from runner.compare.significance import DIGITS, LEVEL, datasets_needed, friedman, holm, ranks, wilcoxon
from runner.evaluation.metrics import LESS_IS_BETTER, Metric


@dataclass(frozen=True)
class Ranking:
    metric: Metric
    table: pd.DataFrame  # one row a configuration, the best mean rank first
    n_datasets: int
    needed: int  # datasets, before any pair could differ significantly
    chi_squared: float
    p_friedman: float
    p_pairs: NDArray  # Holm-adjusted, in the table's order; NaN when there are too few datasets
    left_out: list[str]  # configurations without a score on every dataset

    @property
    def conclusive(self) -> bool:
        return self.n_datasets >= self.needed

    @property
    def differs(self) -> NDArray:
        """Which pairs differ significantly. None does unless Friedman's test finds a difference."""
        return (self.p_pairs < LEVEL) & (self.p_friedman < LEVEL)

    def cliques(self) -> list[tuple[int, int]]:
        """The first and last row of each longest run in which no two configurations differ."""
        differs, found, last = self.differs, [], 0
        for first in range(len(differs)):
            reach = max(first, last)
            while reach + 1 < len(differs) and not differs[first : reach + 1, reach + 1].any():
                reach += 1
            if reach > max(first, last):
                found.append((first, reach))
            last = reach
        return found


def build_ranking(boards: Sequence[Board]) -> Ranking | None:
    """Rank the boards of one task. Boards on the same data are averaged, since they are not independent."""
    metric = boards[0].metric
    rows = pd.concat([board.table.assign(title=board.title) for board in boards], ignore_index=True)
    scored = rows.dropna(subset="score")
    kept = scored[scored.groupby("configuration")["title"].transform("size") == scored["title"].nunique()]
    kept = kept.assign(problem=[job.problem for job in kept["job"]])
    if min(kept["problem"].nunique(), kept["configuration"].nunique()) < 2:
        return None

    scores = kept.pivot_table("score", "problem", "configuration", sort=False)
    values = scores.to_numpy()
    relative = _relative(abs(values)) if metric.has_units else values  # scikit-learn negates its errors
    sign = LESS_IS_BETTER if metric.has_units else metric.sign
    rank_table = ranks(sign * relative)
    by_configuration = kept.groupby("configuration", sort=False)
    table = pd.DataFrame(
        {
            "configuration": scores.columns,
            "rank": rank_table.mean(axis=0),
            "score": _geometric_mean(relative) if metric.has_units else values.mean(axis=0),
            "n_leaves": by_configuration["n_leaves"].agg(_geometric_mean)[scores.columns].to_numpy(),
            "fit_seconds": by_configuration["fit_seconds"].mean()[scores.columns].to_numpy(),
            "job": by_configuration["job"].first()[scores.columns].to_numpy(),
        }
    ).sort_values(["rank", "n_leaves"], kind="stable")
    losses = sign * (np.log(relative) if metric.has_units else values)[:, table.index]

    n, k = losses.shape
    needed = datasets_needed(k * (k - 1) // 2)
    p_pairs = _pairwise(losses) if n >= needed else np.full((k, k), np.nan)
    chi_squared, p_friedman = friedman(rank_table)
    lead = np.sign((losses - losses[:, :1]).round(DIGITS))
    table = table.reset_index(drop=True).assign(
        wins=(lead < 0).sum(axis=0),
        ties=(lead == 0).sum(axis=0),
        losses=(lead > 0).sum(axis=0),
        p_holm=p_pairs[0],
    )
    not_worse = (table["p_holm"] >= LEVEL) | (p_friedman >= LEVEL)
    table = with_verdicts(table, not_worse, (sign * table["score"]).round(DIGITS))
    left_out = [name for name in rows["configuration"].unique() if name not in scores.columns]
    return Ranking(metric, table, n, needed, chi_squared, p_friedman, p_pairs, left_out)


def _relative(errors: NDArray) -> NDArray:
    """Each error as a multiple of its dataset's least. An exact fit counts as a tiny error."""
    errors = np.maximum(errors, 1e-6 * errors.max(axis=1, keepdims=True) + np.finfo(float).tiny)
    return errors / errors.min(axis=1, keepdims=True)


def _geometric_mean(values: NDArray) -> NDArray:
    return np.exp(np.log(np.asarray(values)).mean(axis=0))


def _pairwise(losses: NDArray) -> NDArray:
    k = losses.shape[1]
    first, second = np.triu_indices(k, 1)
    p = np.full((k, k), np.nan)
    p[first, second] = p[second, first] = holm(
        [wilcoxon(losses[:, i] - losses[:, j]) for i, j in zip(first, second, strict=True)]
    )
    return p
