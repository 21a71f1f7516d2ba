"""Hierarchical shrinkage (Agarwal et al. 2022): choose its strength by cross-validation.

Each step from a parent's estimate to its child's is divided by 1 + strength / the parent's rows.
`Tree.estimate` applies it; the splits do not change.
"""

from dataclasses import replace

import numpy as np

from trees.growth.training import Training
from trees.kernels.records import Array
from trees.threads import parallel_map
from trees.tree.routing import estimates
from trees.tree.tree import Tree

STRENGTHS = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0)
FOLDS = 10


def choose_strength(training: Training, trials: list[tuple[Tree, Array]] | None) -> float:
    """The strength with the least held-out log loss or squared error.

    `trials` are the pruner's fold trees with their test rows, if it grew any.
    """

    def grow(fold: tuple[Array, Array]) -> tuple[Tree, Array]:
        return training.part(fold[0]).fit().tree, fold[1]

    def losses(trial: tuple[Tree, Array]) -> list[float]:
        tree, rows = trial
        held, found = training.table.take(rows), []
        for strength in STRENGTHS:
            estimate = estimates(replace(tree, shrinkage=strength), held, 1)
            if training.classes is None:
                loss = (estimate[:, 0] - training.y[rows]) ** 2
            else:
                loss = -np.log(estimate[np.arange(len(rows)), training.klass[rows]].clip(1e-15))
            found.append(float((loss * training.weight[rows]).sum()))
        return found

    trials = trials or parallel_map(grow, training.folds(FOLDS), training.threads)
    return STRENGTHS[int(np.sum(parallel_map(losses, trials, training.threads), axis=0).argmin())]
