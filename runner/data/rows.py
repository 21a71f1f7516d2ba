"""Further rows, read as the training rows were: a test or validation file, or one for a saved model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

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


def read_rows(model: Any, config: DatasetConfig, source: str = "") -> Rows:
    """The rows of `config.path` for a fitted model or a `Training`. Nothing is learned from them.

    `y` is None if the file has no labels; if it has some, rows without one are left out.
    `config.target` and `config.weight` name those columns where the file calls them otherwise.
    Messages call the file `source`, if given.
    """
    source = source or str(config.path)
    with open_for(model, config) as conform:
        training, cells = conform.training, conform.cells
        numbers = {name for name, kind in training.kinds.items() if kind == "number"}
        plain = numbers - training.reading.get("spellings", {}).keys()
        columns = gather(cells, conform.config, set(cells.names) - plain)
    mask = data_rows(columns, cells, conform.known_levels())
    if not mask.any():
        raise InputError(f"{source} has no rows of data.")
    table = pa.table(columns) if mask.all() else pa.table(columns).filter(mask)

    def find(key: str, trained: str | None) -> Column | None:
        given = [find_column(name, conform.names, f"dataset.{key}") for name in listed(getattr(config, key))]
        name = given[0] if given else trained
        return conform.column(name, table[conform.names.index(name)]) if name in conform.names else None

    rows, y, notes = np.arange(mask.sum()), None, cells.notes
    if (target := find("target", training.target)) and (labels := _labels(target, training)).notna().any():
        rows, y = np.flatnonzero(labels.notna()), labels.dropna().reset_index(drop=True)
        y = y if training.classes is None else pd.Series(y.cat.categories.take(y.cat.codes), name=y.name)
        notes += target.notes
        if len(y) < len(labels):
            table = table.filter(labels.notna().to_numpy())
            notes.append(f"Left out {count(len(labels) - len(y), 'row')} without a target.")
    weights = find("weight", training.reading.get("weight"))
    if not weights and training.reading.get("weight"):
        notes.append(f"There is no column {training.reading['weight']}, so the rows weigh the same.")
    X = conform(table)
    for name in training.needed:
        check_finite(name, X[name].to_numpy() if training.kinds[name] == "number" else np.empty(0), rows)
    notes = [f"Read {count(len(X), 'row')} from {source} ({', '.join(cells.how)}).", *notes]
    weight = read_weight(weights, rows) if weights else None
    return Rows(X, y, weight, rows, source, notes + conform.notes())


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
