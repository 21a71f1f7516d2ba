import numpy as np
import pytest

from runner.compare.selection import RESAMPLES, bias_corrected, honest_estimate
from runner.evaluation.metrics import METRICS


def estimate(sweep, metric="accuracy"):
    return honest_estimate([[job] for job in sweep.jobs()], METRICS[metric])


def test_equals_a_plain_loop_over_resamples():
    rng = np.random.default_rng(1)
    weight = rng.uniform(0.5, 2, (40, 1)).repeat(5, axis=1)
    score = rng.uniform(size=(40, 5))
    expected = []
    for drawn in np.random.default_rng(0).integers(40, size=(RESAMPLES, 40)):
        winner = np.average(score[drawn], weights=weight[drawn], axis=0).argmax()
        left = np.setdiff1d(np.arange(40), drawn)
        expected.append(np.average(score[left, winner], weights=weight[left, 0]))
    found = bias_corrected(score * weight, weight, -1)
    assert found.score == pytest.approx(np.mean(expected), abs=0.003)
    assert found[1:] == pytest.approx(np.quantile(expected, [0.025, 0.975]))


def test_on_noise_the_winner_looks_good_and_the_estimate_sits_at_chance():
    guesses = np.random.default_rng(0).integers(2, size=(100, 100, 30)).astype(float)
    honest = [bias_corrected(right, np.ones_like(right), -1).score for right in guesses]
    assert guesses.mean(axis=1).max(axis=1).mean() > 0.59
    assert np.mean(honest) == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("copies", ["repeat", "group"])
def test_copies_of_a_row_are_resampled_together(sweep, copies):
    rng = np.random.default_rng(0)
    unit, copy = np.tile(np.arange(60), 10), np.repeat(np.arange(10), 60)
    layout = {"row": unit, "repeat": copy} if copies == "repeat" else {"group": [f"g{i}" for i in unit]}
    for algo in range(30):
        sweep.add(
            rows={"fold": unit % 5, "actual": 0, "predicted": rng.integers(2, size=60)[unit], **layout},
            algo=algo,
        )
    assert max(job.metrics()["accuracy"] for job in sweep.jobs()) > 0.6
    found = estimate(sweep)
    assert found.low < 0.5 < found.high
    assert found.score < 0.55


def test_a_clear_winner_keeps_its_weighted_score(sweep):
    row = np.arange(6000)
    rows = {"fold": row % 10, "actual": "010", "weight": np.where(row % 2, 3.0, 1.0)}
    sweep.add(rows={**rows, "predicted": "10"}, algo="a")
    sweep.add(rows={**rows, "predicted": np.where(row % 2, "010", "10")}, algo="b")
    assert estimate(sweep).score == pytest.approx(0.75)


def test_regression_is_estimated_in_the_targets_units(sweep):
    noise = np.random.default_rng(0).normal(size=2000)
    for spread in (30, 20):
        rows = {"fold": np.arange(2000) % 10, "actual": 5.0, "predicted": 5 + spread * noise}
        sweep.add(rows=rows, algo=spread, task="regression")
    assert estimate(sweep, "rmse").score == pytest.approx(20 * np.sqrt(np.mean(noise**2)))
    assert estimate(sweep, "mae").score == pytest.approx(20 * np.mean(abs(noise)))
