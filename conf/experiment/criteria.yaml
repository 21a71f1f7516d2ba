# @package _global_
# Every split criterion in CART, on a classification and a regression table
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: breast_cancer,diabetes
      criterion: gini,entropy,gain_ratio,squared_error,absolute_error,poisson
