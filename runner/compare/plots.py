"""The comparison's plots, as SVG. A plotting library takes as long to load as several jobs to run."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import trees
from runner.artifacts.report.chart import GREY, Axis
from runner.compare.canvas import (
    CIRCLE,
    FRAME,
    INK,
    MARKERS,
    RING,
    Plot,
    axis_for,
    document,
    is_wide,
    text,
    text_width,
)
from runner.compare.contests import varying
from runner.compare.ranking import Ranking
from runner.compare.results import Result, rounded
from runner.evaluation.metrics import Metric

MOST_SERIES = len(trees.PALETTE)
MOST_BASELINES = 4
RANK_ROW, RANK_WIDTH = 20, 340  # pixels


def numeric_keys(jobs: Sequence[Result], keys: Sequence[str]) -> list[str]:
    """The keys that take two or more numbers, and otherwise only null."""
    found = []
    for key in keys:
        values = {job.value(key) for job in jobs} - {None, "null"}
        if len(values) > 1 and np.isfinite(pd.to_numeric(list(values), "coerce")).all():
            found.append(key)
    return found


def pareto_plot(table: pd.DataFrame, keys: Sequence[str], score_title: str) -> Plot:
    """Score against leaves. Trees that differ only in one number are joined, and a baseline is a level."""
    scored = table.dropna(subset="score")
    baselines = scored[scored["n_leaves"].isna()][:MOST_BASELINES]
    table = scored.dropna(subset="n_leaves").sort_values("n_leaves", kind="stable")
    jobs = list(table["job"])
    numbers = numeric_keys(jobs, keys)
    names = [key for key in varying(jobs, keys) if key not in numbers]
    joined = len(numbers) == 1
    while len({job.label(names) for job in jobs}) > MOST_SERIES:
        names, joined = names[:-1], False

    scores = [*table["score"], *baselines["score"]]
    plot = Plot(axis_for("leaves", table["n_leaves"].to_numpy()), Axis.linear(score_title, scores))
    series = table.groupby(np.array([job.label(names) for job in jobs]))
    for (label, rows), marker, colour in zip(series, cycle(MARKERS), trees.PALETTE, strict=False):
        if joined:
            plot.line(rows["n_leaves"], rows["score"], colour)
        plot.markers(rows["n_leaves"], rows["score"], marker, colour, rounded(label))
    front = table[table["pareto"]]
    plot.dashes(np.repeat(front["n_leaves"], 2)[1:], np.repeat(front["score"], 2)[:-1], GREY, "Pareto front")
    for row, colour in zip(baselines.itertuples(), (trees.PALETTE * 2)[len(series) :], strict=False):
        plot.dashes([plot.x.low, plot.x.high], row.score, colour, f"baseline: {rounded(row.configuration)}")
    for column, marker, name in (("best", RING, "best"), ("smallest_not_worse", FRAME, "smallest not worse")):
        for row in table[table[column]].itertuples():
            plot.markers(row.n_leaves, row.score, marker, INK, f"{name}: {rounded(row.configuration)}")
    return plot


def sweep_plot(table: pd.DataFrame, key: str, others: Sequence[str], metric: Metric) -> Plot:
    """Score against one swept number: a line for each setting of the rest, or all points if they are many."""
    table = table[[job.value(key) is not None for job in table["job"]]]
    jobs = list(table["job"])
    others = varying(jobs, others)
    values = pd.to_numeric([job.value(key) for job in jobs], "coerce").astype(float)  # null becomes NaN
    axis, x = _swept_axis(key, values)
    points = table[["score", "std"]].assign(x=x, null=np.isnan(values))
    series = points.groupby(np.array([job.label(others) for job in jobs]))
    scattered = len(series) > MOST_SERIES or len(series) == len(points)
    spread = points["std"].fillna(0) * (not scattered and len(series) <= 3)
    title = f"{metric.title} ± sd" if spread.any() else metric.title
    plot = Plot(axis, Axis.linear(title, [*(points["score"] - spread), *(points["score"] + spread)]))
    if scattered:
        plot.markers(points["x"], points["score"], CIRCLE, trees.PALETTE[0])
        return plot
    for (label, members), marker, colour in zip(series, cycle(MARKERS), trees.PALETTE, strict=False):
        means = members.groupby("x").mean().fillna(0)
        curve = means[means["null"] == 0]
        if len(curve):
            plot.line(curve.index, curve["score"], colour)
        if spread.any():
            plot.bars(means.index, means["score"] - means["std"], means["score"] + means["std"], colour)
        plot.markers(means.index, means["score"], marker, colour, rounded(label))
    return plot


def _swept_axis(key: str, values: NDArray) -> tuple[Axis, NDArray]:
    """The axis, and each value's place on it. null stands to the right; on a log axis, 0 to the left."""
    numbers = np.unique(values[~np.isnan(values)])
    positive = numbers[numbers > 0]
    if numbers[0] >= 0 and is_wide(positive):
        axis, step = axis_for(key, positive), (positive[-1] / positive[0]) ** 0.2
        zero, null, margin = positive[0] / step, positive[-1] * step, positive[-1] * step * 0.15
        if numbers[0] == 0:
            axis = replace(axis, low=0.85 * zero, ticks={zero: "0"} | axis.ticks)
            values = np.where(values == 0, zero, values)
    else:
        axis = axis_for(key, numbers)
        null, margin = numbers[-1] + 0.2 * np.ptp(numbers), 0.04 * np.ptp(numbers)
    if np.isnan(values).any():
        axis = replace(axis, high=null + margin, ticks=axis.ticks | {null: "null"})
    return axis, np.nan_to_num(values, nan=null)


def rank_plot(title: str, ranking: Ranking) -> str:
    """Mean ranks, the best on top. Bars on the right span configurations that no test tells apart."""
    table = ranking.table
    names = [textwrap.shorten(rounded(name), 90, placeholder=" …") for name in table["configuration"]]
    left = max(map(text_width, names)) + 16
    right, bottom = left + RANK_WIDTH, RANK_ROW * (len(table) + 0.5)
    axis = Axis.linear("", [1, len(table)], least_step=1)
    parts = []
    for tick, x in zip(axis.ticks.values(), axis.place(list(axis.ticks), left, right), strict=True):
        parts += [
            f'<path d="M{x:.1f} 6V{bottom}" stroke="#e8ebee"/>',
            text(x, bottom + 16, tick, 'text-anchor="middle"'),
        ]
    for row, (name, x) in enumerate(zip(names, axis.place(table["rank"], left, right), strict=True), 1):
        parts.append(text(left - 8, RANK_ROW * row + 4, name, 'text-anchor="end"'))
        parts.append(f'<path d="M{left:.1f} {RANK_ROW * row}H{right:.1f}" stroke="#e8ebee"/>')
        parts.append(f'<path d="M{x:.1f} {RANK_ROW * row}{CIRCLE}" fill="{trees.PALETTE[0]}"/>')
    cliques = ranking.cliques() if ranking.conclusive else []
    for number, (first, last) in enumerate(cliques, 1):
        span = f"M{right + 7 * number:.1f} {RANK_ROW * (first + 0.75)}V{RANK_ROW * (last + 1.25)}"
        parts.append(f'<path d="{span}" stroke="{INK}" stroke-width="3"/>')
    note = (
        "a bar spans those not significantly different" if ranking.conclusive else "too few datasets to test"
    )
    parts.append(text(right, bottom + 36, f"mean rank (1 is best); {note}", 'text-anchor="end"'))
    return document(title, "".join(parts), right + 7 * len(cliques) + 16, bottom + 46)
