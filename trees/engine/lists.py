"""Keep every list in step with the tree: partition a node's rows, and gather a child's.

A stable partition leaves each child's rows in the order of the list's column:

    sorted by x    4  7  1  9  2  5          branch of row    1:0  2:1  4:1  5:0  7:0  9:1
    partitioned    7  1  5 | 4  9  2

Fractional rows form one more group after the last branch. Each child, when its turn comes, merges
its own rows with that group into free space, so only the nodes on the current path hold copies.
"""

import numpy as np

from trees.engine.jit import signed, step
from trees.engine.state import Columns
from trees.records import Array, Record


@step
def partition(rows: Array, branch: Array, n_groups: int, bounds: Array, cursor: Array, spill: Array) -> int:
    """Group rows by branch. With two groups, which need no `bounds`, return the size of the first."""
    kept = moved = np.uint64(0)
    if n_groups == 2:
        for i in range(len(rows)):  # write to both places and advance one: no jump to mispredict
            row = rows[i]
            right = np.uint64(branch[row])
            rows[kept], spill[moved] = row, row
            kept += np.uint64(1) - right
            moved += right
    else:
        for group in range(n_groups):
            cursor[group] = bounds[group]
        for i in range(len(rows)):
            group = branch[rows[i]]
            spill[np.uint64(cursor[group])] = rows[i]
            cursor[group] += 1
        moved = np.uint64(len(rows))
    for i in range(moved):
        rows[kept + i] = spill[i]
    return signed(kept)


@step
def gather(columns: Columns, lists: Array, carried: Array, job: Record) -> int:
    """Copy a pending node's own and shared rows to `job.floor` on, and return where they end."""
    lo, hi, shared_lo, shared_hi, top = job["lo"], job["hi"], job["shared_lo"], job["shared_hi"], job["top"]
    count = hi - lo + shared_hi - shared_lo
    for j in range(len(columns.info)):  # the closing entry stands for list 0
        slot = columns.info[j]["slot"]
        if slot == 0 and j < len(columns.info) - 1:
            continue
        rows, at = lists[slot], j * columns.column_step
        own, shared = lo, shared_lo
        for i in range(top, top + count):
            from_shared = own == hi
            if slot and own < hi and shared < shared_hi:
                mine = columns.cells[at + rows[own] * columns.row_step]
                from_shared = (columns.cells[at + rows[shared] * columns.row_step] < mine) | (mine != mine)
            source = shared if from_shared else own
            rows[i] = rows[source]
            if slot == 0 and len(carried):
                carried[i] = carried[source] * (job["share"] if from_shared else 1.0)
            shared += from_shared
            own += not from_shared
        for i in range(count if job["floor"] < top else 0):
            rows[job["floor"] + i] = rows[top + i]
            if slot == 0 and len(carried):
                carried[job["floor"] + i] = carried[top + i]
    return job["floor"] + count
