"""What a column is (numbers, dates or categories) and its values as such."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from runner.config.dataset import DatasetConfig, listed
from runner.data.cells import FORMULA, as_floats, as_text, is_numeric, is_text, matches, says_missing
from runner.data.dates import day_is_first, is_date, read_dates, year_last
from runner.data.numbers import (
    decimal_mark,
    is_clock,
    is_number,
    plain_floats,
    read_numbers,
    read_seconds,
    unit_of,
)
from runner.data.phrases import count, some
from trees import InputError

MISSING = ["?", "#N/A", "\\N"]
PADDING = " \t\r\n\0\xa0\u3000\u200b\ufeff"
SAMPLE = 1000
FEW = 20  # up to this many distinct whole numbers may be codes or classes
SENTINEL_WORDS = 3  # so few different words among numbers are ways to say "unknown"
MARKS = {"point": ".", ".": ".", "comma": ",", ",": ","}


@dataclass
class Spelling:
    """How a column writes its numbers or dates. Saved with the model, for reading later files."""

    decimal: str | None = None
    unit: str = ""
    clock: bool = False  # times of day or durations, read as seconds
    day_first: bool | None = None
    date_format: str | None = None


@dataclass
class Column:
    """One column's cells. Reading them settles `spelling`, and leaves remarks in `notes`."""

    name: str
    cells: pa.ChunkedArray
    config: DatasetConfig
    usual_mark: str | None = "."
    spelling: Spelling = field(default_factory=Spelling)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.declared_category = pa.types.is_dictionary(self.cells.type) or self.cells.type == pa.bool_()
        self.cells = tidy(self.cells, self.config)

    def read(self, kind: str | None = None) -> Any:
        """An array of numbers or dates, or a Categorical. Without `kind`, the cells decide."""
        guess = kind or self._likely_kind()
        if guess == "category":
            return self.categories()
        values = self.numbers() if guess == "number" else self.dates()
        strays = self.strays(values)
        if kind is None and not self._confirms(values, strays):
            return self.categories()
        if self.spelling.unit:
            self.notes.append(f"{self.name} is read as numbers, without {self.spelling.unit!r}.")
        if self.spelling.clock:
            self.notes.append(f"{self.name} is read as seconds (dataset.categorical).")
        if len(strays):
            if pd.isna(values).all():
                hint = " Set dataset.date_format." if guess == "date" else ""
                raise InputError(f"{self.name} holds no {guess}s: {_quoted(strays)}.{hint}")
            self.notes.append(
                f"{self.name}: {count(len(strays), 'cell')} with no {guess} read as missing: "
                f"{_quoted(strays)} (dataset.categorical, dataset.missing)."
            )
        return values

    def numbers(self) -> np.ndarray:
        cells, spelling = self.cells, self.spelling
        if pa.types.is_duration(cells.type):
            return np.asarray(cells) / np.timedelta64(1, "s")
        if is_numeric(cells) or cells.type == pa.bool_():
            return np.asarray(as_floats(cells))
        if spelling.clock:
            return read_seconds(as_text(cells))
        cells = as_text(cells)
        if spelling.unit:
            cells = pc.replace_substring_regex(cells, rf"\s*\Q{spelling.unit}\E$", "")
        spelling.decimal = self._mark(cells)
        return read_numbers(cells, spelling.decimal or ".")

    def dates(self) -> np.ndarray:
        if _is_date(self.cells):
            return np.asarray(self.cells.cast(pa.timestamp("us"), safe=False))
        cells, spelling = as_text(self.cells), self.spelling
        spelling.date_format = self.config.date_format or spelling.date_format
        if not spelling.date_format and len(doubtful := year_last(pc.unique(cells))):
            shown = day_is_first(doubtful)
            orders = {shown, spelling.day_first} if self.config.day_first is None else {self.config.day_first}
            if len(orders := orders - {None}) != 1:
                problem = "has its day and month in two orders" if orders else "can be read in two ways"
                raise InputError(
                    f"{self.name} {problem}: is {doubtful[0].as_py()} day first or month first? "
                    "Set dataset.day_first=true or dataset.day_first=false."
                )
            spelling.day_first = orders.pop()
        return read_dates(cells, spelling.day_first, spelling.date_format)

    def categories(self) -> pd.Categorical:
        """The cells as they are spelt; plain whole numbers become integers."""
        cells = self.cells if self.cells.type == pa.bool_() else as_text(self.cells)
        distinct = pc.unique(cells).drop_null()
        levels = distinct
        if is_text(levels):
            if matches(levels, r"(0|-?[1-9]\d{0,14})(\.0+)?").false_count == 0:
                levels = pc.replace_substring_regex(levels, r"\.0+$", "").cast(pa.int64())
            elif pc.string_is_ascii(levels).false_count:
                levels = pa.array([unicodedata.normalize("NFC", level) for level in levels.to_pylist()])
        merged = pd.Categorical(levels.to_pandas())
        codes = np.append(merged.codes, -1)[np.asarray(pc.index_in(cells, distinct).fill_null(-1))]
        return pd.Categorical.from_codes(codes, dtype=merged.dtype, validate=False)

    def is_zero_padded(self) -> bool:
        return is_text(self.cells) and self._has(r"0\d+", pc.starts_with(self.cells, "0"))

    def strays(self, values: np.ndarray) -> pa.Array:
        """The cells that gave no value, though they do not say 'missing'."""
        lost = pd.isna(values)
        if lost.sum() == self.cells.null_count:
            return pa.array([], pa.string())
        return self._words(as_text(self.cells.filter(lost).combine_chunks()))

    def _words(self, text: pa.Array) -> pa.Array:
        return (text.filter(pc.invert(says_missing(text))) if self.config.usual_missing else text).drop_null()

    def _likely_kind(self) -> str:
        if self.declared_category or not is_text(self.cells):
            numeric = is_numeric(self.cells) or pa.types.is_duration(self.cells.type)
            return "number" if numeric else "date" if _is_date(self.cells) else "category"
        sample = self._words(_sample(self.cells))
        if not len(sample):
            return "category"
        if plain_floats(sample[:20]) is not None:
            return "number"
        distinct = pc.unique(sample)
        numbers = is_number(distinct).sum()
        if numbers and numbers >= len(distinct) / 2:
            return "number"
        if (
            self.config.date_format
            and not np.isnat(read_dates(distinct, None, self.config.date_format)).all()
        ):
            return "date"
        if is_date(distinct).mean() >= 0.5:
            return "date"
        if len(distinct) > FEW and is_clock(distinct):
            self.spelling.clock = True
            return "number"
        if len(distinct) > 10 and (unit := unit_of(sample)):
            self.spelling.unit = unit
            return "number"
        return "category"

    def _confirms(self, values: np.ndarray, strays: pa.Array) -> bool:
        """Whether the whole column bears out that it holds numbers or dates rather than codes."""
        if not is_text(self.cells):
            return True
        known = values[~pd.isna(values)]
        few = len(pd.unique(known[: 10 * SAMPLE])) <= FEW and len(pd.unique(known)) <= FEW
        if values.dtype.kind == "f" and len(known):
            if few and self.is_zero_padded():
                return False  # such as 010
            if self._has(r"\d{16,}", np.abs(values) >= 2**53):
                return False  # such as a card number, whose last digits a float would lose
        if not len(strays):
            return len(known) > 0
        allowed = max(1 if len(known) >= 3 else 0, len(known) * (0.01 if few else 0.1))
        if len(strays) <= allowed or (not few and len(pc.unique(strays)) <= SENTINEL_WORDS):
            return True
        if not few or len(strays) < 0.05 * len(known):
            key, kind = ("numeric", "numbers") if values.dtype.kind == "f" else ("dates", "dates")
            self.notes.append(
                f"{self.name} mixes {kind} with words such as {strays[0].as_py()[:40]!r}, "
                f"so it is not read as {kind} (dataset.{key})."
            )
        return False

    def _has(self, pattern: str, among: Any) -> bool:
        suspects = self.cells.filter(among)
        return len(suspects) > 0 and matches(pc.unique(suspects), pattern).true_count > 0

    def _mark(self, text: pa.Array) -> str | None:
        if self.config.decimal:
            return MARKS[self.config.decimal]
        sample = _sample(text)
        if self.usual_mark == "." and plain_floats(sample) is not None:
            return "."
        if mark := decimal_mark(sample) or self.usual_mark or self.spelling.decimal:
            return mark
        doubtful = text.filter(matches(text, r".*\d[.,]\d.*"))
        if not (mark := decimal_mark(doubtful)) and is_number(doubtful).any():
            raise InputError(
                f"{self.name}: {doubtful[0].as_py()} can be read as a decimal or as thousands. "
                "Set dataset.decimal=point or dataset.decimal=comma."
            )
        return mark


