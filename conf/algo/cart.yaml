# Binary splits by Gini or squared error
_target_: trees.cart
