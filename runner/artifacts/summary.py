"""What the terminal shows after one run."""

from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from runner.record import Job

if TYPE_CHECKING:
    import pandas as pd

    from runner.evaluation.cross_validation import Evaluation

SHOWN_COLUMNS = 8
OUTRANKED = {  # why the chosen split need not top the table
    "lookahead": "Lookahead chose * for the subtree that it leads to, not for its own gain.",
    "c45": "C4.5 chose * because only columns with at least the average gain may compete.",
}


def print_summary(job: Job, result: "Evaluation") -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    metrics = result.metrics

    def heading(text: str) -> None:
        console.print("\n" + text, style="bold", soft_wrap=True)

    if result.trials:
        folds = len(result.trials)
        heading(
            f"{job.name}: " + (f"mean ± standard deviation of {folds} folds" if folds > 1 else "test rows")
        )
        console.print(_scores(job, result))
    else:
        heading(f"{job.name}: not cross-validated, so there is no estimate for new rows")
    for note in result.notes:
        console.print(note, soft_wrap=True)

    if "n_leaves" not in metrics:
        return
    gains, criterion = result.model.gain_table(0), result.model.tree_.criterion
    if len(gains):
        more = f", best {SHOWN_COLUMNS} of {len(gains):,} columns" if len(gains) > SHOWN_COLUMNS else ""
        impurity = f"{criterion.replace('gain_ratio', 'entropy')} {_number(gains.impurity.iloc[0])}"
        heading(f"Splits compared at the root ({impurity}{more})")
        by = "gain_ratio" if criterion == "gain_ratio" else "gain"
        console.print(_gains(gains, by))
        if (gains[by][gains.chosen] < gains[by].max() - 1e-9).any():
            console.print(OUTRANKED.get(result.model.algorithm, ""), soft_wrap=True)

    train = next(name for name in metrics if name.startswith("train_"))
    facts = [
        f"{metrics['n_leaves']:,} {'leaf' if metrics['n_leaves'] == 1 else 'leaves'}",
        f"depth {metrics['depth']}",
    ]
    if result.model.alpha_ is not None:
        facts.append(f"alpha {result.model.alpha_:.4g}")
    facts.append(f"training {train.removeprefix('train_')} {_number(metrics[train])}")
    heading(f"The tree on all {metrics['n_rows']:,} rows: {', '.join(facts)}")
    console.print(result.model.export("text", max_depth=3, max_nodes=25, short=True).rstrip(), soft_wrap=True)
    print()


def _scores(job: Job, result: "Evaluation") -> Table:
    table = _table([""], ["tree", "±", "mean" if job.task == "regression" else "majority class"])
    for name, value in result.metrics.items():
        if f"{name}_std" in result.metrics:
            is_mean = len(result.trials) > 1 and name not in result.pooled
            spread = _number(result.metrics[f"{name}_std"]) if is_mean else ""
            table.add_row(name, _number(value), spread, _number(result.baseline[name]))
    return table


def _gains(gains: "pd.DataFrame", by: str) -> Table:
    table = _table(["", "column", "split"], ["gain", "split\ninfo", "gain\nratio"])
    best = gains.sort_values(["chosen", by], ascending=False, kind="stable").head(SHOWN_COLUMNS)
    for row in best.itertuples():
        split = Text(row.split)
        split.truncate(28, overflow="ellipsis")
        numbers = map(_number, (row.gain, row.split_info, row.gain_ratio))
        table.add_row("*" * row.chosen, row.feature, split, *numbers, style="green" if row.chosen else None)
    return table


def _table(words: list[str], numbers: list[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="none")
    for name in words:
        table.add_column(name)
    for name in numbers:
        table.add_column(name, justify="right", no_wrap=True)
    return table


def _number(x: float) -> str:
    if abs(x) >= 1000:
        return f"{x:,.0f}" if abs(x) < 1e12 else f"{x:.3e}"
    return f"{x:.4f}" if x == 0 or abs(x) >= 1e-4 else f"{x:.2e}"
