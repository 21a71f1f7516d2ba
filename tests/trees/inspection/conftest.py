"""A table with gaps in every kind of column, a model of every kind on it, and a reader of printed rules."""

import re
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import trees

START = {"grade": {"<= C": "grow", "> C or missing": {"age": {"<= 40": "stop", "> 40": "grow"}}}}
MODELS = {
    "id3": lambda: trees.ID3Classifier(max_depth=4),
    "id3_raised": lambda: trees.ID3Classifier(prune="ebp"),
    "c45": lambda: trees.C45Classifier(),
    "c45_textbook": lambda: trees.C45Classifier(variant="textbook", max_depth=4),
    "cart": lambda: trees.CARTClassifier(prune=None, max_depth=6),
    "cart_default": lambda: trees.CARTClassifier(),
    "cart_weighted": lambda: trees.CARTClassifier(prune=None, max_depth=4, class_weight={"bad": 7}),
    "cart_textbook": lambda: trees.CARTClassifier(variant="textbook", prune=None, max_depth=5),
    "steered": lambda: trees.CARTClassifier(start=START, cuts={"twin": 0.5}, max_depth=4, prune=None),
    "distilled": lambda: trees.DistilledClassifier(teacher=LogisticRegression(), synthetic_rows=1000),
    "lookahead": lambda: trees.LookaheadClassifier(max_depth=4, prune=None),
    "regressor": lambda: trees.CARTRegressor(prune=None, max_depth=5, shrinkage=5.0),
}


class Fitted(NamedTuple):
    model: Any
    X: pd.DataFrame
    y: pd.Series
    weight: np.ndarray


def gappy_table(seed, n=300, colours="rgbkw"):
    """Rows without `debt` are mostly bad, `twin` is a surrogate for it, and `age` has no gaps."""
    random = np.random.default_rng(seed)
    debt, grade = random.normal(size=n).round(2), random.integers(0, 5, n)
    X = pd.DataFrame(
        {
            "debt": debt,
            "twin": (random.normal(size=n) / 2 - debt).round(1),
            "colour": random.choice(list(colours), n),
            "sign": np.where(debt > 0, "up", random.choice(["down", "flat"], n)),
            "grade": pd.Categorical.from_codes(grade, list("EDCBA"), ordered=True),
        }
    )
    X = X.mask(random.random(X.shape) < 0.15).assign(age=random.integers(20, 60, n))
    signal = debt + 2 * X["debt"].isna() + X["colour"].isin(["r", "k"]) + grade / 2 + random.normal(size=n)
    return X, signal.rename("outcome")


@cache
def _fit(name, seed):
    X, y = gappy_table(seed)
    model, weight = MODELS[name](), np.random.default_rng(seed).choice([1, 2.5] if seed else [1], len(X))
    if model.task == "classification":
        y = (y > 2.5).map({True: "bad", False: "good"})
    return Fitted(model.fit(X, y, sample_weight=weight), X, y, weight)


@pytest.fixture(params=[*((name, 1) for name in MODELS), ("c45", 0), ("cart", 0)], ids="{0[0]}-{0[1]}".format)
def fitted(request):
    return _fit(*request.param)


@pytest.fixture(scope="session")
def gappy():
    return gappy_table


ATOM = re.compile(
    r"(?:(?P<low>[-.\w]+) < )?(?P<name>[a-z]+) (?P<relation><=|>|=|not in|in|is) (?P<value>\{.*?\}|[-.\w]+)"
    r"(?P<missing> or (?:(?P<share>[\d.]+)% of )?missing)?"
)


@pytest.fixture(scope="session")
def meets():
    """The share of each row that a rule selects, from its words alone."""

    def run(rule, X):
        atoms = []

        def read(found):
            column, relation, value = X[found["name"]], found["relation"], found["value"]
            typed = str if column.dtype == "category" else float
            if relation == "is":
                met = column.isna() == (value == "missing")
            elif relation in ("<=", ">"):
                met = column <= typed(value) if relation == "<=" else column > typed(value)
                met &= column > typed(found["low"]) if found["low"] else True
            else:
                met = column.notna() & (column.isin(value.strip("{}").split(", ")) != (relation == "not in"))
            missing = float(found["share"] or 100) / 100 if found["missing"] else 0
            atoms.append(met.to_numpy(float) + missing * column.isna().to_numpy())
            return f"atoms[{len(atoms) - 1}]"

        # Alternatives exclude each other, so "or" adds.
        expression = re.sub(" (AND|and) ", " * ", ATOM.sub(read, rule)).replace(" or ", " + ")
        return eval(expression, {"atoms": atoms, "TRUE": np.ones(len(X))})

    return run
