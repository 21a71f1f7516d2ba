"""Formulas, a teacher's estimates and a cut-off, in every form that shows what a leaf answers."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import trees
from trees.tree.formulas import Formula, Formulas, Term


def changed(model, **fields):
    return model.adopt(replace(model.tree_, **fields))


@pytest.fixture
def model_tree():
    X = pd.DataFrame({"size": [1, 2, 3, 7, 8, 9], "colour": list("rgbrgb")})
    model = trees.CARTRegressor(prune=None, max_depth=1).fit(
        X, pd.Series([1, 2, 3, 20, 20, 20], name="price")
    )
    terms = Term(0, 0.75, 1, 3, 2), Term(1, -0.5, levels=("g", "r"))
    formulas = [Formula(11, (), 1, 20), Formula(1.25, terms, 1, 3), Formula(20, (), 20, 20)]
    return changed(model, formulas=Formulas.of(formulas, model.tree_.schema))


def test_formulas_are_shown_with_their_limits(model_tree):
    formula = "1.25 + 0.75 * size - 0.5 * [colour in {g, r}]"
    assert f"size <= 5 -> {formula} (3 rows, mean 2)" in model_tree.export("text")
    assert model_tree.export("rules").splitlines() == [
        f"IF size <= 5 THEN price = {formula}  [node 1, support 3 rows (50%), mean 2, sd 0.8165; "
        "size within 1 to 3, 2 if missing; price within 1 to 3]",
        "IF size > 5 THEN price = 20  [node 2, support 3 rows (50%), rmse 0]",
    ]
    assert model_tree.segments()["formula"].tolist() == ["20", formula]
    assert all("+ 0.75 × size" in model_tree.export(fmt) for fmt in ("svg", "dot", "html"))


def test_an_explanation_works_the_formula_out(model_tree):
    inside, below, held = model_tree.explain(pd.DataFrame({"size": [2, 0, 3], "colour": ["r", None, "b"]}))
    assert "-> price = 2.25 (node 1, " in inside and inside.endswith("where size is 2, colour is r)")
    assert "price = 2 " in below and below.endswith("size is 0 and counts as 1, colour is missing)")
    assert "price = 3 " in held and held.endswith("the result is held at the end of the node's range)")


def test_the_printed_rules_of_a_model_tree_give_its_predictions(gappy, meets):
    X, y = gappy(0)
    X, y = X[["debt", "twin", "age"]], y + 20 * (X["age"] > 40) * X["twin"].fillna(0)
    model, predicted = trees.ModelTreeRegressor().fit(X, y.rename("y")), np.zeros(len(X))
    assert model.get_n_leaves() > 1 and " * twin" in model.export("rules")
    for asked, formula, facts in re.findall(r"IF (.*) THEN y = (.*)  \[(.*)\]", model.export("rules")):
        limits = re.findall(r"(\w+) within (\S+) to (\S+), (\S+) if missing", facts)
        inputs = {name: X[name].fillna(float(fill)).clip(float(a), float(b)) for name, a, b, fill in limits}
        ends = re.search(r"; y within (\S+) to (\S+)", facts)
        result = np.clip(eval(formula, inputs), *(map(float, ends.groups()) if ends else (-np.inf, np.inf)))
        predicted += meets(asked, X) * result
    np.testing.assert_allclose(predicted, model.predict(X), atol=1e-3)


def test_a_formula_keeps_the_digits_that_cancel():
    model = trees.CARTRegressor().fit([[1e9], [1e9 + 3]], [0, 1])
    terms = (Term(0, 1 / 3, 1e9, 1e9 + 3, 1e9),)
    formulas = Formulas.of([Formula(-1e9 / 3, terms, 0, 1)] * len(model.tree_), model.tree_.schema)
    words = trees.wording.formula(changed(model, formulas=formulas).tree_, 0)
    assert eval(words, {"x0": 1e9 + 2}) == pytest.approx(2 / 3, abs=1e-4)


def test_a_taught_tree_shows_real_rows_and_the_teachers_probability():
    model = trees.CARTClassifier(prune=None).fit([[0]] * 4 + [[1]] * 2, list("aaabbb"))
    changed(model, taught=np.array([[0.5, 0.5], [0.4, 0.6], [0, 1]]))
    assert model.export("text").splitlines()[1:] == [
        "|-- [1] x0 <= 0.5 -> b (4 rows, 25%; teacher's probability 60%)",
        "`-- [2] x0 > 0.5 -> b (2 rows, 100%; teacher's probability 100%)",
    ]
    forms = [*map(model.export, ("rules", "svg", "dot", "html")), *model.explain([[0]])]
    assert all("teacher's probability 60%" in words for words in forms)


def test_a_rare_class_is_shown_by_its_rate_and_the_cut_off_decides():
    X, y = [[0]] * 100 + [[1]] * 50, ["bad"] + ["good"] * 99 + ["bad"] * 10 + ["good"] * 40
    model = trees.CARTClassifier(prune=None).fit(X, y)
    assert trees.rare_class(model.tree_) == 0
    dot = model.export("dot")
    assert "1% bad\\nof 100 rows\\npredicts good" in dot and "20% bad\\nof 50 rows\\npredicts good" in dot
    assert len({line.partition("fillcolor")[2] for line in dot.splitlines() if "fillcolor" in line}) == 3
    changed(model, positive=0, threshold=0.15)
    assert "20% bad\\nof 50 rows\\npredicts bad" in model.export("dot")
    assert "bad is predicted from a probability of 15%" in model.export("html")
    assert model.explain([[1]])[0].endswith("probability 20%, bad reaches the cut-off of 15%)")
