"""Print the comparison, with long leaderboards cut to the rows that matter."""

from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from runner.compare.findings import Section
from runner.console.cli import printable

TOP = 12


def print_sections(sections: Sequence[Section], page: Path) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    for section in sections:
        console.print(printable(f"\n{section.title}"), style="bold")
        console.print(_table(section))
        for finding in section.findings:
            console.print(printable(finding))
        if section.caution:
            console.print(section.caution, style="yellow")
    console.print()
    for method in dict.fromkeys(section.method for section in sections if section.method):
        console.print(method, style="dim")
    console.print(printable(f"Comparison page: {page}"), soft_wrap=True)


def _table(section: Section) -> Table:
    cells = {name: column for name, column in section.cells.items() if any(column)}
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("configuration", overflow="fold")
    for name in cells:
        table.add_column(name, justify="right", no_wrap=True)
    table.add_column("")
    rows = list(zip(map(printable, section.names), *cells.values(), section.marks, strict=True))
    chosen = section.table["best"] | section.table["smallest_not_worse"]
    shown = [i for i in range(len(rows)) if i < TOP or chosen[i]]
    for i in shown:
        table.add_row(*rows[i], style="green" if chosen[i] else None)
    if hidden := len(section.table) - len(shown):
        table.add_row(f"and {hidden} more on the page", style="dim")
    return table
