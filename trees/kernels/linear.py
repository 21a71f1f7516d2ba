"""Fit a sparse linear formula at every node of a tree, from sums of products.

A row is the vector (1, z_1, ..., z_d, y), where each z is a candidate term: a standardised number, or 1
where a category has some level. A node's `products` hold the weighted sum of each pair of entries.

A node's coefficients b, of which k are not zero, are found by stepwise selection to lower

    squared error  +  ridge * sum of variance_j * (b_j - parent's b_j)^2  +  k * price * noise

So a term stays only if it earns its price, and a small node keeps to its parent's formula.
"""

from typing import NamedTuple

import numpy as np

from trees.kernels.jit import inline, kernel, step
from trees.kernels.records import Array

CANDIDATE = np.dtype(
    [
        ("column", "i8"),
        ("level", "i8"),  # NUMBER for a numeric column
        ("centre", "f8"),  # z = (value - centre) / scale, and a missing number counts as the centre
        ("scale", "f8"),
    ]
)
NUMBER = -1

ROOT_RIDGE, RIDGE = 30.0, 100.0  # in rows, when the noise is all of the target's variance
ROOT_PRICE, KEPT_PRICE = 3.0, 2.0  # of a term at the root, and of one that the parent has
NEW_PRICE = 4.0  # of any other
ROOT_REFITS = 4
PRIOR_ROWS = 10.0  # for which the parent's noise counts in a node's
COLLINEAR = 1e-7  # a term with less of its variance left adds nothing


class Rows(NamedTuple):
    """Some rows of a table, whose value at (row, column) is cells[row * row_step + column * column_step]."""

    cells: Array
    row_step: int
    column_step: int
    rows: Array
    nodes: Array  # where each of `rows` stops
    y: Array  # for each row of the table, as are the weights
    weight: Array


class Models(NamedTuple):
    """For each node, an entry for each of (1, z_1, ..., z_d, y)."""

    products: Array  # a square of them
    low: Array  # in the columns' own units
    high: Array
    coefficients: Array  # that of y is unused
    noise: Array  # one number: the variance that the formula leaves
    error: Array  # one number: its squared error


@inline
def _read(data: Rows, row: int, candidates: Array, raw: Array) -> None:
    """Set `raw` to a row's entries in the columns' own units."""
    raw[0], raw[len(raw) - 1] = 1.0, data.y[row]
    for j in range(len(candidates)):
        candidate = candidates[j]
        value = data.cells[row * data.row_step + candidate["column"] * data.column_step]
        if candidate["level"] != NUMBER:
            raw[j + 1] = value == candidate["level"]
        else:
            raw[j + 1] = value if value == value else candidate["centre"]


@kernel
def sum_products(
    data: Rows, candidates: Array, centre: float, parent: Array, models: Models, z: Array
) -> None:
    """Fill in each node's products and ranges, with `centre` taken off y."""
    width = len(z)
    for i in range(len(data.rows)):
        row, node = data.rows[i], data.nodes[i]
        _read(data, row, candidates, z)
        low, high = models.low[node], models.high[node]
        for a in range(width):
            low[a], high[a] = min(low[a], z[a]), max(high[a], z[a])
        for j in range(len(candidates)):
            z[j + 1] = (z[j + 1] - candidates[j]["centre"]) / candidates[j]["scale"]
        z[width - 1] -= centre
        for a in range(width):
            if z[a]:
                _add_multiple(models.products[node, a], z, data.weight[row] * z[a])
    for node in range(len(parent) - 1, 0, -1):
        above = parent[node]
        for a in range(width):
            models.low[above, a] = min(models.low[above, a], models.low[node, a])
            models.high[above, a] = max(models.high[above, a], models.high[node, a])
            _add_multiple(models.products[above, a], models.products[node, a], 1.0)


@inline
def _add_multiple(target: Array, source: Array, factor: float) -> None:
    for b in range(len(target)):
        target[b] += factor * source[b]


@step
def _sweep(matrix: Array, k: int) -> None:
    """Bring term k into the regression, or take it out again (Goodnight's sweep operator).

    Then matrix[j, y] is the coefficient of each term j that is in, and bringing any term j in or out
    changes the error by matrix[j, y]^2 / matrix[j, j].
    """
    pivot = matrix[k, k]
    for a in range(len(matrix)):
        factor = matrix[a, k] / pivot
        if a != k and factor:
            _add_multiple(matrix[a], matrix[k], -factor)
            matrix[a, k] = -factor
    for b in range(len(matrix)):
        matrix[k, b] /= pivot
    matrix[k, k] = 1 / pivot


