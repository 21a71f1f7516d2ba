"""Each row's path in words, and its rule."""

import re

import numpy as np
import pandas as pd
import pytest

import trees
from trees.inspection import wording


def test_every_row_ends_in_its_prediction(case):
    model, told = case.model, case.model.explain(case.rows)
    said = [re.findall(r"-> outcome = (\S+)", words)[-1] for words in told]
    if model.task == "regression":
        assert list(map(float, said)) == pytest.approx(model.predict(case.rows), rel=1e-5)
    else:
        assert said == [str(label) for label in model.predict(case.rows)]
    assert [int(re.search(r"\(node (\d+)", words)[1]) for words in told] == model.apply(case.rows).tolist()


def test_a_rows_rule_is_its_nodes(case):
    model, rows = case.model, case.rows[::10]
    for rule, node in zip(model.rules_for(rows), model.apply(rows).tolist(), strict=True):
        assert rule.partition(" (but ")[0] == (" AND ".join(wording.rule(model.tree_, node)) or "TRUE")


def test_a_surrogate_an_unseen_level_and_the_larger_branch():
    X = pd.DataFrame({"colour": ["red"] * 3 + ["blue"] * 2, "size": [1, 2, 3, 8, 9]})
    model = trees.CARTClassifier(prune=None, surrogates="always").fit(X, list("aaabb"))
    rows = pd.DataFrame({"size": [9, 9, 1.5, None], "colour": ["red", None, "green", None]})
    assert [words.partition(" -> ")[0] for words in model.explain(rows)] == [
        "colour = red",
        "colour is missing, so the surrogate size > 5.5 (it is 9) stands in for colour = blue",
        "colour is green, unseen at this split in training, "
        "so the surrogate size <= 5.5 (it is 1.5) stands in for colour = red",
        "colour is missing and no surrogate applies, so the row joins the larger branch, colour = red",
    ]
    assert model.rules_for(rows)[:3] == [
        "colour = red",
        "colour = blue (but colour is missing)",
        "colour = red (but colour is unseen)",
    ]


def test_a_divided_row_and_a_row_that_stops(textbook):
    X, y = textbook("accounts_missing")
    model = trees.C45Classifier(variant="textbook").fit(X[["日志密度"]], y.rename("real"))
    divided, stopped = model.explain(pd.DataFrame({"日志密度": [None, "xl"]}))
    assert re.findall(r"([\d.]+)% \[as if 日志密度 = (\w)", divided) == [
        ("37.5", "m"),
        ("37.5", "s"),
        ("25", "l"),
    ]
    assert divided.endswith("together -> real = yes (probability 70%)")
    assert stopped == (
        "日志密度 is xl, unseen at this split in training, so the row stops here "
        "-> real = yes (node 0, 10 rows, probability 70%)"
    )


def test_only_the_largest_parts_are_told():
    model = trees.C45Classifier(variant="textbook").fit(pd.DataFrame({"x": list("abcdefgh")}), [0, 1] * 4)
    (words,) = model.explain(pd.DataFrame({"x": [None]}))
    assert "37.5% in 3 smaller parts" in words
    assert words.endswith("(probability 50%, a tie, which goes to the first class)")


def test_tables_arrays_and_no_rows():
    X = np.array([[0.0, 5], [1, 5], [2, 5]])
    table = trees.Table(X)
    model = trees.CARTClassifier(prune=None).fit(table, list("abb"))
    assert model.explain(table.take([2])) == model.explain(X[2:])
    assert model.explain(X[2:]) == ["x0 > 0.5 (it is 2) -> y = b (node 2, 2 rows, probability 100%)"]
    assert model.explain(X[:0]) == model.rules_for(X[:0]) == []


def test_depth_5000(deep):
    model, X = deep
    row = X.iloc[[model.apply(X).argmax()]]
    assert model.explain(row)[0].count(";") == 4999
    assert " AND " not in model.rules_for(row)[0]
