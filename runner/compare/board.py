"""The leaderboard of one dataset: configurations on shared folds, each tested against the best."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from runner.compare.jobs import Job, grouped
from runner.compare.selection import Estimate, honest_estimate
from runner.compare.significance import DIGITS, LEVEL, corrected_t_test, holm
from runner.evaluation.metrics import Metric

FoldScores = dict[tuple[str, int, int], float]


@dataclass(frozen=True)
class Board:
    title: str
    metric: Metric
    table: pd.DataFrame  # one row a configuration, the best first
    n_folds: int
    estimate: Estimate | None


def build_board(title: str, jobs: Sequence[Job], keys: Sequence[str], metric: Metric) -> Board:
    """Rank the configurations, which `keys` tell apart. A job that was run twice counts once."""
    distinct = [same[0] for same in grouped(jobs, lambda job: (job.label(keys), job.folds_digest))]
    configurations = grouped(distinct, lambda job: job.label(keys))
    table = pd.DataFrame([_summary(repeats, keys, metric) for repeats in configurations])
    scored = table["score"].notna()
    scale = table["score"].abs().max() if metric.has_units and table["score"].any() else 1
    loss = (metric.sign * table["score"] / scale).round(DIGITS)
    table = table.assign(rank=loss.rank(method="min"), p_value=np.nan, p_holm=np.nan)
    table = table.sort_values(["rank", "n_leaves"], kind="stable")

    n_folds, estimate = 0, None
    if scored.any():
        best, *rest = [_fold_scores(configurations[i], metric) for i in table.index if scored[i]]
        n_folds = len(best)
        rivals = table.index[1 : 1 + len(rest)]
        folds = table["job"].iloc[0].folds
        test_to_train = folds["n_test"].sum() / folds["n_train"].sum()
        table.loc[rivals, "p_value"] = [_paired_test(best, other, test_to_train) for other in rest]
        table["p_holm"] = holm(table["p_value"])
        if rest:  # listed by size, not by score, so that breaking a tie cannot peek at left-out rows
            by_size = table[table["score"].notna()].sort_index().sort_values("n_leaves", kind="stable")
            estimate = honest_estimate([configurations[i] for i in by_size.index], metric)
    table = table.reset_index(drop=True)
    return Board(
        title, metric, with_verdicts(table, table["p_holm"] >= LEVEL, table["rank"]), n_folds, estimate
    )


def with_verdicts(table: pd.DataFrame, not_worse: pd.Series, loss: pd.Series) -> pd.DataFrame:
    """Mark the best, the smallest tree that is not significantly worse, and the Pareto front."""
    best = (table.index == 0) & table["score"].notna()
    tested = table["p_holm"].notna().any()
    candidates = table["n_leaves"][(best | not_worse) & tested]
    smallest = table.index == (candidates.idxmin() if tested else -1)
    pareto = pareto_front(table["n_leaves"].to_numpy(), loss.to_numpy())
    return table.assign(best=best, smallest_not_worse=smallest, pareto=pareto)


def pareto_front(size: NDArray, loss: NDArray) -> NDArray:
    """Which points no other point beats on one count while matching it on the other."""
    no_worse = (size[:, None] >= size) & (loss[:, None] >= loss)
    return ~(no_worse & ~no_worse.T).any(axis=1) & ~np.isnan(loss)


def _summary(repeats: Sequence[Job], keys: Sequence[str], metric: Metric) -> dict[str, object]:
    results = [job.metrics() for job in repeats]

    def mean(name: str) -> float:
        return float(np.array([result.get(name) for result in results], float).mean())

    first, score = repeats[0], mean(metric.name)
    folds = np.array([] if np.isnan(score) else [*_fold_scores(repeats, metric).values()])
    defined = folds[~np.isnan(folds)]
    return {
        "configuration": first.label(keys) or first.label(["algo", "prune"]),
        "score": score,
        "std": defined.std(ddof=1) if len(defined) > 1 else np.nan,
        "n_leaves": mean("n_leaves"),
        "fit_seconds": mean("fit_seconds") if np.isnan(score) else _typical_seconds(repeats),
        "job": first,
    }


def _typical_seconds(repeats: Sequence[Job]) -> float:
    """The median over folds, which the loading of code in a process's first fit does not move."""
    return float(np.median(np.concatenate([job.folds["fit_seconds"] for job in repeats])))


def _fold_scores(repeats: Sequence[Job], metric: Metric) -> FoldScores:
    return {
        (job.folds_digest, repeat, fold): score
        for job in repeats
        for repeat, fold, score in zip(
            job.folds["repeat"], job.folds["fold"], job.folds[metric.name], strict=True
        )
    }


def _paired_test(best: FoldScores, other: FoldScores, test_to_train: float) -> float:
    differences = np.array([best[fold] - other[fold] for fold in best if fold in other])
    return corrected_t_test(differences[~np.isnan(differences)], test_to_train)
