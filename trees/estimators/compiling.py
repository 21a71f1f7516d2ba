"""Compile the kernels ahead of the first fit."""

import numpy as np

from trees.kernels.jit import is_ready
from trees.kernels.loop import grow


def is_compiled() -> bool:
    """Whether the grower is in memory or in Numba's cache. If not, the next fit compiles it."""
    return is_ready(grow)


def compile_kernels() -> None:
    """Compile the kernels that fitting and prediction use, or load them from the cache."""
    from trees.estimators.classic import C45Classifier, CARTClassifier

    row = np.arange(400)
    X, y = np.column_stack([row, np.where(row % 7, row % 3, np.nan)]), row % 3 == 0
    for model in (CARTClassifier(n_jobs=1), C45Classifier(n_jobs=1), CARTClassifier(prune="mep", n_jobs=1)):
        model.fit(X, y).predict(X)
