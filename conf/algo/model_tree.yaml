# Regression: a few leaves, each with a linear formula
_target_: trees.model_tree
