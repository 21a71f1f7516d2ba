"""Tell totals, averages and headings from rows of data, which may have a level such as `Total`."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from runner.config.dataset import DatasetConfig
from runner.data.cells import as_text, is_numeric, is_text, matches, says_missing
from runner.data.columns import SAMPLE, tidy
from runner.data.dates import is_date
from runner.data.numbers import decimal_mark, is_number, read_numbers

LABEL_COLUMNS = 3  # a label may follow a margin or the name of its group
LAST_ROWS = 10
SURE = r"sub[- ]?totals?|grand totals?|.*[小合总總]\s*[计計]"
TOTAL = rf"{SURE}|(?:.* )?totals?|sum|.*(?:汇总|匯總|总和|總和)"
AVERAGE = r"(?:.* )?average|avg\.?|mean|median|.*平均[值数數]?|均值|中位[数數]"


def find_summaries(
    columns: Sequence[pa.ChunkedArray], keep: np.ndarray, levels: Mapping[int, Collection[str]]
) -> pd.Series:
    """The labels of the summary rows among those in `keep`, by row number. Known `levels` are no labels."""
    found, keep = [pd.Series([], dtype="str")], keep.copy()
    for j, column in enumerate(columns[:LABEL_COLUMNS]):
        if not is_text(column) or len(columns) == 1:
            continue
        column = as_text(column)
        # A search of every cell would slow the reading, so look first where summaries show themselves.
        suspects = column.filter(keep & _suspects(columns[j + 1 :], keep))
        if not _says(suspects, f"{TOTAL}|{AVERAGE}").any():
            continue
        labelled = keep & _says(column, f"{TOTAL}|{AVERAGE}")
        labelled &= ~np.asarray(pc.is_in(column, pa.array(levels.get(j, ()), pa.string())))
        if (data := np.flatnonzero(keep & ~labelled)).size:
            rows = np.flatnonzero(labelled)
            summaries = rows[_are_summaries(column, columns[j + 1 :], rows, data)]
            found.append(pd.Series(_cells(column, summaries).to_pylist(), summaries, "str"))
            keep[summaries] = False
    return pd.concat(found).sort_index()


def find_headings(columns: Sequence[pa.ChunkedArray], keep: np.ndarray) -> np.ndarray:
    """The rows of names or units among those in `keep`: words in place of numbers, and no known level."""
    rows = np.flatnonzero(keep)
    sample, numeric, others = rows[:: len(rows) // SAMPLE + 1], [], []
    # For speed, start where most rows are ruled out at little cost: parsed numbers, then the target.
    for column in sorted([columns[-1], *columns[:-1]], key=is_text):
        if not is_text(column):
            rows = rows[np.asarray(column.is_null(nan_is_null=is_numeric(column)))[rows]]
        elif _is_quantity(known := _cells(column, sample).drop_null()).sum() > 0.7 * len(known):
            numeric.append(column)
            rows = rows[~_is_quantity(_cells(column, rows))]
        else:
            others.append(column)
            levels, counts = pc.value_counts(known).flatten()
            common = levels.filter(np.asarray(counts) > len(sample) / 10 + 3)
            rows = rows[~np.asarray(pc.is_in(as_text(column), common))[rows]]
        if not len(rows):
            return rows
    in_place_of_numbers = sum((_has_words(column, rows) for column in numeric), np.zeros(len(rows)))
    rows, words = rows[in_place_of_numbers > 0], in_place_of_numbers[in_place_of_numbers > 0]
    data, fits = np.setdiff1d(np.flatnonzero(keep), rows, assume_unique=True), np.zeros(len(rows), bool)
    for column in others if len(rows) else ():
        worded, levels = _has_words(column, rows), _cells(column, data).unique()
        fits |= worded & np.asarray(pc.is_in(_cells(column, rows), levels))
        words += worded & (len(levels) <= 0.7 * len(data))  # a new name in a column of names says nothing
    return rows[(words >= 2) & ~fits]


def _is_quantity(cells: pa.Array) -> np.ndarray:
    found = is_number(cells)
    return found if found.all() else found | is_date(cells)


def _suspects(others: Sequence[pa.ChunkedArray], keep: np.ndarray) -> np.ndarray:
    """The last rows, and those with a blank."""
    suspects = np.zeros(len(keep), bool)
    suspects[np.flatnonzero(keep)[-LAST_ROWS:]] = True
    for column in others:
        if column.null_count:
            suspects |= np.asarray(column.is_null())
    return suspects


def _are_summaries(
    column: pa.ChunkedArray, others: Sequence[pa.ChunkedArray], rows: np.ndarray, data: np.ndarray
) -> np.ndarray:
    """Which labelled `rows` differ from the `data` as a summary does. The commoner the word, the more so."""
    sample, labels = data[:: len(data) // SAMPLE + 1], _cells(column, rows)
    text_columns = [other for other in others if _has_words(other, sample).mean() >= 0.7]
    fills = np.zeros(len(rows), bool)
    for other in text_columns:
        fills |= _has_words(other, rows)
    alike = pd.Series(fills).groupby(labels.to_pylist())
    is_level, once = alike.transform("any").to_numpy(), alike.transform("size").to_numpy() == 1
    if len(text_columns) > 1:
        return ~is_level
    usual = _cells(column, sample).drop_null()
    among_numbers = len(usual) > 0 and (is_number(usual) | is_date(usual)).all()
    below = once & (rows > data[-1])
    total = _says(labels, TOTAL) & (below | ~once) & (bool(text_columns) or among_numbers)
    found = _says(labels, SURE) | total | (below & among_numbers)
    for i in np.flatnonzero(below & ~found & ~is_level)[-LAST_ROWS:]:
        found[i] = (found & below & ~is_level)[:i].any() or _adds_up(others, rows[i], data)
    return found & ~is_level


def _adds_up(columns: Sequence[pa.ChunkedArray], row: int, data: np.ndarray) -> bool:
    """Whether most of the row's numbers are their column's sum or mean. It lies below the `data`."""
    agree = []
    for column in columns:
        cells = _cells(column, np.append(data, row))
        values = read_numbers(cells, decimal_mark(cells[-SAMPLE:]) or ".")
        known = values[:-1][np.isfinite(values[:-1])]
        if len(known) > 1 and np.isfinite(values[-1]):
            agree.append(np.isclose(values[-1], [known.sum(), known.mean()], rtol=0.002, atol=0).any())
    return bool(sum(agree) > len(agree) / 2)


def _says(text: pa.Array, words: str) -> np.ndarray:
    return np.asarray(matches(text, rf"[\s\pZ]*(?i:{words})[\s\pZ:：]*"))


def _has_words(column: pa.ChunkedArray, rows: np.ndarray) -> np.ndarray:
    """Which of the rows hold text or a date: no blank, and no number, with or without a unit."""
    cells = _cells(column, rows)
    blank = np.asarray(says_missing(cells.fill_null("")))
    return ~(blank | is_number(cells) | np.asarray(matches(cells, r"/|[\d.,]+\s*\pL{1,3}")))


def _cells(column: pa.ChunkedArray, rows: np.ndarray) -> pa.Array:
    wanted = np.zeros(len(column), bool)  # a filter, unlike take, does not join the whole column first
    wanted[rows] = True
    return tidy(as_text(column.filter(wanted).combine_chunks()), DatasetConfig())
