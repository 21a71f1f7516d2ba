"""Text with columns: find the separator, then parse block by block so that memory stays flat."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TextIO

import pyarrow as pa
import pyarrow.csv

from runner.config.dataset import DatasetConfig
from runner.data.cells import Cells, from_rows, matches
from runner.data.layout import SAMPLE_ROWS, find_layout
from runner.data.numbers import decimal_mark
from trees import MAX_COLUMNS, InputError, check_limit

SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "full-width comma": "，"}
SPACED = {"whitespace": " ", "aligned": "  "}  # any run of spaces; runs of two or more
BLOCK = 1 << 21  # characters parsed at a time
BLOCK_PER_COLUMN = 1 << 13  # a wide table gets larger blocks, since each column of each has a fixed cost
LONGEST_LINE = 1 << 25
BARE_MISSING = "NA|NULL|NaN"


def read_delimited(file: TextIO, config: DatasetConfig, known: Collection[str]) -> Cells:
    csv.field_size_limit(2**31 - 1)
    lines = list(_first_lines(file, config.skip_rows or 0))
    separator = _given_separator(config) or _find_separator(lines[config.skip_rows or 0 :][:100], known)
    numbered = list(_rows(lines, separator))
    check_limit(max((len(row) for _, row in numbered), default=0), MAX_COLUMNS, "columns")
    cells, start = find_layout([row for _, row in numbered], config, known)
    sample = pa.array(islice(chain.from_iterable(row for _, row in numbered[start:]), 5000), pa.string())
    cells.separator, cells.decimal, cells.streamed = separator, _usual_mark(sample, separator), True
    word = next((k for k, v in (SEPARATORS | SPACED).items() if v == separator), repr(separator))
    cells.how.insert(0, f"separator {word}")
    skipped = numbered[start - 1][0] if start else 0
    text = "".join(lines[skipped:])
    quoted = config.usual_missing and _quotes_words(text, separator)
    cells.batches = _batches(file, text, skipped, cells, quoted)
    return cells


def _quotes_words(text: str, separator: str) -> bool:
    """Whether all words are in quotes, needed or not, as R writes them. Then a bare NA is no word."""
    parts = text.split('"')
    if not any(quoted and separator not in quoted and "\n" not in quoted for quoted in parts[1::2]):
        return False
    return not re.search(
        r"[^\W\d]", re.sub(rf"{BARE_MISSING}|TRUE|FALSE|Inf|\d[eETZ]", "", "".join(parts[::2]))
    )


def _without_bare_missing(text: str, separator: str) -> str:
    parts, inside = text.split('"'), rf"[^\s{re.escape(separator)}]"
    marker = rf"(?=N)(?<!{inside})(?:{BARE_MISSING})(?!{inside})"
    parts[::2] = re.sub(marker, "?" if separator.isspace() else "", '"'.join(parts[::2])).split('"')
    return '"'.join(parts)


def _first_lines(file: TextIO, skipped: int) -> Iterator[str]:
    size = 0
    for number, line in enumerate(islice(iter(lambda: _line(file), ""), skipped + SAMPLE_ROWS)):
        yield line.removeprefix("\ufeff")
        size += len(line)
        if size > BLOCK // 2 and number > skipped + 10:
            return


def _line(file: TextIO) -> str:
    line = file.readline(LONGEST_LINE + 1)
    check_limit(len(line), LONGEST_LINE, "characters in one line")
    return line


def _given_separator(config: DatasetConfig) -> str | None:
    choices = SEPARATORS | SPACED | {"\\t": "\t", "space": " "}
    given = config.separator
    if given and given not in choices and (len(given) != 1 or given in '"\r\n'):
        raise InputError(f"dataset.separator={given} must be one character or: {', '.join(choices)}.")
    return given and choices.get(given, given)


def _find_separator(lines: list[str], known: Collection[str]) -> str:
    """The separator that splits the most lines, and splits them alike."""
    best, best_score, best_width = ",", 0, 1
    for separator in (SEPARATORS | SPACED).values():
        rows = [row for _, row in _rows(lines, separator) if any(row)]
        if separator in SPACED.values():
            widths = [len(row) for row in rows if not row[0].endswith((",", ";"))]
        else:  # numbers left in one cell with spaces between show that spaces are the separator
            widths = [len(row) for row in rows if not re.search(r"\d {2,}[-\d]", row[0])]
        width, alike = Counter(reversed(widths)).most_common(1)[0] if widths else (1, 0)
        score = alike + sum(n > 1 for n in widths)
        within_cells = separator in SPACED.values() and best not in SPACED.values() and width < best_width
        if width > 1 and score > best_score and not within_cells:
            best, best_score, best_width = separator, score, width
    if lines and lines[0].strip().strip('"') in known and (best_width <= 2 or best in SPACED.values()):
        return ";" if best == "," and best_width == 2 else ","  # one column, with spaces or commas in it
    return best


def _usual_mark(sample: pa.Array, separator: str) -> str | None:
    doubtful = separator == ";" or (separator != "," and matches(sample, r"-?\d+,\d{3}").true_count)
    return decimal_mark(sample) or (None if doubtful else ".")


def _rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of the line on which it ends."""
    if separator in SPACED.values():
        gap, separator = (r"\t", " ") if separator == " " else (r"\s{2,}|\t", "\t")
        lines = (re.sub(gap, separator, line.strip()) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, row) for row in reader)


