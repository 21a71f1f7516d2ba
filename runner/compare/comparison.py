"""From sweeps' folders to leaderboard.csv, ranks.csv, the tables, the plots and comparison.html."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from runner.artifacts.spreadsheet import write_csv
from runner.compare.board import Board, build_board
from runner.compare.contests import contests, grouped, model_keys, swept_keys
from runner.compare.findings import Section, describe_board, describe_ranking, mean_score_title
from runner.compare.gallery import build_gallery
from runner.compare.joining import join
from runner.compare.page import comparison_page
from runner.compare.plots import numeric_keys, pareto_plot, rank_plot, sweep_plot
from runner.compare.ranking import Ranking, build_ranking
from runner.compare.results import Result, read_results, relative
from runner.compare.tables import Grid, as_latex, as_markdown, build_grid
from runner.compare.terminal import print_sections
from runner.evaluation.metrics import Metric, metric_for
from runner.record import jobs_in
from runner.tracking import COMPARISON_FILES
from trees import replacing

Plots = Iterator[tuple[str, str]]  # a name, and the SVG


class Comparison:
    """What is found about some jobs, task by task, before any of it is written."""

    def __init__(self, jobs: Sequence[Result], metric: str | None) -> None:
        self.boards: list[Board] = []
        self.rankings: list[Ranking] = []
        self.grids: list[Grid] = []
        self.singles: list[Section] = []
        self.overall: list[Section] = []
        self.files: dict[str, str] = {}
        for of_task in grouped(jobs, lambda job: job.task):
            self._add_task(of_task, metric_for(of_task[0].task, metric))
        if self.grids:
            self.files |= {"table.tex": as_latex(self.grids), "table.md": as_markdown(self.grids)}

    def _add_task(self, jobs: Sequence[Result], metric: Metric) -> None:
        for job in jobs:
            job.add_score(metric)
        keys = model_keys(jobs)
        boards = [build_board(contest, keys, metric) for contest in contests(jobs)]
        self.boards += boards
        for variants in grouped(boards, lambda board: board.table["job"][0].problem):
            for board in variants:
                self.singles.append(describe_board(board, alone=len(variants) == 1))
                self.singles[-1].cards.extend(build_gallery(board, len(boards)))
                self._add_plots(self.singles[-1], _board_plots(board, keys))
            self._add_plots(self.singles[-1], _sweep_plots(variants, swept_keys(jobs)))
        ranking = build_ranking([board for board in boards if not board.partial])
        if ranking:
            self.rankings.append(ranking)
            self.overall.append(describe_ranking(ranking))
            self._add_plots(self.overall[-1], _ranking_plots(self.overall[-1].title, ranking, keys))
        if grid := build_grid(boards, ranking):
            self.grids.append(grid)

    def _add_plots(self, section: Section, plots: Plots) -> None:
        for name, svg in plots:
            stem = "plot-" + "-".join(re.findall(r"\w+", name))[:60]
            while f"{stem}.svg" in self.files:
                stem += "+"
            self.files[f"{stem}.svg"] = section.plots[stem] = svg


def write_comparison(sweeps: Sequence[Path], folder: Path, metric: str | None) -> list[Path]:
    jobs = [jobs_in(sweep) for sweep in sweeps]
    results = [read_results(of_sweep) for of_sweep in jobs]
    finished = join(results) if len(results) > 1 else results[0]
    if not finished:
        return []
    found = Comparison(finished, metric)
    unfinished = [job for of_sweep in jobs for job in of_sweep if job.status not in ("FINISHED", "REPLACED")]
    name = " and ".join(sweep.resolve().name for sweep in sweeps)
    found.files["comparison.html"] = comparison_page(name, folder, found.overall + found.singles, unfinished)
    tables = {"leaderboard.csv": _leaderboard(found.boards, swept_keys(finished), folder)}
    if found.rankings:
        tables["ranks.csv"] = _ranks(found.rankings)

    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        write_csv(table, folder / name)
    for name, content in found.files.items():
        with replacing(folder / name) as file:
            file.write(content.encode())
    written = [folder / name for name in (*tables, *found.files)]
    for stale in {path for pattern in COMPARISON_FILES for path in folder.glob(pattern)} - set(written):
        stale.unlink()
    print_sections(found.singles + found.overall, folder / "comparison.html")
    return written


def _board_plots(board: Board, keys: Sequence[str]) -> Plots:
    if board.table["score"].count() > 1 and board.table["pareto"].any():
        yield (
            f"{board.title} leaves",
            pareto_plot(board.table, keys, board.metric.title).document(board.title),
        )


def _sweep_plots(variants: Sequence[Board], keys: Sequence[str]) -> Plots:
    """One dataset's score against each swept number, be it of the tree, the data or the folds."""
    table = pd.concat([board.table for board in variants if not board.partial]).dropna(subset="score")
    jobs: list[Result] = list(table["job"])
    for key in numeric_keys(jobs, keys):
        name, others = jobs[0].dataset, [other for other in keys if other != key]
        yield f"{name} by {key}", sweep_plot(table, key, others, variants[0].metric).document(name)


def _ranking_plots(title: str, ranking: Ranking, keys: Sequence[str]) -> Plots:
    task = ranking.metric.task
    yield f"{task} ranks", rank_plot(title, ranking)
    if ranking.table["pareto"].any():
        yield (
            f"{task} leaves",
            pareto_plot(ranking.table, keys, mean_score_title(ranking.metric)).document(title),
        )


def _leaderboard(boards: Sequence[Board], keys: Sequence[str], folder: Path) -> pd.DataFrame:
    frames = []
    for board in boards:
        table, jobs = board.table, list(board.table["job"])
        honest = board.estimate or [None] * 3
        columns = {
            "dataset": board.title,
            "task": board.metric.task,
            "rank": table["rank"].astype("Int64"),
            "configuration": table["configuration"],
            "metric": board.metric.name,
            **{name: table[name] for name in table.columns.drop(["rank", "configuration", "job", "job_ids"])},
            **dict(zip(("honest_score", "honest_low", "honest_high"), honest, strict=True)),
            "test_score": board.scores_on("test")[1],
            "run_id": [job.run_id for job in jobs],
            "folder": [relative(job.folder, folder) for job in jobs],
        }
        if columns["test_score"].isna().all():
            del columns["test_score"]
        params = {key: [job.value(key) for job in jobs] for key in keys if key not in columns}
        frames.append(pd.DataFrame(columns | params | {"job_ids": table["job_ids"]}))
    return pd.concat(frames, ignore_index=True)


def _ranks(rankings: Sequence[Ranking]) -> pd.DataFrame:
    return pd.concat(
        ranking.table.drop(columns="job")
        .rename(columns={"rank": "mean_rank"})
        .assign(
            task=ranking.metric.task,
            metric=ranking.metric.name,
            n_datasets=ranking.n_datasets,
            friedman_chi2=ranking.chi_squared,
            friedman_p=ranking.p_friedman,
        )
        for ranking in rankings
    )
