# Error-based, as in C4.5
_target_: trees.ErrorBased
