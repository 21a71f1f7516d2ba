"""Read new rows as the training rows were read: each column with its training type and spelling."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise, product
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from runner.config.dataset import DatasetConfig, listed
from runner.data.cells import Cells, as_text, is_text
from runner.data.columns import SENTINEL_WORDS, Column, Spelling, check_options, tidy
from runner.data.files import open_cells
from runner.data.gather import data_rows
from runner.data.numbers import read_numbers
from runner.data.opened import USUAL_ENCODINGS
from runner.data.phrases import count, some, suggestion
from runner.data.summaries import LABEL_COLUMNS
from trees import InputError


@dataclass(frozen=True)
class Training:
    """What later rows must conform to."""

    reading: Mapping[str, Any]  # empty for a model from the library
    kinds: dict[str, str]  # of all features, in order
    levels: dict[str, Sequence[Any]]
    needed: list[str]
    target: str
    classes: list[Any] | None
    named: bool = True

    @classmethod
    def of(cls, model: Any) -> "Training":
        if isinstance(model, Training):
            return model
        tree, reading = model.tree_, model.metadata_.get("reading", {})
        features = tree.schema.features
        return cls(
            reading,
            kinds={feature.name: feature.kind for feature in features},
            levels={feature.name: feature.levels for feature in features if feature.kind == "category"},
            needed=[features[j].name for j in tree.used_columns],
            target=reading.get("target", tree.target),
            classes=model.classes_.tolist() if hasattr(model, "classes_") else None,
            named=tree.schema.named,
        )


class Conformer:
    """Turns the batches of one source into tables for a model, and counts the cells that did not fit."""

    def __init__(self, model: Any, cells: Cells, config: DatasetConfig) -> None:
        self.training, self.cells = Training.of(model), cells
        reading = self.training.reading
        missing = listed(config.missing) + reading.get("missing", [])
        self.config = replace(config, missing=missing, usual_missing=reading.get("usual_missing", True))
        self.names = self._training_names()
        self.positions = self._locate()
        self.levels = {name: Levels(levels) for name, levels in self.training.levels.items()}
        self.spellings: dict[str, Spelling] = {}
        self.misfits = Counter[str]()
        self.examples: dict[str, str] = {}

    def __call__(self, batch: pa.Table) -> pd.DataFrame:
        columns = dict.fromkeys(
            self.training.kinds, np.full(len(batch), 0.0 if self.cells.sparse else np.nan)
        )
        for name, j in self.positions.items():
            columns[name] = self._read(name, batch[j])
        return pd.DataFrame(columns, copy=False)

    def batches(self) -> Iterator[tuple[pa.Table, np.ndarray]]:
        """Each batch, with a mask that is false for its totals, notes and repeats of the header."""
        levels = self.known_levels()
        for batch, following in pairwise(chain(self.cells.batches, [None])):
            assert batch is not None
            columns = dict(zip(self.cells.names, batch.columns, strict=True))
            yield batch, data_rows(columns, self.cells, levels, following is None, keep_empty=True)

    def known_levels(self) -> dict[int, list[str]]:
        """The training levels of the columns in which a summary row may have its label."""
        levels = self.training.levels | {self.training.target: self.training.classes or ()}
        return {j: list(map(str, levels.get(name, ()))) for j, name in enumerate(self.names[:LABEL_COLUMNS])}

    def column(self, name: str, cells: pa.ChunkedArray) -> Column:
        if name not in self.spellings:
            reading = self.training.reading
            spelling = self.spellings[name] = Spelling(**reading.get("spellings", {}).get(name, {}))
            alike = self.cells.separator == reading.get("separator")  # so probably saved by the same program
            spelling.decimal = (spelling.decimal or reading.get("decimal")) if alike else None
        return Column(name, cells, self.config, self.cells.decimal, self.spellings[name])

    def notes(self) -> list[str]:
        notes = []
        for name, n in self.misfits.items():
            kind = self.training.kinds[name]
            what = "a level not seen in training" if kind == "category" else f"no {kind}, read as missing"
            notes.append(f"{name}: {count(n, 'cell')} with {what}, such as {self.examples[name][:40]!r}.")
        return notes

    def _training_names(self) -> list[str]:
        """What the source's columns were called in training. Without a header, their number tells."""
        training, names = self.training, self.cells.names
        if self.cells.header and (training.named or set(training.needed) <= set(names)):
            return names
        features = list(training.kinds)
        trained = training.reading.get("columns", features)
        for layout in features, [name for name in trained if name != training.target], trained:
            if len(layout) == len(names):
                return layout
        raise InputError(
            f"The table has no header and {count(len(names), 'column')}, but the model "
            f"takes {len(features)}: {some(features)}."
        )

    def _locate(self) -> dict[str, int]:
        features = self.training.kinds
        where = {name: j for j, name in enumerate(self.names)}
        positions = {name: where.get(name, where.get(name.strip(), -1)) for name in self.training.needed}
        absent = [name for name, j in positions.items() if j < 0]
        if self.cells.sparse and all(re.fullmatch(r"f\d+", name) for name in absent):
            return {name: j for name, j in positions.items() if j >= 0}
        if absent:
            close = suggestion(absent[0], [name for name in self.names if name not in features])
            if not features.keys() & where.keys():
                close += " If its first row is data, set dataset.header=false."
            raise InputError(f"The table lacks columns that the model needs: {some(absent, 20)}.{close}")
        return positions

    def _read(self, name: str, cells: pa.ChunkedArray) -> Any:
        kind = self.training.kinds[name]
        if kind == "category":
            values, misfits = self.levels[name].match(cells, self.config, self.cells.decimal or ".")
            self._refuse_garbled(name, misfits)
            if name in self.training.reading.get("ordered", {}):
                values = values.as_ordered()
                if self.config.ordered:
                    refuse_unlisted(name, misfits)
        else:
            column = self.column(name, cells)
            values = column.numbers() if kind == "number" else column.dates()
            misfits = column.strays(values)
            if len(pc.unique(misfits)) > SENTINEL_WORDS and pd.isna(values).all():
                shown = some(misfits[:3].to_pylist())
                raise InputError(f"{name} held {kind}s in training, but now holds none: {shown}.")
        if len(misfits):
            self.misfits[name] += len(misfits)
            self.examples.setdefault(name, misfits[0].as_py())
        return values

    def _refuse_garbled(self, name: str, unseen: pa.Array) -> None:
        """A word or two read well in several encodings: the GBK for 女 is also the UTF-8 for Ů."""
        if not self.cells.encoding:
            return
        for word, other in product(unseen[:1].to_pylist(), USUAL_ENCODINGS):
            meant = word.encode(self.cells.encoding, "backslashreplace").decode(other, "replace")
            if meant in self.levels[name].by_text:
                raise InputError(
                    f"{name} holds {word!r}, a garbled {meant!r}. Set dataset.encoding={other}, "
                    "or save the file as UTF-8."
                )


