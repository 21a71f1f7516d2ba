"""A leaderboard or ranking in words and cells, the same for the terminal and the page."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from runner.compare.board import Board
from runner.compare.gallery import Card
from runner.compare.ranking import Ranking
from runner.compare.results import rounded
from runner.compare.significance import LEVEL
from runner.evaluation.metrics import Metric, metric_for


@dataclass(frozen=True)
class Section:
    title: str
    table: pd.DataFrame  # the numbers and verdicts, for the rows' configurations
    cells: dict[str, list[str]]  # the columns shown after the configuration
    findings: list[str]
    caution: str  # why no conclusion can be drawn, or ""
    method: str
    plots: dict[str, str] = field(default_factory=dict)  # SVG by name
    cards: list[Card] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [rounded(label) for label in self.table["configuration"]]

    @property
    def marks(self) -> list[str]:
        marks = []
        for row in self.table.itertuples():
            tied = not row.best and row.rank == self.table["rank"][0]
            words = {"best": row.best, "tie": tied, "smallest": row.smallest_not_worse and not row.best}
            marks.append(
                ", ".join(word for word, true in (words | {"baseline": not row.job.is_tree}).items() if true)
            )
        return marks

    @property
    def card_of_row(self) -> dict[int, Card]:
        return {row: card for card in self.cards for row in card.rows}

    def standing(self, row: int) -> str:
        """A row's score, and the size of the tree that is pictured."""
        name, scores = next(iter(self.cells.items()))
        return f"{name} {scores[row]}, {_leaves(self.table['job'][row].scores['n_leaves'])}"


def describe_board(board: Board, alone: bool = True) -> Section:
    """`alone` is false if the same table and target have other boards."""
    table, metric = board.table, board.metric
    best = table.iloc[0]
    digits = digits_for(metric, table["score"])
    cells = {
        metric.title: _column(table["score"], digits),
        "±": _column(table["std"], digits),
        **_size_and_time(table),
        "p": _p_values(table["p_holm"]),
        **_final_scores(board, "test", "test file"),
    }
    title = f"{board.title}: {metric.title} over {board.n_folds} fold{'s' * (board.n_folds != 1)}"
    method = (
        "Leaves are a mean over folds, and ± is the score's standard deviation. "
        "p: corrected resampled t-test against the best, with Holm."
    )
    if not board.n_folds:
        caution = f"No job has a cross-validated {metric.title}, so nothing is ranked."
        usual = metric_for(metric.task, None).name
        final = _final_scores(board, "train", f"train_{usual}")
        final |= _final_scores(board, "validation", f"validation_{usual}")
        return Section(board.title, table, final | cells, [], caution, "")

    def entry(row: pd.Series) -> str:
        return _entry(row, f"job {row['job'].folder.name}, {metric.title} {row['score']:{digits}}")

    findings = [f"Best: {entry(best)}.", *_smallest(table, entry)]
    if board.estimate:
        score, low, high = (f"{value:{digits}}" for value in board.estimate)
        findings.append(
            f"Honest {metric.title} of picking the best of these {table['score'].count()}: "
            f"{score} (95% interval {low} to {high})."
        )
        method += " The honest score corrects the winner's luck by resampling the out-of-fold predictions."
    if any(cells["test file"]):
        method += " The test file's score is the final model's, and plays no part in the ranking."
    untested = table["score"].count() > 1 and not table["p_holm"].count()
    caution = f"A test needs the {metric.title} of two folds or more: use cv=kfold." if untested else ""
    if not alone:
        caution = f"Jobs on other folds of this table are ranked apart. {caution}".strip()
    return Section(title, table, cells, findings + _baseline(board), caution, method)


def _final_scores(board: Board, rows: str, heading: str) -> dict[str, list[str]]:
    metric, scores = board.scores_on(rows)
    return {heading: _column(scores, digits_for(metric, scores))}


def _baseline(board: Board) -> list[str]:
    scores, usual = board.table["job"][0].scores, metric_for(board.metric.task, None)
    for metric in (board.metric, usual):
        if (score := scores.get(f"baseline_{metric.name}", metric.chance)) is not None:
            shown = f"{score:{digits_for(metric, pd.Series([score]))}}"
            return [f"Baseline: ignoring every column scores {metric.title} {shown}."]
    return []


