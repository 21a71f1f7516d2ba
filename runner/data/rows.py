"""Further rows, read as the training rows were: a test or validation file, or one for a saved model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from runner.config.dataset import DatasetConfig, listed
from runner.data.columns import Column
from runner.data.conform import Levels, Training, open_for
from runner.data.gather import data_rows, gather
from runner.data.phrases import count, some
from runner.data.roles import check_finite, find_column, read_weight
from trees import InputError


@dataclass
class Rows:
    X: pd.DataFrame  # with the training columns, in their order
    y: pd.Series | None
    weight: np.ndarray | None
    source_rows: np.ndarray  # each row's position among the source's rows of data
    source: str
    notes: list[str]


def read_rows(model: Any, config: DatasetConfig) -> Rows:
    """The rows of `config.path` for a fitted model or a `Training`. Nothing is learned from them.

    `y` is None if the file has no labels; if it has some, rows without one are left out.
    `config.target` and `config.weight` name those columns where the file calls them otherwise.
    """
    with open_for(model, config) as conform:
        training, cells = conform.training, conform.cells
        table = gather(cells, conform.config, {name for name in cells.names if not conform.is_number(name)})
    mask = data_rows(table, cells, conform.known_levels())
    if not mask.any():
        raise InputError(f"{config.path} has no rows of data.")
    columns = [column if mask.all() else column.filter(mask) for column in table.values()]

    def find(key: str, trained: str | None) -> Column | None:
        given = [find_column(name, conform.names, f"dataset.{key}") for name in listed(getattr(config, key))]
        name = given[0] if given else trained
        return conform.column(name, columns[conform.names.index(name)]) if name in conform.names else None

    rows, y, notes = np.arange(mask.sum()), None, cells.notes
    if (target := find("target", training.target)) and (labels := _labels(target, training)).notna().any():
        rows, y = np.flatnonzero(labels.notna()), labels.dropna().reset_index(drop=True)
        y = y if training.classes is None else pd.Series(y.cat.categories.take(y.cat.codes), name=y.name)
        notes += target.notes
        if len(y) < len(labels):
            columns = [column.filter(labels.notna().to_numpy()) for column in columns]
            notes.append(f"Left out {count(len(labels) - len(y), 'row')} without a target.")
    weights = find("weight", training.reading.get("weight"))
    if not weights and training.reading.get("weight"):
        notes.append(f"There is no column {training.reading['weight']}, so the rows weigh the same.")
    X = conform.frame(columns)
    for name in training.needed:
        check_finite(name, X[name].to_numpy() if training.kinds[name] == "number" else np.empty(0), rows)
    notes = [f"Read {count(len(X), 'row')} from {config.path} ({', '.join(cells.how)}).", *notes]
    weight = read_weight(weights, rows) if weights else None
    return Rows(X, y, weight, rows, str(config.path), notes + conform.notes())


def _labels(column: Column, training: Training) -> pd.Series:
    if training.classes is None:
        values = column.read("number")
        check_finite(column.name, values, np.arange(len(values)))
        return pd.Series(values, name=training.target)
    labels, new = Levels(training.classes).match(column.cells, column.config, column.usual_mark or ".")
    if len(new):
        raise InputError(
            f"{column.name} has a class that the training rows lack: {some(new.unique().to_pylist())} "
            f"({count(len(new), 'row')}). The classes are {some(training.classes)}."
        )
    return pd.Series(labels, name=training.target)


def read_held_out(key: str, config: DatasetConfig, training: Training, others: dict[str, Any]) -> Rows:
    """The rows of `dataset.test` or `dataset.validation`, which must differ from those of `others`."""
    try:
        rows = read_rows(training, replace(config, target=None, weight=None))
    except InputError as error:
        raise InputError(f"dataset.{key}: {error}") from error
    if rows.y is None:
        raise InputError(
            f"dataset.{key}: {rows.source} has no values of the target, {training.target}. "
            "For rows without labels, use runner.predict or runner.evaluate."
        )
    for name, other in others.items():
        if other and len(other.y) == len(rows.y) and np.array_equal(_hashes(other), _hashes(rows)):
            raise InputError(
                f"dataset.{key}: {rows.source} is identical to the {name} rows, so it would test nothing."
            )
    return rows


def _hashes(rows: Any) -> np.ndarray:
    """Equal for the same rows in any order."""
    return np.sort(pd.util.hash_pandas_object(pd.concat([rows.X, rows.y], axis=1), index=False))
