"""The grower: take a pending node through its phases, then the next, depth first.

Python calls `grow` with EVERYTHING to finish subtrees, or with single phases to share the columns of
one large node between threads. Each call does bounded work, so Python can add room or be interrupted.
"""

from trees.kernels.choose import assign, choose
from trees.kernels.copying import follow, score_assigned
from trees.kernels.jit import inline, kernel
from trees.kernels.lists import partition_sorted
from trees.kernels.nodes import add_children, divide, open_node, set_fallback
from trees.kernels.records import Array, Record
from trees.kernels.search import search
from trees.kernels.state import MAX_SURROGATES, SPARE, TOLERANCE, Columns, Extras, Output, Scratch, Work
from trees.kernels.surrogates import find_surrogates, keep_surrogates

ROOT, OPEN, SEARCH, CHOOSE, ASSIGN, SCORE, SURROGATES, DIVIDE, PARTITION, REPEAT = (
    1 << bit for bit in range(10)
)
ONE_NODE = OPEN | SEARCH | CHOOSE | ASSIGN | SURROGATES | DIVIDE | PARTITION
EVERYTHING = ONE_NODE | REPEAT
DONE, PAUSED, FULL, REFUSED = range(4)


@inline
def _has_room(current: Record, work: Work, out: Output, job: Record) -> bool:
    copied = job["hi"] - job["lo"] + job["shared_hi"] - job["shared_lo"] if job["share"] > 0 else 0
    return (
        current["n_nodes"] + len(work.bounds) <= len(out.nodes)
        and current["n_pending"] + len(work.bounds) <= len(out.pending)
        and current["n_tests"] + 1 + MAX_SURROGATES <= len(out.tests)
        and current["n_gains"] + len(work.found) <= len(out.gains)
        and current["n_levels"] + 3 * len(work.found_levels) <= len(out.levels)
        and job["top"] + copied <= work.lists.shape[1]
    )


@kernel
def grow(
    columns: Columns,
    all_rules: Array,
    state: Array,
    work: Work,
    scratch: Scratch,
    out: Output,
    phases: int,
    first: int,
    last: int,
    budget: int,
    extras: Extras,
) -> int:
    """Run `phases` on the columns in [first, last), for at most about `budget` rows."""
    rules, current = all_rules[0], state[0]
    while True:
        if phases & OPEN:
            if current["n_pending"] == 0:
                return DONE
            job = out.pending[current["n_pending"] - 1]
            if not _has_room(current, work, out, job):
                return FULL
            budget -= job["hi"] - job["lo"] + job["shared_hi"] - job["shared_lo"] + 8
            if budget < 0 and phases == EVERYTHING:
                return PAUSED
            current["n_pending"] -= 1
            open_node(
                columns, rules, current, work, job, out.nodes[job["node"]], out.value[job["node"]], extras
            )
            if extras is not None and job["guide"]:
                guided = out.nodes[job["guide"]]["n_children"] > 0
                current["guide"] *= guided and follow(columns, rules, current, work, scratch, out)
        node, searching = out.nodes[current["node"]], current["recorded"] or not current["guide"]
        if phases & SEARCH and searching:
            search(columns, rules, current, work, scratch, node, first, last, extras)
        if phases & CHOOSE and searching:
            choose(columns.info, rules, current, work.found, work.found_levels, out, extras)
        splitting = not phases & ROOT and node["test_start"] < node["test_stop"]
        if phases & ASSIGN and splitting:
            assign(columns, rules, current, work, scratch.marks, out.tests[node["test_start"]], out.levels)
        if extras is not None:
            if phases & SCORE:
                test = out.tests[node["test_start"]]
                return DONE if score_assigned(rules, current, work, scratch.spill, out, test) else REFUSED
            if phases & SURROGATES and current["seeks_surrogates"]:
                find_surrogates(columns, rules, current, work, scratch, first, last)
            if phases & DIVIDE and splitting and current["seeks_surrogates"]:
                keep_surrogates(current, work.found, work.found_levels, out)
        if phases & DIVIDE and splitting:
            divide(columns, rules, current, work, scratch, out, extras)
        if phases & ROOT or (phases & DIVIDE and splitting):
            if not add_children(rules, current, work, scratch.sums[SPARE], out):
                current["n_groups"] = 0  # every child is a leaf, so the sorted lists are done with
            if splitting and not rules["multiway"] and not current["n_undecided"]:
                left, right = out.nodes[node["first_child"]], out.nodes[node["first_child"] + 1]
                larger = right["weight"] > left["weight"] * (1 + TOLERANCE)
                set_fallback(node, out.tests[node["test_start"]], larger)
        if phases & PARTITION and current["n_groups"]:
            partition_sorted(columns.info, current, work, scratch, first, last, extras)
        if phases != EVERYTHING:
            return DONE
