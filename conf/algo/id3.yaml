# Multiway splits by information gain
_target_: trees.id3
