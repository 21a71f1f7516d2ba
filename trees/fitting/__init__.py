"""From a training set to a finished tree: grow, choose a size on held-out rows, prune and shrink."""
