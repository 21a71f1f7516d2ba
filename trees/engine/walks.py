"""Passes over all the nodes of a tree."""

from trees.engine.jit import kernel
from trees.records import Array


@kernel
def breadth_first(nodes: Array, ordered: Array, origin: Array) -> int:
    """Copy the nodes that the root reaches into `ordered`, note where each came from, and count them."""
    origin[0] = 0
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
