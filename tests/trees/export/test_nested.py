"""The nested dict, out of a tree and into one."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import trees

FISH = {"no surfacing": {0: "no", 1: {"flippers": {0: "no", 1: "yes"}}}}


def test_the_fish_both_ways(textbook):
    X, y = textbook("fish")
    assert repr(trees.ID3Classifier(categorical_features=[0, 1]).fit(X, y).to_dict()) == repr(FISH)
    model = trees.from_dict(FISH)
    assert (model.get_n_leaves(), model.get_depth(), model.to_dict()) == (3, 2, FISH)
    assert model.predict(X).tolist() == y.tolist()
    assert "flippers" in model.export("svg")


def test_a_round_trip_keeps_the_answer_of_every_row_that_the_keys_place(case):
    nested = case.model.to_dict()
    json.dumps(nested)
    copy = trees.from_dict(nested)
    assert copy.to_dict() == nested
    told = zip(case.model.rules_for(case.rows), case.model.explain(case.rows), strict=True)
    placed = case.rows[[not re.search(r"\(but |surrogate|divided", rule + words) for rule, words in told]]
    assert len(placed) > 10
    assert copy.predict(placed).tolist() == case.model.predict(placed).tolist()


def test_a_written_tree_predicts_exports_and_saves(tmp_path, in_sqlite):
    region = {"region": {'in ["north", "east"]': 2.0, "south": 4.0}}
    since = {"since": {"<= 2020-06-30": 7.0, "> 2020-06-30": 9.0}}
    trees.from_dict({"age": {">30": region, "<=30": since, "is missing": 0.0}}, "price").save(
        tmp_path / "m.json"
    )
    model = trees.load(tmp_path / "m.json")
    X = pd.DataFrame(
        {
            "age": [31, 31, 31, 30, 30, None],
            "region": ["east", "south", "west", None, None, None],
            "since": pd.to_datetime([None, None, None, "2020-06-30", "2020-07-01", None]),
        }
    )
    assert model.predict(X).tolist() == in_sqlite(model.export("sql"), X) == [2, 4, 3, 7, 9, 0]
    assert "IF age is missing THEN price = 0 " in model.export("rules")


@pytest.mark.parametrize(
    "levels",
    [
        ["<= 5", "> 5"],
        ["is known", "is missing"],
        ['in ["a"]', "a"],
        ["<=50K", ">50K"],
        ["a", "a or missing"],
    ],
)
def test_levels_that_look_like_tests_stay_levels(levels):
    X = pd.DataFrame({"x": levels})
    nested = trees.ID3Classifier().fit(X, [True, False]).to_dict()
    assert repr(trees.from_dict(nested).predict(X).tolist()) == "[True, False]"


def test_a_key_can_take_the_missing_values_too():
    nested = {"x": {"<= 1": "a", "> 1 or missing": {"c": {"in [3] or missing": "b", 4: "c"}}}}
    model = trees.from_dict(nested)
    assert model.predict(pd.DataFrame({"x": [None, None, 0], "c": [4, None, None]})).tolist() == list("cba")
    assert model.to_dict() == nested
    assert "IF (x > 1 or missing) AND (c = 3 or missing) THEN" in model.export("rules")


def test_a_single_leaf_is_its_label():
    X = pd.DataFrame({"x": [1, 2]})
    assert trees.ID3Classifier().fit(X, ["a", "a"]).to_dict() == "a"
    assert trees.from_dict("a").predict(X).tolist() == ["a", "a"]
    assert trees.from_dict("a").rules_for(X) == ["TRUE", "TRUE"]


def test_depth_5000(deep):
    model, X = deep
    assert np.array_equal(trees.from_dict(model.to_dict()).predict(X), model.predict(X))


@pytest.mark.parametrize(
    ("nested", "cause"),
    [
        ({}, "subtree must be"),
        ({"a": {1: "x"}, "b": {1: "y"}}, "keys {a, b}"),
        ({"a": "x"}, "subtree must be"),
        ({"a": {}}, "subtree must be"),
        ({"a": {1: None}}, "label must be"),
        ({"a": {None: "x"}}, "is missing"),
        ({"a": {1: "x", 2: 3}}, "mix text and numbers"),
        ({"a": {"b": "x", 'in ["b", "c"]': "y"}}, "level twice"),
        ({"a": {"<= 1": "x", "> 1": {"a": {"b": "y"}}}}, "both as a number and as a category"),
        ({"a": {"b or missing": "x", "is missing": "y"}}, "more than one branch"),
        ({"a": {"<= 1": "x", "> 2": "y"}}, "had levels such as"),
    ],
)
def test_a_malformed_dict_names_the_cause(nested, cause):
    with pytest.raises(trees.InputError, match=cause):
        trees.from_dict(nested).predict(pd.DataFrame({"a": [1]}))


def test_a_dict_that_contains_itself():
    nested = {"a": {1: "x"}}
    nested["a"][2] = nested
    with pytest.raises(trees.InputError, match="contains itself"):
        trees.from_dict(nested)
