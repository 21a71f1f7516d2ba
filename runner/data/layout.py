"""Where the table starts among the first rows of a sheet or text file, and what its columns are called."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pyarrow as pa

from runner.data.cells import NOT_A_NUMBER
from runner.data.config import DatasetConfig
from runner.data.dates import is_date
from runner.data.numbers import is_number
from runner.data.phrases import count
from trees import InputError

SAMPLE_ROWS = 500
TITLE_ROWS = 40  # how far down a header is looked for
VOTING_COLUMNS = 60


@dataclass
class Layout:
    names: list[str]  # as written; blank where the file gives none
    header: bool
    start: int  # the first row of data

    def describe(self) -> list[str]:
        above = self.start - self.header
        return [f"{count(above, 'row')} above the table skipped"] * bool(above) + ["no header"] * (
            not self.header
        )


def find_layout(rows: Sequence[Sequence[str]], config: DatasetConfig, known: Collection[str]) -> Layout:
    """`known` holds column names that the caller expects, which mark the header beyond doubt."""
    rows = [[cell.strip() for cell in row] for row in rows]
    content = [i for i in range(config.skip_rows or 0, len(rows)) if any(rows[i])]
    if not content:
        raise InputError(f"{config.path} holds no table: it is empty.")
    width = Counter(len(rows[i]) for i in reversed(content)).most_common(1)[0][0]
    regular = [i for i in content if len(rows[i]) == width]
    used = [j for j in range(width) if any(rows[i][j] for i in regular)]

    def heads(i: int) -> bool | None:
        if config.header is not None:
            return config.header
        return _is_header(rows[i], [rows[k] for k in regular if k > i and rows[k] != rows[i]], known)

    def first(filled: float) -> int:
        return next((i for i in regular[:TITLE_ROWS] if sum(map(bool, rows[i])) >= filled), regular[0])

    top = content[0]
    if config.skip_rows is None:
        # A title has few cells. Try the first full row, then one with gaps, then one of another length.
        tops = [first(len(used) - (not any(rows[i][0] for i in regular[:1]))), first(len(used) / 2 + 0.1)]
        tops += [i for i in content if i < tops[1] and sum(map(bool, rows[i])) >= max(2, len(used) - 1)][-1:]
        top = next((i for i in tops if heads(i)), first(min(2, len(used) - 1)))
    header = heads(top)
    if header is None:
        raise InputError(
            f"Cannot tell whether the first row of {config.path} ({', '.join(rows[top][:5])}) names the "
            "columns. Set dataset.header=true or dataset.header=false."
        )
    names = list(rows[top]) if header else []
    if len(names) == width - 1 and width - 1 in used:  # R leaves its column of row names out of the header
        names.insert(0, "")
    return Layout(names + [""] * (width - len(names)), header, top + header)


def _is_header(top: Sequence[str], body: list[Sequence[str]], known: Collection[str]) -> bool | None:
    """A header has words above numbers, and cells that do not come again in their column."""
    found = set(top).intersection(known)
    if len(found) > 1 or any(not cell.isdigit() for cell in found):
        return True
    if not body:
        return not is_number(pa.array(top, pa.string())).any()
    if len(top) > 2 and list(top) == [str(j) for j in range(len(top))]:  # as pandas numbers columns
        return True
    votes = Counter(map(_vote, top[:VOTING_COLUMNS], zip(*body, strict=True)))
    names, values = 2 * votes["word above numbers"] + votes["new"], votes["recurs"] + votes["measure"]
    if votes["word above numbers"] and not votes["measure"] + votes["number"]:
        return True
    if not names:
        return not values + votes["number"]
    return True if names > values else False if values >= 2 * names or votes["measure"] else None


def _vote(cell: str, column: Sequence[str]) -> str:
    if cell.lower() in NOT_A_NUMBER and cell not in column:
        return "none"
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
