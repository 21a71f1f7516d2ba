"""Which column plays which part: the names that a config gives, identifiers, and the target's task."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from runner.data.columns import FEW, Column
from runner.data.phrases import count, some, suggestion
from trees import MAX_CLASSES, InputError, check_limit

TASKS = ("classification", "regression")
MANY_LEVELS = 50
ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|index|idx|no\.?|row_?(names?|number)?)|^unnamed: \d+|^__index_level_\d+__)$"
    r"|[a-z](Id|ID)$|(?i:^id[\W_])|[编序学工账单]号$"
)


def find_column(wanted: str, names: Sequence[str], key: str) -> str:
    """The column with that name, or else at that position from 0."""
    if wanted.strip() in names:
        return wanted.strip()
    if re.fullmatch(r"-?[0-9]+", wanted) and -len(names) <= int(wanted) < len(names):
        return names[int(wanted)]
    raise InputError(
        f"{key}: there is no column {wanted!r}.{suggestion(wanted, names)} The columns are {some(names, 30)}."
    )


def is_identifier(name: str, values: Any, rows: np.ndarray) -> bool:
    """Text that seldom repeats, a row counter, or distinct whole numbers under a name like `id`.

    `rows` are the values' positions in the table. A short table needs the name as further evidence.
    """
    named = bool(ID_NAME.search(name))
    if len(values) < (3 if named else 10):
        return False
    if isinstance(values, pd.Categorical):
        filled, levels = (values.codes >= 0).sum(), len(values.categories)
        if levels > MANY_LEVELS:  # like ticket numbers: a tree would memorise them, and new rows differ
            return levels > filled * 2 / 3
        return filled >= len(values) / 2 and levels >= 0.95 * filled
    if values.dtype.kind != "f" or not values[0].is_integer():
        return False
    if named:
        return bool((values == values.round()).all()) and len(pd.unique(values)) == len(values)
    start = values[0] - rows[0]
    return (start in (0, 1) or len(values) >= 200) and bool((values - rows == start).all())


def check_default_target(name: str, values: Any, rows: np.ndarray, total: int) -> None:
    """Refuse a last column that nobody would predict. `values` are its filled cells, of `total` rows."""
    classes = len(values.categories) if isinstance(values, pd.Categorical) else 0
    if total < 10:
        return
    if len(values) < total / 2:
        problem = f"is filled in only {len(values):,} of {count(total, 'row')}"
    elif classes == 1:
        problem = "has only one class"
    elif (classes or ID_NAME.search(name)) and is_identifier(name, values, rows):
        problem = "looks like an identifier"
    else:
        return
    raise InputError(f"The last column, {name}, {problem}. Name the column to predict with dataset.target.")


def check_finite(name: str, values: np.ndarray, rows: np.ndarray) -> None:
    if (infinite := np.isinf(values)).any():
        raise InputError(
            f"{name} has {count(infinite.sum(), 'infinite value')}, first in row "
            f"{rows[infinite.argmax()] + 1}. dataset.missing=[inf,-inf] reads them as missing."
        )


def read_weight(column: Column, rows: np.ndarray) -> np.ndarray:
    weight = column.numbers()
    bad = ~(np.isfinite(weight) & (weight >= 0))
    if bad.any() or not weight.any():
        row = int(bad.argmax())
        raise InputError(
            f"The weights in {column.name} must be numbers of 0 or more, not all 0, but row "
            f"{rows[row] + 1} has {column.cells[row].as_py() or 'none'}."
        )
    return weight


def read_target(column: Column, task: str | None, kind: str | None) -> tuple[Any, str]:
    """The target's values and its task. Words, and a few whole numbers that repeat, are classes."""
    task = task or {"category": "classification", "number": "regression"}.get(kind or "")
    if task == "regression":
        return column.read("number"), task
    values = column.read(kind)
    if task is None and values.dtype.kind == "M":
        raise InputError(f"The target {column.name} holds dates. Name another with dataset.target.")
    if values.dtype.kind == "f" and not column.is_zero_padded():
        distinct = pd.unique(known := values[~np.isnan(values)])
        whole = bool(((distinct == distinct.round()) & (np.abs(distinct) < 2**53)).all())
        if task is None and not (whole and len(distinct) <= min(FEW, max(2, len(known) / 2))):
            return values, "regression"
        if whole and not len(column.strays(values)):
            values = pd.Categorical(values).rename_categories(int)
    if not isinstance(values, pd.Categorical):
        column.notes.clear()  # a stray word is a class like any other
        values = column.categories()
    advice = f"Is {column.name} the right dataset.target? For numbers, set dataset.task=regression."
    check_limit(len(values.categories), MAX_CLASSES, "classes", advice)
    return values, "classification"
