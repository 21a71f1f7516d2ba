"""The tables that the report, the workbook and the terminal all show, each with the words that explain it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import trees
from runner.artifacts import figures
from runner.artifacts.results import Results

BEYOND = "beyond chance"
WORDED: dict[str, Callable[[Any], str]] = {
    "text": lambda text: text if isinstance(text, str) else "",
    "id": str,
    "rows": figures.amount,
    "percent": figures.percent,
    "multiple": figures.multiple,
    "number": figures.figure,
    "score": figures.score,
}


class Column(NamedTuple):
    heading: str
    kind: str  # a key of WORDED
    values: Sequence[Any]

    def words(self) -> list[str]:
        return [WORDED[self.kind](value) for value in self.values]


@dataclass(frozen=True)
class Listing:
    title: str
    notes: list[str]
    columns: list[Column]
    marked: Sequence[bool]  # the rows to draw the eye to

    def styles(self) -> list[str]:
        """Each column's class in a page."""
        return [
            "number" if column.kind != "text" else "wide" if column.heading in ("Rule", "Formula") else ""
            for column in self.columns
        ]

    def lines(self) -> list[tuple[bool, tuple[str, ...]]]:
        """Each row's mark and its cells in words."""
        cells = zip(*(column.words() for column in self.columns), strict=True)
        return list(zip(self.marked, cells, strict=True))


def segment_listing(results: Results, limit: int) -> Listing | None:
    """The first `limit` segments."""
    if results.segments is None:
        return None
    top = results.segments.head(limit)
    rate, kind = ("Mean", "number") if results.classes is None else ("Rate", "percent")
    layout = {
        "node": ("Node", "id"),
        "rule": ("Rule", "text"),
        "class": ("Class", "text"),
        "formula": ("Formula", "text"),
        "n": ("Training rows", "rows"),
        "share": ("Share of rows", "percent"),
        "rate": (f"In-sample {rate.lower()}", kind),
        "rate_low": ("Interval from", kind),
        "rate_high": ("Interval to", kind),
        "lift": ("Lift", "multiple"),
        "cumulative_share": ("Cumulative share", "percent"),
        "cumulative_recall": ("Cumulative recall", "percent"),
        "test_n": (results.later.replace("file", "rows").capitalize(), "rows"),
        "test_rate": (f"{rate} in {results.later}", kind),
    }
    if "class" in top:
        top = top.assign(**{"class": top["class"].map(trees.wording.plain)})
    columns = [
        Column(heading, kind, top[name].tolist())
        for name, (heading, kind) in layout.items()
        if name in top and results.segments[name].notna().any()
    ]
    notes = [
        f"One segment a leaf, by the {results.rate_name}, highest first. The {rate.lower()}, its 95% "
        "interval and the lift are in-sample: they come from the rows that shaped the tree, so they flatter."
    ]
    marked = [False] * len(top)
    if "test_outside" in top and results.segments["test_rate"].notna().any():
        marked, outside = top["test_outside"].tolist(), results.segments["test_outside"].sum()
        words = [f"{side}, {chance}" if side else "" for side, chance in departures(top)]
        columns.append(Column("Against interval", "text", words))
        beyond = sum(chance == BEYOND for _, chance in departures(results.segments))
        notes.append(
            f"Nothing was learned from the {results.later}. There, {outside:,} of {len(results.segments):,} "
            "segments fall outside their interval. With fewer rows that often happens by chance; "
            f"allowing for both samples' sizes, the gap is beyond chance in {beyond or 'none'}."
        )
    if len(top) < len(results.segments):
        notes.append(f"These are the first {len(top):,}; segments.csv has all {len(results.segments):,}.")
    return Listing("Segments", notes, columns, marked)


def departures(segments: pd.DataFrame) -> list[tuple[str, str]]:
    """For each segment whose later rate is outside its interval: on which side, and whether by chance.

    The difference of rates from n and m rows varies sqrt(1 + n / m) times as much as the first rate.
    """
    if "test_outside" not in segments:
        return [("", "")] * len(segments)
    gap = segments["test_rate"] - segments["rate"]
    edge = segments["rate_low"].where(gap < 0, segments["rate_high"])
    beyond = gap.abs() > (edge - segments["rate"]).abs() * np.sqrt(1 + segments["n"] / segments["test_n"])
    return [
        ("below" if lower else "above", BEYOND if far else "within chance") if outside else ("", "")
        for outside, lower, far in zip(segments["test_outside"], gap < 0, beyond, strict=True)
    ]