def describe_ranking(ranking: Ranking) -> Section:
    table, metric, n = ranking.table, ranking.metric, ranking.n_datasets
    cells = {
        "rank": _column(table["rank"], ".2f"),
        mean_score_title(metric).removeprefix("mean "): _column(table["score"], ".4f"),
        **_size_and_time(table),
        "W/T/L": ["", *(f"{row.wins}/{row.ties}/{row.losses}" for row in table[1:].itertuples())],
        "p": _p_values(table["p_holm"]),
    }

    def entry(row: pd.Series) -> str:
        return _entry(row, f"mean rank {row['rank']:.2f}")

    findings = [f"Best mean rank: {entry(table.iloc[0])}."]
    friedman = f"Friedman's test (chi-squared {ranking.chi_squared:.2f}, p {_p_value(ranking.p_friedman)})"
    caution = ""
    if ranking.conclusive:
        found = "finds that the ranks differ" if ranking.p_friedman < LEVEL else "finds no difference"
        findings += [f"{friedman} {found}.", *_smallest(table, entry)]
    else:
        caution = (
            f"{n} datasets are too few to conclude anything: comparing {len(table)} configurations "
            f"takes at least {ranking.needed}. {friedman} is only a rough guide here."
        )
    if ranking.left_out:
        findings.append(f"Not ranked, for lack of a score on some dataset: {'; '.join(ranking.left_out)}.")
    method = (
        "Ranks and scores are means over datasets, leaves geometric means. "
        "W/T/L: datasets won, tied and lost against the best."
    )
    if ranking.conclusive:
        method += " p: Wilcoxon's signed-rank test against the best, with Holm over all pairs."
    return Section(f"Across {n} {metric.task} datasets", table, cells, findings, caution, method)


def mean_score_title(metric: Metric) -> str:
    return f"{metric.title} / best" if metric.has_units else f"mean {metric.title}"


def _smallest(table: pd.DataFrame, entry: Callable[[pd.Series], str]) -> list[str]:
    trees = table.dropna(subset=["score", "n_leaves"])
    if len(trees) and not trees["best"].any() and not trees["smallest_not_worse"].any():
        tested = "Every tree is significantly worse. " if trees["p_holm"].notna().all() else ""
        return [f"{tested}Best tree: {entry(trees.iloc[0])}."]
    return [
        "The best is also the smallest tree that is not significantly worse."
        if row["best"]
        else f"Smallest tree not significantly worse: {entry(row)}."
        for _, row in table[table["smallest_not_worse"]].iterrows()
    ]


def digits_for(metric: Metric, scores: pd.Series) -> str:
    """One format for a whole column, with four significant digits in its least value."""
    least = scores[scores != 0].abs().min()
    if not metric.has_units or np.isnan(least):
        return ".4f"
    return f",.{max(0, 3 - int(np.floor(np.log10(least))))}f" if 1e-4 <= least < 1e9 else ".3e"


def _size_and_time(table: pd.DataFrame) -> dict[str, list[str]]:
    whole = (table["n_leaves"].dropna() % 1 == 0).all()
    return {
        "leaves": _column(table["n_leaves"], ",.0f" if whole else ",.1f"),
        "fit s": _column(table["fit_seconds"], ".3f"),
    }


def _entry(row: pd.Series, standing: str) -> str:
    size = _leaves(row["n_leaves"]) if row["job"].is_tree else "a baseline"
    return f"{rounded(row['configuration'])} ({standing}, {size})"


def _leaves(count: float) -> str:
    shown = f"{count:,.1f}".removesuffix(".0")
    return f"{shown} {'leaf' if shown == '1' else 'leaves'}"


def _column(values: pd.Series, spec: str) -> list[str]:
    return ["" if np.isnan(value) else f"{value:{spec}}" for value in values]


def _p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _p_values(values: pd.Series) -> list[str]:
    return ["" if np.isnan(p) else _p_value(p) for p in values]
