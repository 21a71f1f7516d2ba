"""What the terminal shows after a run or an evaluation."""

from collections.abc import Sequence

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

import trees
from runner.artifacts import figures
from runner.artifacts.description import particulars, training_score
from runner.artifacts.listings import departures, drift_listing, gain_marks, scores_note
from runner.artifacts.results import Results
from runner.artifacts.selection import selection
from runner.console.cli import printable

SHOWN_COLUMNS = 8
SHOWN_SEGMENTS = 5
RULE_LENGTH = 240
SPLIT_LENGTH = 31
OUTRANKED = {  # why the chosen split need not top the table
    "lookahead": "Lookahead chose * for the subtree that it leads to, not for its own gain.",
    "c45": "C4.5 chose * because only columns with at least the average gain may compete.",
}


class Terminal:
    """Prints users' text as text."""

    def __init__(self) -> None:
        self.console = Console(markup=False, highlight=False, emoji=False)

    def heading(self, text: str) -> None:
        self.console.print("\n" + printable(text), style="bold", soft_wrap=True)

    def say(self, *lines: str) -> None:
        for line in lines:
            self.console.print(printable(line), soft_wrap=True)

    def table(
        self, heads: dict[str, bool], rows: Sequence[Sequence[str]], styles: Sequence[str] = ()
    ) -> None:
        """`heads` says of each column whether it holds numbers."""
        table = Table(
            box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="none", padding=(0, 0, 0, 1)
        )
        for head, numeric in heads.items():
            table.add_column(head, justify="right" if numeric else "left", no_wrap=numeric, overflow="fold")
        for row, style in zip(rows, styles or [""] * len(rows), strict=True):
            table.add_row(*(Text(printable(cell)) for cell in row), style=style)
        self.console.print(table)


def print_summary(results: Results) -> None:
    terminal = Terminal()
    _scores(terminal, results)
    terminal.say(*results.notes)
    if results.training is not None and results.model is not None:
        _root_splits(terminal, results.model)
        _tree(terminal, results, results.model)
    _segments(terminal, results)
    _drift(terminal, results)
    print()


def _scores(terminal: Terminal, results: Results) -> None:
    if not results.scored:
        unscored = "not cross-validated, so there is no estimate for new rows"
        terminal.heading(f"{results.title}: {scores_note(results) if results.later else unscored}")
        return
    first, *others = results.scored
    about = f"mean ± standard deviation of {results.n_folds} folds" if first.spread else first.name
    if results.classes is not None and results.positive is not None:
        about += f"; the positive class is {results.classes[results.positive]}"
    terminal.heading(f"{results.title}: {about}")
    columns = {results.noun: first.scores, "±": first.spread, results.baseline_name: first.baseline}
    columns = {head: values for head, values in columns.items() if values}
    columns |= {part.name: part.scores for part in others}
    rows = [
        [
            metric.name,
            *(figures.score(x[metric.name], 4) if metric.name in x else "" for x in columns.values()),
        ]
        for metric in results.shown_metrics()
    ]
    terminal.table({"": False} | dict.fromkeys(columns, True), rows)


def _root_splits(terminal: Terminal, model: trees.TreeModel) -> None:
    # A given split may also be its column's best.
    gains, criterion = model.gain_table(0).drop_duplicates(["feature", "split"]), model.tree_.criterion
    if not len(gains):
        return
    more = f", best {SHOWN_COLUMNS} of {len(gains):,}" if len(gains) > SHOWN_COLUMNS else ""
    impurity = f"{criterion.replace('gain_ratio', 'entropy')} {figures.score(gains.impurity.iloc[0], 4)}"
    terminal.heading(f"Splits compared at the root ({impurity}{more})")
    by = "gain_ratio" if criterion == "gain_ratio" else "gain"
    best = gains.sort_values(["chosen", by], ascending=False, kind="stable").head(SHOWN_COLUMNS)
    marks = gain_marks(best)
    signs = ["*" if chosen else "x" if mark else "" for chosen, mark in zip(best.chosen, marks, strict=True)]
    names = [trees.wording.plain(name) for name in best.feature]
    splits = [_short_split(split) for split in best.split]
    numbers = [
        [figures.score(x, 4) for x in best["gain"]],
        [f"{x:.4f}" for x in best["split_info"]],
        [figures.score(x, 4) for x in best["gain_ratio"]],
    ]
    heads = {
        "": False,
        "column": False,
        "split": False,
        "gain": True,
        "split\ninfo": True,
        "gain\nratio": True,
    }
    rows = list(zip(signs, names, splits, *numbers, strict=True))
    terminal.table(heads, rows, [{"*": "green", "x": "dim", "": ""}[sign] for sign in signs])
    terminal.say(*_why_chosen(model, best, by))
    terminal.say(
        *(
            f"x {name} was {mark}."
            for sign, name, mark in zip(signs, names, marks, strict=True)
            if sign == "x"
        )
    )


