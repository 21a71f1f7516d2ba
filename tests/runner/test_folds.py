import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runner.evaluation.splitters import ByGroup, ByTime, Holdout, KFold, LeaveOneOut
from trees import InputError

labels = st.lists(st.integers(0, 3), min_size=2, max_size=60).map(np.array)
pairs = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 12)), min_size=2, max_size=60)
two_values = pairs.filter(lambda rows: len({value for _, value in rows}) > 1).map(
    lambda rows: np.array(rows).T
)


@given(labels, st.integers(2, 12), st.integers(1, 3))
def test_each_row_is_tested_once_a_repeat_and_classes_are_spread_evenly(y, k, repeats):
    plan = KFold(k, repeats).plan(y, None, 0)
    assert bool(plan.notes) == (k > len(y))
    for repeat in range(repeats):
        tests = [fold.test for fold in plan.folds if fold.repeat == repeat]
        assert len(tests) == min(k, len(y))
        assert sorted(np.concatenate(tests)) == list(range(len(y)))
        assert np.ptp([np.bincount(y[test], minlength=4) for test in tests], axis=0).max() <= 1
    for fold in plan.folds:
        assert sorted([*fold.train(len(y)), *fold.test]) == list(range(len(y)))


def test_the_seed_alone_draws_the_folds():
    def tests(seed):
        return [f.test.tolist() for f in KFold(2, 2).plan(np.zeros(40, int), None, seed).folds]

    assert tests(0) == tests(0) != tests(1)
    assert tests(0)[:2] != tests(0)[2:]


@given(two_values, st.integers(2, 6))
def test_a_group_is_never_on_both_sides(rows, k):
    y, groups = rows
    plan = ByGroup(k, column="g").plan(y, pd.Series(groups), 0)
    assert len(plan.folds) == min(k, len(set(groups)))
    assert sorted(np.concatenate([fold.test for fold in plan.folds])) == list(range(len(y)))
    for fold in plan.folds:
        assert len(fold.test)
        assert not set(groups[fold.test]) & set(groups[fold.train(len(y))])


def test_groups_of_a_rare_class_are_spread():
    groups = np.repeat(np.arange(50), 4)
    y = (groups < 5).astype(int)
    plan = ByGroup(5, column="g").plan(y, pd.Series(groups), 0)
    assert [(len(fold.test), y[fold.test].sum()) for fold in plan.folds] == [(40, 4)] * 5


@given(two_values, st.integers(2, 6))
def test_training_rows_are_strictly_older_than_test_rows(rows, k):
    y, times = rows
    plan = ByTime(k).plan(y, pd.Series(times), 0)
    assert 1 <= len(plan.folds) <= k
    assert bool(plan.notes) == (len(plan.folds) < k)
    for fold in plan.folds:
        past = times[fold.train(len(y))]
        assert list(past) == sorted(times[times < times[fold.test].min()])


def test_holdout_is_stratified():
    y = np.repeat([0, 1], [80, 20])
    (fold,) = Holdout().plan(y, None, 0).folds
    assert np.bincount(y[fold.test]).tolist() == [20, 5]


@pytest.mark.parametrize(
    ("splitter", "column", "message"),
    [
        (ByGroup, [1, 1, 1], "same value"),
        (ByTime, [1, 1, 1], "same time"),
        (ByTime, ["soon", "late", "now"], "not dates or numbers"),
    ],
)
def test_an_unusable_column_is_refused(splitter, column, message):
    with pytest.raises(InputError, match=message):
        splitter(column="c").plan(np.zeros(3, int), pd.Series(column), 0)


def test_leaving_one_out_of_a_large_table_is_refused():
    with pytest.raises(InputError, match="limit of 10,000"):
        LeaveOneOut().plan(np.zeros(10_001, int), None, 0)


def test_a_large_table_whose_folds_take_turns_gets_the_same_answers(command, monkeypatch):
    def predictions():
        job = command("dataset=wine", "cv.folds=3", "n_jobs=2", "tracking=none").job
        return (job["folder"] / "predictions.csv").read_bytes()

    at_once = predictions()
    monkeypatch.setattr("runner.evaluation.cross_validation.LARGE_TABLE", 0)
    assert predictions() == at_once
