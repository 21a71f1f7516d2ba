"""Make rows near the real ones, after MUNGE (Bucila, Caruana and Niculescu-Mizil 2006).

A synthetic row mixes the cells of a real row, its anchor, with those of one of its nearest neighbours.
A number then moves a few places in its column's order, so every cell holds a value that occurs.
"""

from typing import NamedTuple

import numpy as np

from trees.data.schema import Schema
from trees.kernels.records import Array
from trees.threads import checkpoint

NEIGHBOURS = 10
BLOCK = 512  # neighbours are sought among at most this many similar rows, which keeps the search linear
LEVEL_AXES = 16  # a category with more levels has them spread over this many axes
JITTER = 0.02  # the standard deviation of a number's move, as a share of its column's rows


class Synthetic(NamedTuple):
    anchor: Array  # for each row, the real row that it was made from
    source: Array  # for each cell, a real row that holds its value in that column


def synthesize(values: Array, schema: Schema, count: int, random: np.random.Generator) -> Synthetic:
    """The real rows, then `count` more, whose anchors are spread evenly over them."""
    n_rows = len(values)
    real = np.arange(n_rows)
    neighbours = nearest_neighbours(_coordinates(values, schema, random), random)
    anchor = np.resize(random.permutation(n_rows), count)
    partner = neighbours[anchor, random.integers(neighbours.shape[1], size=count)]
    source = np.empty((n_rows + count, values.shape[1]), np.int32, order="F")
    for j, feature in enumerate(schema.features):
        mixed = np.where(random.random(count) < 0.5, anchor, partner)
        source[:n_rows, j] = real
        source[n_rows:, j] = mixed if feature.kind == "category" else _jitter(values[:, j], mixed, random)
    return Synthetic(np.concatenate([real, anchor]), source)


def _jitter(column: Array, rows: Array, random: np.random.Generator) -> Array:
    """For each row, one with a value of similar rank. Moves bounce off both ends; missing stays missing."""
    order = np.lexsort((random.random(len(column)), column))
    rank, known = order.argsort()[rows], int(np.count_nonzero(~np.isnan(column)))
    moved = np.abs(rank + 0.5 + JITTER * known * random.standard_normal(len(rows)))
    moved = (known - np.abs(known - moved)).astype(np.int64).clip(0, max(known - 1, 0))
    return np.where(rank < known, order[moved], rows)


def _coordinates(values: Array, schema: Schema, random: np.random.Generator) -> Array:
    """Points in which two levels are about as far apart as two quartiles, whatever the units."""
    axes = []
    for column, feature in zip(values.T, schema.features, strict=True):
        found, code, counts = np.unique(column, return_inverse=True, return_counts=True)
        if feature.kind != "category":
            missing = np.isnan(found)
            rank = (counts.cumsum() - counts / 2) / max(counts[~missing].sum(), 1)
            points = np.column_stack([np.where(missing, 1, 2 * rank), missing])[:, : 1 + missing.any()]
        elif len(found) <= LEVEL_AXES:
            points = np.eye(len(found)) / np.sqrt(2)
        else:
            points = random.standard_normal((len(found), LEVEL_AXES)) / np.sqrt(2 * LEVEL_AXES)
        axes.append(points.astype(np.float32)[code])
    return np.hstack(axes)


def nearest_neighbours(points: Array, random: np.random.Generator) -> Array:
    """Each point's neighbours: exact within a block, and blocks are halves of halves along random lines."""
    count = min(NEIGHBOURS, max(len(points) - 1, 1))
    found = np.empty((len(points), count), np.int64)
    blocks = [np.arange(len(points))]
    while blocks:
        checkpoint()
        rows = blocks.pop()
        block = points[rows]
        if len(rows) > BLOCK:
            line = block[random.integers(len(rows))] - block.mean(axis=0)
            line = (block @ line) @ (block - block.mean(axis=0))  # turned towards the widest spread
            blocks += np.array_split(rows[(block @ line).argsort(kind="stable")], 2)
        else:
            distance = (block**2).sum(axis=1) - 2 * block @ block.T  # less a constant for each row
            np.fill_diagonal(distance, np.inf)
            found[rows] = rows[distance.argpartition(count - 1, axis=1)[:, :count]]
    return found
