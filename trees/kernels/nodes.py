"""Open a pending node, and make its children."""

from trees.kernels.criteria import ABSOLUTE_ERROR, ERRORS, POISSON
from trees.kernels.impurity import class_impurity, counts_classes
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
    TOLERANCE,
    TOTAL,
    UNIT,
    Columns,
    Extras,
    Output,
    Scratch,
    Work,
)


@inline
def open_node(
    columns: Columns,
    rules: Record,
    current: Record,
    work: Work,
    job: Record,
    node: Record,
    value: Array,
    extras: Extras,
) -> None:
    """Make a pending node the current one: bring its rows together and number its classes."""
    current["node"], current["depth"], current["floor"] = job["node"], job["depth"], job["floor"]
    current["lo"], current["hi"], current["top"] = job["lo"], job["hi"], job["top"]
    if extras is not None and job["share"] > 0:
        current["lo"] = job["floor"]
        current["hi"] = current["top"] = gather(columns, work.lists, work.carried, job)
    rows = work.lists[0][current["lo"] : current["hi"]]
    if rules["spreading"]:
        for i in range(len(rows)):
            work.weight[rows[i]] = work.carried[current["lo"] + i]
    current["low"], current["high"] = job["low"], job["high"]
    current["weight"], current["recorded"] = node["weight"], node["size"] >= rules["record_from"]
    current["n_groups"], current["seeks_surrogates"], current["guide"] = 0, False, job["guide"]
    current["criterion"] = ERRORS if job["depth"] == rules["errors_at"] else rules["criterion"]

    by_class = work.by_class
    if not counts_classes(rules["criterion"]):
        current["width"], current["centre"] = 2, value[0]
        current["tolerance"] = TOLERANCE * node["impurity"] * node["weight"]
        deviation = 0.0
        for i in range(len(rows)):
            deviation += (work.weight[rows[i]] if rules["weighted"] else 1.0) * (work.y[rows[i]] - value[0])
        by_class[TOTAL, 0], by_class[TOTAL, 1] = node["weight"], deviation
        by_class[UNIT, 0], by_class[UNIT, 1] = 1.0, 0.0
        return
    width = 0
    for k in range(len(value)):
        present = value[k] > 0 or len(value) == 2
        by_class[LOCAL, k] = width if present else 0
        if present:
            by_class[TOTAL, width], by_class[UNIT, width] = value[k], by_class[CLASS_UNIT, k]
            width += 1
    if len(value) > 2:
        for i in range(len(rows)):
            work.label[rows[i]] = int(by_class[LOCAL, work.klass[rows[i]]])
    if width == 1:  # the user splits a pure node, and the search needs two sums
        by_class[TOTAL, 1], by_class[UNIT, 1], width = 0.0, 1.0, 2
    current["width"], current["centre"], current["tolerance"] = width, 0.0, TOLERANCE * node["weight"]


@inline
def _summarise_targets(rules: Record, rows: Array, y: Array, weight: Array) -> tuple[float, float, float]:
    """The weight, the mean or median, and the impurity of some rows."""
    criterion, weighted, first = rules["criterion"], rules["weighted"], y[rows[0]]
    if criterion == POISSON:  # measured from the least, a mean that is above 0 cannot round to it
        for row in rows:
            first = min(first, y[row])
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
def add_node(
    rules: Record, current: Record, work: Work, out: Output, rows: Array, shared: Array, share: float
) -> bool:
    """Append a leaf for some rows plus a share of the class weights `shared`. Say if it may be split."""
    node, value = out.nodes[current["n_nodes"]], out.value[current["n_nodes"]]
    current["n_nodes"] += 1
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
    worthwhile = loss > rules["min_loss"] and node["impurity"] * node["weight"] >= rules["min_impurity"]
    return worthwhile and node["size"] >= rules["min_split"]


@inline
def set_fallback(node: Record, test: Record, larger: bool) -> None:
    """A row that no test decides takes the larger branch, unless one was learned for missing values."""
    node["unseen"] = larger
    node["missing"] = test["missing"] if test["missing"] >= 0 else larger


