"""Which column plays which part: the names that a config gives, identifiers, and the target's task."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from runner.config.dataset import DatasetConfig, listed
from runner.data.cells import Cells, as_text, matches
from runner.data.columns import FEW, Column
from runner.data.phrases import count, some, suggestion
from trees import MAX_CLASSES, InputError, check_limit

TASKS = ("classification", "regression")
MANY_LEVELS = 50
ID_NAME = re.compile(
    r"(?i:(^|[^a-z])(id|uu?id|index|idx|n[or]\.?|row_?(id|names?|number)?|s/n|serial)|[\W_](number|key)|^#"
    r"|(customer|client|user|patient|member|order|record|case)id|^unnamed: \d+)$"
    r"|[a-z](Id|ID|No|Key)$|(?i:^id[\W_])|[编序学工账单行卡证水]号$|索引$"
)
SAVED_INDEX = re.compile(r"(Unnamed: 0(\.\d+)?|__index_level_\d+__|level_0|\.\.\.1)$")  # by pandas and readr
R_INDEX = re.compile(r"X(\.\d+)?$")  # as read.csv names row numbers, but people also name other things


def find_column(wanted: str, names: Sequence[str], key: str) -> str:
    """The column with that name, or else at that position from 0."""
    if wanted.strip() in names:
        return wanted.strip()
    if re.fullmatch(r"-?[0-9]+", wanted) and -len(names) <= int(wanted) < len(names):
        return names[int(wanted)]
    raise InputError(
        f"{key}: there is no column {wanted!r}.{suggestion(wanted, names)} The columns are {some(names, 30)}."
    )


def named_columns(config: DatasetConfig, cells: Cells) -> dict[str, list[str]]:
    """The columns under each key: the user's, then those that the file declares and the user leaves alone."""
    named = {
        key: [find_column(wanted, cells.names, f"dataset.{key}") for wanted in listed(getattr(config, key))]
        for key in ("categorical", "numeric", "dates", "ordered", "keep", "drop", "target", "weight")
    }
    taken = set().union(*named.values())
    for key, positions in cells.declared.items():
        named[key] += [cells.names[j] for j in positions if cells.names[j] not in taken]
    return named


def is_identifier(
    name: str, values: Any, rows: np.ndarray, first: bool = False, unnamed: bool = False
) -> bool:
    """Text that seldom repeats, a row counter, a saved index, or whole numbers under a name like `id`.

    `rows` are the values' positions in the table. A short table needs the name as further evidence.
    A counter may be shuffled if it is the `first` column of a long table.
    """
    index = unnamed or bool(SAVED_INDEX.match(name))
    named = index or bool(ID_NAME.search(name))
    if len(values) < (3 if named else 10):
        return False
    if isinstance(values, pd.Categorical):
        filled, levels = (values.codes >= 0).sum(), len(values.categories)
        if levels > MANY_LEVELS:  # like ticket numbers: a tree would memorise them, and new rows differ
            return levels > filled * 2 / 3
        return filled >= len(values) / 2 and (levels > 0.8 * filled if named else levels >= 0.95 * filled)
    if values.dtype.kind != "f":
        return False
    if (
        index and len(pd.unique(values)) >= 10
    ):  # it repeats after a join, and R writes a row drawn twice as 7.1
        return True
    if (np.floor(values[:100]) < values[:100]).any():
        return False
    known = values[np.isfinite(values)]
    if len(known) < max(3, len(values) / 2) or (known != known.round()).any():
        return False
    if named and len(pd.unique(known)) > 0.8 * len(known):
        return True
    start = values[0] - rows[0]
    if (start in (0, 1) or len(values) >= 200) and (values - rows == start).all():
        return True
    shuffled = R_INDEX.match(name) or (first and len(known) >= 100)
    return _counts(known) or bool(shuffled and _counts(np.sort(known)))


def _counts(numbers: np.ndarray) -> bool:
    """Whether whole numbers rise as a row counter does, with rows taken out or with fresh starts."""
    steps = np.diff(numbers)
    rises = len(numbers) >= 30 and (steps > 0).mean() >= 0.95 and (steps == 1).mean() >= 0.25
    return bool(rises and 0 <= numbers.min() <= steps.max())


def check_told_apart(column: Column, tolerated: float = 0) -> None:
    """Refuse whole numbers of which a float, with its 53 bits, merges more than the `tolerated` share."""
    text = pc.unique(as_text(column.cells))
    long = text.filter(matches(text, r"-?\d{16,}"))
    if len(np.unique(long.cast(pa.float64()))) < (1 - tolerated) * len(long):
        raise InputError(
            f"{column.name} holds numbers such as {long[0]}, too long to be told apart. Subtract a constant "
            "from them, or name the column in dataset.categorical or dataset.drop."
        )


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
