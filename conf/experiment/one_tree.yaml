# @package _global_
# What does one tree cost me? Our trees against a forest, boosting and a linear model
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      algo: cart,lookahead,distilled,sklearn_tree,linear,random_forest,boosting
