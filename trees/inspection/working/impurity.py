"""Each impurity by its textbook formula, with the numbers put in."""

from typing import NamedTuple

import numpy as np

from trees.inspection.wording import plain, rounded
from trees.kernels.records import Array
from trees.tree.tree import Tree

NAMES = {  # a criterion's impurity, and its weighted mean over the branches
    "gini": ("Gini", "Gini after the split"),
    "entropy": ("Entropy", "Conditional entropy"),
    "gain_ratio": ("Entropy", "Conditional entropy"),
    "squared_error": ("Mean squared error", "Mean squared error after the split"),
    "absolute_error": ("Mean absolute error", "Mean absolute error after the split"),
    "poisson": ("Half Poisson deviance", "Half Poisson deviance after the split"),
}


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
    total = weight.sum()
    if tree.classes is not None:
        counts = np.bincount(y, weight)
        held = ", ".join(f"{plain(tree.classes[k])} {rounded(counts[k], 7)}" for k in np.flatnonzero(counts))
        return held, (gini if tree.criterion == "gini" else entropy)(counts)
    name, centre = "mean", y[0] + weight @ (y - y[0]) / total
    if tree.criterion == "squared_error":
        term, losses = "(y - mean)^2", np.square(y - centre)
    elif tree.criterion == "poisson":
        term, losses = "y * ln(y / mean)", y * np.log(np.divide(y, centre, out=np.ones(len(y)), where=y > 0))
    else:
        order = y.argsort()
        reach, half = np.cumsum(weight[order]), total / 2
        name, centre = "median", y[order[reach.searchsorted([half * (1 - 1e-12), half * (1 + 1e-12)])]].mean()
        term, losses = "|y - median|", np.abs(y - centre)
    loss = max(0.0, float(weight @ losses))
    formula = f"(sum of {term}) / {rounded(total, 7)} = {figure(loss)} / {rounded(total, 7)}"
    return f"{name} {figure(centre)}", Worked(loss / total, formula)
