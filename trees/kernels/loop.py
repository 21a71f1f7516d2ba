"""The grower: take a pending node through its phases, then the next, depth first.

Python calls `grow` with EVERYTHING to finish subtrees, or with single phases to share the columns of
one large node between threads. Each call does bounded work, so Python can add room or be interrupted.
"""

from trees.kernels.choose import assign, choose, follow
from trees.kernels.jit import inline, kernel
from trees.kernels.lists import partition_sorted
from trees.kernels.nodes import add_children, divide, open_node
from trees.kernels.records import Array, Record
from trees.kernels.search import search
from trees.kernels.state import MAX_SURROGATES, SPARE, SURROGATE, Columns, Output, Scratch, Work
from trees.kernels.surrogates import keep_surrogates, mimic

ROOT, OPEN, SEARCH, CHOOSE, MIMIC, DIVIDE, PARTITION = (1 << phase for phase in range(7))
ONE_NODE = OPEN | SEARCH | CHOOSE | MIMIC | DIVIDE | PARTITION
EVERYTHING = ONE_NODE | 1 << 7
DONE, PAUSED, FULL = range(3)


@inline
def _has_room(now: Record, work: Work, out: Output, job: Record) -> bool:
    copied = job["hi"] - job["lo"] + job["shared_hi"] - job["shared_lo"] if job["share"] > 0 else 0
    return (
        now["n_nodes"] + len(work.bounds) <= len(out.nodes)
        and now["n_pending"] + len(work.bounds) <= len(out.pending)
        and now["n_tests"] + 1 + MAX_SURROGATES <= len(out.tests)
        and now["n_gains"] + len(work.found) <= len(out.gains)
        and now["n_levels"] + 2 * len(work.found_levels) <= len(out.levels)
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
) -> int:
    """Run `phases` on the columns in [first, last), for at most about `budget` rows."""
    rules, now = all_rules[0], state[0]
    while True:
        if phases & OPEN:
            if now["n_pending"] == 0:
                return DONE
            job = out.pending[now["n_pending"] - 1]
            if not _has_room(now, work, out, job):
                return FULL
            budget -= job["hi"] - job["lo"] + job["shared_hi"] - job["shared_lo"] + 8
            if budget < 0 and phases == EVERYTHING:
                return PAUSED
            now["n_pending"] -= 1
            open_node(columns, rules, now, work, job, out.nodes[job["node"]], out.value[job["node"]])
            if job["guide"] and not (
                out.nodes[job["guide"]]["n_children"]
                and follow(columns, rules, now, work, scratch.spill, out)
            ):
                now["guide"] = 0
        node, searching = out.nodes[now["node"]], now["recorded"] or not now["guide"]
        if phases & SEARCH and searching:
            search(columns, rules, now, work, scratch, node, first, last)
        if phases & CHOOSE and searching:
            choose(columns.info, rules, now, work.found, work.found_levels, out)
        splitting = not phases & ROOT and node["test_start"] < node["test_stop"]
        if phases & CHOOSE and splitting:
            assign(columns, rules, now, work, scratch.marks, out.tests[node["test_start"]], out.levels)
        if phases & MIMIC and now["mimicking"]:
            mimic(columns, rules, now, work, scratch, first, last)
        if phases & DIVIDE and splitting:
            if now["mimicking"]:
                keep_surrogates(now, work.found, work.found_levels, out)
            divide(columns, rules, now, work, scratch, out)
        if phases & ROOT or (phases & DIVIDE and splitting):
            if not add_children(rules, now, work, scratch.sums[SPARE], out):
                now["n_groups"] = 0  # every child is a leaf, so the sorted lists are done with
            if splitting and rules["missing"] == SURROGATE and not now["n_undecided"]:
                left, right = out.nodes[node["first_child"]], out.nodes[node["first_child"] + 1]
                node["missing"] = node["unseen"] = right["weight"] > left["weight"] * (1 + 1e-11)
        if phases & PARTITION and now["n_groups"]:
            partition_sorted(columns.info, now, work, scratch, first, last)
        if phases != EVERYTHING:
            return DONE
