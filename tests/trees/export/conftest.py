"""Awkward tables, a model of every kind fitted on them, and the exports run as their users would."""

import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pytest

import trees

COSTS = [[0, 1, 4], [2, 0, 1], [1, 3, 0]]
MODELS = {
    "id3": lambda: trees.ID3Classifier(),
    "id3_raised": lambda: trees.ID3Classifier(prune="ebp", criterion="gain_ratio"),
    "c45": lambda: trees.C45Classifier(),
    "c45_textbook": lambda: trees.C45Classifier(variant="textbook"),
    "c45_costs": lambda: trees.C45Classifier(prune=None, cost_matrix=COSTS, shrinkage=3.0),
    "cart": lambda: trees.CARTClassifier(prune=None),
    "cart_plain": lambda: trees.CARTClassifier(prune=None, surrogates="none", class_weight="balanced"),
    "cart_costs": lambda: trees.CARTClassifier(prune=None, cost_matrix=COSTS, max_leaf_nodes=12),
    "cart_pruned": lambda: trees.CARTClassifier(surrogates="always", shrinkage="cv"),
    "lookahead": lambda: trees.LookaheadClassifier(max_depth=3, prune=None),
    "squared": lambda: trees.CARTRegressor(prune=None, shrinkage=2.0),
    "absolute": lambda: trees.CARTRegressor(prune=None, criterion="absolute_error", max_depth=5),
    "poisson": lambda: trees.CARTRegressor(prune=None, criterion="poisson", max_depth=4),
    "lookahead_regressor": lambda: trees.LookaheadRegressor(max_leaf_nodes=6),
}
LEVELS = ["O'Brien", "a & b", "<5", 'x,"y"', "</script>", "=1+1", "${x}", "真", "", "None", "010", "a\\"]


class Case(NamedTuple):
    model: Any
    X: pd.DataFrame
    y: pd.Series
    weight: np.ndarray | None
    rows: pd.DataFrame  # the training rows, then new ones with more gaps and with unseen levels


def awkward_table(random, n, missing, n_levels):
    base = random.normal(size=n)
    day = pd.Timestamp("2024-02-27") + pd.to_timedelta(random.integers(0, 6, n), "D")
    table = pd.DataFrame(
        {
            "order": base,
            "t_node": (base + random.normal(size=n) / 2).round(1) * -1,
            'the "level"': random.choice(LEVELS[:n_levels], n),
            "是否": pd.array(base + random.normal(size=n) > 0, "boolean"),
            "code": pd.Categorical(random.choice([3, 10, -1, 7, 8][: n_levels // 2], n)),
            "day": day,
            "when": day + pd.to_timedelta(random.integers(0, 5, n) * 250_001, "us"),
        }
    )
    return table.mask(random.random(table.shape) < missing * (random.random(table.shape[1]) < 0.8)), base


@cache
def fitted(name, seed):
    random = np.random.default_rng(seed)
    X, base = awkward_table(random, 90, [0.15, 0.0, 0.3][seed % 3], 8)
    signal = (
        base + X['the "level"'].isin(LEVELS[1::2]) + (X["day"] > "2024-02-29") + random.normal(size=90) / 2
    )
    model = MODELS[name]()
    labels = [["no", "it's", "是"], [10, -2, 5], ["1", "01", "NA"]][seed % 3]
    y = (
        np.exp(signal / 2)
        if model.task == "regression"
        else pd.qcut(signal, 3, labels=False).map(labels.__getitem__)
    )
    weight = random.choice([0, 1, 1, 2.5], 90) if seed % 2 else None
    model.fit(X, y.rename("outcome"), sample_weight=weight)
    new = awkward_table(random, 60, 0.35, 12)[0]
    rows = pd.concat([X.astype({"code": float}), new.astype({"code": float})], ignore_index=True)
    return Case(model, X, y, weight, rows)


@pytest.fixture(params=[(name, seed) for name in MODELS for seed in range(3)], ids="{0[0]}-{0[1]}".format)
def case(request):
    return fitted(*request.param)


@pytest.fixture(scope="session")
def textbook():
    """X and y of a built-in worked example."""

    def read(name):
        table = pd.read_csv(Path(__file__).parents[3] / "runner" / "data" / "tables" / f"{name}.csv")
        return table.iloc[:, :-1], table.iloc[:, -1]

    return read


@pytest.fixture(scope="session")
def deep():
    """Alternating labels, which a tree can only peel off one at a time: depth 5,000."""
    X = pd.DataFrame({"x": np.arange(5001.0)})
    model = trees.CARTClassifier(prune=None).fit(X, np.arange(5001) % 2)
    assert model.get_depth() == 5000
    return model, X


@pytest.fixture(scope="session")
def in_sqlite():
    def run(expression, table):
        with closing(sqlite3.connect(":memory:")) as database:
            table.to_sql("t", database, index=False)
            return [value for (value,) in database.execute(f"SELECT {expression} FROM t ORDER BY rowid")]

    return run


@pytest.fixture(scope="session")
def as_module():
    def run(source):
        namespace = {}
        exec(source, namespace)
        return namespace

    return run
