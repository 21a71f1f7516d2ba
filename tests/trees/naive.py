"""Slow, obvious versions of what the kernels do, and random tables to compare them on."""

from itertools import combinations

import numpy as np
import pandas as pd

from trees.kernels.records import KNOWN, REVERSED, SPREAD, STOP, THRESHOLD


def random_table(seed, n, classes=3):
    """Continuous, repeating, few-valued and categorical columns.

    Odd seeds have missing values, and every third has weights, some of them zero.
    """
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "smooth": random.normal(size=n),
            "repeating": random.normal(size=n).round(1),
            "few": random.integers(0, 4, n).astype(float),
            "colour": random.choice(list("abcde"), n),
            "flag": random.choice(["no", "yes"], n),
        }
    )
    signal = X["smooth"] + X["few"] % 2 + X["colour"].isin(["b", "e"]) + random.normal(size=n)
    y = (signal.abs() * 1.5).astype(int) % classes if classes else (signal.abs() + 0.1).round(2)
    if seed % 2:
        X = X.mask(random.random(X.shape) < 0.15)
    return X, y.to_numpy(), random.choice([0, 1, 1, 2, 3.5], n) if seed % 3 == 0 else np.ones(n)


def entropy(weights):
    shares = np.array([w for w in weights if w > 0]) / sum(weights)
    return -(shares * np.log2(shares)).sum()


def cost(criterion, y, w):
    """Impurity times weight."""
    total = w.sum()
    if criterion == "absolute_error":
        return (np.abs(y[:, None] - y) @ w).min()
    if criterion == "squared_error":
        return w @ (y - w @ y / total) ** 2
    if criterion == "poisson":
        return w @ (y * np.log(y / (w @ y / total)))
    counts = np.bincount(y, w)
    return total * (1 - ((counts / total) ** 2).sum() if criterion == "gini" else entropy(counts))


def partitions(column, multiway):
    """Every way to split a column's known values, as lists of masks."""
    known, values = column.notna().to_numpy(), sorted(column.dropna().unique())
    if column.dtype.kind == "f":
        return [[column.to_numpy() <= v, column.to_numpy() > v] for v in values[:-1]]
    if multiway:
        return [[(column == v).to_numpy() for v in values]] if len(values) > 1 else []
    subsets = (group for size in range(1, len(values)) for group in combinations(values[1:], size))
    return [[inside := column.isin(group).to_numpy(), known & ~inside] for group in subsets]


def splits(column, multiway, missing):
    """Every split of a column under a policy for missing values, as lists of masks."""
    known, options = column.notna().to_numpy(), partitions(column, multiway)
    if not 0 < known.sum() < len(known) or missing not in ("own_branch", "learned"):
        return options
    if missing == "learned":
        placed = [masks for a, b in options for masks in ([a | ~known, b], [a, b | ~known])]
        return [*placed, [known, ~known]]
    options += [[known]] * (column.dtype.kind == "f" or not options)
    return [[*masks, ~known] for masks in options]


def score(masks, y, w, criterion):
    """A split's gain, or gain ratio. Rows in no mask count as missing."""
    covered = np.any(masks, axis=0)
    after = sum(cost(criterion, y[mask], w[mask]) for mask in masks)
    gain = (cost(criterion, y[covered], w[covered]) - after) / w.sum()
    if criterion == "gain_ratio":
        return gain / entropy([w[mask].sum() for mask in (*masks, ~covered)])
    return gain


def best_score(column, y, w, criterion, multiway, missing, least):
    """The best score of any split of one column; None if there is none."""
    scores = []
    for masks in splits(column, multiway, missing):
        if sorted(w[mask].sum() for mask in masks)[0 if least > 1 else -2] < least - 1e-9:
            continue
        if scores and missing == "own_branch" and len(masks) == 2 and column.isna().any():
            continue  # known against missing is only a last resort
        scores.append(score(masks, y, w, criterion))
    return max(scores, default=None)


def branch(split, row):
    for test in (split.test, *split.surrogates):
        value = row[test.feature.name]
        if pd.isna(value):
            continue
        if test.kind in (THRESHOLD, REVERSED):
            return int(value > test.threshold) ^ (test.kind == REVERSED)
        if test.kind == KNOWN:
            return 0
        for number, group in enumerate(test.groups):
            if value in group:
                return number
    return split.missing if pd.isna(row[split.test.feature.name]) else split.unseen


def reach(tree, X):
    """(nodes, rows): the share of each row that reaches each node, and the share that stops there."""
    passing, rows = np.zeros((len(tree), len(X))), X.to_dict("records")
    passing[0] = 1
    stopping = np.zeros_like(passing)
    for node in range(len(tree)):
        split = None if tree.is_leaf[node] else tree.split(node)
        for i in np.flatnonzero(passing[node]):
            taken = branch(split, rows[i]) if split else STOP
            if taken == STOP:
                stopping[node, i] = passing[node, i]
            elif taken == SPREAD:
                passing[split.children, i] = passing[node, i] * tree.share[split.children]
            else:
                passing[split.children[taken], i] = passing[node, i]
    return passing, stopping


def assert_same_tree(one, other):
    def tests(tree):
        found = [None if tree.is_leaf[node] else tree.split(node).test for node in range(len(tree))]
        return [test and (test.column, test.kind, test.threshold, test.groups) for test in found]

    assert tests(one.tree_) == tests(other.tree_)
    np.testing.assert_allclose(one.tree_.estimate, other.tree_.estimate, atol=1e-9)
