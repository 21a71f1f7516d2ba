"""The leaves as a ranked list: each one's rule, rows and rate, with an interval."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from trees.data import targets
from trees.errors import InputError, check_number
from trees.inspection import strings, wording
from trees.inspection.paths import as_table, mark_strays
from trees.kernels.records import Array
from trees.tree.routing import ends
from trees.tree.tree import Tree

UPPER = 0.975  # the upper end of a 95% interval


class Rows(NamedTuple):
    X: Any
    y: Any
    weight: Any


class _Tally(NamedTuple):
    """For each node, of the rows that end there."""

    n: Array
    rate: Array  # NaN without rows or labels
    variance: Array  # of a numeric target about `rate`
    overall: Array | float  # the same rate over all rows


def segments(tree: Tree, rows: Rows, test: Rows, max_rules: int | None) -> pd.DataFrame:
    if max_rules is not None:
        check_number("max_rules", max_rules, 0, whole=True)
    for (X, y, weight), name in ((rows, "X"), (test, "X_test")):
        if X is None and (y is not None or weight is not None):
            raise InputError(f"Labels or weights were given without {name}.")
    strays = wording.Strays(np.zeros(len(tree), bool), np.zeros(len(tree), bool))
    own = _from_tree(tree) if rows.X is None else _from_rows(tree, rows, strays)
    later = None if test.X is None else _from_rows(tree, test, strays)

    nodes = np.flatnonzero(tree.is_leaf | (own.n > 0) | (later is not None and later.n > 0))
    # Without labels, the tree's own estimates give the order. Equal rates go by size.
    expected = tree.estimate[nodes, 0 if tree.classes is None else _classes(tree)[nodes]]
    ranking = expected if np.isnan(own.rate).all() else np.nan_to_num(own.rate[nodes], nan=-np.inf)
    nodes = nodes[np.lexsort((-own.n[nodes], -ranking))]

    rules = _rules(tree, nodes, max_rules, None if rows.X is None and test.X is None else strays)
    n, rate = own.n[nodes], own.rate[nodes]
    found = np.where(n > 0, n * rate, 0.0)
    with np.errstate(divide="ignore", invalid="ignore"):
        low, high = t_interval(rate, own.variance[nodes], n) if tree.classes is None else wilson(rate, n)
        columns = {
            "node": nodes,
            "rule": pd.array(rules, dtype="str"),
            "n": n,
            "share": n / n.sum(),
            "rate": rate,
            "rate_low": low,
            "rate_high": high,
            "lift": _finite(rate / np.broadcast_to(own.overall, len(tree))[nodes]),
            "cumulative_share": _running_share(n),
            "cumulative_recall": _running_share(found),
        }
    if later is not None:
        columns |= {"test_n": later.n[nodes], "test_rate": later.rate[nodes]}
    if tree.classes is not None and tree.positive is None:
        columns["class"] = tree.answer[nodes]
    if tree.formulas is not None:
        columns["formula"] = [wording.formula(tree, node) for node in nodes.tolist()]
    return pd.DataFrame(columns)


def wilson(rate: Array, n: Array) -> tuple[Array, Array]:
    """Wilson's score interval for a share of `n` rows."""
    pull = ndtri(UPPER) ** 2 / n
    centre = (rate + pull / 2) / (1 + pull)
    half = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    # The interval always holds the rate; rounding must not put it outside.
    return np.minimum((centre - half).clip(0), rate), np.maximum((centre + half).clip(max=1), rate)


def t_interval(mean: Array, variance: Array, n: Array) -> tuple[Array, Array]:
    """Student's interval for the mean of `n` rows. One row has none."""
    freedom, index = np.unique(np.where(n > 1, n - 1, np.nan), return_inverse=True)
    half = _finite(stdtrit(freedom, UPPER)[index] * np.sqrt(variance / (n - 1)))
    return mean - half, mean + half


def _running_share(amounts: Array) -> Array:
    running = np.cumsum(amounts)
    return _finite(running / running[-1])


