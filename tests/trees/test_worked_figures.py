"""The textbook figures for gains, fractional rows and pruning, on the built-in datasets."""

from pathlib import Path

import numpy as np
import pytest
from omegaconf import OmegaConf
from pytest import approx

import trees
from runner.config.dataset import DatasetConfig
from runner.data import load_dataset
from trees.pruning.weakest_link import weakest_links

TEXTBOOK = trees.C45Classifier(variant="textbook")


def dataset(name):
    keys = OmegaConf.to_container(
        OmegaConf.load(Path(__file__).parents[2] / "conf" / "dataset" / f"{name}.yaml")
    )
    keys.pop("defaults", None)
    return load_dataset(DatasetConfig(**keys), 0)


def example(name):
    found = dataset(name)
    return found.X, found.y


def root_table(model, name):
    return model.fit(*example(name)).gain_table(0).set_index("feature")


def test_fish():
    model = trees.ID3Classifier()
    table = root_table(model, "fish")
    assert table["impurity"].tolist() == approx([0.970951] * 2, abs=1e-6)
    assert table["gain"].to_dict() == approx({"no surfacing": 0.419973, "flippers": 0.170951}, abs=1e-6)
    assert model.to_dict() == {"no surfacing": {0: "no", 1: {"flippers": {0: "no", 1: "yes"}}}}
    assert (model.get_n_leaves(), model.get_depth()) == (3, 2)


def test_accounts_gain_table():
    features = ["日志密度", "好友密度", "是否使用真实头像"]
    expected = [
        [0.881291, 0.600000, 0.281291, 1.570951, 0.179058],
        [0.881291, 0.324511, 0.556780, 1.521928, 0.365838],
        [0.881291, 0.846439, 0.034852, 1.000000, 0.034852],
    ]
    columns = ["impurity", "impurity_after", "gain", "split_info", "gain_ratio"]
    np.testing.assert_allclose(root_table(TEXTBOOK, "accounts").loc[features, columns], expected, atol=1e-6)
    gini = root_table(trees.ID3Classifier(criterion="gini"), "accounts").loc[features]
    assert gini["impurity"].tolist() == approx([0.42] * 3)
    assert gini["impurity_after"].tolist() == approx([0.283333, 0.15, 0.4], abs=1e-6)


@pytest.mark.parametrize(
    "model", [trees.ID3Classifier(), TEXTBOOK, trees.CARTClassifier(prune=None)], ids=repr
)
def test_accounts_root_and_tied_vote(model):
    X, y = example("accounts")
    assert root_table(model, "accounts").query("chosen").index.tolist() == ["好友密度"]
    assert model.score(X, y) == 0.9
    assert model.predict_proba(X.iloc[[7]]).tolist() == [[0.5, 0.5]]


def test_an_identifier_fools_gain_but_not_gain_ratio():
    by_gain, by_ratio = root_table(trees.ID3Classifier(), "accounts_id"), root_table(TEXTBOOK, "accounts_id")
    assert by_gain.query("chosen")["gain"].to_dict() == approx({"ID": 0.881291}, abs=1e-6)
    assert by_ratio.loc["ID", "gain_ratio"] == approx(0.265295, abs=1e-6)
    assert by_ratio.query("chosen").index.tolist() == ["好友密度"]


def test_fractional_rows():
    row = root_table(TEXTBOOK, "accounts_missing").loc["日志密度"]
    assert (row["gain"], row["split_info"]) == approx((0.212570, 1.970951), abs=1e-6)
    X, y = example("accounts_missing")
    tree = TEXTBOOK.fit(X[["日志密度"]], y).tree_
    weights = dict(zip(tree.split(0).test.groups, tree.nodes["weight"][1:], strict=True))
    assert weights == approx({("s",): 3.75, ("m",): 3.75, ("l",): 2.5})


def test_continuous_columns_use_midpoints_and_means():
    X = [[1.0], [2.0], [4.0], [8.0]]
    assert TEXTBOOK.fit(X, [0, 0, 1, 1]).tree_.split(0).test.threshold == 3
    assert trees.CARTRegressor(prune=None, max_depth=1).fit(X, [1, 2, 10, 14]).predict(X).tolist() == [
        1.5,
        1.5,
        12,
        12,
    ]


