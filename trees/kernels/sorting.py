"""Prepare a table's columns: bins for the few-valued, row orders for the rest.

A column is sorted as plain 64-bit integers, each the leading bits of a value followed by its row,
because NumPy sorts those several times faster than it finds the order of floats.
"""

import numpy as np

from trees.kernels.jit import inline, kernel, prefetch
from trees.kernels.records import Array

SIGN = np.uint64(1 << 63)
INFINITY = np.uint64(0x7FF << 52)
LAST = np.uint64(2**64 - 1)
MAX_FEW = 255
HASH_BITS = 11
LONGEST_REPAIR = 64
ROWS_AT_ONCE = 256  # so that their cells stay in the nearest cache from one column to the next
LOSSY, INFINITE = range(2)


@kernel
def find_few(
    cells: Array,
    row_step: int,
    column_step: int,
    which: Array,
    limit: int,
    slots: Array,
    values: Array,
    seen: Array,
    counts: Array,
) -> None:
    """For each column in `which`, list its distinct values and number each row's in order of appearance.

    The count is -1 for a column with more than `limit` of them. Missing values are numbered MAX_FEW.
    """
    bits = cells.view(np.uint64)
    for c in range(len(which)):
        for slot in range(len(slots)):
            slots[slot] = -1
        count, at, mine, numbered = 0, which[c] * column_step, values[c], seen[c]
        for row in range(len(numbered)):
            value = cells[np.uint64(at + row * row_step)]
            number = MAX_FEW
            if value == value:
                pattern = bits[np.uint64(at + row * row_step)] if value else np.uint64(0)
                home = (pattern ^ pattern >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(
                    64 - HASH_BITS
                )
                while slots[home] >= 0 and mine[slots[home]] != value:
                    home = home + np.uint64(1) & np.uint64(len(slots) - 1)
                if slots[home] < 0:
                    if count == limit:
                        count = -1
                        break
                    slots[home], mine[count] = count, value
                    count += 1
                number = slots[home]
            numbered[row] = number
        counts[c] = count


@kernel
def pack_keys(
    bits: Array, row_step: int, column_step: int, which: Array, row_mask: int, keys: Array, flags: Array
) -> None:
    """Make the sort keys of some columns. Flag those whose values did not fit whole, or are infinite."""
    mask = np.uint64(row_mask)
    for block in range(0, keys.shape[1], ROWS_AT_ONCE):
        if column_step == 1:
            for row in range(block + ROWS_AT_ONCE, block + 2 * ROWS_AT_ONCE):
                prefetch(bits, row * row_step + which[0])
                prefetch(bits, row * row_step + which[len(which) - 1])
        for c in range(len(which)):
            at, mine, lost = (
                which[c] * column_step + block * row_step,
                keys[c][block : block + ROWS_AT_ONCE],
                np.uint64(0),
            )
            infinite = False
            for i in range(len(mine)):
                pattern = bits[np.uint64(at + i * row_step)]
                size = pattern & ~SIGN
                key = SIGN - size if pattern & SIGN else SIGN + size
                key = LAST & ~mask if size > INFINITY else key
                lost |= key & mask
                infinite |= size == INFINITY
                mine[i] = key & ~mask | np.uint64(block + i)
            flags[LOSSY, c] |= lost != 0
            flags[INFINITE, c] |= infinite


@inline
def _sink(rows: Array, i: int, values: Array, step: int) -> tuple[int, bool]:
    """Move rows[i] down past larger values. Say how far, and whether it then follows an equal one."""
    row, place = rows[i], i
    while place and values[rows[place - 1] * step] > values[row * step] and i - place < LONGEST_REPAIR:
        rows[place] = rows[place - 1]
        place -= 1
    rows[place] = row
    return i - place, place > 0 and values[rows[place - 1] * step] == values[row * step]


@kernel
def unpack_keys(
    cells: Array,
    row_step: int,
    column_step: int,
    which: Array,
    row_mask: int,
    keys: Array,
    lossy: Array,
    info: Array,
    lists: Array,
) -> None:
    """Turn sorted keys into row orders, putting right the values that differ only in their lost bits.

    A column with too many of those stays marked `lossy`, for the caller to sort the slow way.
    """
    mask = np.uint64(row_mask)
    for c in range(len(which)):
        column, at, mine = info[which[c]], which[c] * column_step, keys[c]
        rows, last, tied, failed = lists[column["slot"]], LAST & ~mask, False, False
        rows[0] = mine[0] & mask
        for start in range(1, len(mine), ROWS_AT_ONCE):
            these, before = mine[start : start + ROWS_AT_ONCE], mine[start - 1 :]
            places, alike = rows[start:], False
            for i in range(len(these)):
                places[i] = these[i] & mask
                alike |= ((these[i] ^ before[i]) <= mask) & (these[i] < last)
            tied |= alike and not lossy[c]
            if alike and lossy[c] and not failed:
                for i in range(start, start + len(these)):
                    if (mine[i] ^ mine[i - 1]) <= mask and mine[i] < last:
                        moved, equal = _sink(rows, i, cells[at:], row_step)
                        failed |= moved == LONGEST_REPAIR
                        tied |= equal or failed
        column["tied"], column["missing"] = tied, mine[len(mine) - 1] & ~mask == LAST & ~mask
        lossy[c] = failed


@kernel
def keep_rows(lists: Array, wanted: Array, out: Array) -> None:
    """Copy the wanted rows of each list. `out` has room for one more than there are."""
    for slot in range(len(lists)):
        rows, mine, count = lists[slot], out[slot], np.uint64(0)
        for i in range(len(rows)):
            mine[count] = rows[i]
            count += np.uint64(wanted[rows[i]])
