# Pessimistic
_target_: trees.Pessimistic
