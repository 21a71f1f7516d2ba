import threading

import numpy as np
import pytest

import trees


def test_results_keep_their_order_when_maps_nest():
    def inner(n):
        return sum(trees.parallel_map(lambda k: k, range(n), 3))

    assert trees.parallel_map(inner, range(30), 4) == [n * (n - 1) // 2 for n in range(30)]


def test_an_interrupt_stops_the_fits_of_other_threads():
    X = np.random.default_rng(0).normal(size=(2000, 3))
    started, fits = threading.Event(), []

    def job(interrupting):
        if interrupting:
            started.wait()
            raise KeyboardInterrupt
        for _ in range(5000):
            fits.append(trees.CARTRegressor(prune=None, n_jobs=1).fit(X, X[:, 0]).get_depth())
            started.set()

    with pytest.raises(KeyboardInterrupt):
        trees.parallel_map(job, [True, False], 2)
    assert 1 <= len(fits) < 5000