def check_options(config: DatasetConfig) -> None:
    if config.decimal not in (None, *MARKS):
        raise InputError(f"dataset.decimal={config.decimal} is unknown. Choose from: point, comma.")
    if (config.skip_rows or 0) < 0:
        raise InputError(f"dataset.skip_rows={config.skip_rows} must be 0 or more.")
    if config.header_rows is not None and config.header_rows < 1:
        raise InputError(f"dataset.header_rows={config.header_rows} must be 1 or more. See dataset.header.")
    try:
        if config.date_format:
            pd.to_datetime(["0"], format=config.date_format, errors="coerce")
    except (ValueError, re.error) as error:
        raise InputError(f"dataset.date_format={config.date_format}: {error}") from error


def tidy(cells: pa.Array, config: DatasetConfig) -> pa.Array:
    """The cells without padding or a ="..." around them, and null where they mean missing."""
    given = listed(config.missing)
    sentinels = read_numbers(pa.array(given)) if given else np.empty(0)  # so -999 is also -999.0
    sentinels = sentinels[~np.isnan(sentinels)]
    if pa.types.is_dictionary(cells.type) or pa.types.is_time(cells.type):
        cells = as_text(cells)
    if is_text(cells):
        cells = pc.utf8_trim(as_text(cells), PADDING)
        if pc.any(pc.starts_with(cells, '="')).as_py():
            cells = pc.utf8_trim(pc.replace_substring_regex(cells, FORMULA, r"\1"), PADDING)
        if len(sentinels):
            distinct = pc.unique(cells)
            given += distinct.filter(np.isin(read_numbers(distinct), sentinels)).to_pylist()
        missing = pc.is_in(cells, pa.array(["", *given, *(MISSING if config.usual_missing else [])]))
    elif pa.types.is_floating(cells.type) or (is_numeric(cells) and len(sentinels)):
        values = as_floats(cells)
        missing = pc.is_nan(values)
        if len(sentinels):
            missing = pc.or_(missing, pc.is_in(values, pa.array(sentinels)))
    else:
        return cells
    return pc.if_else(missing, None, cells) if pc.any(missing).as_py() else cells


def _sample(text: pa.ChunkedArray) -> pa.Array:
    """Filled cells from the start, the middle and the end."""
    text = text.drop_null()
    if len(text) <= SAMPLE:
        return text.combine_chunks()
    return pa.concat_arrays([c for k in range(4) for c in text.slice(k * len(text) // 4, SAMPLE // 4).chunks])


def _is_date(cells: pa.Array) -> bool:
    return pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type)


def _quoted(strays: pa.Array) -> str:
    return some([repr(word[:40]) for word in pc.unique(strays[:SAMPLE])[:3].to_pylist()])
