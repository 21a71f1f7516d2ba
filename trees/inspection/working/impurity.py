"""Each impurity by its textbook formula, with the numbers put in."""

from typing import NamedTuple

import numpy as np

from trees.inspection.wording import plain, rounded
from trees.kernels.criteria import ABSOLUTE_ERROR, CRITERIA, ENTROPY, GINI, POISSON, SQUARED_ERROR
from trees.kernels.records import Array
from trees.tree.tree import Tree

FORMULAS = (GINI, ENTROPY, SQUARED_ERROR, ABSOLUTE_ERROR, POISSON)  # those that are written out here


class Worked(NamedTuple):
    value: float
    formula: str

    def __str__(self) -> str:
        return f"{self.formula} = {figure(self.value)}"


def figure(x: float) -> str:
    """Six decimals, or six digits for a number that those would not show."""
    return f"{x + 0.0:.6f}" if not x or 1e-4 <= abs(x) < 1e12 else f"{x:.6g}"


def fraction(part: float, whole: float) -> str:
    return f"({rounded(part, 7)}/{rounded(whole, 7)})"


def entropy(counts: Array) -> Worked:
    counts, total = counts[counts > 0], counts.sum()
    terms = [f"{fraction(count, total)} * log2{fraction(count, total)}" for count in counts.tolist()]
    return Worked(float(counts / total @ np.log2(total / counts)), "-" + " - ".join(terms))


def gini(counts: Array) -> Worked:
    counts, total = counts[counts > 0], counts.sum()
    terms = [f"{fraction(count, total)}^2" for count in counts.tolist()]
    return Worked(1 - float(np.square(counts / total).sum()), " - ".join(["1", *terms]))


def impurity(tree: Tree, y: Array, weight: Array) -> tuple[str, Worked]:
    """What some rows hold, in words, and their impurity. `y` is their class indices or numbers."""
    total, kind = weight.sum(), CRITERIA[tree.criterion].formula
    if tree.classes is not None:
        counts = np.bincount(y, weight)
        held = ", ".join(f"{plain(tree.classes[k])} {rounded(counts[k], 7)}" for k in np.flatnonzero(counts))
        return held, (gini if kind == GINI else entropy)(counts)
    name, centre = "mean", y[0] + weight @ (y - y[0]) / total
    if kind == SQUARED_ERROR:
        term, errors = "(y - mean)^2", np.square(y - centre)
    elif kind == POISSON:
        term, errors = "y * ln(y / mean)", y * np.log(np.divide(y, centre, out=np.ones(len(y)), where=y > 0))
    else:
        order = y.argsort()
        reach, half = np.cumsum(weight[order]), total / 2
        name, centre = "median", y[order[reach.searchsorted([half * (1 - 1e-12), half * (1 + 1e-12)])]].mean()
        term, errors = "|y - median|", np.abs(y - centre)
    loss = max(0.0, float(weight @ errors))
    formula = f"(sum of {term}) / {rounded(total, 7)} = {figure(loss)} / {rounded(total, 7)}"
    return f"{name} {figure(centre)}", Worked(loss / total, formula)


def losses(tree: Tree, y: Array, weights: Array) -> Array:
    """Impurity times weight, for many weightings of the same few rows: one in each row of `weights`."""
    total, kind = weights.sum(axis=1).clip(1e-300), CRITERIA[tree.criterion].formula
    if tree.classes is not None:
        shares = weights @ (y[:, None] == np.unique(y)) / total[:, None]
        return total * (1 - np.square(shares).sum(axis=1) if kind == GINI else -x_log_x(shares).sum(axis=1))
    if kind == SQUARED_ERROR:
        y = y - y.mean()
        return weights @ np.square(y) - np.square(weights @ y) / total
    if kind == POISSON:
        return np.log(2) * (weights @ x_log_x(y) - total * x_log_x(weights @ y / total))
    return (weights @ np.abs(y[:, None] - y)).min(axis=1)  # some row's value is a median


def x_log_x(x: Array) -> Array:
    """x * log2(x), which is 0 at 0."""
    return x * np.log2(np.where(x > 0, x, 1.0))
