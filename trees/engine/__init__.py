"""Compiled kernels and the Python that steers them."""
