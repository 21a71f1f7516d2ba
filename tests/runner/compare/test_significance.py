"""The tests against R 4.2 (`p.adjust`, `friedman.test`, `wilcox.test`), SciPy and enumeration."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from runner.compare.significance import corrected_t_test, datasets_needed, friedman, holm, ranks, wilcoxon


def test_without_overlap_the_corrected_test_is_the_paired_t_test():
    differences = np.random.default_rng(0).normal(0.3, 1, 12)
    assert corrected_t_test(differences, 0) == pytest.approx(stats.ttest_1samp(differences, 0).pvalue)
    assert corrected_t_test(differences, 1 / 9) > corrected_t_test(differences, 0)


def test_t_test_without_spread():
    assert corrected_t_test(np.zeros(10), 1 / 9) == 1
    assert corrected_t_test(np.full(8, 0.25), 1 / 9) == 0
    assert np.isnan(corrected_t_test(np.array([0.3]), 1 / 3))


def test_holm_matches_r():
    adjusted = holm([0.04, 0.01, np.nan, 0.03, 0.005, 0.6])
    np.testing.assert_allclose(adjusted, [0.09, 0.04, np.nan, 0.09, 0.025, 0.6])
    assert holm([0.6, 0.7]).tolist() == [1, 1]


def test_friedman_with_ties_matches_r():
    losses = np.array([[1, 1, 2], [3, 2, 2], [1, 2, 3], [5, 5, 5], [1, 3, 4]], float)
    assert friedman(ranks(losses)) == pytest.approx((2.714285714286, 0.257395142053))
    assert friedman(ranks(np.ones((4, 3)))) == (0, 1)


def test_rounding_noise_does_not_break_a_tie():
    assert ranks(np.array([0.1 + 0.2, 0.3, 0.4])).tolist() == [1.5, 1.5, 3]


def test_wilcoxon_matches_r():
    assert wilcoxon(np.array([1.5, -0.3, 2.2, 0.9, -1.1, 3.4, 0.6, 2.8])) == pytest.approx(0.078125)
    assert wilcoxon(np.zeros(6)) == 1


@pytest.mark.parametrize("seed", range(8))
def test_wilcoxon_with_ties_and_zeros_equals_enumeration(seed):
    differences = np.random.default_rng(seed).integers(-2, 5, 11).astype(float)
    moved = differences[differences != 0]
    rank = stats.rankdata(abs(moved))
    every_sum = np.array(list(product([-1, 1], repeat=len(moved)))) @ rank
    assert wilcoxon(differences) == pytest.approx(np.mean(abs(every_sum) >= abs(np.sign(moved) @ rank)))


@pytest.mark.parametrize("pairs", [1, 3, 15, 300])
def test_datasets_needed_is_where_a_clean_sweep_becomes_significant(pairs):
    n = datasets_needed(pairs)
    assert pairs * wilcoxon(np.arange(1.0, n + 1)) < 0.05 <= pairs * wilcoxon(np.arange(1.0, n))
