"""Plain Python that steers the kernels of `trees.kernels` to grow a tree."""
