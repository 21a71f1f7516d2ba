# @package _global_
# Accuracy against leaves for every algorithm, lookahead included
defaults:
  - override /dataset: digits
  - override /prune: none

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      algo: id3,c45,c45_textbook,cart,lookahead
      algo.max_leaf_nodes: 4,8,16,32,64