@pytest.mark.parametrize(
    ("limit", "leaves"),
    [
        ({}, 6),
        ({"max_depth": 1}, 2),
        ({"min_samples_split": 21}, 4),
        ({"min_samples_leaf": 6}, 3),
        ({"min_gain": 0.5}, 1),
    ],
)
def test_pre_pruning(limit, leaves):
    assert trees.CARTClassifier(prune=None, **limit).fit(*example("pruning_example")).get_n_leaves() == leaves


def test_cost_complexity_steps():
    model = trees.CARTClassifier(variant="textbook", prune=trees.CostComplexity(alpha=0)).fit(
        *example("pruning_example")
    )
    tree, path = model.tree_, model.pruning_path()
    assert tree.value[tree.is_leaf].tolist() == [[1, 14], [4, 1], [44, 1], [2, 3], [0, 6], [4, 0]]
    assert path["alpha"].tolist() == approx([0, 0.0125, 0.0375, 0.0375, 0.125])
    assert path["n_leaves"].tolist() == [6, 5, 3, 2, 1]
    cuts = weakest_links(tree).node
    assert (cuts + 1).tolist() == [4, 2, 3, 1]
    alphas = [
        [0.05, 0.029167, 0.0375, 0.0125, 0.05],
        [0.059375, 0.0375, 0.0375, 0.05],
        [0.08125, 0.0375],
        [0.125],
    ]
    for step, expected in enumerate(alphas):
        left = tree.collapse(cuts[:step])
        risk, inner = left.risk(), ~left.is_leaf
        assert (risk - left.leaf_sum(risk))[inner] / (left.n_leaves[inner] - 1) == approx(expected, abs=1e-6)


@pytest.mark.parametrize(("alpha", "leaves"), [(0.012, 6), (0.0125, 5), (0.0375, 2), (0.2, 1)])
@pytest.mark.parametrize("variant", [None, "textbook"])
def test_a_given_alpha_counts_errors_in_either_variant(alpha, leaves, variant):
    model = trees.CARTClassifier(variant=variant, prune=trees.CostComplexity(alpha))
    assert (model.fit(*example("pruning_example")).get_n_leaves(), model.shrinkage_) == (leaves, 0)


@pytest.mark.parametrize(
    ("name", "entropy", "gains"),
    [
        ("watermelon", 0.997503, [0.108125, 0.142675, 0.140781, 0.380592, 0.289159, 0.006046]),
        ("loan", 0.970951, [0.083007, 0.323650, 0.419973, 0.362990]),
    ],
)
def test_gains_of_the_melons_and_the_loans(name, entropy, gains):
    table = root_table(trees.ID3Classifier(), name).loc[example(name)[0].columns]
    assert table["impurity"].tolist() == approx([entropy] * len(gains), abs=1e-6)
    assert table["gain"].tolist() == approx(gains, abs=1e-6)


def test_one_small_branch_does_not_rule_out_the_best_column_unless_asked():
    preset = root_table(trees.ID3Classifier(prune="pre"), "watermelon")
    assert preset.query("chosen")["gain"].to_dict() == approx({"纹理": 0.380592}, abs=1e-6)
    limited = root_table(trees.ID3Classifier(min_samples_leaf=5), "watermelon")
    assert limited.query("chosen").index.tolist() == ["色泽"]
    assert "min_samples_leaf" in limited.loc["纹理", "ruled_out"]


@pytest.mark.parametrize(("prune", "right"), [(None, 3), ("early", 5), ("rep", 5)])
def test_pruning_the_melons_on_validation_rows(prune, right):
    melons = dataset("watermelon_holdout")
    held = melons.validation
    model = trees.ID3Classifier(start="脐部", prune=prune).fit(melons.X, melons.y, X_val=held.X, y_val=held.y)
    gains = model.gain_table(0).groupby("feature")["gain"].max()
    assert gains[["色泽", "脐部"]].tolist() == approx([0.275489] * 2, abs=1e-6)
    assert (len(melons.y), len(held.y), (model.predict(held.X) == held.y).sum()) == (10, 7, right)
    assert prune != "early" or model.get_n_leaves() == 3