def _short_split(split: str) -> str:
    """Each side of a subset split is cut by itself, so that the two never read as one set."""
    sides = split.split("} | {")
    if len(split) <= SPLIT_LENGTH or len(sides) != 2:
        return trees.wording.clip(split, SPLIT_LENGTH)
    room = (SPLIT_LENGTH - len("{} | {}")) // 2
    left, right = (
        side if len(side) <= room else f"{side[: room - 1]}…" for side in (sides[0][1:], sides[1][:-1])
    )
    return f"{{{left}}} | {{{right}}}"


def _why_chosen(model: trees.TreeModel, best: pd.DataFrame, by: str) -> list[str]:
    chosen = best[best.chosen]
    if not len(chosen):
        return []
    shortfall = chosen.cost.iloc[0]
    if chosen.given.iloc[0]:
        cost = f"its {by.replace('_', ' ')} is {figures.score(shortfall, 4)} below the best"
        return [f"* was given in algo.start; {cost if shortfall > 1e-9 else 'no split is better'}."]
    return [OUTRANKED[model.algorithm]] if shortfall > 1e-9 and model.algorithm in OUTRANKED else []


def _tree(terminal: Terminal, results: Results, model: trees.TreeModel) -> None:
    size = f"{figures.count(model.get_n_leaves(), 'leaf', 'leaves')}, depth {model.get_depth()}"
    terminal.heading(f"The tree on all {results.metrics['n_rows']:,} rows: {size}, {training_score(results)}")
    terminal.say(model.export("text", max_depth=3, max_nodes=25, short=True).rstrip())
    terminal.say(*selection(model, results.tuned), *particulars(results))


def _segments(terminal: Terminal, results: Results) -> None:
    segments = results.segments
    if segments is None or len(segments) < 2 or (results.classes and results.positive is None):
        return
    terminal.heading(f"Top segments, by the {results.rate_name} in the training rows (in-sample)")
    rate = figures.figure if results.classes is None else figures.percent
    top = segments.head(SHOWN_SEGMENTS)
    for row, (side, chance) in zip(top.itertuples(), departures(top), strict=True):
        facts = f"{rate(row.rate)} in {figures.count(row.n, 'row')}, lift {figures.multiple(row.lift)}"
        if results.later:
            facts += f"; {results.later}: " + f"{rate(row.test_rate)} in " * figures.is_known(row.test_rate)
            facts += figures.count(row.test_n, "row") + f", {side} its interval ({chance})" * bool(side)
        terminal.say(f"[{row.node}] {facts}", f"    {trees.wording.clip(row.rule, RULE_LENGTH)}")
    if len(top) < len(segments):
        terminal.say(f"segments.csv has all {len(segments):,}.")


def _drift(terminal: Terminal, results: Results) -> None:
    listing = drift_listing(results, SHOWN_COLUMNS)
    if listing is None:
        return
    terminal.heading(f"Drift in the {results.later}")
    moved = [
        f"{name} {index} ({verdict})" for marked, (name, index, verdict, *_) in listing.lines() if marked
    ]
    terminal.say(listing.notes[0])
    if listing.marked:
        terminal.say(f"Columns that moved: {', '.join(moved)}." if moved else "No column has moved.")
