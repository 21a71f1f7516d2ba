# Minimum-error
_target_: trees.MinimumError
