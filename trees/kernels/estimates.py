"""From each node's own estimate to the one that it answers with. Parents come before their children."""

import numpy as np

from trees.kernels.jit import kernel
from trees.kernels.records import Array


@kernel
def shrink(
    parent: Array, size: Array, own: Array, strength: float, low: float, high: float, out: Array
) -> None:
    """Hierarchical shrinkage: divide each step from a parent by 1 + strength / the parent's size."""
    for k in range(own.shape[1]):
        out[0, k] = own[0, k]
    for node in range(1, len(parent)):
        above = parent[node]
        trust = 1 / (1 + strength / size[above])
        for k in range(own.shape[1]):
            out[node, k] = min(max(out[above, k] + trust * (own[node, k] - own[above, k]), low), high)


@kernel
def bound(nodes: Array, direction: Array, estimate: Array, low: Array, high: Array) -> None:
    """Make estimates monotonic: below a split with a direction, each side keeps to its side of a middle."""
    low[0], high[0] = -np.inf, np.inf
    for node in range(len(nodes)):
        first = nodes[node]["first_child"]
        for child in range(first, first + nodes[node]["n_children"]):
            low[child], high[child] = low[node], high[node]
            estimate[child] = min(max(estimate[child], low[node]), high[node])
        if direction[node]:
            lower, higher = (first, first + 1) if direction[node] > 0 else (first + 1, first)
            high[lower] = low[higher] = middle = estimate[lower] / 2 + estimate[higher] / 2
            estimate[lower], estimate[higher] = min(estimate[lower], middle), max(estimate[higher], middle)
