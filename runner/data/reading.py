"""The account of how a table was read: shown with each run, and saved with the model."""

import unicodedata
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import pandas as pd

from runner.config.dataset import DatasetConfig, listed
from runner.data.cells import NOT_A_NUMBER, Cells
from runner.data.columns import MARKS, Spelling
from runner.data.phrases import count, some

MOST_NOTES = 12
KIND_WORDS = {"number": "Numeric", "date": "Dates", "category": "Categorical"}


@dataclass
class Reading:
    source: str
    how: list[str]
    columns: list[str]  # all that the source has
    header: bool
    described: bool
    separator: str | None
    decimal: str | None
    missing: list[str]
    usual_missing: bool
    rows: int = 0
    target: str = ""
    task: str = ""
    classes: int = 0
    weight: str | None = None
    kinds: dict[str, str] = field(default_factory=dict)  # of the features
    spellings: dict[str, Spelling] = field(default_factory=dict)
    ordered: dict[str, list[Any]] = field(default_factory=dict)  # levels, lowest first
    missing_cells: dict[str, int] = field(default_factory=dict)
    left_out: dict[str, list[str]] = field(default_factory=dict)  # columns, by the reason
    rows_without_target: int = 0
    notes: list[str] = field(default_factory=list)
    held_out: list[str] = field(default_factory=list)  # how the test and validation files were read

    @classmethod
    def begin(cls, source: str, cells: Cells, config: DatasetConfig) -> Self:
        decimal = MARKS.get(config.decimal or "", cells.decimal)
        how = cells.how + ["decimal comma"] * (decimal == ",") if config.source == "file" else []
        layout = cells.names, cells.header, len(cells.headings) > 1, cells.separator, decimal
        return cls(source, how, *layout, listed(config.missing), config.usual_missing, notes=cells.notes)

    def lines(self) -> list[str]:
        how = f" ({', '.join(self.how)})" if self.how else ""
        classes = f", {count(self.classes, 'class')}" if self.classes else ""
        weight = f" Weights: {self.weight}." if self.weight else ""
        lines = [
            f"Read {count(self.rows, 'row')} from {self.source}{how}.",
            f"Target: {self.target} ({self.task}{classes}).{weight}",
        ]
        for kind, word in KIND_WORDS.items():
            if names := [name for name, its in self.kinds.items() if its == kind]:
                lines.append(f"{word} ({len(names):,}): {some(names)}.")
        lines += [f"Ordered: {name} ({' < '.join(map(str, them))})." for name, them in self.ordered.items()]
        gaps = [f"{name} {n:,}" for name, n in self.missing_cells.items()]
        total = sum(self.missing_cells.values())
        lines.append(f"Missing cells: {total:,} ({some(gaps)})." if gaps else "Missing cells: none.")
        if self.rows_without_target:
            lines.append(f"Left out {count(self.rows_without_target, 'row')} without a target.")
        lines += [f"Left out {reason}: {some(names, 20)}." for reason, names in self.left_out.items()]
        more = len(self.notes) - MOST_NOTES
        lines += self.notes[:MOST_NOTES] + [f"{count(more, 'more note')} in model.json."] * (more > 0)
        return lines + self.held_out

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def remarks(name: str, values: pd.Categorical, usual_missing: bool) -> list[str]:
    """Levels that were kept as they are spelt, but may be slips."""
    if values.ordered or values.categories.dtype.kind in "ib":
        return []
    found, forms = [], dict[str, list[str]]()
    for level in values.categories.tolist():
        if level.lower() in NOT_A_NUMBER and len(level) > 1 and level != "none" and usual_missing:
            found.append(f"{name}: {level!r} is read as a category, not as missing (dataset.missing).")
        plain = "".join(unicodedata.normalize("NFKC", level).casefold().split()).rstrip(".")
        forms.setdefault(plain, []).append(level)
    if twins := [" and ".join(map(repr, levels)) for levels in forms.values() if len(levels) > 1]:
        found.insert(0, f"{name}: {some(twins)} differ only in form, but are read as separate categories.")
    return found[:3]
