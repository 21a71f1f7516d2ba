"""Read new rows as the training rows were read: each column with its training type and spelling."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from runner.config.dataset import DatasetConfig, listed
from runner.data.cells import Cells, as_text, is_text
from runner.data.columns import SENTINEL_WORDS, Column, Spelling, tidy
from runner.data.numbers import read_numbers
from runner.data.phrases import count, some, suggestion
from trees import InputError


class Conformer:
    """Turns the batches of one source into tables for a model, and counts the cells that did not fit."""

    def __init__(self, model: Any, cells: Cells, config: DatasetConfig) -> None:
        reading = model.metadata_.get("reading", {})
        self.features = model.tree_.schema.features
        missing = listed(config.missing) + reading.get("missing", [])
        self.config = replace(config, missing=missing, usual_missing=reading.get("usual_missing", True))
        self.usual_mark = cells.decimal
        self.needed = {self.features[j].name: self.features[j] for j in model.tree_.used_columns}
        self.positions = self._locate(cells, reading, model.tree_.schema.named)
        self.levels = {name: Levels(feature.levels) for name, feature in self.needed.items()}
        saved = reading.get("spellings", {})
        self.spellings = {name: Spelling(**saved.get(name, {})) for name in self.needed}
        alike = cells.separator == reading.get("separator")  # so probably saved by the same program
        for spelling in self.spellings.values():
            spelling.decimal = (spelling.decimal or reading.get("decimal")) if alike else None
        self.misfits = Counter[str]()
        self.examples: dict[str, str] = {}

    def __call__(self, batch: pa.Table) -> pd.DataFrame:
        unused = np.full(len(batch), np.nan)
        columns = {feature.name: unused for feature in self.features}
        for name in self.needed:
            columns[name] = self._read(name, batch.column(self.positions[name]))
        return pd.DataFrame(columns, copy=False)

    def notes(self) -> list[str]:
        notes = []
        for name, n in self.misfits.items():
            kind = self.needed[name].kind
            what = "a level not seen in training" if kind == "category" else f"no {kind}, read as missing"
            notes.append(f"{name}: {count(n, 'cell')} with {what}, such as {self.examples[name][:40]!r}.")
        return notes

    def _locate(self, cells: Cells, reading: Mapping[str, Any], named: bool) -> dict[str, int]:
        names: Sequence[str] = cells.names
        features = [feature.name for feature in self.features]
        if not cells.header or not (named or set(self.needed) <= set(names)):
            trained = reading.get("columns", features)
            layouts = features, [name for name in trained if name != reading.get("target")], trained
            names = next((layout for layout in layouts if len(layout) == len(names)), ())
            if not names:
                raise InputError(
                    f"The table has no header and {count(len(cells.names), 'column')}, but the model "
                    f"takes {len(features)}: {some(features)}."
                )
        positions = {name: j for j, name in enumerate(names)}
        positions = {name: positions.get(name, positions.get(name.strip(), -1)) for name in self.needed}
        if absent := [name for name, j in positions.items() if j < 0]:
            close = suggestion(absent[0], [name for name in names if name not in features])
            if not set(features) & set(names):
                close += " If its first row is data, set dataset.header=false."
            raise InputError(f"The table lacks columns that the model needs: {some(absent, 20)}.{close}")
        return positions

    def _read(self, name: str, cells: pa.ChunkedArray) -> Any:
        kind = self.needed[name].kind
        if kind == "category":
            values, misfits = self.levels[name].match(cells, self.config, self.usual_mark or ".")
        else:
            column = Column(name, cells, self.config, self.usual_mark, self.spellings[name])
            values = column.numbers() if kind == "number" else column.dates()
            misfits = column.strays(values)
            if len(pc.unique(misfits)) > SENTINEL_WORDS and pd.isna(values).all():
                shown = some(misfits[:3].to_pylist())
                raise InputError(f"{name} held {kind}s in training, but now holds none: {shown}.")
        if len(misfits):
            self.misfits[name] += len(misfits)
            self.examples.setdefault(name, misfits[0].as_py())
        return values


class Levels:
    """A column's training levels, found again under the spellings that other formats give them."""

    def __init__(self, levels: Sequence[Any]) -> None:
        self.levels = levels

    @cached_property
    def by_text(self) -> dict[str, Any]:
        return {_folded(str(level)): level for level in self.levels} | {str(x): x for x in self.levels}

    @cached_property
    def by_number(self) -> dict[float, Any]:
        numbers = read_numbers(pa.array(map(str, self.levels), pa.string()))
        once = ~pd.Index(numbers).duplicated(keep=False) & (np.abs(numbers) < 2**53)
        return {numbers[i]: self.levels[i] for i in np.flatnonzero(once).tolist()}

    @cached_property
    def unseen(self) -> Any:
        """A value of the levels' type that is none of them."""
        numbers = [level for level in self.levels if not isinstance(level, str)]
        return 2 * max(map(abs, numbers)) + 2 if numbers else "\0"

    def match(self, cells: pa.ChunkedArray, config: DatasetConfig, mark: str) -> tuple[Any, pa.Array]:
        """The cells as levels, and those that are none."""
        text = as_text(cells)
        distinct = pc.unique(text)
        tidied = tidy(distinct, config)
        found = []
        numbers = read_numbers(tidied, mark)
        for cell, word, number in zip(distinct.to_pylist(), tidied.to_pylist(), numbers, strict=True):
            level = self.by_text.get(cell)
            if level is None and word is not None and not (word == "nan" and not is_text(cells)):
                level = self.by_text.get(word, self.by_text.get(_folded(word)))
                if level is None and number == number:
                    level = self.by_number.get(number)
                    if is_text(cells) and isinstance(level, str) and level.isdigit() and word.isdigit():
                        level = None  # as text, 10 is not 010
                level = self.unseen if level is None else level
            found.append(level)
        index = np.asarray(pc.index_in(text, distinct))
        strange = np.array([level == self.unseen for level in found], bool)
        codes, levels = pd.factorize(np.array(found, object))
        return pd.Categorical.from_codes(codes[index], levels), text.filter(strange[index])


def _folded(text: str) -> str:
    return text.lower() if text.lower() in ("true", "false") else unicodedata.normalize("NFC", text.strip())
