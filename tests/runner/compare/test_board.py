import numpy as np
import pytest

from runner.compare.board import pareto_front
from runner.compare.findings import describe_board
from runner.compare.significance import corrected_t_test

A = [0.92, 0.88, 0.95, 0.90, 0.85, 0.93, 0.89, 0.94, 0.91, 0.87]
B = [0.90, 0.85, 0.91, 0.91, 0.80, 0.90, 0.88, 0.89, 0.90, 0.86]
C = [0.80, 0.79, 0.85, 0.84, 0.70, 0.86, 0.78, 0.88, 0.80, 0.81]
D = [0.93, 0.86, 0.95, 0.88, 0.87, 0.92, 0.89, 0.95, 0.88, 0.87]


def test_p_values_match_r_and_choose_the_smallest_tree(sweep):
    for name, scores, leaves in (("c", C, 2), ("b", B, 6), ("a", A, 20), ("d", D, 30)):
        sweep.add(scores, algo=name, leaves=leaves)
    (board,) = sweep.boards()
    table = board.table
    assert table["configuration"].tolist() == ["algo=a", "algo=d", "algo=b", "algo=c"]
    # In R: t.test(a, x, paired=TRUE)$statistic * sqrt((1/10) / (1/10 + 1/9)), then pt() and p.adjust().
    np.testing.assert_allclose(table["p_value"], [np.nan, 0.594502686775, 0.0255485974341, 9.68616754106e-05])
    np.testing.assert_allclose(table["p_holm"], [np.nan, 0.594502686775, 0.0510971948683, 0.000290585026232])
    assert table["best"].tolist() == [True, False, False, False]
    assert table["smallest_not_worse"].tolist() == [False, False, True, False]
    assert table["pareto"].tolist() == [True, False, True, True]


def test_of_equal_scores_the_smaller_tree_is_best(sweep):
    sweep.add(A, algo="large", leaves=9)
    sweep.add(A[::-1], algo="small", leaves=3)
    table = sweep.boards()[0].table
    assert table["configuration"].tolist() == ["algo=small", "algo=large"]
    assert table["rank"].tolist() == [1, 1]


@pytest.mark.parametrize("unit", [1e-15, 1, 1e12])
def test_the_least_error_wins_in_any_unit(sweep, unit):
    sweep.add(np.array(A) * unit, algo="a", task="regression")
    sweep.add(np.array(C) * unit, algo="c", task="regression")
    table = sweep.boards()[0].table
    assert table["configuration"].tolist() == ["algo=c", "algo=a"]
    assert table["p_holm"][1] == pytest.approx(9.68616754106e-05)


def test_another_metric_can_rank(sweep):
    sweep.add(A, algo="a")
    sweep.add(C, algo="c")
    (board,) = sweep.boards("f1_macro")
    assert board.table["configuration"][0] == "algo=c"
    assert board.estimate.score == pytest.approx(1 - np.mean(C), abs=0.005)


def test_seeds_are_repeats_and_a_repeated_job_counts_once(sweep):
    for seed, (a, b) in enumerate([(A, B), (D, C)]):
        sweep.add(a, algo="a", seed=seed)
        sweep.add(b, algo="b", seed=seed)
    sweep.add(A, algo="a", seed=0)
    (board,) = sweep.boards()
    assert board.n_folds == 20
    assert board.table["score"].tolist() == pytest.approx([np.mean(A + D), np.mean(B + C)])


def test_other_folds_get_their_own_board(sweep):
    for cv, scores in (("kfold", A), ("holdout", [0.5])):
        sweep.add(scores, algo="a", cv=cv)
        sweep.add(np.array(scores) - 0.1, algo="b", cv=cv)
    kfold, holdout = sweep.boards()
    assert (kfold.title, holdout.title) == ("d cv=kfold", "d cv=holdout")
    assert holdout.table["p_holm"].isna().all()
    assert not holdout.table["smallest_not_worse"].any()
    assert "two folds or more" in describe_board(holdout).caution


def test_without_cross_validation_nothing_is_ranked(sweep):
    sweep.add(algo="a", cv="none")
    sweep.add(algo="b", cv="none")
    (board,) = sweep.boards()
    assert not board.table[["best", "smallest_not_worse", "pareto"]].any(axis=None)
    assert "nothing is ranked" in describe_board(board).caution


def test_pareto_front_keeps_equal_points_and_drops_beaten_ones():
    size, loss = np.array([1, 2, 2, 2, 5, 9]), np.array([9, 4, 4, 5, 4, 1.0])
    assert pareto_front(size, loss).tolist() == [True, True, True, False, False, True]


def test_seeds_that_share_their_folds_are_averaged_but_add_no_folds(sweep):
    for seed, (a, b) in enumerate([(A, B), (D, C)]):
        sweep.add(a, algo="a", seed=seed, digest="loo")
        sweep.add(b, algo="b", seed=seed, digest="loo")
    (board,) = sweep.boards()
    assert board.n_folds == 10
    assert board.table["score"].tolist() == pytest.approx([np.mean(A + D), np.mean(B + C)])
    differences = (np.array(A) + D - B - C) / 2
    assert board.table["p_value"][1] == pytest.approx(corrected_t_test(differences, 1 / 9))


def test_a_configuration_that_lacks_a_seed_is_ranked_apart(sweep):
    for algo, seed, scores in (("a", 0, A), ("a", 1, C), ("b", 0, B), ("b", 1, C), ("lucky", 0, D)):
        sweep.add(scores, algo=algo, seed=seed)
    whole, partial = sweep.boards()
    assert (whole.title, whole.table["configuration"].tolist()) == ("d seed=0,1", ["algo=a", "algo=b"])
    assert (partial.title, partial.partial, whole.partial) == ("d seed=0", True, False)


def test_leaves_are_a_mean_over_folds(sweep):
    sweep.add(A, algo="a", leaves=[18] * 9 + [68])
    assert sweep.boards()[0].table["n_leaves"].tolist() == [23]


@pytest.mark.parametrize(
    ("tree", "finding"), [(D, "Smallest tree"), (C, "Every tree is significantly worse")]
)
def test_a_baseline_is_ranked_but_is_never_the_smallest_tree(sweep, tree, finding):
    sweep.add(tree, algo="tree")
    sweep.add(A, algo="forest", leaves=None)
    (board,) = sweep.boards()
    section = describe_board(board)
    assert (section.names[0], section.marks[0]) == ("algo=forest", "best, baseline")
    assert board.table["smallest_not_worse"].tolist() == [False, tree is D]
    assert board.table["pareto"].tolist() == [False, True]
    assert section.findings[1].startswith(finding)
