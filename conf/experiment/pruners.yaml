# @package _global_
# Every pruner on the same grown trees
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      prune: none,pre,ccp,ebp,rep,pep,mep
