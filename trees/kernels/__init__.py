"""The compiled kernels. `trees.growth` steers them; `loop.py` is the place to start reading."""
