"""Judge trial subtrees for the lookahead search."""

from trees.kernels.impurity import counts_classes
from trees.kernels.jit import kernel
from trees.kernels.losses import best_class, row_loss
from trees.kernels.records import Array
from trees.kernels.routing import route

COST, ANSWER, LEAVES = range(3)  # the columns of a verdict on a node


@kernel
def settle(
    nodes: Array,
    value: Array,
    first: int,
    last: int,
    criterion: int,
    costs: Array,
    price: float,
    verdicts: Array,
) -> float:
    """Prune nodes[first:last] to the least loss plus `price` a leaf, and return that cost for the first."""
    for t in range(last - 1, first - 1, -1):
        node, loss, answer = nodes[t], nodes[t]["impurity"] * nodes[t]["weight"], value[t, 0]
        if counts_classes(criterion):
            answer, loss = best_class(value[t], costs)
        cost, leaves, child = loss + price, 1.0, node["first_child"]
        if node["n_children"] and verdicts[child, COST] + verdicts[child + 1, COST] < cost - price * 1e-3:
            cost = verdicts[child, COST] + verdicts[child + 1, COST]
            leaves = verdicts[child, LEAVES] + verdicts[child + 1, LEAVES]
        else:
            node["n_children"] = 0
        verdicts[t, COST], verdicts[t, ANSWER], verdicts[t, LEAVES] = cost, answer, leaves
    return verdicts[first, COST]


@kernel
def preferences(
    nodes: Array,
    tests: Array,
    levels: Array,
    verdicts: Array,
    left: int,
    cells: Array,
    row_step: int,
    column_step: int,
    rows: Array,
    y: Array,
    klass: Array,
    weight: Array,
    criterion: int,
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
            actual = klass[row] if counts_classes(criterion) else y[row]
            loss = row_loss(criterion, costs, actual, verdicts[t, ANSWER])
            excess += -loss if side else loss
        branch[row], regret[row] = excess > 0, abs(excess) * weight[row]
        to_left += regret[row] * (excess < 0)
        to_right += regret[row] * (excess > 0)
        caring += weight[row] * (excess != 0)
    scale = 2 * caring / (to_left + to_right) if caring else 0.0
    for i in range(len(rows)):
        regret[rows[i]] *= scale
    return to_left * scale, to_right * scale