@inline
def divide(
    columns: Columns,
    rules: Record,
    current: Record,
    work: Work,
    scratch: Scratch,
    out: Output,
    extras: Extras,
) -> None:
    """Settle the undecided rows of the open node and partition list 0."""
    node, rows = out.nodes[current["node"]], work.lists[0][current["lo"] : current["hi"]]
    branch, bounds, n_groups = work.branch, work.bounds, current["n_branches"]
    if not rules["multiway"]:
        set_fallback(node, out.tests[node["test_start"]], current["right"] > current["left"])
        if extras is not None and current["n_undecided"]:
            for row in rows:
                if branch[row] == n_groups:
                    at = row * columns.row_step
                    branch[row] = route(node, out.tests, out.levels, columns.cells, at, columns.column_step)
    else:
        if rules["missing"] == FRACTIONAL:
            node["missing"] = SPREAD
        if rules["missing"] == OWN_BRANCH and current["n_undecided"]:
            node["missing"] = n_groups
            current["n_branches"] += 1
        n_groups += current["n_undecided"] > 0

    for group in range(n_groups + 1):
        bounds[group] = 0
    if n_groups == 2:
        note_sides(rows, branch, work.right)
        bounds[1], bounds[2] = bisect(rows, work.right, scratch.spill), len(rows)
    elif extras is not None:
        for row in rows:
            bounds[branch[row] + 1] += 1
        for group in range(n_groups):
            bounds[group + 1] += bounds[group]
        partition(rows, branch, n_groups, bounds, scratch.marks, scratch.spill)
    if rules["spreading"]:
        for i in range(len(rows)):
            work.carried[current["lo"] + i] = work.weight[rows[i]]
    current["n_groups"] = n_groups
    node["first_child"], node["n_children"] = current["n_nodes"], current["n_branches"]


@inline
def _bound_children(rules: Record, current: Record, out: Output, bottom: int) -> None:
    """Below a split on a constrained column, each side keeps to its side of the middle of their means."""
    if rules["criterion"] == ABSOLUTE_ERROR:
        return
    first, middle = out.nodes[current["node"]]["first_child"], 0.0
    for child in range(first, first + 2):
        value = out.value[child]
        middle += (value[1] / out.nodes[child]["weight"] if len(value) > 1 else value[0]) / 2
    middle = min(max(middle, current["low"]), current["high"])
    for job in out.pending[bottom : current["n_pending"]]:
        if job["node"] == first + (current["direction"] < 0):
            job["high"] = middle
        elif job["node"] < first + 2:
            job["low"] = middle


@inline
def add_children(rules: Record, current: Record, work: Work, shared: Array, out: Output) -> int:
    """Add a node for each branch's rows. Queue those that may be split, and count them.

    The largest is queued to come last, so that it can take over its parent's place in the lists.
    """
    lo, bounds, n_branches = current["lo"], work.bounds, current["n_branches"]
    rows = work.lists[0][lo : current["hi"]]
    n_known, w_known = bounds[n_branches], 0.0
    if n_known < len(rows):
        for k in range(len(shared)):
            shared[k] = 0.0
        for i in range(len(rows)):
            if i < n_known:
                w_known += work.weight[rows[i]]
            else:
                shared[work.klass[rows[i]]] += work.weight[rows[i]]
    bottom = largest = current["n_pending"]
    for branch in range(n_branches):
        own, share = rows[bounds[branch] : bounds[branch + 1]], 0.0
        if w_known:
            for row in own:
                share += work.weight[row] / w_known
        may_split = add_node(rules, current, work, out, own, shared, share)
        may_split &= current["depth"] + 1 < rules["max_depth"]
        if may_split or rules["queue_all"]:
            job = out.pending[current["n_pending"]]
            job["node"], job["depth"], job["share"] = current["n_nodes"] - 1, current["depth"] + 1, share
            job["lo"], job["hi"] = lo + bounds[branch], lo + bounds[branch + 1]
            job["shared_lo"], job["shared_hi"] = lo + n_known, current["hi"]
            job["floor"] = job["top"] = current["top"]
            job["may_split"], job["low"], job["high"] = may_split, current["low"], current["high"]
            job["guide"] = out.nodes[current["guide"]]["first_child"] + branch if current["guide"] else 0
            if len(own) > out.pending[largest]["hi"] - out.pending[largest]["lo"]:
                largest = current["n_pending"]
            current["n_pending"] += 1
    if current["direction"]:
        _bound_children(rules, current, out, bottom)
    if current["n_pending"] > bottom:
        out.pending[current["n_pending"]] = out.pending[largest]
        out.pending[largest] = out.pending[bottom]
        out.pending[bottom] = out.pending[current["n_pending"]]
        out.pending[bottom]["floor"] = current["floor"]
    return current["n_pending"] - bottom
