# @package _global_
# Accuracy against depth, without pruning
defaults:
  - override /prune: none

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      algo.max_depth: 1,2,3,4,5,6,8,10,null
