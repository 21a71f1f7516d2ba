"""What is printed is true: rules are read back from their words, and run on the rows."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import trees
from trees.inspection import strings, wording
from trees.inspection.wording.values import numbers

RULE = r"IF (.*) THEN outcome = (\S+)  \[node (\d+), support ([\d.]+) rows? \(\S+\), (.*)\]"


def reaches(model, X, node):
    steps = model.decision_path(X).query("child == @node")
    return np.bincount(steps["row"], steps["share"], len(X)) if node else np.ones(len(X))


def test_a_rule_selects_exactly_the_rows_that_it_counts(fitted, meets):
    model, X, y, weight = fitted
    rules = [re.fullmatch(RULE, line).groups() for line in model.export("rules").splitlines()]
    assert len(rules) == model.get_n_leaves() > 1
    assert any("missing" in asked for asked, *_ in rules)
    for asked, label, node, support, quality in rules[:: len(rules) // 25 + 1]:
        met = meets(asked, X)
        np.testing.assert_allclose(met, reaches(model, X, int(node)), atol=1e-5, err_msg=asked)
        assert met @ weight == pytest.approx(float(support), abs=0.006)
        figures = {name: float(figure) for name, figure in re.findall(r"(\w+) ([-.\de]+)", quality)}
        estimate = model.tree_.estimate[int(node)]
        if model.task == "regression":
            mean = np.average(y, weights=met * weight)
            assert figures.get("mean", float(label)) == pytest.approx(mean, rel=1e-5)
            continue
        share = 100 * np.average(y == label, weights=met * weight)
        assert figures["confidence"] == pytest.approx(share, abs=0.051)
        probability = 100 * estimate[model.classes_.tolist().index(label)]
        assert figures.get("probability", figures["confidence"]) == pytest.approx(probability, abs=0.051)


def test_a_rows_rule_holds_for_it_or_says_why_not(fitted, meets, gappy):
    model, rows = fitted.model, gappy(7, 25, "rgbkwx")[0]
    rows.loc[::4, "age"] = np.nan
    for i, (rule, node) in enumerate(zip(model.rules_for(rows), model.apply(rows), strict=True)):
        asked, _, but = rule.partition(" (but ")
        assert bool(but) == (not model.tree_.is_leaf[node] or not meets(asked, rows.iloc[[i]])[0]), rule


def test_with_class_weights_a_share_is_still_of_the_rows():
    X, y = pd.DataFrame({"x": [0] * 20 + [1] * 20}), ["bad"] * 3 + ["good"] * 37
    model = trees.CARTClassifier(prune=None, class_weight={"bad": 17}).fit(X, y)
    assert "-> bad (20 rows, 15%; probability 75%)" in model.export("text")
    assert "support 20 rows (50%), confidence 15%, probability 75%]" in model.export("rules")
    assert "15% of 20 rows\\nprobability 75%" in model.export("dot")
    assert model.explain(X[:1])[0].endswith("(node 1, 20 rows, 15% of them in this class, probability 75%)")


def test_with_costs_a_rule_divides_rows_as_they_were_counted(meets):
    X = pd.DataFrame({"x": [1, 1, 1, 2, None]})
    model = trees.C45Classifier(variant="textbook", cost_matrix=[[0, 1], [3, 0]]).fit(X, list("aaabb"))
    rules = re.findall(r"IF (.*) THEN .* support ([\d.]+)", model.export("rules"))
    assert [(meets(asked, X).sum(), support) for asked, support in rules] == [(3.5, "3.5"), (1.5, "1.5")]


def test_a_divided_row_is_a_share_in_every_form():
    X = pd.DataFrame({"x": [1, 1, 1, 2, None]})
    model = trees.C45Classifier(variant="textbook").fit(X, list("aaabb"))
    assert "IF (x <= 1.5 or 75% of missing) THEN" in model.export("rules")
    assert all(" 1.5 or 25% of missing" in model.export(fmt) for fmt in ("text", "dot", "svg"))
    assert model.gain_table()["missing"].tolist() == ["divided"]


@pytest.mark.parametrize(
    ("share", "words"),
    [(0.99997, "99.997%"), (0.9996, "99.96%"), (0.9953, "99.53%"), (0.907, "90.7%"), (3e-5, "0.003%"),
     (1 - 2e-9, "99.9999998%"), (1, "100%"), (1 - 1e-15, "100%"), (0, "0%")],
)  # fmt: skip
def test_rare_rates_keep_their_digits(share, words):
    assert wording.percent(share) == words


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False) | st.floats(-1e11, 1e11), min_size=1))
def test_many_numbers_are_written_as_each_one_is(values):
    assert strings.to_list(numbers(np.array(values))) == [wording.number(value) for value in values]


@given(st.lists(st.lists(st.sampled_from(["a" * 30, "b", "c" * 7])).map("".join)), st.integers(10, 60))
def test_shortened_names_stay_distinct(names, limit):
    assert len(set(wording.shorten(names, limit))) == len(set(names))


def test_names_that_differ_only_at_the_end_or_in_the_middle_are_still_shortened():
    names = [f"{'x' * 50}{middle}{'y' * 50}{end}" for middle, end in ("ab", "ac", "db")]
    assert max(map(len, wording.shorten(names, 30))) == 30