def _batches(file: TextIO, text: str, line: int, cells: Cells, quoted: bool) -> Iterator[pa.Table]:
    size = min(max(BLOCK, BLOCK_PER_COLUMN * len(cells.names)), 64 * BLOCK)
    text += _block(file, size, text.count('"'))
    while True:
        if quoted and any(marker in text for marker in BARE_MISSING.split("|")):
            text = _without_bare_missing(text, cells.separator or ",")
        table = _parse(text, line, cells)
        last = next((column[-1].as_py() for column in table.columns[::-1] if len(column)), None) or ""
        if last.endswith("\n") and not text.rstrip().endswith('"'):
            raise _open_quote(line + text.count("\n") - last.count("\n") + 1)
        yield table
        line += text.count("\n")
        if not (text := _block(file, size, 0)):
            return


def _block(file: TextIO, size: int, quotes: int) -> str:
    """Whole lines, not ending inside a quoted cell."""
    parts = [file.read(size), _line(file)]
    quotes += sum(part.count('"') for part in parts if '"' in part)
    while quotes % 2 and parts[-1] and len(parts) < 10_000:
        parts.append(_line(file))
        quotes += parts[-1].count('"')
    return "".join(parts)


def _parse(text: str, line: int, cells: Cells) -> pa.Table:
    """Arrow parses regular lines; the slower csv module takes spaced columns and ragged rows."""
    separator, width = cells.separator or ",", len(cells.names)
    if (
        separator.isascii()
        and separator not in SPACED.values()
        and not ('"' in text and f'{separator} "' in text)
    ):
        names = [str(j) for j in range(width)]
        with suppress(pa.ArrowInvalid):
            return pyarrow.csv.read_csv(
                pa.py_buffer(text.encode()),
                pyarrow.csv.ReadOptions(column_names=names, block_size=max(len(text) // 4, 1 << 20)),
                pyarrow.csv.ParseOptions(
                    delimiter=separator, newlines_in_values='"' in text, ignore_empty_lines=width > 1
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
    rows = []
    for number, row in _rows(io.StringIO(text), separator):
        if len(row) != width:
            if not any(cell.strip() for cell in row):
                continue
            _check_ragged(row, line + number, cells)
        rows.append(row)
    return from_rows(rows, width)


def _check_ragged(row: list[str], line: int, cells: Cells) -> None:
    width = len(cells.names)
    if row[-1].endswith("\n"):
        raise _open_quote(line - row[-1].count("\n") + 1)
    if any(cell.strip() for cell in row[width:]) or (cells.separator in SPACED.values() and len(row) < width):
        raise InputError(
            f"Line {line} has {len(row)} cells where the table has {width}: {', '.join(row)[:80]}. "
            "Put quotes around a cell that holds the separator, or set dataset.separator."
        )
    if len(row) < width and not cells.notes:
        cells.notes.append(f"Rows that end early (first: line {line}) have their last cells missing.")


def _open_quote(line: int) -> InputError:
    return InputError(f"A quote opens on line {line} and is never closed.")
