"""Hierarchical shrinkage (Agarwal et al. 2022): choose its strength on held-out rows.

Each step from a parent's estimate to its child's is divided by 1 + strength / the parent's rows.
`Tree.estimate` applies it; the splits do not change.
"""

from dataclasses import replace

import numpy as np

from trees.fitting.result import Trial
from trees.tree.routing import estimates

STRENGTHS = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0)  # for a tree whose size is settled


def choose_strength(trials: list[Trial]) -> float:
    """The strength with the least log loss or squared error."""
    return STRENGTHS[int(np.sum([_losses(trial) for trial in trials], axis=0).argmin())]


def _losses(trial: Trial) -> list[float]:
    tree, held = trial
    X, rows, found = held.X, held.rows, []
    for strength in STRENGTHS:
        estimate = estimates(replace(tree, shrinkage=strength), X, 1)
        if held.classes is None:
            loss = (estimate[:, 0] - held.y[rows]) ** 2
        else:
            loss = -np.log(estimate[np.arange(len(rows)), held.klass[rows]].clip(1e-15))
        found.append(float((loss * held.weight[rows]).sum()))
    return found