@contextmanager
def open_for(model: Any, config: DatasetConfig) -> Iterator[Conformer]:
    """Open `config.path` for a fitted model or a `Training`, whose names and levels help to read it."""
    check_options(config)
    training = Training.of(model)
    if config.header_rows is None and not training.reading.get("described"):
        config = replace(config, header_rows=1)  # so that a first row of odd cells is scored like any other
    with open_cells(config, {*training.kinds, training.target}) as cells:
        yield Conformer(training, cells, config)


def refuse_unlisted(name: str, strays: pa.Array) -> None:
    if len(strays):
        shown = some([repr(level) for level in strays.unique().to_pylist()])
        raise InputError(f"{name} holds {shown}, which dataset.ordered does not list.")


class Levels:
    """A column's training levels, found again under the spellings that other formats give them."""

    def __init__(self, levels: Sequence[Any]) -> None:
        self.levels = list(levels)

    @cached_property
    def by_text(self) -> dict[str, int]:
        spelt = {str(level): code for code, level in enumerate(self.levels)}
        return {_folded(text): code for text, code in spelt.items()} | spelt

    @cached_property
    def by_number(self) -> dict[float, int]:
        numbers = read_numbers(pa.array(map(str, self.levels), pa.string()))
        once = ~pd.Index(numbers).duplicated(keep=False) & (np.abs(numbers) < 2**53)
        return {numbers[code]: code for code in np.flatnonzero(once).tolist()}

    @cached_property
    def dtypes(self) -> tuple[pd.CategoricalDtype, pd.CategoricalDtype]:
        """The levels, and the same with one more of their type, which stands for all unseen ones."""
        numbers = [level for level in self.levels if not isinstance(level, str)]
        unseen = 2 * max(map(abs, numbers)) + 2 if numbers else "\0"
        return pd.CategoricalDtype(self.levels), pd.CategoricalDtype([*self.levels, unseen])

    def match(self, cells: pa.ChunkedArray, config: DatasetConfig, mark: str) -> tuple[Any, pa.Array]:
        """The cells as a Categorical of the levels, and the cells that are none of them."""
        text = as_text(cells)
        distinct = pc.unique(text)
        tidied = tidy(distinct, config)
        spellings = zip(distinct.to_pylist(), tidied.to_pylist(), read_numbers(tidied, mark), strict=True)
        found = np.array([self._code(*spelling, is_text(cells)) for spelling in spellings], np.int32)
        codes = found[np.asarray(pc.index_in(text, distinct))]
        unseen = codes == len(self.levels)
        return pd.Categorical.from_codes(codes, dtype=self.dtypes[bool(unseen.any())]), text.filter(unseen)

    def _code(self, cell: str, word: str | None, number: float, from_text: bool) -> int:
        """The level's position: -1 for a missing cell, and one past the last for an unseen one."""
        if cell in self.by_text:
            return self.by_text[cell]
        if word is None or (word == "nan" and not from_text):
            return -1
        code = self.by_text.get(word, self.by_text.get(_folded(word)))
        if code is None and number == number and (code := self.by_number.get(number)) is not None:
            level = self.levels[code]
            if from_text and word.isdigit() and isinstance(level, str) and level.isdigit():
                code = None  # as text, 10 is not 010
        return len(self.levels) if code is None else code


def _folded(text: str) -> str:
    return text.lower() if text.lower() in ("true", "false") else unicodedata.normalize("NFC", text.strip())
