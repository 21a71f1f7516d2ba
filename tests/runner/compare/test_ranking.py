import numpy as np
import pytest

from runner.compare.board import build_board
from runner.compare.contests import contests
from runner.compare.findings import describe_ranking
from runner.compare.ranking import build_ranking
from runner.evaluation.metrics import metric_named

SCORES = np.array(
    [
        [0.91, 0.893, 0.80, 0.905],
        [0.75, 0.761, 0.63, 0.722],
        [0.88, 0.846, 0.79, 0.851],
        [0.67, 0.649, 0.60, 0.673],
        [0.95, 0.937, 0.87, 0.908],
        [0.83, 0.785, 0.7234, 0.817],
        [0.79, 0.738, 0.6871, 0.799],
        [0.86, 0.853, 0.73, 0.805],
        [0.72, 0.658, 0.58, 0.701],
        [0.98, 0.941, 0.92, 0.987],
    ]
)


def fill(sweep, scores, **params):
    for dataset, row in enumerate(scores):
        for name, leaves, score in zip("abcd", (40, 5, 2, 10), row, strict=False):
            right = np.arange(10_000) < round(score * 10_000)
            rows = {"fold": np.arange(10_000) % 2, "actual": True, "predicted": right}
            results = {"scores": [score] * 2} if params.get("task") == "regression" else {"rows": rows}
            sweep.add(**results, dataset=f"d{dataset}", algo=name, leaves=leaves, **params)


def test_ranks_and_p_values_match_r(sweep):
    fill(sweep, SCORES)
    ranking = build_ranking(sweep.boards())
    table = ranking.table
    assert table["configuration"].tolist() == ["algo=a", "algo=d", "algo=b", "algo=c"]
    assert table["rank"].tolist() == pytest.approx([1.4, 2.0, 2.6, 4.0])
    # In R: friedman.test(scores), and pairwise.wilcox.test(paired=TRUE, p.adjust.method="holm").
    assert (ranking.chi_squared, ranking.p_friedman) == pytest.approx((22.32, 5.59567935579e-05))
    expected = [0.09765625, 0.017578125, 0.01171875, 0.431640625, 0.01171875, 0.01171875]
    np.testing.assert_allclose(ranking.p_pairs[np.triu_indices(4, 1)], expected)
    assert ranking.cliques() == [(0, 1), (1, 2)]
    assert table["smallest_not_worse"].tolist() == [False, True, False, False]
    assert table.loc[1, ["wins", "ties", "losses"]].tolist() == [3, 0, 7]


def test_too_few_datasets_conclude_nothing(sweep):
    fill(sweep, SCORES[:3])
    ranking = build_ranking(sweep.boards())
    assert not ranking.table["smallest_not_worse"].any()
    assert "3 datasets are too few" in describe_ranking(ranking).caution


def test_a_dataset_in_large_units_does_not_decide(sweep):
    fill(sweep, [[1, 2], [1, 2], [1.1e9, 1e9]], task="regression")
    table = build_ranking(sweep.boards()).table
    assert table["configuration"].tolist() == ["algo=a", "algo=b"]
    assert table["score"].tolist() == pytest.approx([1.1 ** (1 / 3), 4 ** (1 / 3)])


def test_a_configuration_that_lacks_a_dataset_is_named_and_left_out(sweep):
    fill(sweep, [SCORES[0, :3], SCORES[1, :2]])
    ranking = build_ranking(sweep.boards())
    assert ranking.left_out == ["algo=c"]
    assert len(ranking.table) == 2


def test_other_folds_of_one_table_are_not_more_datasets(sweep):
    for cv in ("kfold", "repeated"):
        fill(sweep, SCORES[:1, :2], cv=cv)
    assert build_ranking(sweep.boards()) is None


def test_a_negated_error_ranks_as_the_error_does(sweep):
    fill(sweep, [[1, 2], [1, 2], [1.1e9, 1e9]], task="regression")
    jobs, metric = sweep.jobs(), metric_named("neg_mean_absolute_error")
    for job in jobs:
        job.add_score(metric)
    table = build_ranking([build_board(contest, ["algo"], metric) for contest in contests(jobs)]).table
    assert table["configuration"].tolist() == ["algo=a", "algo=b"]
    assert table["score"].tolist() == pytest.approx([1.1 ** (1 / 3), 4 ** (1 / 3)])
