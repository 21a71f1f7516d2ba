"""The leaderboard of one dataset: configurations on shared folds, each tested against the best."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from runner.compare.contests import Contest
from runner.compare.results import Result
from runner.compare.selection import Estimate, honest_estimate
from runner.compare.significance import DIGITS, LEVEL, corrected_t_test, holm
from runner.evaluation.metrics import Metric, metric_for


@dataclass(frozen=True)
class Board:
    title: str
    metric: Metric
    table: pd.DataFrame  # one row a configuration, the best first. A baseline has no n_leaves
    repeats: Sequence[Sequence[Result]]  # the jobs behind each row
    n_folds: int
    estimate: Estimate | None
    partial: bool

    def scores_on(self, rows: str) -> tuple[Metric, pd.Series]:
        """The final models' scores on the "test", "validation" or "train" rows; NaN where there is none."""
        metric = self.metric if rows == "test" else metric_for(self.metric.task, None)
        scores = [
            np.array([job.scores.get(f"{rows}_{metric.name}") for job in repeats], float).mean()
            for repeats in self.repeats
        ]
        return metric, pd.Series(scores)


def build_board(contest: Contest, keys: Sequence[str], metric: Metric) -> Board:
    """Rank the configurations, which `keys` tell apart."""
    configurations = contest.configurations
    by_fold = [_fold_scores(repeats, metric) for repeats in configurations]
    table = pd.DataFrame(
        [
            _summary(repeats, scores, keys, metric)
            for repeats, scores in zip(configurations, by_fold, strict=True)
        ]
    )
    scale = table["score"].abs().max() if metric.has_units and table["score"].any() else 1
    loss = (metric.sign * table["score"] / scale).round(DIGITS)
    table = table.assign(rank=loss.rank(method="min"), p_value=np.nan, p_holm=np.nan)
    table = table.sort_values(["rank", "n_leaves"], kind="stable")

    n_folds, estimate = 0, None
    scored = table[table["score"].notna()]
    if len(scored):
        best, *rivals = scored.index
        n_folds, folds = len(by_fold[best]), configurations[best][0].folds
        test_to_train = folds["n_test"].sum() / folds["n_train"].sum()
        differences = [by_fold[best] - by_fold[rival] for rival in rivals]
        table.loc[rivals, "p_value"] = [corrected_t_test(d[~np.isnan(d)], test_to_train) for d in differences]
        table["p_holm"] = holm(table["p_value"])
        if rivals:  # listed by size, not by score, so that breaking a tie cannot peek at left-out rows
            by_size = scored.sort_index().sort_values("n_leaves", kind="stable")
            estimate = honest_estimate([configurations[i] for i in by_size.index], metric)
    repeats = [configurations[i] for i in table.index]
    table = table.reset_index(drop=True)
    table = with_verdicts(table, table["p_holm"] >= LEVEL, table["rank"])
    return Board(contest.title, metric, table, repeats, n_folds, estimate, contest.partial)


def with_verdicts(table: pd.DataFrame, not_worse: pd.Series, loss: pd.Series) -> pd.DataFrame:
    """Mark the best, the smallest tree that is not significantly worse, and the trees' Pareto front."""
    best = (table.index == 0) & table["score"].notna()
    tested = table["p_holm"].notna().any()
    candidates = table["n_leaves"][(best | not_worse) & tested].dropna()
    smallest = table.index == (candidates.idxmin() if len(candidates) else -1)
    pareto = pareto_front(table["n_leaves"].to_numpy(), loss.to_numpy())
    return table.assign(best=best, smallest_not_worse=smallest, pareto=pareto)


def pareto_front(size: NDArray, loss: NDArray) -> NDArray:
    """Which points no other point beats on one count while matching it on the other."""
    no_worse = (size[:, None] >= size) & (loss[:, None] >= loss)
    return ~(no_worse & ~no_worse.T).any(axis=1) & ~np.isnan(loss + size)


def _summary(
    repeats: Sequence[Result], by_fold: NDArray, keys: Sequence[str], metric: Metric
) -> dict[str, object]:
    first, defined = repeats[0], by_fold[~np.isnan(by_fold)]
    leaves, seconds = (
        np.concatenate([job.typical(name) for job in repeats]) for name in ("n_leaves", "fit_seconds")
    )
    return {
        "configuration": first.label(keys) or first.label(["algo", "prune"]),
        "score": np.array([job.scores.get(metric.name) for job in repeats], float).mean(),
        "std": defined.std(ddof=1) if len(defined) > 1 else np.nan,
        "n_leaves": leaves.mean() if first.is_tree else np.nan,
        "fit_seconds": np.median(seconds),  # which the loading of code in a process's first fit does not move
        "job": first,
        "job_ids": " ".join(job.id for job in repeats),
    }


def _fold_scores(repeats: Sequence[Result], metric: Metric) -> NDArray:
    """A score for each fold, in the contest's order. Seeds that give the same folds are averaged."""
    by_digest: dict[str, list[NDArray]] = {}
    for job in repeats:
        scores = job.folds[metric.name] if metric.name in job.folds else np.full(len(job.folds), np.nan)
        by_digest.setdefault(job.folds_digest, []).append(np.asarray(scores, float))
    return np.concatenate([np.mean(by_digest[digest], axis=0) for digest in sorted(by_digest)])
