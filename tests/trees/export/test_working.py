"""The written-out calculations give the textbook's figures, and their arithmetic holds."""

import math
import re

import numpy as np
import pytest

import trees


def results(text, name):
    return re.findall(rf"^ {{0,2}}{name} = .* = (\S+)$", text, re.MULTILINE)


def test_fish(textbook):
    X, y = textbook("fish")
    text = trees.ID3Classifier(categorical_features=[0, 1]).fit(X, y).working(X, y)
    assert "Entropy = -(3/5) * log2(3/5) - (2/5) * log2(2/5) = 0.970951" in text
    assert results(text, "Gain") == ["0.419973", "0.170951"]


def test_accounts(textbook):
    X, y = textbook("accounts")
    text = trees.C45Classifier(variant="textbook").fit(X, y).working(X, y)
    assert results(text, "Entropy") + results(text, "Gini") == ["0.881291", "0.420000"]
    assert results(text, "Conditional entropy") == ["0.600000", "0.324511", "0.846439"]
    assert results(text, "Gain") == ["0.281291", "0.556780", "0.034852"]
    assert results(text, "Split info") == ["1.570951", "1.521928", "1.000000"]
    assert results(text, "Gain ratio") == ["0.179058", "0.365838", "0.034852"]
    assert "Chosen: 好友密度" in text
    text = trees.ID3Classifier(criterion="gini").fit(X, y).working(X, y)
    assert results(text, "Gini after the split") == ["0.283333", "0.150000", "0.400000"]


def test_accounts_with_an_id_and_with_missing_values(textbook):
    X, y = textbook("accounts_id")
    text = trees.C45Classifier(variant="textbook", categorical_features=["ID"]).fit(X, y).working(X, y)
    assert "Gain ratio = 0.881291 / 3.321928 = 0.265295" in text
    X, y = textbook("accounts_missing")
    model = trees.C45Classifier(variant="textbook").fit(X[["日志密度"]], y)
    text = model.working(X, y)
    assert "Gain = (8/10) * (0.954434 - 0.688722) = 0.212570" in text
    assert results(text, "Split info") == ["1.970951"]
    sizes = [model.working(X, y, node).splitlines()[1].partition(":")[0] for node in (1, 2, 3)]
    assert sizes == ["2.5 rows", "3.75 rows", "3.75 rows"]


def test_the_arithmetic_holds_and_gives_the_gain_table(case):
    model = case.model
    for node in np.flatnonzero(~model.tree_.is_leaf)[[0, -1]].tolist():
        text = model.working(case.X, case.y, node, case.weight)
        sums = re.findall(r"= ([-(\d][-+*/^(). \dloge]*) = (\S+)$", text, re.MULTILINE)
        assert len(sums) > 4
        for formula, result in sums:
            found = eval(formula.replace("^", "**"), {"log2": math.log2})
            assert found == pytest.approx(float(result), abs=2e-5), formula
        if "differ from the gain table" in text:
            assert isinstance(model.pruner(), trees.ErrorBased)
            continue
        table = model.gain_table(node).query("split != ''")
        expected = table["impurity"] - table["impurity_after"]
        assert list(map(float, results(text, "Gain"))) == pytest.approx(expected.tolist(), abs=1e-6)


def test_other_rows_than_the_searchs_are_pointed_out(textbook):
    X, y = textbook("pruning_example")
    model = trees.CARTClassifier(prune="rep").fit(X, y)
    assert "differ from the gain table" in model.working(X, y)
    with pytest.raises(trees.InputError, match="model's classes"):
        model.working(X, y.str.lower())
    with pytest.raises(trees.InputError, match="no node 99"):
        model.working(X, y, 99)


def test_pruning_example(textbook):
    model = trees.CARTClassifier(prune=trees.CostComplexity(alpha=0.04)).fit(*textbook("pruning_example"))
    text = model.pruning_working()
    steps = [
        {f"t{int(node) + 1}": float(alpha) for node, alpha in re.findall(r"node (\d): .* = (\S+)", step)}
        for step in text.split("Step")[1:]
    ]
    assert steps == [
        {"t4": 0.0125, "t5": 0.05, "t2": 0.029167, "t3": 0.0375, "t1": 0.05},
        {"t5": 0.05, "t2": 0.0375, "t3": 0.0375, "t1": 0.059375},
        {"t3": 0.0375, "t1": 0.08125},
        {"t1": 0.125},
    ]
    assert re.findall(r"Cut node (\d).*: (\d) lea", text) == [("3", "5"), ("1", "3"), ("2", "2"), ("0", "1")]
    assert "node 3: (4/80 - 3/80) / (2 - 1) = 0.012500" in text
    assert text.endswith("Alpha 0.040000 was given: the model has 2 leaves.\n")


def test_each_step_cuts_the_least_alpha_shown(case):
    for step in case.model.pruning_working(max_steps=8, max_nodes=3).split("Step")[1:]:
        alphas = {node: float(alpha) for node, alpha in re.findall(r"node (\d+): .* = (\S+)", step)}
        node, alpha = re.search(r"Cut node (\d+) at alpha ([-+.\de]+)", step).groups()
        assert len(alphas) <= 3
        assert [alphas[node], min(alphas.values())] == pytest.approx([float(alpha)] * 2, abs=1.1e-6)


def test_a_small_table_lists_every_cut_and_subset(textbook):
    X, y = textbook("watermelon_numeric")
    text = trees.ID3Classifier().fit(X[["密度"]], y).working(X, y)
    cuts = re.findall(r"^ {6}<= (\S+): .* gain (\S+)(.*)", text, re.MULTILINE)
    assert (len(cuts), cuts[0][0], cuts[-1][0]) == (16, "0.244", "0.7465")
    assert [cut for cut in cuts if cut[2]] == [("0.3815", "0.262439", "  <- best")]
    text = trees.CARTClassifier(prune=None, min_samples_leaf=4).fit(X[["纹理"]], y).working(X, y)
    assert re.findall(r"(\{.*\}): (\d+ \| \d+) rows", text) == [
        ("{模糊} | {清晰, 稍糊}", "3 | 14"),
        ("{模糊, 清晰} | {稍糊}", "12 | 5"),
        ("{模糊, 稍糊} | {清晰}", "8 | 9"),
    ]


def test_the_best_of_the_listed_cuts_is_the_searchs_own(case):
    text = case.model.working(case.X, case.y, 0, case.weight)
    listed = [part for part in text.split("\n\n") if "  Every " in part]
    assert listed
    for part in listed:
        best = re.search(r"gain ([\d.e-]+)(, gain ratio \S+)?  <- best", part)
        assert float(best[1]) == pytest.approx(float(results(part, "Gain")[0]), abs=1.1e-6)


def test_a_tie_is_named_only_where_there_is_one(textbook):
    X, y = textbook("watermelon")
    assert "tie" not in trees.ID3Classifier().fit(X, y).working(X, y)
    X, y = (part.drop([3, 4, 7, 8, 10, 11, 12]) for part in (X, y))
    verdict = trees.ID3Classifier().fit(X, y).working(X, y).splitlines()[-1]
    assert verdict == (
        "Chosen: 色泽, which has the highest gain. It ties with 脐部, and a tie goes to the first column."
    )