@step
def _residuals(products: Array, coefficients: Array) -> tuple[float, float]:
    """The sum of a formula's residuals, and of their squares."""
    y = len(products) - 1
    total, squares = products[0, y], products[y, y]
    for a in range(y):
        if coefficients[a]:
            fitted = 0.0
            for b in range(y):
                fitted += products[a, b] * coefficients[b]
            total -= products[0, a] * coefficients[a]
            squares += coefficients[a] * (fitted - 2 * products[a, y])
    return total, max(squares, 0.0)


@inline
def _select(matrix: Array, price: Array, least: Array, chosen: Array, most: int) -> int:
    """Add or drop the term that gains most after its price, until none does. Return how many are in."""
    y, count = len(matrix) - 1, 0
    for _ in range(3 * y):
        best, best_gain = 0, 0.0
        for j in range(1, y):
            if chosen[j] or (count < most and matrix[j, j] > least[j]):
                gain = (matrix[j, y] ** 2 / matrix[j, j] - price[j]) * (-1 if chosen[j] else 1)
                if gain > best_gain:
                    best, best_gain = j, gain
        if not best:
            break
        _sweep(matrix, best)
        chosen[best] = not chosen[best]
        count += 1 if chosen[best] else -1
    return count


@step
def _fit_node(models: Models, node: int, above: int, most: int, matrix: Array, room: Array) -> None:
    """Fit a node's formula near that of the node `above`. The root's is fitted near zero."""
    products, coefficients = models.products[node], models.coefficients[node]
    prior, price, least, chosen = room[0], room[1], room[2], room[3]
    y, size, root = len(matrix) - 1, products[0, 0], models.products[0]
    variance, prior_rows = root[y, y] / root[0, 0], PRIOR_ROWS if node else 0.0
    for a in range(y + 1):
        prior[a], chosen[a] = models.coefficients[above, a] if node else 0.0, 0.0
        for b in range(y + 1):
            matrix[a, b] = products[a, b]
    noise = models.noise[0]
    if node:
        total, squares = _residuals(products, prior)
        noise = (max(squares - total**2 / size, 0.0) + prior_rows * models.noise[above]) / (size + prior_rows)
    noise = max(noise, 1e-12 * variance)  # rounding errors earn no term
    for j in range(1, y):
        spread = max(products[j, j] / size - (products[0, j] / size) ** 2, 0.0)
        ridge = (RIDGE if node else ROOT_RIDGE) * noise / variance * spread
        matrix[j, j] += ridge
        matrix[j, y] += ridge * prior[j]
        matrix[y, j] = matrix[j, y]
        price[j] = noise * (ROOT_PRICE if not node else KEPT_PRICE if prior[j] else NEW_PRICE)
        varies = models.low[node, j] < models.high[node, j]
        least[j] = COLLINEAR * spread * size + 1e-12 * products[j, j] if varies else np.inf
    _sweep(matrix, 0)
    count = _select(matrix, price, least, chosen, most)
    for j in range(y):
        coefficients[j] = matrix[j, y] if chosen[j] or not j else 0.0
    error = models.error[node] = _residuals(products, coefficients)[1]
    models.noise[node] = (error + prior_rows * models.noise[above]) / (max(size - count - 1, 1) + prior_rows)


@kernel
def fit_formulas(parent: Array, models: Models, most: int, matrix: Array, room: Array) -> None:
    """Fit every node with at most `most` terms. The root is fitted again as its noise gets known."""
    y = len(matrix) - 1
    models.noise[0] = models.products[0, y, y] / models.products[0, 0, 0]
    for turn in range(-ROOT_REFITS, len(parent)):
        node = max(turn, 0)
        _fit_node(models, node, max(parent[node], 0), most, matrix, room)


@kernel
def squared_errors(
    data: Rows, candidates: Array, centre: float, parent: Array, models: Models, raw: Array, errors: Array
) -> None:
    """Add each row's error at each node on its path: the formula's to errors[0], the mean's to errors[1]."""
    y = len(raw) - 1
    for i in range(len(data.rows)):
        row, node = data.rows[i], data.nodes[i]
        _read(data, row, candidates, raw)
        while node >= 0:
            low, high, coefficients = models.low[node], models.high[node], models.coefficients[node]
            answer = centre + coefficients[0]
            for j in range(1, y):
                if coefficients[j]:
                    clipped, candidate = min(max(raw[j], low[j]), high[j]), candidates[j - 1]
                    answer += coefficients[j] * (clipped - candidate["centre"]) / candidate["scale"]
            mean = centre + models.products[node, 0, y] / models.products[node, 0, 0]
            errors[0, node] += data.weight[row] * (min(max(answer, low[y]), high[y]) - raw[y]) ** 2
            errors[1, node] += data.weight[row] * (mean - raw[y]) ** 2
            node = parent[node]
