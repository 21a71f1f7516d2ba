# @package _global_
# ID3, C4.5 and CART, each with its own pruning, on four tables
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: breast_cancer,iris,wine,digits
      algo: id3,c45,cart
