"""From a sweep's folder to its leaderboard.csv, ranks.csv, plots and comparison.html."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

import trees
from runner.artifacts.spreadsheet import write_csv
from runner.compare.board import Board, build_board
from runner.compare.findings import Section, describe_board, describe_ranking, mean_score_title
from runner.compare.jobs import Job, contests, grouped, model_keys, read_jobs, swept_keys
from runner.compare.page import comparison_page
from runner.compare.plots import numeric_keys, pareto_plot, rank_plot, sweep_plot
from runner.compare.ranking import Ranking, build_ranking
from runner.compare.terminal import print_sections
from runner.evaluation.metrics import metric_for

Plots = Iterator[tuple[str, Figure]]


def write_comparison(folder: Path, metric: str | None) -> list[Path]:
    jobs = read_jobs(folder)
    finished = [job for job in jobs if job.status == "FINISHED"]
    if not finished:
        return []
    for stale in [*folder.glob("plot-*.svg"), *folder.glob("ranks.csv")]:
        stale.unlink()

    boards: list[Board] = []
    rankings: list[Ranking] = []
    singles: list[Section] = []
    overall: list[Section] = []
    with matplotlib.rc_context({**trees.plot_style(), "svg.hashsalt": "gaintree"}):
        for of_task in grouped(finished, lambda job: job.task):
            keys, score = model_keys(of_task), metric_for(of_task[0].task, metric)
            found = [build_board(title, group, keys, score) for title, group in contests(of_task).items()]
            boards += found
            for variants in grouped(found, lambda board: board.table["job"][0].problem):
                for board in variants:
                    singles.append(describe_board(board))
                    _save(folder, singles[-1], _board_plots(board, keys))
                _save(folder, singles[-1], _sweep_plots(variants, swept_keys(of_task)))
            if ranking := build_ranking(found):
                rankings.append(ranking)
                overall.append(describe_ranking(ranking))
                _save(folder, overall[-1], _ranking_plots(overall[-1].title, ranking, keys))

    page = folder / "comparison.html"
    unfinished = [job for job in jobs if job not in finished]
    page.write_text(comparison_page(folder.resolve().name, overall + singles, unfinished), encoding="utf-8")
    tables = {folder / "leaderboard.csv": _leaderboard(boards, swept_keys(finished))}
    if rankings:
        tables[folder / "ranks.csv"] = _ranks(rankings)
    for path, table in tables.items():
        write_csv(table, path)
    print_sections(singles + overall, page)
    return [*tables, page, *(plot for section in overall + singles for plot in section.plots)]


def _board_plots(board: Board, keys: Sequence[str]) -> Plots:
    if board.table["score"].count() > 1:
        yield f"{board.title} leaves", pareto_plot(board.title, board.table, keys, board.metric.title)


def _sweep_plots(variants: Sequence[Board], keys: Sequence[str]) -> Plots:
    """One dataset's score against each swept number, be it of the tree, the data or the folds."""
    table = pd.concat([board.table for board in variants]).dropna(subset="score")
    jobs: list[Job] = list(table["job"])
    for key in numeric_keys(jobs, keys):
        name, others = jobs[0].dataset, [other for other in keys if other not in (key, "seed")]
        yield f"{name} by {key}", sweep_plot(name, table, key, others, variants[0].metric)


def _ranking_plots(title: str, ranking: Ranking, keys: Sequence[str]) -> Plots:
    task = ranking.metric.task
    yield f"{task} ranks", rank_plot(title, ranking)
    yield f"{task} leaves", pareto_plot(title, ranking.table, keys, mean_score_title(ranking.metric))


def _save(folder: Path, section: Section, plots: Plots) -> None:
    for name, figure in plots:
        stem = "plot-" + "-".join(re.findall(r"\w+", name))[:60]
        while (path := folder / f"{stem}.svg").exists():
            stem += "+"
        frame = figure.get_tightbbox().padded(0.1)  # "tight" would draw everything twice
        figure.savefig(path, bbox_inches=frame, metadata={"Date": None, "Creator": None})
        section.plots.append(path)


def _leaderboard(boards: Sequence[Board], keys: Sequence[str]) -> pd.DataFrame:
    frames = []
    for board in boards:
        table, jobs = board.table.drop(columns="job"), list(board.table["job"])
        honest = board.estimate or [None] * 3
        columns = {
            "dataset": board.title,
            "task": board.metric.task,
            "rank": table["rank"].astype("Int64"),
            "configuration": table["configuration"],
            "metric": board.metric.name,
            **{name: table[name] for name in table.columns.drop(["rank", "configuration"])},
            **dict(zip(("honest_score", "honest_low", "honest_high"), honest, strict=True)),
            "run_id": [job.run_id for job in jobs],
            "folder": [job.folder.name for job in jobs],
        }
        params = {key: [job.value(key) for job in jobs] for key in keys if key not in (*columns, "seed")}
        frames.append(pd.DataFrame(columns | params))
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
