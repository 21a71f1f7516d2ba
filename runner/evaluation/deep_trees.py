"""In a sweep over `max_depth`, grow each fold's deepest tree once and give each job its top."""

from typing import Any

from runner.evaluation.folds import Fold
from runner.evaluation.learner import Learner

MOST_TREES = 500
MOST_CANDIDATES = 4_000_000  # nodes times columns, in all the trees that are kept


def cut_from_deepest(learner: Learner, fold: Fold, threads: int) -> Any:
    """The fold's model, or None where cutting would not be exact or would keep too much in memory."""
    config, problem, estimator = learner.config, learner.problem, learner.estimator
    if learner.deepest is None or not learner.is_tree or config.tune.grid:
        return None
    if estimator.max_depth is None or not estimator.check_params().truncates:
        return None
    deepest, kept = {"max_depth": learner.deepest}, problem.deep_trees
    key = repr((config.algo | deepest, config.criterion, config.prune, fold.repeat, fold.number))
    if key not in kept:
        n_rows, n_columns = problem.data.dataset.X.shape
        nodes = sum(len(model.tree_) for model in list(kept.values()))  # a copy: other threads add to it
        if len(kept) >= MOST_TREES or nodes * n_columns > MOST_CANDIDATES:
            return None
        kept[key] = learner.fit(fold.train(n_rows), threads, deepest)
    return kept[key].truncated(estimator.max_depth)
