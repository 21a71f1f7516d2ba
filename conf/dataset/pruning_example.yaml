# Eighty rows whose tree has six leaves, for cost-complexity pruning by hand.
source: pruning_example
