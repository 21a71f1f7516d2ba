import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

import trees
from trees.fitting.model_tree.candidates import MOST, find_candidates
from trees.fitting.model_tree.formulas import NodeModels


def houses(n=1500, seed=0):
    """Two regimes, each linear in its own column, and two columns of noise."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "town": random.choice(["east", "west"], n),
            "area": random.uniform(50, 250, n),
            "age": random.uniform(0, 40, n),
            "roof": random.choice(["flat", "slate", "tile"], n),
            "noise": random.normal(size=n),
        }
    )
    y = np.where(X["town"] == "east", 1000 + 2 * X["area"], 300 - 5 * X["age"] + 40 * (X["roof"] == "slate"))
    return X, y + random.normal(size=n)


def leaf_formula(model, row):
    formula = model.tree_.formulas.at(int(model.apply(row)[0]))
    names = model.tree_.schema.names
    return formula.intercept, {(names[term.column], *term.levels): term.coefficient for term in formula.terms}


def test_planted_formulas_are_found_in_the_columns_own_units():
    X, y = houses()
    model = trees.ModelTreeRegressor().fit(X, y)
    assert (model.get_n_leaves(), model.n_terms_) == (2, 3)
    intercept, terms = leaf_formula(model, X[X["town"] == "east"])
    assert (intercept, terms) == (pytest.approx(1000, abs=1), pytest.approx({("area",): 2}, abs=0.01))
    _, terms = leaf_formula(model, X[X["town"] == "west"])
    assert terms == pytest.approx({("age",): -5, ("roof", "slate"): 40}, rel=0.01)


def test_steps_get_means():
    random = np.random.default_rng(0)
    X = random.random((600, 3))
    y = 5.0 * (X[:, 0] > 0.5) + 3 * (X[:, 1] > 0.3) * (X[:, 0] > 0.5) + random.normal(size=600) / 10
    model = trees.ModelTreeRegressor().fit(X, y)
    assert (model.get_n_leaves(), model.n_terms_) == (3, 0)
    assert "means" in model.notes_[0]


def test_nothing_is_extrapolated():
    X, y = houses()
    model = trees.ModelTreeRegressor().fit(X, y)
    wild = X.head(50).assign(area=1e12, age=-1e12, roof="thatch")
    wild.loc[:9, ["area", "town"]] = np.nan
    assert y.min() <= model.predict(wild).min() <= model.predict(wild).max() <= y.max()


def test_the_errors_that_choose_the_size_are_those_of_predict():
    X, y = houses(400)
    X.loc[::7, "area"], X.loc[::9, "roof"] = np.nan, None
    model = trees.CARTRegressor(max_depth=3, prune=None)
    sample = model._sample(model.check_params(), X, y, np.arange(400) % 3 + 1)
    seen, held = sample.take(np.arange(200)), sample.take(np.arange(200, 400))
    tree = model.fit(seen.X, y[:200], sample.weight[:200]).tree_
    models = NodeModels(tree, seen, find_candidates(seen), 9)
    for errors, constant in zip(models.errors(held), (False, True), strict=True):
        predicted = models.formulas(np.arange(len(tree)), constant).predict(
            sample.table.values, held.rows, model.apply(held.X)
        )
        assert errors[tree.is_leaf].sum() == pytest.approx(sample.weight[200:] @ (predicted - y[200:]) ** 2)


def test_limits_hold():
    X, y = houses()
    y += X["area"] ** 2
    model = trees.ModelTreeRegressor(max_terms=1, max_leaf_nodes=5, min_samples_leaf=200).fit(X, y)
    assert model.tree_.formulas.n_terms.max() == 1
    assert 1 < model.get_n_leaves() <= 5
    assert model.tree_.nodes["size"].min() >= 200


def test_weights_matter_but_not_their_scale():
    x = np.linspace(0, 1, 400)
    X, y, weight = x[:, None], np.where(np.arange(400) % 2, x, -x), np.where(np.arange(400) % 2, 9, 1)
    light, heavy = (trees.ModelTreeRegressor(max_depth=0).fit(X, y, weight * k).predict(X) for k in (1, 1000))
    np.testing.assert_allclose(light, heavy)
    assert light[-1] == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize(("offset", "scale"), [(1.7e9, 1), (0, 1e-9), (0, 1e60)])
def test_units_do_not_matter(offset, scale):
    X, y = houses(500)
    moved = X.assign(area=offset + scale * X["area"], huge=[1.7e308, -1.7e308] * 250, same=0.1, empty=np.nan)
    plain = trees.ModelTreeRegressor().fit(X, y).predict(X)
    model = trees.ModelTreeRegressor().fit(moved, offset + scale * y)
    np.testing.assert_allclose((model.predict(moved) - offset) / scale, plain, rtol=1e-4)


def test_a_wide_table_keeps_the_columns_that_matter():
    X = np.random.default_rng(0).normal(size=(300, 3 * MOST))
    model = trees.ModelTreeRegressor().fit(X, 3 * X[:, -1] - 2 * X[:, -2])
    assert model.tree_.formulas.columns.tolist() == [3 * MOST - 2, 3 * MOST - 1]


def test_a_saved_model_predicts_alike(tmp_path):
    X, y = houses(500)
    model = trees.ModelTreeRegressor().fit(X, y)
    model.save(tmp_path / "model.json")
    np.testing.assert_array_equal(trees.load(tmp_path / "model.json").predict(X), model.predict(X))


@pytest.mark.parametrize(
    "params",
    [
        {"criterion": "poisson"},
        {"prune": "rep"},
        {"shrinkage": 3},
        {"monotonic": {"a": 1}},
        {"cuts": {"a": 1}},
    ],
)
def test_what_has_no_meaning_is_refused(params):
    with pytest.raises(trees.Meaningless, match="model tree"):
        trees.model_tree(None, **params)


@pytest.mark.filterwarnings("ignore")
def test_estimator_checks():
    reason = "a row of weight 2 stays in one inner fold, while its two copies may part"
    check_estimator(
        trees.ModelTreeRegressor(),
        expected_failed_checks={"check_sample_weight_equivalence_on_dense_data": reason},
    )


def test_a_given_split_stays_and_validation_rows_choose_the_rest():
    X, y = houses(500)
    assert trees.ModelTreeRegressor(start="roof").fit(X, y).tree_.split(0).test.feature.name == "roof"
    assert trees.ModelTreeRegressor().fit(X, y, X_val=X, y_val=np.full(500, y.mean())).get_n_leaves() == 1


def test_an_exact_line_is_one_exact_formula():
    x = np.arange(100.0)
    model = trees.ModelTreeRegressor().fit(x[:, None], 2 * x + 1)
    assert model.get_n_leaves() == 1
    assert model.tree_.formulas.at(0).terms[0].coefficient == pytest.approx(2, rel=1e-4)
