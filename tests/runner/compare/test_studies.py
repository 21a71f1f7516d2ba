"""Every study in conf/experiment, and the comparison, through the real commands."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from runner.compare.__main__ import main as compare

STUDIES = Path(__file__).resolve().parents[3] / "conf" / "experiment"
SWEEP = Path("outputs/sweeps/study")
ALGORITHMS = {"id3", "c45", "cart"}
CLASSIFICATION, REGRESSION = {"gini", "entropy", "gain_ratio"}, {"squared_error", "absolute_error", "poisson"}


@pytest.fixture
def study(command):
    def run(*overrides):
        done = command("name=study", "tracking=none", *overrides)
        assert done.status == 0, done.err
        return pd.read_csv(SWEEP / "leaderboard.csv", encoding="utf-8-sig")

    return run


def plots():
    return {path.stem.removeprefix("plot-") for path in SWEEP.glob("*.svg")}


def test_every_study_has_a_test():
    tests = "".join(path.read_text(encoding="utf-8") for path in Path(__file__).parents[1].rglob("test_*.py"))
    assert [path.stem for path in STUDIES.glob("*.yaml") if f"experiment={path.stem}" not in tests] == []


def test_algorithms(study):
    board = study("experiment=algorithms", "cv.folds=3")
    assert board.groupby("dataset")["algo"].agg(set).tolist() == [ALGORITHMS] * 4
    assert board["score"].min() > 0.75
    assert "classification-ranks" in plots()


def test_criteria(study):
    board = study("experiment=criteria", "cv.folds=3")
    assert board.groupby("metric")["criterion"].agg(set).to_dict() == {
        "accuracy": CLASSIFICATION,
        "rmse": REGRESSION,
    }
    assert not (SWEEP / "ranks.csv").exists()


def test_pruners(study):
    leaves = study("experiment=pruners", "cv.folds=3").set_index("prune")["n_leaves"]
    assert len(leaves) == 7
    assert (leaves.drop("none") < leaves["none"]).all()


def test_depth(study):
    board = study("experiment=depth", "dataset=wine", "cv.folds=3").set_index("max_depth")
    assert board["score"][1] < board["score"][3]
    assert plots() == {"wine-leaves", "wine-by-max_depth"}


def test_leaves(study):
    board = study("experiment=leaves", "dataset=iris", "cv.folds=2", "algo.max_leaf_nodes=3,8")
    assert set(board["algo"]) > ALGORITHMS | {"lookahead"}
    assert (board["n_leaves"] <= board["max_leaf_nodes"]).all()
    assert "iris-leaves" in plots()


def test_one_tree(study):
    board = study("experiment=one_tree", "dataset=iris", "cv.folds=2").set_index("algo")
    baselines = board[board["n_leaves"].isna()]
    assert set(baselines.index) == {"sklearn_tree", "linear", "random_forest", "boosting"}
    assert baselines["rank"].notna().all()
    assert not baselines[["smallest_not_worse", "pareto"]].any(axis=None)


def test_optuna(study):
    pytest.importorskip("optuna")
    board = study("experiment=optuna", "hydra.sweeper.n_trials=5", "cv.folds=3")
    assert board["alpha"].nunique() == 5
    assert "breast_cancer-by-alpha" in plots()


def test_worked_examples(study):
    leaves = study("experiment=worked_examples").set_index(["dataset", "algo"])["n_leaves"]
    assert len(leaves) == 18
    assert (
        leaves["fish", "id3"],
        leaves["accounts_id", "id3"],
        leaves["pruning_example", "cart_textbook"],
    ) == (
        3,
        10,
        6,
    )


def test_worked_pruning(study):
    assert study("experiment=worked_pruning").sort_values("alpha")["n_leaves"].tolist() == [6, 5, 2, 1]


def test_on_noise_labels_the_honest_estimate_is_at_chance(study):
    rng = np.random.default_rng(0)
    for i in range(3):
        table = pd.DataFrame(rng.normal(size=(200, 10))).add_prefix("x")
        table.assign(y=rng.permutation(["a", "b"] * 100)).to_csv(f"噪声{i}.csv", index=False)
    board = study(
        *("-m", "dataset=file", "dataset.path=噪声0.csv,噪声1.csv,噪声2.csv", "prune=none", "cv.folds=5"),
        *("criterion=gini,gain_ratio", "algo.max_depth=1,3,null"),
    )
    best = board[board["best"]]
    assert (best["honest_score"] < best["score"]).all()
    assert best["honest_score"].mean() == pytest.approx(0.5, abs=0.03)
    assert best["honest_low"].max() < 0.5 < best["honest_high"].min()


def test_the_command_rebuilds_the_latest_or_a_named_sweep(study, command):
    first = study("-m", "dataset=iris", "algo=id3,c45", "cv.folds=3", "metric=log_loss")
    command("-m", "dataset=wine", "algo=id3,c45", "cv.folds=3", "tracking=none")
    assert "wine: accuracy" in command(main=compare).out
    assert "iris: macro F1" in command("study", "metric=f1_macro", main=compare).out

    assert command("sweep=study", main=compare).status == 0
    pd.testing.assert_frame_equal(pd.read_csv(SWEEP / "leaderboard.csv"), first)
    assert "Did you mean study?" in command("studi", main=compare).err
