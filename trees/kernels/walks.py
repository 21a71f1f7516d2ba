"""Passes over all the nodes of a tree."""

from trees.kernels.jit import inline, kernel
from trees.kernels.records import Array


@kernel
def breadth_first(nodes: Array, root: int, ordered: Array, origin: Array) -> int:
    """Copy the nodes that the root reaches into `ordered`, note where each came from, and count them."""
    origin[0] = root
    done, count = 0, 1
    while done < count:
        node = nodes[origin[done]]
        ordered[done] = node
        if node["n_children"]:
            ordered[done]["first_child"] = count
            for branch in range(node["n_children"]):
                origin[count] = node["first_child"] + branch
                count += 1
        done += 1
    return count


@kernel
def sum_upward(parent: Array, amount: Array) -> Array:
    """Add each node's amount to all its ancestors, in place."""
    for node in range(len(parent) - 1, 0, -1):
        amount[parent[node]] += amount[node]
    return amount


@kernel
def cut_upward(parent: Array, change: Array, slack: Array, cut: Array) -> None:
    """Mark, from the leaves up, each node that costs no more as a leaf than as its pruned subtree.

    change[t] is the cost of t as a leaf less that of its children as leaves. It becomes the cost of t
    as a leaf less that of its pruned subtree.
    """
    for node in range(len(parent) - 1, -1, -1):
        cut[node] = change[node] <= slack[node]
        if node and not cut[node]:
            change[parent[node]] += change[node]


@inline
def _merge(a: int, b: int, alpha: Array, left: Array, right: Array) -> int:
    """Merge two skew heaps with the largest alpha on top; -1 is the empty heap."""
    top = tail = -1
    while a >= 0 or b >= 0:
        if a < 0 or (b >= 0 and alpha[b] > alpha[a]):
            a, b = b, a
        if tail < 0:
            top = a
        else:
            left[tail] = a
        if b < 0:
            break
        tail = a
        a, right[tail] = right[tail], left[tail]
    return top


@kernel
def link_strengths(
    parent: Array, risk: Array, rise: Array, removed: Array, alpha: Array, owner: Array, heaps: Array
) -> None:
    """Find the alpha at which each inner node is the weakest link, in one pass from the leaves up.

    On entry `rise` and `removed` are the risk added and the leaves lost when a node replaces its
    children. A descendant that would fall no sooner than the node falls with it: its rise and leaves
    join the node's, and owner[descendant] names the node that is cut.
    """
    below, left, right = heaps[0], heaps[1], heaps[2]
    for node in range(len(parent) - 1, -1, -1):
        owner[node] = node
        if removed[node] == 0:
            continue
        if rise[node] <= 1e-12 * risk[node]:
            rise[node] = 0.0
        heap = below[node]
        while heap >= 0 and alpha[heap] >= rise[node] / removed[node] * (1 - 1e-9):
            rise[node] += rise[heap]
            removed[node] += removed[heap]
            owner[heap] = node
            heap = _merge(left[heap], right[heap], alpha, left, right)
        alpha[node], left[node] = rise[node] / removed[node], heap
        if node:
            below[parent[node]] = _merge(below[parent[node]], node, alpha, left, right)
    for node in range(len(parent)):
        owner[node] = owner[owner[node]]
