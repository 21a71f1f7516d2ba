# Cost-complexity; alpha is cross-validated unless given
_target_: trees.CostComplexity
