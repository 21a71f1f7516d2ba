"""Where the table starts among the first rows of a sheet or text file, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache

import pyarrow as pa

from runner.config.dataset import DatasetConfig
from runner.data.cells import FORMULA, NOT_A_NUMBER, Cells
from runner.data.dates import is_date
from runner.data.numbers import is_number
from runner.data.phrases import count, some
from trees import InputError

SAMPLE_ROWS = 500
TITLE_ROWS = 40  # how far down a header is looked for
HEADER_ROWS = 4  # and how far below it rows of types or units
VOTING_COLUMNS = 60
RULER = r"[-=+:]*(---|===)[-=+:]*"  # a line drawn under the header


def find_layout(
    rows: Sequence[Sequence[str]], config: DatasetConfig, known: Collection[str]
) -> tuple[Cells, int]:
    """The table, as yet without batches, and the number of its first row of data.

    `known` holds column names that the caller expects, which mark the header beyond doubt.
    """
    grid = Grid([list(map(_content, row)) for row in rows], config, known)
    top = grid.find_top() if config.skip_rows is None else grid.content[0]
    header = grid.heads(top)
    if header is None:
        raise InputError(
            f"Cannot tell whether the first row of {config.path} ({some(grid.rows[top], 5)}) names the "
            "columns. Set dataset.header=true or dataset.header=false."
        )
    names = grid.rows[top] if header else []
    if len(names) == grid.width - 1 and grid.width - 1 in grid.used:  # R gives its row names no heading
        names = ["", *names]
    elif len(names) == grid.width + 1 and names[0] == "#":  # NumPy writes its header as a comment
        names = names[1:]
    extra = grid.below_header(top) if header else []
    start = max([top, *extra]) + header
    if header and start < len(rows) and re.fullmatch(RULER, "".join(grid.rows[start])):
        start += 1
    names = names + [""] * (grid.width - len(names))
    skipped = {"above the table": top, "below the header": len(extra)}
    how = [f"{count(n, 'row')} {where} skipped" for where, n in skipped.items() if n]
    headings = [names, *(grid.rows[i] for i in extra)] if header else []
    return Cells(names, (), header, headings, how=how if header else [*how, "no header"]), start


def _content(cell: str) -> str:
    cell = cell.strip()
    return re.sub(FORMULA, r"\1", cell).strip() if cell.startswith("=") else cell


class Grid:
    """The first rows, by number: those with `content`, and among them the `regular` ones of full width."""

    def __init__(self, rows: list[list[str]], config: DatasetConfig, known: Collection[str]) -> None:
        self.rows, self.config, self.known = rows, config, known
        self.votes = cache(self._votes)
        filled = [i for i in range(config.skip_rows or 0, len(rows)) if any(rows[i])]
        self.content = [i for i in filled if not re.fullmatch(RULER, "".join(rows[i]))]
        if not self.content:
            raise InputError(f"{config.path} holds no table: it is empty.")
        self.width = Counter(len(rows[i]) for i in reversed(self.content)).most_common(1)[0][0]
        self.regular = [i for i in self.content if len(rows[i]) == self.width]
        self.used = [j for j in range(self.width) if any(rows[i][j] for i in self.regular)]

    def find_top(self) -> int:
        """A title has few cells. Try the first full row, then one with gaps, then one of another length."""
        rows, used = self.rows, len(self.used)
        full, half = self._first(used - (not rows[self.regular[0]][0])), self._first(used // 2 + 1)
        uneven = [i for i in self.content if i < half and max(2, used - 1) <= self._filled(i) <= used + 1]
        for i in dict.fromkeys([full, half, *uneven[-1:]]):
            if self.heads(i):
                return i if (self.config.header_rows or 1) > 1 else self._lower_header(i)
        untitled = (i for i in self.regular if used < 3 or self._filled(i) > 1 or not rows[i][self.used[0]])
        return next(untitled, self.regular[0])

    def heads(self, i: int) -> bool | None:
        if self.config.header is not None:
            return self.config.header
        top = self.rows[i]
        found = set(top).intersection(self.known)
        if len(found) > 1 or any(not cell.isdigit() for cell in found):
            return True
        if not self._below(i):
            return not is_number(pa.array(top, pa.string())).any()
        return _numbers_columns(top, 0) or _is_header(self.votes(i))  # as pandas numbers columns

    def below_header(self, top: int) -> list[int]:
        """The rows of further names, types or units: words that come nowhere else in their columns."""
        below, found = [i for i in self.content if i > top], list[int]()
        if self.config.header_rows is not None:
            return below[: self.config.header_rows - 1]
        for i in below[:HEADER_ROWS]:
            if self.rows.count(self.rows[i]) > self.rows.count(self.rows[top]):
                break
            votes = self.votes(i)
            words, values = votes["word above numbers"], votes["recurs"] + votes["measure"] + votes["number"]
            if votes["new"] and _numbers_columns(self.rows[i], 1):  # as statistical forms do
                words, values = len(self.rows[i]), 0
            evidence = words + (votes["new"] + votes["dash"] * bool(words)) * (len(below) >= 10) + bool(found)
            if evidence < (2 if words or found else 3) or (values and evidence * bool(words) <= 2 * values):
                break
            if words <= 2 * values and (values or not found):
                raise InputError(
                    f"Cannot tell whether ({some(self.rows[i], 5)}) in {self.config.path} is data. "
                    "Set dataset.header_rows=1 if it is, or dataset.header_rows=2 if it is a heading."
                )
            found.append(i)
        return found

    def _lower_header(self, i: int) -> int:
        """A title may have as many cells as the table. Then a second row of names follows it."""
        rows, lower = self.rows, next((k for k in self.regular if k > i), i)
        if rows[lower] == rows[i] or self._filled(lower) < self._filled(i) or set(rows[i]) & set(self.known):
            return i
        votes = set(self.votes(lower))
        if "word above numbers" not in votes or votes & {"recurs", "measure", "number"}:
            return i
        if not any(rows[lower - 1]) or set(rows[lower]) & set(self.known):
            return lower
        raise InputError(
            f"{self.config.path} has two rows that look like column names. Set dataset.skip_rows={i} for "
            f"({some(rows[i], 5)}) or dataset.skip_rows={lower} for ({some(rows[lower], 5)})."
        )

    def _votes(self, i: int) -> Counter[str]:
        """How each cell of a row compares with the cells below it."""
        return Counter(map(_vote, self.rows[i][:VOTING_COLUMNS], zip(*self._below(i), strict=True)))

    def _below(self, i: int) -> list[list[str]]:
        return [self.rows[k] for k in self.regular if k > i and self.rows[k] != self.rows[i]]

    def _filled(self, i: int) -> int:
        return sum(map(bool, self.rows[i]))

    def _first(self, filled: int) -> int:
        return next((i for i in self.regular[:TITLE_ROWS] if self._filled(i) >= filled), self.regular[0])


def _numbers_columns(row: Sequence[str], first: int) -> bool:
    return len(row) > 2 and all(cell.strip("()（）") == str(j) for j, cell in enumerate(row, first))


def _is_header(votes: Counter[str]) -> bool | None:
    """A header has words above numbers, and cells that do not come again in their column."""
    names, values = 2 * votes["word above numbers"] + votes["new"], votes["recurs"] + votes["measure"]
    if votes["word above numbers"] and not votes["measure"] + votes["number"]:
        return True
    if not names:
        return not values + votes["number"]
    return True if names > values else False if values >= 2 * names or votes["measure"] else None


def _vote(cell: str, column: Sequence[str]) -> str:
    if cell.lower() in NOT_A_NUMBER and cell not in column:
        return "dash" if cell else "none"
    text = pa.array([cell, *(value for value in column if value.lower() not in NOT_A_NUMBER)])
    quantity = is_number(text) | is_date(text)
    numeric = len(text) > 1 and quantity[1:].mean() > 0.7
    if numeric and quantity[0]:  # a whole number may be a name, such as a year
        return "number" if cell.isdigit() and cell not in column else "measure"
    if cell in column:
        return "recurs" if cell else "none"
    if numeric:
        return "word above numbers"
    return "new" if len(set(column)) <= 0.7 * len(column) else "none"


def unique_names(names: Sequence[str], taken: Collection[str] = ()) -> list[str]:
    """The names, with col0, col1... for blank ones and a number after each repeat."""
    seen, repeats = dict.fromkeys(taken), Counter[str]()
    for position, name in enumerate(names):
        stem = name = name.strip() or f"col{position}"
        while name in seen:
            repeats[stem] += 1
            name = f"{stem}_{repeats[stem] + 1}"
        seen[name] = None
    return list(seen)[len(taken) :]
