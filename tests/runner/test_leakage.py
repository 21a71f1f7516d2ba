"""A run says when its score is too good to trust, and only then."""

import numpy as np
import pandas as pd
import pytest

from runner.data import DatasetConfig, load_dataset
from runner.evaluation.folds import Fold
from runner.evaluation.leakage import leakage_warnings

N = 600
RANDOM = np.random.default_rng(0)
MEASURED = pd.DataFrame(RANDOM.normal(size=(N, 3)), columns=[*"abc"]).assign(y=RANDOM.integers(2, size=N))
LEVELS = pd.DataFrame(RANDOM.choice([*"pqrs"], (N, 4)), columns=[*"abcd"])
LEVELS["y"] = (LEVELS.a < "r") ^ (LEVELS.b < "r")


def warnings_of(data, home=None):
    home = np.random.default_rng(1).permutation(len(data.y)) % 10 if home is None else home
    return " ".join(leakage_warnings(data, [Fold(0, k, np.flatnonzero(home == k)) for k in range(10)]))


@pytest.fixture
def warnings(tmp_path):
    def warnings(table, home=None, **keys):
        table.to_csv(tmp_path / "t.csv", index=False)
        return warnings_of(
            load_dataset(DatasetConfig(path=str(tmp_path / "t.csv"), target="y", **keys)), home
        )

    return warnings


@pytest.mark.parametrize(
    "table",
    [
        pd.concat([MEASURED] * 2),
        pd.concat([LEVELS] * 3),
        MEASURED.sample(N, replace=True, random_state=0),
        pd.concat([MEASURED, MEASURED[MEASURED.y == 1][:20].sample(300, replace=True, random_state=0)]),
    ],
    ids=["twice", "levels thrice", "bootstrap", "oversampled"],
)
def test_copies_across_the_folds(warnings, table):
    assert "% of the rows tested in the folds also occur" in warnings(table)


def test_copies_in_one_fold_are_harmless(warnings):
    assert not warnings(pd.concat([MEASURED] * 2), home=np.arange(2 * N) % 10)


def test_training_rows_in_the_test_file(warnings, tmp_path):
    MEASURED[300:500].to_csv(tmp_path / "test.csv", index=False)
    assert "50% of the rows of dataset.test" in warnings(MEASURED[:400], test=str(tmp_path / "test.csv"))
    assert not warnings(MEASURED[:300], test=str(tmp_path / "test.csv"))


@pytest.mark.parametrize(
    "table", [MEASURED, LEVELS, pd.get_dummies(LEVELS), LEVELS.assign(y=MEASURED.y), LEVELS[[*"aby"]]]
)
def test_chance_repeats_are_no_leak(warnings, table):
    assert not warnings(table)


@pytest.mark.parametrize(
    ("leak", "y"),
    [
        (MEASURED.y ^ (np.arange(N) < 4), MEASURED.y),
        (np.where(MEASURED.y, LEVELS.a, LEVELS.a.str.upper()), MEASURED.y),
        (MEASURED.a.where(MEASURED.y == 1), MEASURED.y),
        (np.exp(MEASURED.a + MEASURED.b + MEASURED.c / 50), MEASURED.a + MEASURED.b),
    ],
    ids=["a few differ", "reason codes", "known only afterwards", "regression"],
)
def test_a_column_that_copies_the_target(warnings, leak, y):
    assert "too good to trust: leak alone all but gives y" in warnings(MEASURED.assign(leak=leak, y=y))


def test_published_tables(shared_data):
    """Of these, only segment holds many true copies: 224 of its 2,310 rows of measurements."""
    paths = [*shared_data.glob("*.csv"), *shared_data.glob("applied/*.csv")]
    small = [path for path in paths if path.stat().st_size < 400_000]
    assert [p.stem for p in small if warnings_of(load_dataset(DatasetConfig(path=str(p))))] == ["segment"]
