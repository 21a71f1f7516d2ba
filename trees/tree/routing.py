"""Find where rows stop in a tree, and what it answers for them."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from trees.data.encoding import encode
from trees.data.table import Table
from trees.errors import InputError
from trees.kernels.descent import LANES, descend, find_deciders, spread_rows
from trees.kernels.records import Array, flat
from trees.threads import checkpoint, parallel_map
from trees.tree.tree import Tree

CHUNK = 32_768  # rows that a thread takes at a time
Ends = tuple[Array, Array, Array]


class _Descent:
    """Some rows sent down a tree as far as each goes in one piece."""

    def __init__(self, tree: Tree, values: Array, rows: Array) -> None:
        self.tree, self.values, self.rows, self.cells = tree, values, rows, flat(values)
        self.node = np.empty(len(rows), np.int64)
        self.n_spread = descend(
            tree.nodes,
            tree.tests,
            tree.levels,
            tree.hops,
            *self.cells,
            rows,
            self.node,
            np.empty((3, LANES), np.uint64),
        )

    def ends(self) -> Iterator[Ends]:
        """(row, node, share) in batches of whole rows, so that spread rows need little memory."""
        if not self.n_spread:
            yield np.arange(len(self.node)), self.node, np.ones(len(self.node))
            return
        tree, done = self.tree, 0
        room, scratch = len(tree) + 8 * len(self.rows), (np.empty(len(tree)), np.empty(len(tree), np.int64))
        while done < len(self.rows):
            checkpoint()
            out = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room)
            parts = tree.nodes, tree.tests, tree.levels, tree.share
            done, count = spread_rows(*parts, *self.cells, self.rows, self.node, done, *scratch, *out)
            yield out[0][:count], out[1][:count], out[2][:count]

    def estimates(self) -> Array:
        if self.tree.formulas is not None:
            return self.tree.formulas.predict(self.values, self.rows, self.node)[:, None]
        estimate = self.tree.estimate
        if not self.n_spread:
            return estimate.take(self.node, axis=0)
        mixed = np.zeros((estimate.shape[1], len(self.rows)))
        for row, node, share in self.ends():
            for k, column in enumerate(mixed):
                column[row[0] : row[-1] + 1] = np.bincount(row - row[0], share * estimate[node, k])
        return np.ascontiguousarray(mixed.T)

    def predictions(self) -> Array:
        if not self.n_spread and self.tree.formulas is None:
            return self.tree.answer.take(self.node)
        decided = self.tree.decide(self.estimates())
        return decided if self.tree.classes is None else self.tree.classes.take(decided)

    def main_nodes(self) -> Array:
        main = self.node.copy()
        for row, node, share in self.ends() if self.n_spread else ():
            order = np.lexsort((-share, row))
            first = order[np.flatnonzero(np.diff(row, prepend=-1))]
            main[row[first]] = node[first]
        return main


def _encoded(tree: Tree, X: Any) -> tuple[Array, Array | None]:
    """The matrix that holds X's rows, and where they are in it; None if they are all of it."""
    if not isinstance(X, Table):
        return encode(X, tree.schema, tree.used_columns), None
    if X.schema is not tree.schema and X.schema != tree.schema:
        raise InputError(
            "This Table is encoded differently from the tree's. Pass the DataFrame or array instead."
        )
    return X.values, X.rows


def _by_chunk(tree: Tree, X: Any, n_jobs: int | None, read: Callable[[_Descent], Any]) -> list[Any]:
    values, rows = _encoded(tree, X)
    count = len(values if rows is None else rows)

    def chunk(start: int) -> Any:
        stop = min(start + CHUNK, count)
        return read(_Descent(tree, values, np.arange(start, stop) if rows is None else rows[start:stop]))

    return [chunk(0)] if count <= CHUNK else parallel_map(chunk, range(0, count, CHUNK), n_jobs)


def _joined(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def ends(tree: Tree, X: Any, n_jobs: int | None = None) -> Ends:
    """Where each row stops, as (row, node, share) sorted by row. A spread row has several entries."""
    chunks = _by_chunk(tree, X, n_jobs, lambda descent: list(descent.ends()))
    row = _joined([batch[0] + i * CHUNK for i, chunk in enumerate(chunks) for batch in chunk])
    batches = list(chain.from_iterable(chunks))
    return row, _joined([batch[1] for batch in batches]), _joined([batch[2] for batch in batches])


class Steps(NamedTuple):
    """Each step of each row from a node to a child, in order of row and then of depth."""

    row: Array
    node: Array
    child: Array
    test: (
        Array  # 0 if the split decided, k for its k-th surrogate, -1 for the rule on missing or unseen values
    )
    share: Array  # of the row, which is less than 1 once it is divided


def decision_path(tree: Tree, X: Any, n_jobs: int | None = None) -> Steps:
    table = X if isinstance(X, Table) else Table.encoded(X, tree.schema, tree.used_columns)
    row, node, share = ends(tree, table, n_jobs)
    keys, shares = [row[:0]], [share[:0]]
    while len(row := row[node > 0]):
        node, share = node[node > 0], share[node > 0]
        keys.append(row * len(tree) + node)
        shares.append(share)
        node = tree.parent[node]
    steps, which = np.unique(np.concatenate(keys), return_inverse=True)
    row, child = np.divmod(steps, len(tree))
    node, test = tree.parent[child], np.empty(len(steps), np.int64)
    find_deciders(
        tree.nodes, tree.tests, tree.levels, *flat(table.values), table.positions()[row], node, test
    )
    return Steps(row, node, child, test, np.bincount(which, np.concatenate(shares), len(steps)))


def estimates(tree: Tree, X: Any, n_jobs: int | None = None) -> Array:
    return _joined(_by_chunk(tree, X, n_jobs, _Descent.estimates))


def predictions(tree: Tree, X: Any, n_jobs: int | None = None) -> Array:
    return _joined(_by_chunk(tree, X, n_jobs, _Descent.predictions))


def main_nodes(tree: Tree, X: Any, n_jobs: int | None = None) -> Array:
    """The node at which each row, or the largest share of it, stops."""
    return _joined(_by_chunk(tree, X, n_jobs, _Descent.main_nodes))
