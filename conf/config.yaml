defaults:
  - schema/config@_here_
  - _self_
  - dataset: breast_cancer
  - algo: cart
  - criterion: auto
  - prune: auto
  - cv: kfold
  - tracking: mlflow
  - experiment: null
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

seed: 0
n_jobs: null # threads for one job; null shares the cores among the jobs running at once
name: null # of the run in MLflow, or of the sweep and its folder
metric: null # what a sweep ranks and Optuna optimises; null is accuracy or rmse
resume: false # run only the jobs that this sweep still lacks

hydra:
  output_subdir: null # each job writes its own .hydra/, without credentials
  run:
    dir: outputs/runs/${stamp:}
  sweep:
    dir: outputs/sweeps/${stamp:${name}}
    subdir: ${hydra.job.num}
