"""Get one column of the open node ready for the search: its values, its sums, and how it is scored."""

import math
from typing import NamedTuple

from trees.kernels.bins import Bins, list_present, mark_nonzero
from trees.kernels.criteria import ENTROPY, POISSON
from trees.kernels.impurity import (
    Scorer,
    counts_classes,
    merit,
    plain_scorer,
    summarise,
)
from trees.kernels.jit import inline
from trees.kernels.lists import count_known
from trees.kernels.records import (
    SUBSET,
    THRESHOLD,
    Array,
    Record,
)
from trees.kernels.scan_rows import SortedRows
from trees.kernels.state import (
    KNOWN_SUMS,
    LEFT_SUMS,
    OWN_BRANCH,
    SLACK,
    SPARE,
    TOTAL,
    UNIT,
    Columns,
    Scratch,
    Work,
)


class Known(NamedTuple):
    """The rows that a column's splits are scored on: the node's, less any that are set aside."""

    weight: float
    merit: float
    size_aside: float
    bonus: float  # what the rows set aside gain as a branch of their own, if they get one


class Values(NamedTuple):
    """One column at the open node."""

    bins: Bins
    ranked: SortedRows
    members: Array  # the node's rows, as list 0 has them
    codes: Array
    bin_value: Array
    n_known: int  # its occupied bins, or else its rows with a value
    missing: bool


@inline
def survey(columns: Columns, current: Record, work: Work, scratch: Scratch, j: int) -> tuple[int, bool]:
    """Count a column's occupied bins, or else its rows with a value, and say if any row has none."""
    column = columns.info[j]
    rows = work.lists[column["slot"]][current["lo"] : current["hi"]]
    if column["slot"]:
        values = columns.cells[j * columns.column_step :]
        count = count_known(rows, values, columns.row_step) if column["missing"] else len(rows)
        missing = count < len(rows)
    else:
        width = current["width"]
        count, missing = list_present(
            columns.codes, column, rows, work.hist, width, scratch.bits, scratch.order
        )
    if current["depth"] == 0:
        column["missing"], column["n_levels"] = missing, count
    return count, missing


@inline
def set_aside(
    rules: Record, current: Record, work: Work, scratch: Scratch, column: Record, count: int, aside: bool
) -> Known:
    """Put the node's sums in KNOWN_SUMS; if `aside`, without the rows that lack this column."""
    scorer, table = plain_scorer(current["criterion"], current["width"], current["centre"]), work.xlogx
    total, known, absent = work.by_class[TOTAL], scratch.sums[KNOWN_SUMS], scratch.sums[SPARE]
    for k in range(scorer.width):
        binned = aside and not column["slot"]
        absent[k] = work.hist[(column["bin_stop"] - 1) * scorer.width + k] if binned else 0.0
    if aside and column["slot"]:
        for row in work.lists[column["slot"]][current["lo"] + count : current["hi"]]:
            absent[work.label[row]] += work.weight[row]
            if not counts_classes(scorer.criterion):
                absent[1] += work.weight[row] * (work.y[row] - scorer.centre)
    size = 0.0
    for k in range(scorer.width):
        known[k] = total[k] - absent[k]
        size += absent[k] * work.by_class[UNIT, k]
    a, w = summarise(scorer, known, table)
    base, bonus = merit(scorer, a, w, table), 0.0
    if rules["missing"] == OWN_BRANCH and size > 0:
        a_absent, w_absent = summarise(scorer, absent, table)
        a_all, w_all = summarise(scorer, total, table)
        bonus = base + merit(scorer, a_absent, w_absent, table) - merit(scorer, a_all, w_all, table)
    return Known(w, base, size, bonus)


@inline
def column_scorer(
    rules: Record, current: Record, work: Work, node: Record, column: Record, known: Known, aside: bool
) -> Scorer:
    least, by_ratio = rules["min_leaf"], rules["by_ratio"]
    if rules["quinlan"] and not column["categorical"]:
        per_class = 0.1 * (node["size"] - known.size_aside) / work.by_class.shape[1]
        least, by_ratio = max(least, min(25.0, per_class) * SLACK), False
    return Scorer(
        column["direction"],
        current["criterion"],
        current["width"],
        not rules["weighted"] and current["hi"] - current["lo"] < len(work.xlogx),
        by_ratio,
        current["centre"],
        known.weight,
        node["weight"] - known.weight if aside else 0.0,
        known.merit - known.bonus,
        least,
        current["tolerance"],
        current["low"] - current["centre"],
        current["high"] - current["centre"],
    )


@inline
def view_column(
    columns: Columns,
    rules: Record,
    current: Record,
    work: Work,
    scratch: Scratch,
    j: int,
    count: int,
    missing: bool,
) -> Values:
    """A column as bins and as rows. Only one of them holds its order."""
    column = columns.info[j]
    bins = Bins(
        work.hist,
        scratch.order,
        column["bin_start"],
        column["bin_stop"] - 1,
        scratch.sums[LEFT_SUMS],
        scratch.sums[KNOWN_SUMS],
        work.by_class[UNIT],
        work.xlogx,
        scratch.nonzero,
    )
    ranked = SortedRows(
        work.lists[column["slot"]][current["lo"] : current["hi"]],
        0,
        0,
        columns.cells[j * columns.column_step :],
        columns.row_step,
        column["tied"],
        work.y,
        work.label,
        work.weight,
        rules["weighted"],
        work.label_bits,
    )
    members = work.lists[0][current["lo"] : current["hi"]]
    if current["criterion"] == POISSON and not column["slot"]:
        mark_nonzero(bins, count, columns.codes, column["code"], members, work.y)
    return Values(bins, ranked, members, columns.codes, columns.bin_value, count, missing)


@inline
def penalty(rules: Record, node: Record, column: Record, kind: int, n_choices: int) -> float:
    """What a split is charged for having been chosen among many cuts or levels."""
    if kind == THRESHOLD and rules["quinlan"] and rules["criterion"] == ENTROPY:
        return math.log2(n_choices) / node["size"]
    if kind == SUBSET and column["n_levels"] > rules["many_levels"]:  # what its levels would gain by chance
        return node["impurity"] * (n_choices - 1) / max(node["size"] - 1, n_choices - 1)
    return 0.0