def drift_listing(results: Results, limit: int) -> Listing | None:
    """The stability of the leaves, and of the `limit` columns that moved most."""
    if results.drift is None:
        return None
    top = results.drift.head(limit)
    notes = [
        f"The population stability index (PSI) compares the {results.later} with the training rows. "
        "Under 0.1 is stable, and from 0.25 shifted, unless so few rows could give that by chance."
    ]
    if results.stability is not None:
        (index, verdict), what = results.stability, "predictions" if results.model is None else "leaves"
        notes.insert(0, f"PSI of the {what}: {figures.score(index)} ({verdict}).")
    if len(top) < len(results.drift):
        notes.append(f"These columns moved most; drift.csv has all {len(results.drift):,}.")
    columns = [
        Column("Column", "text", [trees.wording.plain(name) for name in top["column"]]),
        Column("PSI", "score", top["psi"].tolist()),
        Column("Verdict", "text", top["verdict"].tolist()),
        Column("Missing in training", "percent", top["train_missing"].tolist()),
        Column(f"Missing in {results.later}", "percent", top["new_missing"].tolist()),
    ]
    return Listing("Drift", notes, columns, top["verdict"].isin(["watch", "shifted"]).tolist())


def score_listing(results: Results) -> Listing:
    metrics = results.shown_metrics()

    def column(heading: str, values: Any) -> Column:
        return Column(heading, "score", [values.get(metric.name) for metric in metrics])

    columns = [Column("Score", "text", [metric.heading for metric in metrics])]
    for part in results.scored:
        columns.append(column(part.name.capitalize(), part.scores))
        if part.spread:
            columns.append(column("± across folds", part.spread))
        columns.append(column("Baseline", part.baseline))
    columns.append(Column("Better", "text", ["lower" if metric.sign > 0 else "higher" for metric in metrics]))
    return Listing("Scores", [scores_note(results)], columns, [False] * len(metrics))


def scores_note(results: Results) -> str:
    if not results.scored and results.later:
        return f"The {results.later} have no {trees.wording.plain(results.target)}, so there are no scores."
    if not results.scored:
        return (
            f"No rows were held out, so there is only the training score, which flatters the {results.noun}."
        )
    note = f"Scores are on rows that the {results.noun} did not learn from"
    if results.scored[0].spread:
        note += "; ± is the standard deviation across folds"
    note += f". The baseline always predicts the {results.baseline_name}."
    if results.classes is not None and results.positive is not None:
        note += f" The positive class is {trees.wording.plain(results.classes[results.positive])}."
    return note


def gain_marks(gains: pd.DataFrame) -> list[str]:
    """What became of each candidate in a gain table."""
    return [
        "given" if given else "chosen" if chosen else f"ruled out: {why}" if why else ""
        for given, chosen, why in zip(gains["given"], gains["chosen"], gains["ruled_out"], strict=True)
    ]


def gain_listing(gains: pd.DataFrame, limit: int) -> Listing:
    top = gains.head(limit)
    columns = [
        Column("Node", "id", top["node"].tolist()),
        Column("Column", "text", [trees.wording.plain(name) for name in top["feature"]]),
        Column("Split", "text", top["split"].tolist()),
        Column("Missing go", "text", top["missing"].tolist()),
        Column("Rows", "rows", top["n"].tolist()),
        Column("Impurity", "score", top["impurity"].tolist()),
        Column("Impurity after", "score", top["impurity_after"].tolist()),
        Column("Gain", "score", top["gain"].tolist()),
        Column("Split info", "score", top["split_info"].tolist()),
        Column("Gain ratio", "score", top["gain_ratio"].tolist()),
        Column("Below the best by", "score", top["cost"].tolist()),
        Column("Outcome", "text", gain_marks(top)),
    ]
    notes = ["Each column's best split at each node. The root is node 0."]
    if len(top) < len(gains):
        notes.append(f"These are the first {len(top):,} lines of gain_table.csv.")
    return Listing("Gain table", notes, columns, top["chosen"].tolist())
