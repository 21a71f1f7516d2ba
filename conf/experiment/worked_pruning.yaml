# @package _global_
# The textbook's six-leaf tree, cut back by cost-complexity at rising alpha
defaults:
  - override /dataset: pruning_example
  - override /algo: cart_textbook
  - override /prune: ccp
  - override /cv: none

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      prune.alpha: 0,0.02,0.04,0.13
