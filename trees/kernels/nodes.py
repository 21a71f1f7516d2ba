"""Open a pending node, and make its children."""

from trees.kernels.criteria import ABSOLUTE_ERROR, ERRORS, POISSON
from trees.kernels.impurity import class_impurity, counts_classes, plain_frame, x_log_x
from trees.kernels.jit import inline, step
from trees.kernels.lists import bisect, gather, note_sides, partition
from trees.kernels.losses import target_loss
from trees.kernels.records import SPREAD, STOP, Array, Record
from trees.kernels.routing import route
from trees.kernels.state import (
    CLASS_UNIT,
    FRACTIONAL,
    LOCAL,
    OWN_BRANCH,
    SURROGATE,
    TOLERANCE,
    TOTAL,
    UNIT,
    Columns,
    Output,
    Scratch,
    Work,
)


@inline
def open_node(
    columns: Columns, rules: Record, now: Record, work: Work, job: Record, node: Record, value: Array
) -> None:
    """Make a pending node the current one: bring its rows together and number its classes."""
    now["node"], now["depth"], now["floor"] = job["node"], job["depth"], job["floor"]
    now["lo"], now["hi"], now["top"] = job["lo"], job["hi"], job["top"]
    if job["share"] > 0:
        now["lo"] = job["floor"]
        now["hi"] = now["top"] = gather(columns, work.lists, work.carried, job)
    rows = work.lists[0][now["lo"] : now["hi"]]
    for i in range(len(rows) if rules["spreading"] else 0):
        work.weight[rows[i]] = work.carried[now["lo"] + i]
    now["weight"], now["recorded"] = node["weight"], node["size"] >= rules["record_from"]
    now["n_groups"], now["mimicking"], now["guide"] = 0, False, job["guide"]
    now["criterion"] = ERRORS if job["depth"] == rules["errors_at"] else rules["criterion"]

    by_class = work.by_class
    if not counts_classes(rules["criterion"]):
        now["width"], now["centre"] = 2, value[0]
        now["tolerance"] = TOLERANCE * node["impurity"] * node["weight"]
        deviation = 0.0
        for i in range(len(rows)):
            deviation += (work.weight[rows[i]] if rules["weighted"] else 1.0) * (work.y[rows[i]] - value[0])
        by_class[TOTAL, 0], by_class[TOTAL, 1] = node["weight"], deviation
        by_class[UNIT, 0], by_class[UNIT, 1] = 1.0, 0.0
        return
    width = 0
    for k in range(len(value)):
        by_class[LOCAL, k] = width if value[k] > 0 else 0
        if value[k] > 0:
            by_class[TOTAL, width], by_class[UNIT, width] = value[k], by_class[CLASS_UNIT, k]
            width += 1
    for i in range(len(rows) if len(value) > 2 else 0):
        work.label[rows[i]] = int(by_class[LOCAL, work.klass[rows[i]]])
    now["width"], now["centre"], now["tolerance"] = width, 0.0, TOLERANCE * node["weight"]


@inline
def _summarise_targets(rules: Record, rows: Array, y: Array, weight: Array) -> tuple[float, float, float]:
    """The weight, the mean or median, and the impurity of some rows."""
    criterion, weighted, first = rules["criterion"], rules["weighted"], y[rows[0]]
    total = deviation = 0.0
    for i in range(len(rows)):
        w = weight[rows[i]] if weighted else 1.0
        total += w
        deviation += w * (y[rows[i]] - first)
    centre = first + deviation / total
    if criterion == ABSOLUTE_ERROR:  # the rows are in order of y
        i, passed = 0, weight[rows[0]]
        while passed < total * (0.5 - TOLERANCE):
            i += 1
            passed += weight[rows[i]]
        centre = y[rows[i]] if passed > total * (0.5 + TOLERANCE) else (y[rows[i]] + y[rows[i + 1]]) / 2
    loss = 0.0
    for i in range(len(rows)):
        loss += (weight[rows[i]] if weighted else 1.0) * target_loss(criterion, y[rows[i]], centre)
    return total, centre, max(0.0, loss / total)


@step
def _add_node(
    rules: Record, now: Record, work: Work, out: Output, rows: Array, shared: Array, share: float
) -> bool:
    """Append a leaf for some rows plus a share of the class weights `shared`. Say if it may be split."""
    node, value = out.nodes[now["n_nodes"]], out.value[now["n_nodes"]]
    now["n_nodes"] += 1
    node["first_child"] = node["n_children"] = node["test_start"] = node["test_stop"] = 0
    node["gain_start"] = node["gain_stop"] = 0
    node["missing"] = node["unseen"] = STOP
    if not counts_classes(rules["criterion"]):
        node["weight"], value[0], node["impurity"] = _summarise_targets(rules, rows, work.y, work.weight)
        node["size"], loss = node["weight"], node["weight"] * node["impurity"]
    else:
        for k in range(len(value)):
            value[k] = share * shared[k] if share > 0 else 0.0
        tallied = 0
        if len(value) == 2 and not rules["weighted"]:  # whole numbers add up much faster
            tallied, ones = len(rows), 0
            for i in range(tallied):
                ones += work.klass[rows[i]]
            value[0], value[1] = tallied - ones, ones
        for i in range(len(rows) - tallied):
            value[work.klass[rows[i]]] += work.weight[rows[i]] if rules["weighted"] else 1.0
        size = largest = 0.0
        for k in range(len(value)):
            size += value[k] * work.by_class[CLASS_UNIT, k]
            largest = max(largest, value[k])
        impurity, w = class_impurity(rules["criterion"], value, work.xlogx)
        loss = w - largest if w - largest > TOLERANCE * w else 0.0
        node["size"], node["weight"] = size, w
        node["impurity"] = impurity if loss else 0.0
    return loss > rules["min_loss"] and node["size"] >= rules["min_split"]


