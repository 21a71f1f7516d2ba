"""Which jobs are ranked together, within a sweep and across sweeps, through the real commands."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from runner.compare.__main__ import main as compare


@pytest.fixture
def sweep(command):
    table = load_iris(as_frame=True).frame[70:]
    table.assign(c=np.arange(80) % 4, y=np.where(table.pop("target") == 1, "=a", "b")).to_csv(
        "t.csv", index=False
    )

    def run(name, *overrides, path="t.csv"):
        done = command(
            "-m", f"name={name}", "tracking=none", f"dataset.path={path}", "prune=none", *overrides
        )
        assert done.status == 0, done.err
        return pd.read_csv(f"outputs/sweeps/{name}/leaderboard.csv")

    return run


def boards(leaderboard):
    return leaderboard.groupby("dataset")["configuration"].agg(sorted).to_dict()


def test_settings_that_happen_to_give_the_same_folds_share_a_board_and_no_others_do(sweep):
    both = ["algo=c45", "algo=cart"]
    board = sweep("s", "cv=group", "cv.column=c", "cv.folds=2,5,10", "algo=cart,c45")
    assert boards(board) == {"t folds=2": both, "t folds=5,10": both}


def test_sweeps_join_where_their_folds_agree_whatever_the_files_path(sweep, command):
    first = sweep("A", "algo=cart,c45", "cv.folds=3")
    Path("moved").mkdir()
    shutil.copy("t.csv", "moved")
    sweep("B", "algo=cart", "algo.max_depth=1", "cv.folds=2,3", path="moved/t.csv")
    done = command("A", "B", main=compare)
    assert "other folds of this table are ranked apart" in " ".join(done.out.split())
    joined = pd.read_csv("outputs/comparisons/A+B/leaderboard.csv")
    assert sorted(boards(joined).values()) == [
        ["algo=c45 max_depth=null", "algo=cart max_depth=1", "algo=cart max_depth=null"],
        ["algo=cart max_depth=1"],
    ]
    assert all(
        (Path("outputs/comparisons/A+B") / folder / "model.json").is_file() for folder in joined["folder"]
    )
    pd.testing.assert_frame_equal(pd.read_csv("outputs/sweeps/A/leaderboard.csv"), first)
    assert "holds runs" in command("A", "B", "output=outputs/sweeps/A", main=compare).err


def test_equal_settings_with_other_results_are_told_apart_by_their_sweep(sweep, command):
    sweep("A", "algo=cart", "cv.folds=3")
    sweep("same", "algo=cart", "cv.folds=3")
    table = pd.read_csv("t.csv")
    table.assign(**dict.fromkeys(table.columns[2:4], table["c"])).to_csv("t.csv", index=False)
    sweep("changed", "algo=cart", "cv.folds=3")
    for other, expected in (("same", ["algo=cart prune=none"]), ("changed", ["sweep=A", "sweep=changed"])):
        command("A", other, "output=joined", main=compare)
        assert boards(pd.read_csv("joined/leaderboard.csv")) == {"t": expected}


@pytest.mark.parametrize(("metric", "folds"), [("f1", 3), ("neg_brier_score", 3), ("matthews_corrcoef", 12)])
def test_a_scorer_asked_for_later_gives_what_the_sweep_would_have(sweep, command, metric, folds):
    words = ["algo.max_depth=1,3", f"cv.folds={folds}"]
    expected = sweep("with", *words, f"metric={metric}")
    sweep("without", *words)
    assert command("without", f"metric={metric}", main=compare).status == 0
    found = pd.read_csv("outputs/sweeps/without/leaderboard.csv")
    columns = ["configuration", "metric", "score", "std", "p_value"]
    pd.testing.assert_frame_equal(found[columns], expected[columns])
