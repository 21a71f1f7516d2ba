"""Model trees: CART's splits, with a sparse linear formula at each node."""
