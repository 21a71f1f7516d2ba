"""Load a dataset: cells -> rows with a target -> typed columns -> features, with an account of it all."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from runner.config.dataset import DatasetConfig, listed
from runner.data.cells import Cells
from runner.data.columns import Column, Spelling, check_options
from runner.data.gather import data_rows, gather
from runner.data.phrases import count
from runner.data.reading import Reading, remarks
from runner.data.roles import TASKS, check_default_target, find_column, is_identifier, read_target
from runner.data.sources import describe_source, open_source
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


def load_dataset(config: DatasetConfig, seed: int = 0, aside: Sequence[str] = ()) -> Dataset:
    check_options(config)
    if config.task not in (None, *TASKS):
        raise InputError(f"dataset.task={config.task} is unknown. Choose from: {', '.join(TASKS)}.")
    name, source = describe_source(config)
    with open_source(config, seed, listed(config.target)) as cells:
        loader = Loader(config, cells, aside, source)
    labels, task = loader.target()
    plain = labels.categories.take(labels.codes) if task == "classification" else labels
    y = pd.Series(plain, name=loader.reading.target)
    weight = loader.weight()
    steering = pd.DataFrame({key: loader.aside(column) for key, column in loader.set_aside.items()}, y.index)
    features = loader.features()
    pa.default_memory_pool().release_unused()
    digest = _digest([*features.items(), (y.name, labels), (task, weight), *steering.items()])
    X = pd.DataFrame(features, copy=False)
    return Dataset(name, X, y, weight, task, steering, loader.rows, digest, source, loader.reading)


class Loader:
    """Holds the cells, and lets go of each column once read. The target comes first: it picks the rows."""

    def __init__(self, config: DatasetConfig, cells: Cells, aside: Sequence[str], source: str) -> None:
        def named(key: str) -> list[str]:
            return [find_column(w, cells.names, f"dataset.{key}") for w in listed(getattr(config, key))]

        self.config, self.usual_mark = config, cells.decimal
        self.kinds: dict[str, str] = {}
        for key, kind in KIND_KEYS.items():
            for name in named(key):
                if self.kinds.setdefault(name, kind) != kind:
                    raise InputError(f"{name} is in more than one of dataset.{', '.join(KIND_KEYS)}.")
        self.keep, dropped, target, weight = map(named, ("keep", "drop", "target", "weight"))
        self.set_aside = {wanted: find_column(wanted, cells.names, "cv") for wanted in aside}
        self.columns = gather(cells, config, {*self.kinds, *target, *self.set_aside.values()})
        unnamed = {name for j, name in enumerate(cells.names) if name == f"col{j}"}
        for name in unnamed - {*target, *weight, *self.set_aside.values()}:
            if len(self.columns) > 1 and self.columns[name].null_count == len(self.columns[name]):
                del self.columns[name]  # a margin, or a trailing separator
        self.mask = data_rows(self.columns, cells)
        if not self.mask.any():
            raise InputError(f"{source} has no rows of data.")
        self.rows = np.arange(self.mask.sum())
        self.reading = Reading.begin(source, cells, config)
        self.reading.weight = next(iter(weight), None)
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
        if self.config.source == "file" and not listed(self.config.target):
            check_default_target(column.name, values, self.rows, len(labelled))
        self.mask[self.mask] = labelled
        reading.rows, reading.rows_without_target = len(values), len(labelled) - len(values)
        self._accept(column, values)
        if isinstance(values, pd.Categorical):
            reading.classes = len(values.categories)
        return values, reading.task

    def weight(self) -> np.ndarray | None:
        if self.reading.weight is None:
            return None
        column = self._column(self.reading.weight)
        weight = column.numbers()
        bad = ~(np.isfinite(weight) & (weight >= 0))
        if bad.any() or not weight.any():
            row = int(bad.argmax())
            raise InputError(
                f"The weights in {column.name} must be numbers of 0 or more, not all 0, but row "
                f"{self.rows[row] + 1} has {column.cells[row].as_py() or 'none'}."
            )
        return weight

    def aside(self, name: str) -> Any:
        """Groups or times. No cell may be lost, so one word makes all of them labels."""
        column = self._column(name)
        values = column.read(self.kinds.get(name))
        if isinstance(values, np.ndarray) and name not in self.kinds and len(column.strays(values)):
            return column.categories()
        self.reading.notes += column.notes
        return values

    def features(self) -> dict[str, Any]:
        reading, features = self.reading, {}
        names = [name for name in self.columns if name not in self.unused]
        for name in names:
            column = self._column(name)
            del self.columns[name]
            values = column.read(self.kinds.get(name))
            gaps = int(pd.isna(values).sum())
            if gaps == len(values):
                self._leave_out("as empty", name)
            elif len(names) > 1 and name not in self.keep and is_identifier(name, values, self.rows):
                self._leave_out("as identifiers (dataset.keep)", name)
                reading.notes += column.notes
            else:
                self._accept(column, values)
                features[name] = values
                reading.kinds[name] = {"f": "number", "M": "date"}.get(values.dtype.kind, "category")
                if gaps:
                    reading.missing_cells[name] = gaps
                if column.spelling not in (Spelling(), Spelling(".")):
                    reading.spellings[name] = column.spelling
        if not features:
            account = " ".join(reading.lines())
            raise InputError(f"No column is left to predict {reading.target} from. {account}")
        return features

    def _column(self, name: str) -> Column:
        cells = self.columns[name]
        return Column(
            name, cells if self.mask.all() else cells.filter(self.mask), self.config, self.usual_mark
        )

    def _accept(self, column: Column, values: Any) -> None:
        self.reading.notes += column.notes
        if isinstance(values, pd.Categorical):
            check_limit(len(values.categories), MAX_LEVELS, f"levels in {column.name}", "See dataset.drop.")
            self.reading.notes += remarks(column.name, values, self.config.usual_missing)
        elif values.dtype.kind == "f" and (infinite := np.isinf(values)).any():
            raise InputError(
                f"{column.name} has {count(infinite.sum(), 'infinite value')}, first in row "
                f"{self.rows[infinite.argmax()] + 1}. dataset.missing=[inf,-inf] reads them as missing."
            )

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
            digest.update(repr(values.categories.tolist()).encode())
            values = values.codes
        digest.update(np.ascontiguousarray(values).view(np.uint8).data)
    return digest.hexdigest()[:16]
