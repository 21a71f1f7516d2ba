# Reduced-error, on held-back rows
_target_: trees.ReducedError
