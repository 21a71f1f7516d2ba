"""Keep every list in step with the tree: partition a node's rows, and gather a child's.

A stable partition leaves each child's rows in the order of the list's column:

    sorted by x    4  7  1  9  2  5          branch of row    1:0  2:1  4:1  5:0  7:0  9:1
    partitioned    7  1  5 | 4  9  2

Fractional rows form one more group after the last branch. Each child, when its turn comes, merges
its own rows with that group into free space, so only the nodes on the current path hold copies.
"""

import math

import numpy as np

from trees.kernels.jit import inline, signed, step
from trees.kernels.records import Array, Record
from trees.kernels.state import Columns, Extras, Scratch, Work


@inline
def count_known(rows: Array, values: Array, step: int) -> int:
    """How many rows of a sorted list come before the missing values."""
    low, high = 0, len(rows)
    while low < high:
        middle = (low + high) >> 1
        if math.isnan(values[rows[middle] * step]):
            high = middle
        else:
            low = middle + 1
    return low


@inline
def bit(bits: Array, row: int) -> int:
    """A row's bit. A million rows' bits stay in the cache, where a number for each would not."""
    return bits[row >> np.uint32(6)] >> np.uint64(row & np.uint32(63)) & np.uint64(1)


@inline
def note_sides(rows: Array, branch: Array, right: Array) -> None:
    for i in range(len(rows)):
        word, place = rows[i] >> np.uint32(6), np.uint64(rows[i] & np.uint32(63))
        right[word] = right[word] & ~(np.uint64(1) << place) | np.uint64(branch[rows[i]]) << place


@inline
def bisect(rows: Array, right: Array, spill: Array) -> int:
    """Part rows in two by their bits in `right`, and return the size of the first part."""
    count, moved = np.uint64(len(rows)), np.uint64(0)
    for i in range(count):  # write to both places and advance one: no jump to mispredict
        row = rows[i]
        rows[i - moved], spill[moved] = row, row
        moved += bit(right, row)
    rest = rows[count - moved :]
    for i in range(moved):
        rest[i] = spill[i]
    return signed(count - moved)


@step
def partition(rows: Array, branch: Array, n_groups: int, bounds: Array, cursor: Array, spill: Array) -> None:
    """Group rows by branch, each group starting at its bound."""
    for group in range(n_groups):
        cursor[group] = bounds[group]
    for i in range(len(rows)):
        group = branch[rows[i]]
        spill[np.uint64(cursor[group])] = rows[i]
        cursor[group] += 1
    for i in range(len(rows)):
        rows[i] = spill[i]


@inline
def partition_sorted(
    info: Array, current: Record, work: Work, scratch: Scratch, first: int, last: int, extras: Extras
) -> None:
    for j in range(first, last):
        rows = work.lists[info[j]["slot"]][current["lo"] : current["hi"]]
        if info[j]["slot"] and current["n_groups"] == 2:
            bisect(rows, work.right, scratch.spill)
        elif extras is not None and info[j]["slot"]:
            partition(rows, work.branch, current["n_groups"], work.bounds, scratch.marks, scratch.spill)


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
        if job["floor"] == top:
            continue
        for i in range(count):
            rows[job["floor"] + i] = rows[top + i]
            if slot == 0 and len(carried):
                carried[job["floor"] + i] = carried[top + i]
    return job["floor"] + count
