"""Text, rules and the gain table say what the tree does."""

import re

import numpy as np
import pandas as pd
import pytest

import trees
from trees.inspection import wording

AWKWARD = ["a & b", "<5", 'x,"y"', "</script>", "=1+1", "${x}", "O'Brien", "010", "None"]


def stump(values, estimator=trees.CARTClassifier):
    return estimator(prune=None).fit(pd.DataFrame({"x": values}), np.arange(len(values)) % 2)


def test_text_and_rules_of_the_fish(textbook):
    model = trees.ID3Classifier(categorical_features=[0, 1]).fit(*textbook("fish"))
    assert model.export("text").splitlines() == [
        "[0] fish (5 rows)",
        "|-- [1] no surfacing = 0 -> no (2 rows, 100%)",
        "`-- [2] no surfacing = 1 (3 rows)",
        "    |-- [3] flippers = 0 -> no (1 row, 100%)",
        "    `-- [4] flippers = 1 -> yes (2 rows, 100%)",
    ]
    assert model.export("rules").splitlines()[-1] == (
        "IF no surfacing = 1 AND flippers = 1 THEN fish = yes  "
        "[node 4, support 2 rows (40%), confidence 100%]"
    )


def test_the_top_marks_what_is_left_out(textbook):
    model = trees.ID3Classifier().fit(*textbook("accounts"))
    top = model.export("text", max_depth=1).splitlines()
    assert len(top) == 4
    assert top[-1].endswith(f"= s -> no (4 rows, 75%) ... {model.get_n_leaves() - 2} leaves not shown")
    assert model.export("text", max_nodes=2).splitlines()[-1] == "`-- ... 2 more branches"
    assert model.export("text", max_nodes=3).splitlines() == top
    assert model.export("text", max_depth=99, max_nodes=99) == model.export("text")
    with pytest.raises(trees.InputError, match="max_depth"):
        model.export("text", max_depth=-1)


def test_a_line_for_each_node_and_a_rule_for_each_leaf(case):
    tree = case.model.tree_
    numbers = [int(re.search(r"\[(\d+)\]", line)[1]) for line in case.model.export("text").splitlines()]
    assert sorted(numbers) == list(range(len(tree)))
    pattern = r"IF (.*) THEN outcome = .*  \[node (\d+), support ([\d.]+) rows? .*"
    rules = [re.fullmatch(pattern, line).groups() for line in case.model.export("rules").splitlines()]
    assert [int(node) for _, node, _ in rules] == [node for node in numbers if tree.is_leaf[node]]
    assert all(asked == " AND ".join(wording.rule(tree, int(node))) for asked, node, _ in rules)
    assert sum(float(support) for *_, support in rules) == pytest.approx(tree.nodes["size"][0], abs=0.3)


def test_each_rule_selects_exactly_its_leafs_rows():
    random = np.random.default_rng(0)
    X, y = pd.DataFrame(random.normal(size=(120, 2)), columns=["a", "b"]), random.integers(0, 2, 120)
    model = trees.CARTClassifier(prune=None, min_samples_leaf=4).fit(X, y)
    leaf, rules = model.apply(X), model.export("rules")
    assert re.search(r"\d < a <= ", rules)
    for asked, label, node, support, sure in re.findall(
        r"IF (.*) THEN y = (\d)  \[node (\d+), support (\d+) .*confidence ([\d.]+)%", rules
    ):
        assert max(map(asked.split().count, "ab")) == 1
        met = X.eval(asked.replace("AND", "and")).to_numpy()
        assert (met == (leaf == int(node))).all()
        assert (met.sum(), 100 * np.mean(y[met] == int(label))) == pytest.approx(
            (int(support), float(sure)), abs=0.05
        )


@pytest.mark.parametrize(
    "values", [(0.1, 0.2), (0.001, 0.002), (0, 1e-9), (1700000000, 1700000030), (1e308, 1.7e308)]
)
def test_the_printed_threshold_is_the_one_that_predict_follows(values):
    model = stump(values)
    for text in model.export("text"), model.export("rules"), model.gain_table()["split"][0]:
        printed = float(re.search(r"<= (\S+)", text)[1])
        assert values[0] <= printed < values[1]
        assert model.predict([[printed], [np.nextafter(printed, np.inf)]]).tolist() == [0, 1]


def test_short_thresholds_still_part_the_rows():
    random = np.random.default_rng(0)
    for low, width in zip(random.normal(size=100) * 1e3, 10.0 ** random.integers(-12, 3, 100), strict=True):
        test = stump([low, low + width]).tree_.split(0).test
        assert low <= float(wording.threshold(test, short=True)) < low + width
    for values, shown in {(1 / 3, 1): "0.6666", (7000, 7147): "7073.5", (0, 2469135): "1234567"}.items():
        assert wording.describe(stump(values).tree_.split(0).test, short=True) == f"<= {shown}"
    days = stump(pd.to_datetime(["2024-01-01", "2024-01-02"])).tree_.split(0).test
    assert (wording.describe(days), wording.describe(days, True)) == (
        "<= 2024-01-01 12:00:00",
        "<= 2024-01-01",
    )


