# @package _global_
# The textbook tables, each with its gain table and working
defaults:
  - override /prune: none
  - override /cv: none

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: fish,weather,accounts,accounts_id,accounts_missing,pruning_example
      algo: id3,c45_textbook,cart_textbook
