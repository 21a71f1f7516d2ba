import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

import trees
from trees.fitting.distilled import ensemble, synthetic
from trees.fitting.distilled.lesson import _split_by_class
from trees.tree.routing import decision_path


def loans(n=400, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "debt": random.normal(size=n).round(2),
            "income": np.where(random.random(n) < 0.15, np.nan, random.normal(size=n).round(2)),
            "job": random.choice(["clerk", "none", "nurse", "pilot", None], n),
            "since": pd.Timestamp("2020-01-01", tz="UTC")
            + pd.to_timedelta(random.integers(900, size=n), "D"),
        }
    )
    risk = 2 * X["debt"] - X["income"].fillna(-1) + 2 * (X["job"] == "none") - 2
    return X, np.where(risk + random.logistic(size=n) > 0, "bad", "good"), risk.to_numpy()


def quick(**params):
    return trees.DistilledClassifier(**{"teacher": LogisticRegression(), "synthetic_rows": 3000} | params)


@pytest.fixture
def small_ensemble(monkeypatch):
    for name in ("TREES", "TRIAL_TREES", "ROUNDS", "MORE_ROUNDS"):
        monkeypatch.setattr(ensemble, name, 2)


def test_the_default_beats_cart_on_a_smooth_risk():
    (X, y, _), (new, _, risk) = loans(), loans(2000, seed=1)
    distilled, cart = trees.DistilledClassifier().fit(X, y), trees.CARTClassifier().fit(X, y)
    errors = [np.mean((m.predict_proba(new)[:, 0] - 1 / (1 + np.exp(-risk))) ** 2) for m in (distilled, cart)]
    assert errors[0] < 0.75 * errors[1]
    assert (
        distilled.agreement(new) == np.mean(distilled.predict(new) == distilled.teacher_.predict(new)) > 0.9
    )


def test_the_blend_favours_the_member_that_is_right(small_ensemble):
    X = np.random.default_rng(0).random((400, 3))
    teacher = ensemble.EnsembleRegressor().fit(X, X @ [1, 2, 3])
    assert dict(zip(teacher.members_, teacher.shares_, strict=True))["linear"] > 0.95


@pytest.mark.parametrize("prune", ["auto", None])
def test_counts_are_those_of_the_real_rows(prune):
    X, y, _ = loans()
    weight = np.arange(len(y)) % 3
    model = quick(prune=prune, class_weight={"bad": 3, "good": 1}).fit(X, y, weight)
    tree, leaf = model.tree_, model.apply(X)
    counted = np.column_stack([np.bincount(leaf, weight * (y == c), len(tree)) for c in model.classes_])
    np.testing.assert_allclose(tree.counts[tree.is_leaf], counted[tree.is_leaf])
    np.testing.assert_allclose(tree.nodes["size"], tree.counts.sum(axis=1))
    assert tree.nodes["size"].min() >= 1
    assert tree.nodes["size"][0] == pytest.approx(weight.sum())


def test_a_regressor_counts_real_targets_and_answers_as_taught():
    X, _, y = loans()
    teacher = FrozenEstimator(LinearRegression().fit(X[["debt"]], y + 100))
    model = trees.DistilledRegressor(teacher=teacher, max_depth=2, synthetic_rows=2000).fit(X[["debt"]], y)
    by_leaf = pd.Series(y).groupby(model.apply(X))
    np.testing.assert_allclose(model.tree_.value[model.tree_.is_leaf, 0], by_leaf.mean())
    np.testing.assert_allclose(model.tree_.nodes["impurity"][model.tree_.is_leaf], by_leaf.var(ddof=0))
    assert model.predict(X).mean() == pytest.approx(y.mean() + 100, abs=0.2)


@pytest.mark.parametrize("seed", range(6))
def test_limits_count_real_rows_and_rules_name_them(seed):
    X, y, _ = loans(seed=seed)
    model = quick(prune=None, min_samples_leaf=6, min_samples_split=15, teacher=DecisionTreeClassifier())
    tree = model.fit(X, y).tree_
    assert tree.nodes["size"].min() >= 6
    assert tree.nodes["size"][~tree.is_leaf].min() >= 15
    steps = decision_path(tree, X)
    for row, node in zip(steps.row[steps.test < 0], steps.node[steps.test < 0], strict=True):
        test = tree.split(node).test
        assert pd.isna(X.iloc[row, test.column])
        assert test.missing != trees.kernels.records.NONE_MISSING


