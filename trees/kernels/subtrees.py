"""The losses of trial subtrees, for the lookahead search."""

from trees.kernels.impurity import counts_classes
from trees.kernels.jit import inline, kernel, signed
from trees.kernels.losses import best_class, mistake, target_loss
from trees.kernels.records import Array
from trees.kernels.routing import route

COST, ANSWER, LEAVES = range(3)  # the columns of `pruned`: what each node's pruned subtree comes to


@kernel
def prune_subtree(
    nodes: Array,
    value: Array,
    first: int,
    last: int,
    by_impurity: bool,
    costs: Array,
    price: float,
    pruned: Array,
) -> float:
    """Prune nodes[first:last] to the least loss plus `price` a leaf, and return that cost for the first."""
    for t in range(last - 1, first - 1, -1):
        node, loss, answer = nodes[t], nodes[t]["impurity"] * nodes[t]["weight"], value[t, 0]
        if not by_impurity:
            answer, loss = best_class(value[t], costs)
        cost, leaves, child = loss + price, 1.0, node["first_child"]
        if node["n_children"] and pruned[child, COST] + pruned[child + 1, COST] < cost - price * 1e-3:
            cost = pruned[child, COST] + pruned[child + 1, COST]
            leaves = pruned[child, LEAVES] + pruned[child + 1, LEAVES]
        else:
            node["n_children"] = 0
        pruned[t, COST], pruned[t, ANSWER], pruned[t, LEAVES] = cost, answer, leaves
    return pruned[first, COST]


@inline
def _brier(counts: Array, total: float, actual: int) -> float:
    loss = 1 - 2 * counts[actual] / total
    for count in counts:
        loss += (count / total) ** 2
    return loss


@kernel
def preferences(
    nodes: Array,
    tests: Array,
    levels: Array,
    pruned: Array,
    left: int,
    cells: Array,
    row_step: int,
    column_step: int,
    rows: Array,
    y: Array,
    klass: Array,
    weight: Array,
    criterion: int,
    by_impurity: bool,
    value: Array,
    costs: Array,
    branch: Array,
    regret: Array,
) -> tuple[float, float]:
    """Note which of the subtrees `left` and `left + 1` serves each row better, and by how much.

    Return the total regret of the rows that prefer each. Regrets are scaled to average 2.
    """
    to_left = to_right = 0.0
    caring = 0
    for i in range(len(rows)):
        row, excess = rows[i], 0.0
        for side in range(2):
            t = left + side
            while nodes[t]["n_children"]:
                t = nodes[t]["first_child"] + route(
                    nodes[t], tests, levels, cells, row * row_step, column_step
                )
            if not counts_classes(criterion):
                loss = target_loss(criterion, y[row], pruned[t, ANSWER])
            elif by_impurity:
                loss = _brier(value[t], nodes[t]["weight"], klass[row])
            else:
                loss = mistake(costs, signed(klass[row]), int(pruned[t, ANSWER]))
            excess += -loss if side else loss
        branch[row], regret[row] = excess > 0, abs(excess) * weight[row]
        to_left += regret[row] * (excess < 0)
        to_right += regret[row] * (excess > 0)
        caring += weight[row] * (excess != 0)
    scale = 2 * caring / (to_left + to_right) if caring else 0.0
    for i in range(len(rows)):
        regret[rows[i]] *= scale
    return to_left * scale, to_right * scale
