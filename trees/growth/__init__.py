"""Plain Python that steers the kernels of `trees.engine` to grow a tree."""