def test_caps_hold():
    X, y, _ = loans()
    assert 5 <= quick(max_leaf_nodes=6).fit(X, y).get_n_leaves() <= 6
    assert quick(max_depth=2).fit(X, y).get_depth() == 2


@pytest.mark.parametrize("option", [{"class_weight": "balanced"}, {"cost_matrix": [[0, 5], [1, 0]]}])
def test_class_weights_and_costs_catch_more(option):
    X, y, _ = loans()
    plain, wary = (np.mean(quick(**params).fit(X, y).predict(X) == "bad") for params in ({}, option))
    assert wary > plain + 0.05


class Spy(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.seen_, self.asked_, self.classes_ = X, [], np.unique(y)
        return self

    def predict(self, X):
        self.asked_.append(X)
        return np.where(X["debt"] > 0, "bad", "good")


@pytest.mark.parametrize("as_table", [False, True])
def test_the_teacher_meets_only_the_training_rows_values(as_table):
    X, y, _ = loans()
    teacher = Spy()
    given = trees.Table(X).take(np.arange(100)) if as_table else X[:100]
    model = quick(teacher=teacher).fit(given, y[:100])
    seen, asked = model.teacher_.seen_, pd.concat(model.teacher_.asked_)
    assert not hasattr(teacher, "seen_")
    assert seen["debt"].tolist() == X["debt"][:100].tolist()
    assert pd.to_datetime(seen["since"], utc=True).tolist() == X["since"][:100].tolist()
    assert as_table or (asked.dtypes == X.dtypes).all()
    assert all(asked[name].dropna().isin(seen[name]).all() for name in X)
    assert len(asked.drop_duplicates()) > 1000


def test_a_fitted_black_box_is_explained_and_not_refitted():
    X, y, _ = loans()
    encoder = make_column_transformer((OneHotEncoder(), ["job"]), ("passthrough", ["debt"]))
    rule = np.where((X["job"] == "pilot") & (X["debt"] > 0), "bad", "good")
    box = make_pipeline(encoder, DecisionTreeClassifier()).fit(X, rule)
    model = clone(quick(teacher=FrozenEstimator(box))).fit(X, y)
    assert model.teacher_.estimator is box
    assert (model.get_n_leaves(), model.agreement(X)) == (3, 1)
    with pytest.raises(trees.InputError, match="class 'bad', which y lacks"):
        model.fit(X, y == "bad")


@pytest.mark.parametrize("teacher", [LinearSVC(), KNeighborsClassifier(), trees.C45Classifier()])
def test_any_teacher_takes_text_gaps_and_weights(teacher):
    X, y, _ = loans()
    model = quick(teacher=teacher).fit(X, y, 1 + np.arange(len(y)) % 2)
    assert model.agreement(loans(seed=1)[0]) > 0.8
    assert any("no weights" in note for note in model.notes_) == isinstance(teacher, KNeighborsClassifier)


def test_threads_change_nothing(small_ensemble):
    X, y, _ = loans()
    one, two = (trees.DistilledClassifier(n_jobs=n, synthetic_rows=20_000).fit(X, y) for n in (1, 2))
    np.testing.assert_array_equal(one.predict_proba(X), two.predict_proba(X))


@pytest.mark.parametrize("y", [["a"], ["a", "a"], ["a", "b"], ["a"] * 7 + ["b"], list("abcdefghijkl")])
def test_tiny_tables(y, small_ensemble):
    X = pd.DataFrame({"x": range(len(y)), "empty": np.nan})
    model = trees.DistilledClassifier(synthetic_rows=100).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_a_saved_model_predicts_alike_without_its_teacher(tmp_path):
    X, y, _ = loans()
    model = quick().fit(X, y)
    model.save(tmp_path / "model.json")
    loaded = trees.load(tmp_path / "model.json")
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    with pytest.raises(trees.InputError, match="does not keep its teacher"):
        loaded.agreement(X)


@pytest.mark.parametrize(
    "params", [{"criterion": "poisson"}, {"prune": "ebp"}, {"teacher": "forest"}, {"teacher": LinearSVC}]
)
def test_what_has_no_meaning_is_refused(params):
    with pytest.raises(trees.InputError, match="teacher"):
        trees.distilled(None, **params)


def test_two_entries_a_row_give_each_class_its_probability():
    wanted = [0.69, 0.2, 0.1, 0.01, 0]
    for probabilities in wanted, [0.995, 0.005, 0, 0, 0]:
        _, klass, share = _split_by_class(np.tile(probabilities, (50_000, 1)), np.random.default_rng(0))
        np.testing.assert_allclose(np.bincount(klass, share, 5) / 50_000, probabilities, rtol=0.1)


def test_neighbours_are_near_across_blocks():
    random = np.random.default_rng(0)
    points = random.random((4 * synthetic.BLOCK, 2))
    distance = np.linalg.norm(points[:, None] - points, axis=2)
    exact = distance.argsort(axis=1)[:, 1 : 1 + synthetic.NEIGHBOURS]
    found = synthetic.nearest_neighbours(points, random)
    assert (found[:, :, None] == exact[:, None]).any(axis=2).mean() > 0.9


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model",
    [
        trees.DistilledClassifier(teacher=LogisticRegression(), synthetic_rows=200),
        trees.DistilledRegressor(teacher=DecisionTreeRegressor(), synthetic_rows=200),
    ],
)
def test_estimator_checks(model):
    reason = "a row of weight 2 and its two copies have different neighbours"
    check_estimator(model, expected_failed_checks={"check_sample_weight_equivalence_on_dense_data": reason})