@step
def score_copy(rules: Record, now: Record, work: Work, spill: Array, out: Output, test: Record) -> bool:
    """Work out the gain of a copied test from work.branch, and say if the search would allow it."""
    node, rows = out.nodes[now["node"]], work.lists[0][now["lo"] : now["hi"]]
    spare, frame = out.nodes[now["n_nodes"]], plain_frame(now["criterion"], now["width"], 0.0)
    gain, terms = 0.0, x_log_x(frame, node["weight"], work.xlogx)
    for left_out in range(3):  # keep the right branch, then the left, then both
        count = 0
        for i in range(len(rows)):
            spill[count] = rows[i]
            count += work.branch[rows[i]] != left_out and work.branch[rows[i]] < 2
        _add_node(rules, now, work, out, spill[:count], work.xlogx, 0.0)
        now["n_nodes"] -= 1
        if rules["criterion"] == POISSON and out.value[now["n_nodes"], 0] <= 0:
            return False
        gain += spare["impurity"] * spare["weight"] * (1 if left_out == 2 else -1)
        terms -= x_log_x(
            frame, node["weight"] - spare["weight"] if left_out == 2 else spare["weight"], work.xlogx
        )
    test["gain"], test["split_info"] = max(gain, 0.0) / node["weight"], terms / node["weight"]
    return test["gain"] >= rules["min_gain"] - now["tolerance"] / node["weight"]


@inline
def divide(columns: Columns, rules: Record, now: Record, work: Work, scratch: Scratch, out: Output) -> None:
    """Settle the undecided rows of the open node and partition list 0."""
    node, rows = out.nodes[now["node"]], work.lists[0][now["lo"] : now["hi"]]
    branch, bounds, n_groups = work.branch, work.bounds, now["n_branches"]
    if rules["missing"] == SURROGATE:
        node["missing"] = node["unseen"] = now["right"] > now["left"]
        for i in range(len(rows) if now["n_undecided"] else 0):
            if branch[rows[i]] == n_groups:
                at = rows[i] * columns.row_step
                branch[rows[i]] = route(node, out.tests, out.levels, columns.cells, at, columns.column_step)
    else:
        if rules["missing"] == FRACTIONAL:
            node["missing"] = SPREAD
        if rules["missing"] == OWN_BRANCH and now["n_undecided"]:
            node["missing"] = n_groups
            now["n_branches"] += 1
        n_groups += now["n_undecided"] > 0

    for group in range(n_groups + 1):
        bounds[group] = 0
    for i in range(len(rows) if n_groups > 2 else 0):
        bounds[branch[rows[i]] + 1] += 1
    for group in range(n_groups):
        bounds[group + 1] += bounds[group]
    if n_groups == 2:
        note_sides(rows, branch, work.right)
        bounds[1], bounds[2] = bisect(rows, work.right, scratch.spill), len(rows)
    else:
        partition(rows, branch, n_groups, bounds, scratch.marks, scratch.spill)
    for i in range(len(rows) if rules["spreading"] else 0):
        work.carried[now["lo"] + i] = work.weight[rows[i]]
    now["n_groups"] = n_groups
    node["first_child"], node["n_children"] = now["n_nodes"], now["n_branches"]


@inline
def add_children(rules: Record, now: Record, work: Work, shared: Array, out: Output) -> int:
    """Add a node for each branch's rows. Queue those that may be split, and count them.

    The largest is queued to come last, so that it can take over its parent's place in the lists.
    """
    lo, bounds, n_branches = now["lo"], work.bounds, now["n_branches"]
    rows = work.lists[0][lo : now["hi"]]
    n_known, w_known = bounds[n_branches], 0.0
    if n_known < len(rows):
        for k in range(len(shared)):
            shared[k] = 0.0
        for i in range(len(rows)):
            if i < n_known:
                w_known += work.weight[rows[i]]
            else:
                shared[work.klass[rows[i]]] += work.weight[rows[i]]
    bottom = largest = now["n_pending"]
    for branch in range(n_branches):
        own, share = rows[bounds[branch] : bounds[branch + 1]], 0.0
        for i in range(len(own) if w_known else 0):
            share += work.weight[own[i]] / w_known
        if _add_node(rules, now, work, out, own, shared, share) and now["depth"] + 1 < rules["max_depth"]:
            job = out.pending[now["n_pending"]]
            job["node"], job["depth"], job["share"] = now["n_nodes"] - 1, now["depth"] + 1, share
            job["lo"], job["hi"] = lo + bounds[branch], lo + bounds[branch + 1]
            job["shared_lo"], job["shared_hi"] = lo + n_known, now["hi"]
            job["floor"] = job["top"] = now["top"]
            job["guide"] = out.nodes[now["guide"]]["first_child"] + branch if now["guide"] else 0
            if len(own) > out.pending[largest]["hi"] - out.pending[largest]["lo"]:
                largest = now["n_pending"]
            now["n_pending"] += 1
    if now["n_pending"] > bottom:
        out.pending[now["n_pending"]] = out.pending[largest]
        out.pending[largest] = out.pending[bottom]
        out.pending[bottom] = out.pending[now["n_pending"]]
        out.pending[bottom]["floor"] = now["floor"]
    return now["n_pending"] - bottom