def _finite(values: Array) -> Array:
    return np.where(np.isfinite(values), values, np.nan)


def _classes(tree: Tree) -> Array:
    """The class whose rate each node reports: the positive one, or else the one that it predicts."""
    return tree.prediction if tree.positive is None else np.full(len(tree), tree.positive)


def _from_tree(tree: Tree) -> _Tally:
    """The training rows, from the tree's own counts. An inner node keeps those that no child has."""

    def kept(amount: Array) -> Array:
        return np.where(tree.is_leaf, amount, tree.drop(amount))

    size = tree.nodes["size"]
    n = np.where(kept(size) > 1e-9 * size, kept(size), 0.0)
    if tree.classes is None:
        variance = tree.nodes["impurity"].clip(0) if tree.criterion == "squared_error" else n * np.nan
        return _Tally(n, np.where(n > 0, tree.value[:, 0], np.nan), variance, tree.value[0, 0])
    classes, nodes, child = _classes(tree), np.arange(len(tree)), np.arange(1, len(tree))
    passed_on = np.bincount(tree.parent[1:], tree.counts[child, classes[tree.parent[1:]]], len(tree))
    rate = _divide(tree.counts[nodes, classes] - passed_on, n).clip(0, 1)
    return _Tally(n, rate, rate, tree.counts[0, classes] / size[0])


def _from_rows(tree: Tree, rows: Rows, strays: wording.Strays) -> _Tally:
    table = as_table(tree, rows.X)
    if not len(table):
        raise InputError("There are no rows to count in the segments.")
    row, node, weight = ends(tree, table)
    mark_strays(tree, table, row, node, strays)
    if (given := targets.encode_weights(rows.weight, len(table))) is not None:
        weight = weight * given[row]
    n = np.bincount(node, weight, len(tree))
    if rows.y is None:
        return _Tally(n, n * np.nan, n * np.nan, np.nan)
    y = targets.one_column(rows.y, "y", len(table))
    if tree.classes is None:
        y = targets.encode_numbers(y)[row]
        mean = _divide(np.bincount(node, weight * y, len(tree)), n)
        squares = np.bincount(node, weight * np.square(y - mean[node]), len(tree))
        return _Tally(n, mean, _divide(squares, n), weight @ y / n.sum())
    y, classes = _class_positions(tree.classes, y)[row], _classes(tree)
    rate = _divide(np.bincount(node, weight * (y == classes[node]), len(tree)), n)
    return _Tally(n, rate, rate, np.bincount(y + 1, weight, len(tree.classes) + 1)[classes + 1] / n.sum())


def _class_positions(classes: Array, y: Any) -> Array:
    """Each label's position among the classes; -1 for one that the tree does not know."""
    labels, index = targets.encode_classes(y)
    position = {label: i for i, label in enumerate(classes.tolist())}
    found = np.array([position.get(label, -1) for label in labels.tolist()])
    if (found < 0).all():
        raise InputError(
            f"y holds none of the model's classes, {classes.tolist()[:12]}, but {labels.tolist()[:12]}."
        )
    return found[index]


def _divide(total: Array, n: Array) -> Array:
    return np.divide(total, n, out=np.full(len(n), np.nan), where=n > 0)


def _rules(tree: Tree, nodes: Array, max_rules: int | None, strays: wording.Strays | None) -> strings.Strings:
    """The rules of the first `max_rules` nodes. An inner node's is that of the rows which stop there."""
    worded = nodes[:max_rules]
    rules = wording.Conditions(tree, worded, strays=strays).premises()
    stops = strings.each(lambda node: wording.stopping(tree.split(node)), worded[~tree.is_leaf[worded]])
    above = strings.where(worded > 0, strings.join(rules, " AND ")).filter(~tree.is_leaf[worded])
    rules = strings.replace(rules, ~tree.is_leaf[worded], strings.join(above, stops))
    return strings.concatenate(rules, [""] * (len(nodes) - len(worded)))