def test_a_cut_off_is_given_or_chosen():
    X, y, _ = loans()
    given = quick(positive="bad", threshold=0.1).fit(X, y)
    assert ((given.predict(X) == "bad") == (given.predict_proba(X)[:, 0] >= 0.1)).all()
    assert 0.05 < quick(positive="bad", threshold="ks").fit(X, y).threshold_ < 0.5


def test_it_can_be_steered():
    X, y, _ = loans()
    steering = {"monotonic": {"since": 1}, "start": "job", "cuts": {"debt": 0.5}, "positive": "bad"}
    model = quick(teacher=DecisionTreeClassifier(), **steering).fit(X, y)
    tests = [model.tree_.split(node).test for node in np.flatnonzero(~model.tree_.is_leaf)]
    assert tests[0].feature.name == "job"
    assert {test.threshold % 0.5 for test in tests if test.feature.name == "debt"} == {0}
    risks = [model.predict_proba(X.assign(since=day))[:, 0] for day in X["since"].sort_values()[::20]]
    assert np.diff(risks, axis=0).min() >= 0
    assert model.teacher_[0].scales_[0][0] == X["debt"].abs().max()  # it saw debt unrounded


def test_validation_rows_choose_the_size():
    (X, y, _), (new, _, _) = loans(), loans(seed=1)
    assert quick().fit(X, y, X_val=new, y_val=y).get_n_leaves() <= 2 < quick().fit(X, y).get_n_leaves()


def test_the_chosen_alpha_gives_the_same_tree():
    X, y, _ = loans()
    model = quick().fit(X, y)
    assert quick(prune=trees.CostComplexity(model.alpha_)).fit(X, y).export("text") == model.export("text")


@pytest.mark.parametrize("scale", [1e-9, 1e60])
def test_the_targets_units_do_not_matter(scale, small_ensemble):
    X, _, y = loans(100)
    plain, scaled = (
        trees.DistilledRegressor(synthetic_rows=500).fit(X, y * k).predict(X) for k in (1, scale)
    )
    assert np.corrcoef(plain, scaled / scale)[0, 1] > 0.99


def test_a_teacher_of_the_wrong_kind_is_named_as_the_cause():
    X, y, risk = loans()
    with pytest.raises(trees.InputError, match="teacher could not be fitted"):
        trees.DistilledRegressor(teacher=LogisticRegression()).fit(X, risk)
    with pytest.raises(trees.InputError, match="must be a classifier"):
        quick(teacher=LinearRegression()).fit(X, (y == "bad").astype(int))
