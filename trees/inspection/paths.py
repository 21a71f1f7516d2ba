"""The steps on which a split's own test could not place a row. All of it is read from `decision_path`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from trees.data.table import Table
from trees.inspection.wording import Strays
from trees.kernels.records import Array
from trees.tree.routing import decision_path
from trees.tree.tree import Tree

CHUNK = 20_000  # rows whose steps are held at once


class Undecided(NamedTuple):
    row: Array
    node: Array
    child: Array
    missing: Array  # the row has no value in the split's column; otherwise its level is not listed


def as_table(tree: Tree, X: Any) -> Table:
    return X if isinstance(X, Table) else Table.encoded(X, tree.schema, tree.used_columns)


def undecided(tree: Tree, table: Table, rows: Array) -> Undecided:
    """Among the steps of these rows, those that a surrogate or the rule for missing values decided."""
    found, positions = [], table.positions()
    for some in np.array_split(rows, len(rows) // CHUNK + 1):
        steps = decision_path(tree, table.take(some))
        odd = steps.test != 0
        row, node = some[steps.row[odd]], steps.node[odd]
        missing = np.isnan(table.values[positions[row], split_columns(tree, node)])
        found.append((row, node, steps.child[odd], missing))
    return Undecided(*map(np.concatenate, zip(*found, strict=True)))


def split_columns(tree: Tree, nodes: Array) -> Array:
    return tree.tests["feature"][tree.nodes["test_start"][nodes]]


def odd_cells(tree: Tree, values: Array, positions: Array) -> Iterator[tuple[int, Array]]:
    """Each column that is split, and which of these rows of `values` a test on it might not decide."""
    has_gaps = np.isnan(values.min(initial=0))
    for column in np.unique(split_columns(tree, np.flatnonzero(~tree.is_leaf))).tolist():
        if tree.schema.features[column].kind == "category":
            yield column, np.arange(len(positions))
        elif has_gaps:
            yield column, np.flatnonzero(np.isnan(values[positions, column]))


def mark_strays(tree: Tree, table: Table, row: Array, end: Array, strays: Strays) -> None:
    """Mark the splits that leave some of a table's rows undecided, given where each `row` ends."""
    examples, positions = [row[:0]], table.positions()[row]
    for column, odd in odd_cells(tree, table.values, positions):
        # Of the rows that end together and agree in this column, one shows what happened to all.
        level = np.nan_to_num(table.values[positions[odd], column], nan=-2).astype(np.int64)
        examples.append(row[odd[~pd.Index(level * len(tree) + end[odd]).duplicated()]])
    steps = undecided(tree, table, np.unique(np.concatenate(examples)))
    strays.missing[steps.node[steps.missing]] = True
    strays.unlisted[steps.node[~steps.missing]] = True
