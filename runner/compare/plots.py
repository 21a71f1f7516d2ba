"""The comparison's plots. Draw and save them under `matplotlib.rc_context(trees.plot_style())`."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

import trees
from runner.compare.jobs import Job, rounded, varying
from runner.compare.ranking import Ranking
from runner.evaluation.metrics import Metric

MOST_SERIES = len(trees.PALETTE)
MARKERS = "os^DvP<X>p"
INK, GREY = "#1c2430", "#8a93a0"


def numeric_keys(jobs: Sequence[Job], keys: Sequence[str]) -> list[str]:
    """The keys that take two or more numbers, and otherwise only null. A seed is no quantity."""
    found = []
    for key in keys:
        values = {job.value(key) for job in jobs} - {None, "null"}
        if key != "seed" and len(values) > 1 and np.isfinite(pd.to_numeric(list(values), "coerce")).all():
            found.append(key)
    return found


def pareto_plot(title: str, table: pd.DataFrame, keys: Sequence[str], score_title: str) -> Figure:
    """Score against leaves. Configurations that differ only in one number are joined."""
    table = table.dropna(subset="score").sort_values("n_leaves", kind="stable")
    jobs = list(table["job"])
    numbers = numeric_keys(jobs, keys)
    names = [key for key in varying(jobs, keys) if key not in numbers]
    joined = len(numbers) == 1
    while len({job.label(names) for job in jobs}) > MOST_SERIES:
        names, joined = names[:-1], False

    figure, axes = _axes(title, "leaves", score_title)
    series = table.groupby(np.array([job.label(names) for job in jobs]))
    for (label, rows), marker in zip(series, MARKERS, strict=False):
        line = "-" if joined else ""
        axes.plot(
            rows["n_leaves"],
            rows["score"],
            marker=marker,
            ls=line,
            lw=1,
            ms=5,
            alpha=0.85,
            label=_wrap(label),
        )
    front = table[table["pareto"]]
    axes.step(
        front["n_leaves"], front["score"], "--", where="post", color=GREY, zorder=1, label="Pareto front"
    )
    for column, marker, size, name in (
        ("best", "o", 14, "best"),
        ("smallest_not_worse", "s", 17, "smallest not worse"),
    ):
        for row in table[table[column]].itertuples():
            label = _wrap(f"{name}: {row.configuration}")
            axes.plot(row.n_leaves, row.score, marker, ms=size, mfc="none", color=INK, label=label)
    _scale_x(axes, table["n_leaves"].to_numpy())
    _legend(axes)
    return figure


def sweep_plot(title: str, table: pd.DataFrame, key: str, others: Sequence[str], metric: Metric) -> Figure:
    """Score against one swept number: a line for each setting of the rest, or all points if they are many."""
    table = table[[job.value(key) is not None for job in table["job"]]]
    jobs = list(table["job"])
    others = varying(jobs, others)
    values = pd.to_numeric([job.value(key) for job in jobs], "coerce")  # null becomes NaN
    numbers = np.unique(values[~np.isnan(values)])
    figure, axes = _axes(title, key, metric.title)
    positive = numbers[numbers > 0]
    if numbers[0] >= 0 and _is_wide(positive):  # 0 has no place on a log axis, so it stands to the left
        numbers, step = positive, (positive[-1] / positive[0]) ** 0.2
        places = {"0": numbers[0] / step, "null": numbers[-1] * step}
    else:
        places = {"0": 0, "null": numbers[-1] + 0.2 * np.ptp(numbers)}
    _scale_x(axes, numbers)
    x = np.nan_to_num(np.where(values == 0, places["0"], values), nan=places["null"])
    points = table[["score", "std"]].assign(x=x)

    series = points.groupby(np.array([job.label(others) for job in jobs]))
    if len(series) > MOST_SERIES or len(series) == len(points):
        axes.plot(points["x"], points["score"], "o", ms=5, alpha=0.6)
    else:
        for (label, members), marker, colour in zip(series, MARKERS, trees.PALETTE, strict=False):
            means = members.groupby("x").mean()
            curve, null = means[means.index != places["null"]], means[means.index == places["null"]]
            style: dict[str, Any] = {"marker": marker, "color": colour, "ms": 5, "alpha": 0.85}
            axes.plot(curve["score"], lw=1.2, label=_wrap(label), **style)
            axes.plot(null["score"], **style)
            if len(series) <= 3:
                low, high = curve["score"] - curve["std"], curve["score"] + curve["std"]
                axes.fill_between(curve.index, low, high, color=colour, alpha=0.1, lw=0)
                axes.set_ylabel(f"{metric.title}, ± one standard deviation")
    if apart := {place: name for name, place in places.items() if place in x and place not in numbers}:
        ticks = {
            tick: _number(tick) for tick in axes.get_xticks() if numbers[0] <= tick <= numbers[-1]
        } | apart
        axes.set_xticks(list(ticks), ticks.values())
    _legend(axes)
    return figure


def rank_plot(title: str, ranking: Ranking) -> Figure:
    """Mean ranks, the best on top. Bars on the right span configurations that no test tells apart."""
    table = ranking.table
    k = len(table)
    cliques = ranking.cliques() if ranking.conclusive else []
    note = (
        "a bar spans those not significantly different" if ranking.conclusive else "too few datasets to test"
    )
    figure, axes = _axes(title, f"mean rank (1 is best); {note}", "", height=0.7 + 0.27 * k)
    axes.plot(table["rank"], range(k), "o")
    for position, (first, last) in enumerate(cliques):
        x = 1.02 + 0.02 * position
        span = [first - 0.25, last + 0.25]
        axes.plot([x, x], span, lw=3, color=INK, clip_on=False, transform=axes.get_yaxis_transform())
    axes.set_yticks(
        range(k), [textwrap.shorten(rounded(name), 90, placeholder=" …") for name in table["configuration"]]
    )
    axes.set(xlim=(0.8, k + 0.2), ylim=(k - 0.5, -0.5))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def _axes(title: str, x: str, y: str, height: float = 3.6) -> tuple[Figure, Axes]:
    figure = FigureCanvasSVG(Figure(figsize=(5.6, height), dpi=72)).figure
    axes = figure.add_subplot(xlabel=x, ylabel=y)
    axes.set_title(textwrap.fill(title, 60), loc="left", fontsize=11, y=1)
    axes.margins(0.06, 0.08)
    axes.grid(color="#e8ebee")
    axes.set_axisbelow(True)
    axes.yaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10]))
    axes.ticklabel_format(axis="y", useOffset=False)
    return figure, axes


def _is_wide(values: np.ndarray) -> bool:
    return bool(values.min() > 0 and values.max() > 15 * values.min())


def _scale_x(axes: Axes, values: np.ndarray) -> None:
    if _is_wide(values):
        axes.set_xscale("log")
        span = values.max() / values.min()
        axes.xaxis.set_major_locator(
            LogLocator(subs=(1, 2, 5) if span < 60 else (1, 3) if span < 600 else (1,))
        )
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        whole = bool((values % 1 == 0).all())
        axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: _number(value)))


def _number(value: float) -> str:
    return f"{value:,.6g}"


def _wrap(label: str) -> str:
    return textwrap.fill(rounded(label), 38, max_lines=4, placeholder=" …")


def _legend(axes: Axes) -> None:
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9, markerscale=0.8)
