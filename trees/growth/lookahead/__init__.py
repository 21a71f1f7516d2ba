"""Better trees than greedy: choose each split by the subtree that it leads to."""
