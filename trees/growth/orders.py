"""The orders in which pending nodes are split: depth first on all threads, or best first."""

import heapq
from queue import SimpleQueue

import numpy as np

from trees.growth.grower import Grower, count_rows
from trees.kernels.records import Array, concatenate
from trees.kernels.state import Output
from trees.threads import parallel_map

SMALL = 20_000  # cells that are not worth a second thread
COPIES = 4  # of the training rows, that waiting nodes with fractional rows may hold


def depth_first(grower: Grower, threads: int) -> Output:
    """Split the large nodes with a share of the columns for each thread, then hand out whole subtrees."""
    if threads == 1 or grower.n_rows * grower.n_columns < SMALL:
        grower.finish()
        return grower.result()
    jobs, top = list(grower.take_pending()), int(grower.current["top"])
    while jobs and top <= COPIES * grower.n_rows:
        jobs.sort(key=count_rows)
        largest = count_rows(jobs[-1])
        if largest * grower.n_columns < SMALL or 2 * threads * largest <= sum(map(count_rows, jobs)):
            break
        top = _split_above(grower, jobs.pop(), top, threads)
        jobs.extend(grower.take_pending())
    jobs.sort(key=count_rows)

    twins = [grower.twin() for _ in jobs[:threads]]
    idle: SimpleQueue[Grower] = SimpleQueue()
    for twin in twins:
        idle.put(twin)

    def finish(job: np.void) -> tuple[int, int, int]:
        twin, stub = idle.get(), int(job["node"])
        root = job["node"] = twin.add_node(grower.out.nodes[stub], grower.out.value[stub])
        if grower.rules[0]["spreading"]:  # copies of rows need a stack for each thread
            twin.copy_rows(grower, job)
        twin.push(job)
        twin.finish()
        idle.put(twin)
        return stub, twins.index(twin), root

    grafts = parallel_map(finish, reversed(jobs), threads)
    joined, starts = _join([part.result() for part in (grower, *twins)])
    for stub, twin_number, root in grafts:
        joined.nodes[stub] = joined.nodes[starts[1 + twin_number] + root]
    return joined


def _split_above(grower: Grower, job: np.void, top: int, threads: int) -> int:
    """Split a node, keeping every waiting node's rows, which end at `top`. Return where they end now."""
    job["floor"] = job["top"] = top
    grower.push(job)
    grower.split_next(threads)
    return int(grower.current["top"])


def _join(parts: list[Output]) -> tuple[Output, Array]:
    """Put outputs end to end. Also return where each one's nodes start."""
    starts = np.cumsum(
        [[0] * len(Output._fields)] + [[len(array) for array in part] for part in parts], axis=0
    )
    for part, (nodes, _, tests, gains, levels, _) in zip(parts[1:], starts[1:].tolist(), strict=False):
        part.nodes["first_child"] += nodes
        for owners, name, offset in (
            (part.nodes, "test", tests),
            (part.nodes, "gain", gains),
            (part.tests, "level", levels),
            (part.gains, "level", levels),
        ):
            owners[f"{name}_start"] += offset
            owners[f"{name}_stop"] += offset
    return Output(*map(concatenate, zip(*parts, strict=True))), starts[:, 0]


def best_first(grower: Grower, threads: int, max_leaves: int) -> Output:
    """Make the split that removes most impurity, again and again, while the leaves fit."""
    waiting: list[tuple[float, int, Array]] = []
    top, jobs = int(grower.current["top"]), grower.take_pending()
    leaves = np.count_nonzero(grower.result().nodes["n_children"] == 0)
    while leaves < max_leaves:
        for job in sorted(jobs, key=lambda job: job["node"]):
            top = _split_above(grower, job, top, threads)
            node = grower.out.nodes[job["node"]]
            if node["n_children"]:
                test = grower.out.tests[node["test_start"]]
                removed = float(
                    f"{(test['gain'] - test['penalty']) * node['weight']:.10g}"
                )  # ties survive rounding
                heapq.heappush(waiting, (-removed, int(job["node"]), grower.take_pending()))
        if not waiting:
            break
        _, number, jobs = heapq.heappop(waiting)
        added = int(grower.out.nodes[number]["n_children"]) - 1
        if leaves + added > max_leaves:
            grower.out.nodes[number]["n_children"], jobs = 0, jobs[:0]
        else:
            leaves += added
    grower.out.nodes["n_children"][[number for _, number, _ in waiting]] = 0
    return grower.result()
