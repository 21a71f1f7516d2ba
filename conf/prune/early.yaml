# Pre-pruning by validation: split only where the held-out rows gain
_target_: trees.Early
