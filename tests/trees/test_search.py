"""The compiled split search, checked at every node against trying all splits."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import trees
from tests.trees import naive

CLASSIFIERS = [trees.ID3Classifier, trees.C45Classifier, trees.CARTClassifier]
TEXTBOOK = {"variant": "textbook"}
PRESETS = [
    (trees.ID3Classifier, {}),
    (trees.C45Classifier, TEXTBOOK),
    (trees.CARTClassifier, {}),
    (trees.CARTClassifier, TEXTBOOK),
    (trees.CARTRegressor, {}),
    (trees.CARTRegressor, TEXTBOOK),
]
CASES = [
    (estimator, options, name)
    for estimator, options in PRESETS
    for name, criterion in trees.CRITERIA.items()
    if criterion.task == estimator.task
]
IDS = ["-".join([estimator.__name__, *options.values(), name]) for estimator, options, name in CASES]


@pytest.mark.parametrize(("estimator", "options", "criterion"), CASES, ids=IDS)
def test_every_candidate_is_its_columns_best(estimator, options, criterion):
    regression = estimator is trees.CARTRegressor
    for seed in range(10):
        n_rows = 270 if seed in (3, 4, 5) else 12 + 3 * seed  # few-valued numbers are counted from 256 rows
        X, y, w = naive.random_table(seed, n_rows, classes=0 if regression else 2 + seed % 3)
        leaf = 3 if seed % 4 == 1 else 1
        model = estimator(criterion=criterion, prune=None, min_samples_leaf=leaf, max_depth=3, **options)
        tree, preset = model.fit(X, y, w).tree_, model.check_params()
        least = leaf if leaf > 1 or preset.missing == "fractional" else 0
        passing, _ = naive.reach(tree, X)
        for node in np.flatnonzero(~tree.is_leaf)[: 3 if n_rows > 100 else None]:
            weight = passing[node] * w
            here = weight > 0
            assert tree.nodes["weight"][node] == pytest.approx(weight.sum())
            assert tree.nodes["impurity"][node] * weight.sum() == pytest.approx(
                naive.cost(criterion, y[here], weight[here])
            )
            found = {
                test.feature.name: test.gain / (test.split_info if criterion == "gain_ratio" else 1)
                for test in tree.candidates(node)
                if not test.ruled_out
            }
            if preset.missing == "learned":  # the rows go the way that was scored
                taken = [passing[child][here] > 0 for child in tree.children(node)]
                assert naive.score(taken, y[here], weight[here], criterion) == pytest.approx(
                    max(found.values()), abs=1e-9
                )
            assert found[tree.split(node).test.feature.name] == pytest.approx(max(found.values()), abs=1e-9)
            for name in X:
                rules = criterion, preset.multiway, preset.missing, least
                best = naive.best_score(X[name][here], y[here], weight[here], *rules)
                subsets = not preset.multiway and X[name].dtype.kind != "f"
                many = X[name][here].nunique(dropna=preset.missing != "learned") > 2
                if subsets and many and (leaf > 1 or criterion == "absolute_error"):
                    assert found.get(name, 0) <= (best or 0) + 1e-9  # only prefixes of an order are tried
                else:
                    assert found.get(name) == pytest.approx(best, abs=1e-9), (seed, node, name)


@pytest.mark.parametrize(("estimator", "options", "criterion"), CASES, ids=IDS)
def test_tree_is_the_same_for_any_threads_row_order_and_recording(estimator, options, criterion, monkeypatch):
    X, y, w = naive.random_table(3, 24_000, classes=0 if estimator is trees.CARTRegressor else 3)
    options = {"criterion": criterion, "prune": None, "max_depth": 7, **options}
    expected = estimator(n_jobs=1, **options).fit(X, y, w)
    monkeypatch.setattr("trees.growth.grow.FULLY_RECORDED_CELLS", 10)
    order = np.random.default_rng(0).permutation(len(y))
    naive.assert_same_tree(estimator(n_jobs=3, **options).fit(X.iloc[order], y[order], w[order]), expected)


@pytest.mark.parametrize("estimator", CLASSIFIERS)
@pytest.mark.parametrize("seed", range(6))
def test_prediction_follows_the_described_splits(estimator, seed):
    model = estimator(prune=None).fit(*naive.random_table(seed, 120))
    new = naive.random_table(101, 80)[0].replace({"colour": {"a": "unseen"}})
    _, stopping = naive.reach(model.tree_, new)
    np.testing.assert_allclose(model.predict_proba(new), stopping.T @ model.tree_.estimate, atol=1e-12)
    np.testing.assert_allclose(stopping[model.apply(new), np.arange(80)], stopping.max(axis=0))


@pytest.mark.parametrize("estimator", CLASSIFIERS)
def test_a_view_learns_only_from_its_own_rows(estimator):
    X, y, _ = naive.random_table(4, 900)
    X.loc[600:, "smooth"] = np.nan
    rows = np.arange(600)
    through_view = estimator().fit(trees.Table(X).take(rows), y[rows])
    alone = estimator().fit(X.iloc[rows], y[rows])
    naive.assert_same_tree(through_view, alone)
    np.testing.assert_array_equal(through_view.predict_proba(X), alone.predict_proba(X))


@pytest.mark.parametrize("order", "CF")
def test_sorting_is_exact_on_awkward_values(order):
    random, n = np.random.default_rng(0), 5000
    near = 1 + random.integers(0, 3000, n) * np.finfo(float).eps
    pairs = np.repeat(random.normal(size=n // 2), 2) * (1 + random.integers(0, 2, n) * 1e-15)
    signs = np.where(
        random.random(n) < 0.3, random.choice([0.0, -0.0, np.nan], n), random.normal(size=n) * 1e300
    )
    X = np.array([near, pairs, signs, random.permutation(n)]).T.copy(order)
    table = trees.Table(X)
    for j in range(4):
        np.testing.assert_array_equal(X[table.lists[j + 1], j], np.sort(X[:, j]))
    assert table.columns.info["tied"][:4].tolist() == [True, True, True, False]


def test_many_level_heuristic_is_close_to_exhaustive_search():
    ratios = []
    for seed in range(5):
        random = np.random.default_rng(seed)
        level = random.integers(0, 14, 3000)
        y = (random.dirichlet(np.ones(5), 14).cumsum(axis=1)[level] < random.random((3000, 1))).sum(axis=1)
        counts = pd.crosstab(level, y).to_numpy()
        left = (np.arange(1, 2**13)[:, None] >> np.arange(14) & 1) @ counts
        merit = sum((side**2).sum(axis=1) / side.sum(axis=1) for side in (left, counts.sum(axis=0) - left))
        best = (merit.max() - (counts.sum(axis=0) ** 2).sum() / 3000) / 3000
        model = trees.CARTClassifier(prune=None, max_depth=1, categorical_features=[0]).fit(level[:, None], y)
        ratios.append(model.tree_.split(0).test.gain / best)
    assert 0.98 < min(ratios) <= max(ratios) < 1 + 1e-9


def test_a_noise_column_with_many_levels_does_not_win_but_a_real_one_does():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"code": random.integers(0, 600, 1500).astype(str), "x": random.normal(size=1500)})
    y = X["x"] + random.normal(size=1500) * 1.5 > 0

    def root(y, **options):
        return (
            trees.CARTClassifier(prune=None, max_depth=1, **options)
            .fit(X, y)
            .tree_.split(0)
            .test.feature.name
        )

    assert (root(y), root(y, many_levels=None), root(X["code"].astype(int) % 2)) == ("x", "code", "code")


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("min_gain", [0, 0.02])
def test_ruling_out_many_levelled_columns_early_changes_nothing(classes, min_gain, monkeypatch):
    X, y, w = naive.random_table(3, 1500, classes)
    X["town"] = (X["smooth"].fillna(0) * 20 + np.arange(1500) % 30).round().astype(str)
    X["noise"] = np.random.default_rng(0).integers(0, 90, 1500).astype(str)
    model = (trees.CARTClassifier if classes else trees.CARTRegressor)(prune=None, min_gain=min_gain)
    recorded = clone(model).fit(X, y, w)
    monkeypatch.setattr("trees.growth.grow.FULLY_RECORDED_CELLS", 1)
    assert recorded.get_n_leaves() > 1
    naive.assert_same_tree(model.fit(X, y, w), recorded)
