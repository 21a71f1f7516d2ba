# Searches ahead for a smaller, more accurate binary tree
_target_: trees.lookahead
