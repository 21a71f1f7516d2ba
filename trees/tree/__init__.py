"""The fitted tree, its splits, and prediction."""
