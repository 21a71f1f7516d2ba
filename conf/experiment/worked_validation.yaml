# @package _global_
# The watermelon tree in full, pre-pruned and post-pruned, on the book's seven validation rows
defaults:
  - override /dataset: watermelon_holdout
  - override /algo: id3
  - override /cv: none

algo:
  start: 脐部 # it ties with 色泽 at the root, and the book takes it

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      prune: none,early,rep
