import subprocess
import sys

PROBE = """
import inspect, sys
from runner.console.imports import postpone_scipy_stats

postpone_scipy_stats()
import sklearn.base
from scipy import stats

inspect.stack()
assert not any(name.startswith("scipy.stats.") for name in sys.modules), "something uses it at import"
from scipy.stats import rankdata
import scipy.stats.contingency

assert rankdata([5, 3]).tolist() == [2, 1]
assert stats.rankdata is rankdata is scipy.stats.rankdata
"""


def test_scipy_stats_loads_only_when_it_is_used():
    subprocess.run([sys.executable, "-c", PROBE], check=True)
