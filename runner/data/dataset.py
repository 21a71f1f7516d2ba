"""Load a dataset: cells -> rows with a target -> typed columns -> features, with an account of it all."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from runner.config.dataset import DatasetConfig, listed
from runner.data.cells import Cells
from runner.data.columns import FEW, Column, Spelling, check_options
from runner.data.conform import Levels, Training, refuse_unlisted
from runner.data.gather import data_rows, gather
from runner.data.phrases import some
from runner.data.reading import MOST_NOTES, Reading, remarks
from runner.data.roles import (
    ID_NAME,
    TASKS,
    check_default_target,
    check_finite,
    check_told_apart,
    find_column,
    is_identifier,
    named_columns,
    read_target,
    read_weight,
)
from runner.data.rows import Rows, read_rows
from runner.data.sources import describe_source, open_source, other_file
from trees import MAX_LEVELS, InputError, check_limit

KIND_KEYS = {"categorical": "category", "numeric": "number", "dates": "date"}


@dataclass
class Dataset:
    name: str
    X: pd.DataFrame
    y: pd.Series
    weight: np.ndarray | None
    task: str
    aside: pd.DataFrame  # columns that steer the folds, and are no features
    source_rows: np.ndarray  # each row's position among the source's rows of data
    digest: str
    source: str
    reading: Reading
    positive: Any = None  # the label of dataset.positive, as it is in y
    validation: Rows | None = None
    test: Rows | None = None


def load_dataset(config: DatasetConfig, seed: int = 0, aside: Sequence[str] = ()) -> Dataset:
    check_options(config)
    if config.task not in (None, *TASKS):
        raise InputError(f"dataset.task={config.task} is unknown. Choose from: {', '.join(TASKS)}.")
    name, source = describe_source(config)
    with open_source(config, seed, listed(config.target)) as cells:
        loader = Loader(config, cells, aside, source)
    labels, task = loader.target()
    weight = loader.weight()
    steering = pd.DataFrame(
        {key: loader.aside(name) for key, name in loader.set_aside.items()}, range(len(labels))
    )
    pa.default_memory_pool().release_unused()
    X = loader.features()
    plain = labels.categories.take(labels.codes) if task == "classification" else labels
    y = pd.Series(plain, name=loader.reading.target)
    pa.default_memory_pool().release_unused()
    digest = _digest([*X.items(), (y.name, labels), (task, weight), *steering.items()])
    dataset = Dataset(name, X, y, weight, task, steering, loader.rows, digest, source, loader.reading)
    classes = labels.categories.tolist() if task == "classification" else None
    dataset.positive = _positive(config, classes)
    for key in ("validation", "test"):
        if path := getattr(config, key):
            _hold_out(dataset, key, other_file(config, path), classes)
    return dataset


def _positive(config: DatasetConfig, classes: list[Any] | None) -> Any:
    if config.positive is None:
        return None
    if classes is None:
        raise InputError("dataset.positive names a class, but the task is regression (dataset.task).")
    found, strays = Levels(classes).match(pa.chunked_array([[str(config.positive)]]), config, ".")
    if len(strays) or found.isna().any():
        raise InputError(
            f"dataset.positive={config.positive} is no class. The classes are {some(classes, 20)}."
        )
    return classes[found.codes[0]]


def _hold_out(dataset: Dataset, key: str, config: DatasetConfig, classes: list[Any] | None) -> None:
    """Read `dataset.test` or `dataset.validation`, whose rows must differ from those read before."""
    reading, X = dataset.reading, dataset.X
    levels = {name: X[name].cat.categories.tolist() for name in X.select_dtypes("category")}
    training = Training(reading.to_json(), reading.kinds, levels, list(X), reading.target, classes)
    try:
        rows = read_rows(training, replace(config, target=None, weight=None), getattr(config, key))
    except InputError as error:
        raise InputError(f"dataset.{key}: {error}") from error
    if rows.y is None:
        raise InputError(
            f"dataset.{key}: {rows.source} has no values of the target, {training.target}. "
            "For rows without labels, use runner.predict or runner.evaluate."
        )
    for name, other in ("training", dataset), ("validation", dataset.validation):
        if other and len(other.X) == len(rows.X) and np.array_equal(_hashes(other), _hashes(rows)):
            raise InputError(
                f"dataset.{key}: {rows.source} is identical to the {name} rows, so it tests nothing."
            )
    setattr(dataset, key, rows)
    reading.held_out += [f"{key.capitalize()}: {note}" for note in rows.notes[:MOST_NOTES]]
    parts = [((dataset.digest, key), rows.weight), *rows.X.items(), (reading.target, rows.y)]
    dataset.digest = _digest(parts)


def _hashes(rows: Dataset | Rows) -> np.ndarray:
    """Equal for the same rows in any order."""
    return np.sort(pd.util.hash_pandas_object(pd.concat([rows.X, rows.y], axis=1), index=False))


class Loader:
    """Holds the cells, and lets go of each column once read. The target comes first: it picks the rows."""

    def __init__(self, config: DatasetConfig, cells: Cells, aside: Sequence[str], source: str) -> None:
        self.config, self.usual_mark, self.unnamed = config, cells.decimal, cells.names[: cells.unnamed]
        named = named_columns(config, cells)
        self.orders = dict(zip(named["ordered"], map(listed, (config.ordered or {}).values()), strict=True))
        self.kinds = dict.fromkeys(self.orders, "category")
        for key, kind in KIND_KEYS.items():
            for name in named[key]:
                if self.kinds.setdefault(name, kind) != kind:
                    raise InputError(
                        f"{name} is in more than one of dataset.{', '.join(KIND_KEYS)}, ordered."
                    )
        self.keep, dropped, target, weight = (named[key] for key in ("keep", "drop", "target", "weight"))
        self.set_aside = {wanted: find_column(wanted, cells.names, "cv") for wanted in aside}
        self.columns = gather(
            cells, config, {*self.kinds, *(target or cells.names[-1:]), *self.set_aside.values()}
        )
        unnamed = {name for j, name in enumerate(cells.names) if name == f"col{j}"}
        for name in unnamed - {*target, *weight, *self.set_aside.values()}:
            if len(self.columns) > 1 and self.columns[name].null_count == len(self.columns[name]):
                del self.columns[name]  # a margin, or a trailing separator
        self.mask = data_rows(self.columns, cells)
        if not self.mask.any():
            raise InputError(f"{source} has no rows of data.")
        self.reading = Reading.begin(source, cells, config)
        self.reading.weight = next(iter(weight), None)
        self.default_target = not target
        self.reading.target = target[0] if target else list(self.columns)[-1]
        others = {"dataset.drop": dropped, "dataset.weight": weight, "cv": self.set_aside.values()}
        for key, names in others.items():
            if self.reading.target in names:
                raise InputError(f"{self.reading.target} is the target (dataset.target), but {key} names it.")
        self.unused = {self.reading.target, *dropped, *weight, *self.set_aside.values()}
        self._leave_out("as asked", *dropped)
        self._leave_out("to form the folds", *self.set_aside.values())

    def target(self) -> tuple[Any, str]:
        reading = self.reading
        column = self._column(reading.target)
        values, reading.task = read_target(column, self.config.task, self.kinds.get(column.name))
        labelled = ~pd.isna(values)
        if not labelled.any():
            raise InputError(f"The target {column.name} has no values. Name another with dataset.target.")
        self.rows, values = np.flatnonzero(labelled), values[labelled]
        if self.config.source in ("file", "sql") and self.default_target:
            check_default_target(column.name, values, self.rows, len(labelled))
        self.mask[self.mask] = labelled
        reading.rows, reading.rows_without_target = len(values), len(labelled) - len(values)
        self._accept(column, values)
        if isinstance(values, pd.Categorical):
            reading.classes = len(values.categories)
            if reading.classes > FEW and not self.config.task and column.name not in self.kinds:
                check_told_apart(column)
        return values, reading.task

    def weight(self) -> np.ndarray | None:
        name = self.reading.weight
        return None if name is None else read_weight(self._column(name), self.rows)

    def aside(self, name: str) -> Any:
        """Groups or times. No cell may be lost, so one word makes all of them labels."""
        column = self._column(name)
        values = column.read(self.kinds.get(name))
        if isinstance(values, np.ndarray) and name not in self.kinds and len(column.strays(values)):
            return column.categories()
        self.reading.notes += column.notes
        return values

    def features(self) -> pd.DataFrame:
        """Numbers go into one block, which takes memory as it fills. `trees.Table` needs no copy of it."""
        reading, features = self.reading, {}
        names = [name for name in self.columns if name not in self.unused]
        block, filled = np.empty((len(self.rows), len(names)), order="F"), 0
        for name in names:
            column = self._column(name)
            del self.columns[name]
            values = self._ordered(column) if name in self.orders else column.read(self.kinds.get(name))
            gaps = int(pd.isna(values).sum())
            chosen, first = name in self.keep or name in self.orders, name == reading.columns[0]
            identifier = not chosen and is_identifier(name, values, self.rows, first, name in self.unnamed)
            if identifier and name not in self.kinds and not ID_NAME.search(name):
                check_told_apart(column, tolerated=0.5)
            if gaps == len(values):
                self._leave_out("as empty", name)
            elif identifier and len(names) > 1:
                self._leave_out("as identifiers (dataset.keep)", name)
                reading.notes += column.notes
            else:
                self._accept(column, values)
                if values.dtype.kind == "f":
                    block[:, filled] = values
                    values, filled = block[:, filled], filled + 1
                features[name] = values
                reading.kinds[name] = {"f": "number", "M": "date"}.get(values.dtype.kind, "category")
                if gaps:
                    reading.missing_cells[name] = gaps
        if not features:
            account = " ".join(reading.lines())
            raise InputError(f"No column is left to predict {reading.target} from. {account}")
        if filled == len(features):
            return pd.DataFrame(block[:, :filled], columns=list(features), copy=False)
        return pd.DataFrame(features, copy=False)

    def _ordered(self, column: Column) -> pd.Categorical:
        given = pa.chunked_array([self.orders[column.name]], pa.string())
        levels = Column(column.name, given, DatasetConfig(usual_missing=False)).categories()
        if len(levels.categories) < max(len(levels), 2):
            raise InputError(f"dataset.ordered must list two or more levels of {column.name}, once each.")
        values, strays = Levels(levels.tolist()).match(column.cells, self.config, self.usual_mark or ".")
        refuse_unlisted(column.name, strays)
        self.reading.ordered[column.name] = levels.tolist()
        return values.as_ordered()

    def _column(self, name: str) -> Column:
        cells = self.columns[name]
        return Column(
            name, cells if self.mask.all() else cells.filter(self.mask), self.config, self.usual_mark
        )

    def _accept(self, column: Column, values: Any) -> None:
        self.reading.notes += column.notes
        if column.spelling not in (Spelling(), Spelling(".")):
            self.reading.spellings[column.name] = column.spelling
        if isinstance(values, pd.Categorical):
            check_limit(len(values.categories), MAX_LEVELS, f"levels in {column.name}", "See dataset.drop.")
            self.reading.notes += remarks(column.name, values, self.config.usual_missing)
        elif values.dtype.kind == "f":
            check_finite(column.name, values, self.rows)
            if max(np.nanmax(values), -np.nanmin(values)) >= 2**53:
                check_told_apart(column)

    def _leave_out(self, reason: str, *names: str) -> None:
        if names:
            self.reading.left_out.setdefault(reason, []).extend(names)


def _digest(columns: list[tuple[Any, Any]]) -> str:
    """A hash of names and values, the same for every format and spelling of one table."""
    digest = hashlib.sha256()
    for name, values in columns:
        digest.update(repr(name).encode())
        if values is None:
            continue
        if values.dtype.kind not in "fM":
            values = pd.Categorical(values)
            digest.update(repr(values.categories.tolist()).encode() + b"<" * values.ordered)
            values = values.codes
        digest.update(np.ascontiguousarray(values).view(np.uint8).data)
    return digest.hexdigest()[:16]
