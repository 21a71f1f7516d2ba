# @package _global_
# Search depth, leaf size and alpha with Optuna (needs the optuna extra)
defaults:
  - override /prune: ccp
  - override /hydra/sweeper: optuna

hydra:
  mode: MULTIRUN
  sweeper:
    direction: maximize
    n_trials: 30
    n_jobs: 1
    params:
      algo.max_depth: range(2, 13)
      algo.min_samples_leaf: tag(log, int(interval(1, 50)))
      prune.alpha: tag(log, interval(0.0001, 0.05))
