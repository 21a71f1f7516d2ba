"""Learned directions, ordered levels, given splits and validation, in words; and the way back to `start`."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.base import clone

import trees


def test_a_learned_direction_is_told_in_every_form():
    X, y = pd.DataFrame({"x": [1, 1, 1, 1, 2, None, None]}), list("aaaabbb")
    model = trees.CARTClassifier(prune=None).fit(X, y)
    assert "[2] x > 1.5 or missing -> b (3 rows, 100%)" in model.export("text")
    assert "IF (x > 1.5 or missing) THEN" in model.export("rules")
    assert '0 -> 2 [label="> 1.5 or missing"]' in model.export("dot")
    assert ">or missing</text>" in model.export("svg")
    assert model.explain(X[-1:])[0].startswith(
        "x is missing, and this split sends missing values with x > 1.5"
    )
    assert model.gain_table()["missing"].tolist() == ["right"]
    assert trees.from_dict(model.to_dict()).predict(X).tolist() == y
    working = model.working(X, y)
    assert re.findall(r"^ {6}(.*): (.*) rows, gain \S+(.*)", working, re.MULTILINE) == [
        ("<= 1.5, missing left", "6 | 1", ""),
        ("<= 1.5, missing right", "4 | 3", "  <- best"),
        ("known | missing", "5 | 2", ""),
    ]
    assert "> 1.5 or missing, 3 rows: b 3" in working and "differ" not in working


def test_ordered_levels_read_by_their_order():
    X = pd.DataFrame({"grade": pd.Categorical(list("DCBA"), list("DCBA"), ordered=True)})
    model = trees.CARTRegressor(prune=None).fit(X, [0, 5, 5, 20])
    assert model.segments()["rule"].tolist() == ["grade > B", "D < grade <= B", "grade <= D"]
    assert model.gain_table()["split"].tolist() == ["<= B", "<= D"]
    assert "[1] grade <= B (3 rows)" in model.export("text") and "≤ B" in model.export("svg")
    assert model.explain(X[1:2])[0].startswith("grade <= B (it is C); grade > D (it is C)")
    assert model.to_dict("grow") == {
        "grade": {"<= B": {"grade": {"<= D": "grow", "> D": "grow"}}, "> B": "grow"}
    }


def test_a_given_split_is_marked_with_its_cost():
    X, y = pd.DataFrame({"x": [1, 2, 3, 4]}), list("aabb")
    model = trees.CARTClassifier(prune=None, start={"x": {"<= 1": "stop", "> 1": "grow"}}).fit(X, y)
    assert [model.export(fmt).count("given split") for fmt in ("text", "dot", "svg")] == [1, 1, 1]
    table = model.gain_table(0)
    assert table[["split", "chosen", "given"]].values.tolist() == [
        ["<= 1", True, True],
        ["<= 2.5", False, False],
    ]
    assert table["cost"].tolist() == pytest.approx([1 / 3, 0])
    assert model.working(X, y).endswith("was given. Against the best split, it costs 0.333333 in gain.\n")


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ({"min_samples_leaf": 2}, "min_samples_leaf"),
        ({"monotonic": {"x": -1}}, "monotonic"),
        ({"cuts": {"x": [9]}}, "allowed cut"),
    ],
)
def test_the_gain_table_says_why_a_column_was_ruled_out(limit, cause):
    X, y = pd.DataFrame({"x": [0, 0, 0, 1], "z": [0, 0, 1, 1]}), [0, 0, 0, 9]
    model = trees.CARTRegressor(prune=None, max_depth=1, **limit).fit(X, y)
    reasons = model.gain_table(0).set_index("feature")["ruled_out"]
    assert cause in reasons["x"] and not reasons["z"]
    assert f"Ruled out: {reasons['x']}." in model.working(X, y) and reasons["x"] in model.export("html")


def test_the_working_lists_only_allowed_cuts():
    X, y = pd.DataFrame({"x": [1, 4, 6, 9, 11, 16]}), list("aaabbb")
    text = trees.CARTClassifier(prune=None, cuts={"x": 5}).fit(X, y).working(X, y)
    assert re.findall(r"^ {6}<= (\S+):", text, re.MULTILINE) == ["5", "10", "15"]


def test_the_working_gives_the_gain_table(fitted):
    model, X, y, weight = fitted
    for node in (0, 1) if not isinstance(model.pruner(), trees.ErrorBased) else ():
        assert ("differ" in model.working(X, y, node, weight)) == (model.tree_.taught is not None)


def test_a_tree_fed_back_as_its_own_start_is_the_same_tree(fitted):
    model, X, y, weight = fitted
    start = yaml.safe_load(model.export("start"))
    assert start == model.to_dict(leaves="stop")
    again = clone(model).set_params(start=start).fit(X, y, sample_weight=weight)
    assert again.to_dict(leaves="stop") == start
    pd.testing.assert_frame_equal(again.decision_path(X), model.decision_path(X))


def test_the_yaml_of_a_large_tree_is_its_top():
    X, y = np.arange(8)[:, None], np.arange(8) ** 2
    model = trees.CARTRegressor(prune=None).fit(X, y)
    assert yaml.safe_load(model.export("start", max_depth=1)) == {"x0": {"<= 4.5": "grow", "> 4.5": "grow"}}


@pytest.mark.parametrize(
    ("prune", "first", "last"),
    [
        ("early", "57.1% before the split, 71.4% after. Split, as it was given", "71.4% after. Do not split"),
        ("rep", "42.9% before pruning, 57.1% after. Prune", "57.1% before pruning, 71.4% after. Prune"),
    ],
)
def test_each_validation_decision_shows_the_accuracy_before_and_after(prune, first, last):
    table = pd.read_csv(Path(__file__).parents[3] / "runner" / "data" / "tables" / "watermelon.csv")
    X, y, held = table.iloc[:, :-1], table.iloc[:, -1], table.index.isin([3, 4, 7, 8, 10, 11, 12])
    model = trees.ID3Classifier(prune=prune, start="脐部").fit(
        X[~held], y[~held], X_val=X[held], y_val=y[held]
    )
    decisions = re.findall(r": accuracy (.*)\.", model.pruning_working())
    assert decisions[0] == first and decisions[-1].endswith(last)