def test_a_subset_split_names_its_levels():
    model = stump(list("abcd"))
    assert model.gain_table()["split"].tolist() == ["{a, c} | {b, d}"]
    assert all("x in {b, d}" in model.export(fmt) for fmt in ("text", "rules"))
    assert """WHEN "x" IN ('a', 'c') THEN 0\n  WHEN "x" IN ('b', 'd') THEN 1""" in model.export("sql")


def test_names_and_levels_are_shown_unchanged():
    for name in AWKWARD:
        model = trees.ID3Classifier().fit(pd.DataFrame({name: AWKWARD}), pd.Series(AWKWARD, name=name))
        for level in AWKWARD:
            assert f"{name} = {level} -> {level} " in model.export("text")
            assert f"IF {name} = {level} THEN {name} = {level} " in model.export("rules")
        assert model.gain_table()["feature"].tolist() == [name]
        assert model.to_dict() == {name: {level: level for level in AWKWARD}}


def test_text_that_would_break_a_line_or_vanish_is_marked():
    assert wording.level_set(["", " a", "b, c", "d\n\x1b[2J"]) == '{"", " a", "b, c", d\\n\\x1b[2J}'


def test_a_large_set_of_levels_is_written_once():
    X = pd.DataFrame({"city": [f"c{i // 2:03}" for i in range(240)], "x": np.arange(240) % 2})
    model = trees.CARTRegressor(prune=None).fit(X, np.arange(240) // 120 * 10 + X["x"])
    text = model.export("rules")
    assert (text.count("city in SET 1 "), text.count("c059"), text.count("SET 2 = {c060, ")) == (2, 1, 1)
    assert "c009, ... 50 more}" in model.export("rules", short=True)


def test_regression_leaves_stay_distinct_behind_an_offset():
    model = trees.CARTRegressor(prune=None).fit([[0], [0], [1], [1]], 1e9 + np.array([0, 0.5, 1, 1]))
    assert "y = 1000000000.25  [node 1, support 2 rows (50%), rmse 0.25]" in model.export("rules")


def test_output_at_depth_5000_is_linear(deep):
    model, _ = deep
    text, rules = model.export("text").splitlines(), model.export("rules").splitlines()
    assert (len(text), len(rules)) == (10001, 5001)
    assert max(map(len, text + rules)) < 300
    assert sum("(depth 5000)" in line for line in text) == 2


def test_gain_table_of_the_accounts(textbook):
    table = trees.ID3Classifier().fit(*textbook("accounts")).gain_table(0)
    assert " ".join(table) == (
        "node feature split n impurity impurity_after gain split_info gain_ratio chosen "
        "missing given cost ruled_out"
    )
    expected = [
        [10, 0.881291, 0.600000, 0.281291, 1.570951, 0.179058],
        [10, 0.881291, 0.324511, 0.556780, 1.521928, 0.365838],
        [10, 0.881291, 0.846439, 0.034852, 1.000000, 0.034852],
    ]
    np.testing.assert_allclose(table.loc[:, "n":"gain_ratio"], expected, atol=5e-7)
    assert table["feature"][table["chosen"]].tolist() == ["好友密度"]


def test_gain_table_lists_each_nodes_candidates(case):
    tree, table = case.model.tree_, case.model.gain_table()
    expected = [
        (node, test.feature.name, wording.describe(test), test.gain - test.penalty)
        for node in range(len(tree))
        for test in tree.candidates(node)
    ]
    assert list(table[["node", "feature", "split", "gain"]].itertuples(index=False, name=None)) == expected
    chosen = [(node, tree.split(node).test.feature.name) for node in np.flatnonzero(~tree.is_leaf)]
    assert list(table[table["chosen"]][["node", "feature"]].itertuples(index=False, name=None)) == chosen
    assert np.isfinite(table.select_dtypes(float)).all(axis=None)


def test_gain_table_without_splits(textbook):
    X, y = textbook("accounts")
    pruned = trees.CARTClassifier(prune=trees.CostComplexity(alpha=1)).fit(X, y)
    assert pruned.gain_table()["chosen"].tolist() == [False] * 3
    assert trees.CARTClassifier().fit(X, ["a"] * 10).gain_table().shape == (0, 14)
    with pytest.raises(trees.InputError, match="no node 1"):
        pruned.gain_table(1)
