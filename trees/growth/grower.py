"""One thread's grower: the arrays that the kernels work in, and the calls that fill them."""

import copy
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from trees.data.sample import Sample
from trees.kernels import loop, state
from trees.kernels.criteria import ABSOLUTE_ERROR, ENTROPY
from trees.kernels.records import LEVEL, NODE, TEST, Array
from trees.kernels.sorting import keep_rows
from trees.kernels.state import Extras, Output, Scratch, Work
from trees.threads import checkpoint, parallel_map

BUDGET = 20_000_000  # cells between chances to be interrupted
PACKED_FROM = 30_000  # rows, whose labels no longer fit the nearest cache
_USED = ("n_nodes", "n_nodes", "n_tests", "n_gains", "n_levels", "n_pending")  # in the order of Output
_NO_NUMBERS, _NO_BITS = np.empty(0), np.empty(0, np.uint64)
_NO_LINKS, _NO_COSTS = np.empty((3, 0), np.int32), np.empty((4, 0))


@cache
def _keep_freed_memory() -> None:
    """Once it has freed a block this large, glibc keeps twice as much for reuse (see mallopt(3)).

    Otherwise it returns each fit's arrays to the system, and paging them in again is a quarter of a
    mid-sized fit.
    """
    np.empty(30_000_000, np.uint8)


@cache
def x_log_x_table(bits: int) -> Array:
    """k * log2(k) for every k below 2 ** bits."""
    whole = np.arange(1 << bits, dtype=float)
    return whole * np.log2(whole.clip(1))


class Grower:
    """Starts with the root pending. `out.pending[: now["n_pending"]]` is the stack of nodes to split."""

    def __init__(self, sample: Sample, rules: Array, owns_table: bool, extras: Extras) -> None:
        _keep_freed_memory()
        table, self.extras = sample.table, extras
        self.rules, self.n_rows = rules, len(sample.rows)
        self.columns = table.columns._replace(info=table.columns.info.copy())
        if sample.monotonic is not None:  # the kernels look at class 1
            self.columns.info["direction"][:-1] = sample.monotonic * (-1 if sample.positive == 0 else 1)
        for column in sample.cuts:
            self.columns.info["has_cuts"][column] = True
        self.n_columns = len(table.schema.features)
        self.n_classes = sample.n_classes
        rule, n_bins = rules[0], len(self.columns.bin_value)
        self.most_bins = max(sample.most_levels, min(n_bins, 256), 2) + 2
        lists = _sample_lists(sample, owns_table, rule["criterion"] == ABSOLUTE_ERROR)
        by_class = np.empty((4, max(self.n_classes, 2)))
        by_class[state.CLASS_UNIT] = 1 / sample.growth_class_weight
        weight = sample.growth_weight
        self.work = Work(
            lists=lists,
            carried=weight[lists[0, : self.n_rows]] if rule["spreading"] else _NO_NUMBERS,
            y=sample.y,
            klass=sample.klass,
            label=sample.klass,
            label_bits=_label_bits(sample),
            weight=weight.copy() if rule["spreading"] else weight,
            branch=sample.klass,
            right=np.empty(len(sample.klass) // 64 + 1, np.uint64),
            by_class=by_class,
            xlogx=x_log_x_table(self.n_rows.bit_length() if rule["criterion"] == ENTROPY else 12),
            hist=np.empty((n_bins, max(self.n_classes, 3))).ravel(),
            found=np.empty(self.n_columns, TEST),
            found_levels=np.empty(n_bins, LEVEL),
            bounds=np.empty(self.most_bins + 2 if rule["multiway"] else 4, np.int64),
        )
        self._equip()
        self.current["depth"], self.current["n_branches"] = -1, 1
        self.current["hi"] = self.current["top"] = self.work.bounds[1] = self.n_rows
        self.current["low"], self.current["high"] = -np.inf, np.inf
        self.work.bounds[0] = 0
        self.call(loop.ROOT)

    def twin(self) -> "Grower":
        """A grower with nothing pending, for another thread to split other nodes of the same lists."""
        other = copy.copy(self)
        own = ["right", "by_class", "hist", "found", "found_levels", "bounds"]
        own += ["weight"] if self.rules[0]["spreading"] else []
        other.work = self.work._replace(**{name: getattr(self.work, name).copy() for name in own})
        other._equip()
        return other

    def copy_rows(self, source: "Grower", job: np.void) -> None:
        """Replace the lists by a copy of a pending node's rows in `source`, and point the job at it."""
        spans = slice(job["lo"], job["hi"]), slice(job["shared_lo"], job["shared_hi"])
        self.work = self.work._replace(
            lists=np.concatenate([source.work.lists[:, span] for span in spans], axis=1),
            carried=np.concatenate([source.work.carried[span] for span in spans]),
        )
        job["hi"] = job["shared_lo"] = job["hi"] - job["lo"]
        job["shared_hi"] = job["floor"] = job["top"] = self.work.lists.shape[1]
        job["lo"] = 0

    def _equip(self) -> None:
        work = self.work
        work.hist.fill(0)
        label = work.klass.copy() if self.n_classes > 2 else work.klass
        self.work = work._replace(label=label, branch=np.empty_like(work.klass))
        self.scratches = [self._scratch()]
        self.state = np.zeros(1, state.CURRENT)
        self.current = self.state[0]
        rule = self.rules[0]  # memory that is never written costs little, so make room generously
        likely = min(2 * self.n_rows, 4096 + self.n_rows // 4) if self.n_classes else 2 * self.n_rows
        room = min(likely, 2 << min(int(rule["max_depth"]), 20), 2**22 // max(self.n_classes, 4))
        room += len(work.bounds)
        recorded = int(min(room / 2, 2 * rule["size"] / max(rule["record_from"], 1)))
        self.out = Output(
            nodes=np.empty(room, NODE),
            value=np.empty((room, max(self.n_classes, 1))),
            tests=np.empty(room // 2 + 8, TEST),
            gains=np.empty(min(recorded * self.n_columns, 2**15) + self.n_columns, TEST),
            levels=np.empty(4 * len(work.found_levels) + (8 * room if len(work.found_levels) else 0), LEVEL),
            pending=np.empty(64 + 2 * len(work.bounds), state.PENDING),
        )

    def _scratch(self) -> Scratch:
        absolute = self.rules[0]["criterion"] == ABSOLUTE_ERROR
        size = len(self.work.klass) + 2
        return Scratch(
            spill=np.empty(2 * self.n_rows + 1, np.uint32),
            sums=np.empty_like(self.work.by_class),
            order=np.empty(2 * self.most_bins, np.int64),
            key=np.empty(self.most_bins),
            marks=np.empty(self.most_bins + 2, np.int64),
            nonzero=np.empty(self.most_bins, bool),
            bits=np.zeros(self.most_bins // 64 + 1, np.uint64),
            blocks=np.empty((self.n_rows // state.BLOCK + 1, 3)),
            links=np.empty((3, size), np.int32) if absolute else _NO_LINKS,
            costs=np.empty((4, size)) if absolute else _NO_COSTS,
        )

    def call(self, phases: int, first: int = 0, last: int | None = None, thread: int = 0) -> int:
        last = self.n_columns if last is None else last
        while True:
            checkpoint()
            tools = self.work, self.scratches[thread], self.out
            status = loop.grow(
                self.columns,
                self.rules,
                self.state,
                *tools,
                phases,
                first,
                last,
                BUDGET // self.n_columns,
                self.extras,
            )
            if status != loop.FULL:
                return status
            self.make_room()

    def finish(self, threads: int = 1) -> None:
        """Split everything that is pending."""
        while self.call(loop.EVERYTHING) == loop.PAUSED:
            self.split_next(threads)

    def split_next(self, threads: int = 1) -> None:
        """Split the node on top of the stack, sharing its columns between threads if it is large."""
        job = self.out.pending[self.current["n_pending"] - 1]
        cells = count_rows(job) * self.n_columns
        if cells < (150_000 if threads > 1 else BUDGET):
            self.call(loop.ONE_NODE)
            return
        while len(self.scratches) < threads:
            self.scratches.append(self._scratch())
        parts = min(self.n_columns, threads * (1 + cells // BUDGET))
        ranges = list(pairwise(self.n_columns * part // parts for part in range(parts + 1)))

        def across(phase: int) -> None:
            parallel_map(
                lambda t: [self.call(phase, *some, t) for some in ranges[t::threads]], range(threads), threads
            )

        self.call(loop.OPEN)
        across(loop.SEARCH)
        self.call(loop.CHOOSE | loop.ASSIGN)
        if self.current["seeks_surrogates"]:
            across(loop.SURROGATES)
        self.call(loop.DIVIDE)
        if self.current["n_groups"] and len(self.work.lists) > 1:
            across(loop.PARTITION)

    def take_pending(self) -> Array:
        """Empty the stack and return what was on it."""
        jobs = self.out.pending[: self.current["n_pending"]].copy()
        self.current["n_pending"] = 0
        return jobs

    def push(self, job: np.void) -> None:
        self.out.pending[self.current["n_pending"]] = job
        self.current["n_pending"] += 1

    def add_node(self, node: np.void, value: Array) -> int:
        """Append a copy of a leaf and return its number."""
        number = int(self.current["n_nodes"])
        if number == len(self.out.nodes):
            self.make_room()
        self.out.nodes[number], self.out.value[number] = node, value
        self.current["n_nodes"] += 1
        return number

    def reserve(self, margins: Sequence[int]) -> None:
        """Make room for so many more entries in each output array."""
        grown = []
        for array, name, margin in zip(self.out, _USED, margins, strict=True):
            used = int(self.current[name])
            grown.append(
                array if used + margin <= len(array) else enlarged(array, used, 4 * used + 2 * margin)
            )
        self.out = Output(*grown)

    def make_room(self) -> None:
        """Enlarge whatever the next node might overrun."""
        work, branches = self.work, len(self.work.bounds)
        self.reserve([branches, branches, 8, self.n_columns, 3 * len(work.found_levels), branches])
        job = self.out.pending[self.current["n_pending"] - 1]
        if self.current["n_pending"] and job["share"] > 0:
            top = int(job["top"])
            needed = top + count_rows(job)
            if needed > work.lists.shape[1]:
                lists = np.empty((len(work.lists), 2 * needed), np.uint32)
                lists[:, :top] = work.lists[:, :top]
                carried = enlarged(work.carried, top, 2 * needed) if len(work.carried) else work.carried
                self.work = work._replace(lists=lists, carried=carried)

    def result(self) -> Output:
        """The parts of the output that are in use."""
        return Output(*(array[: self.current[name]] for array, name in zip(self.out, _USED, strict=True)))


def count_rows(job: np.void) -> int:
    """A pending node's own rows and those that it shares."""
    return int(job["hi"] - job["lo"] + job["shared_hi"] - job["shared_lo"])


def enlarged(array: Array, used: int, size: int) -> Array:
    larger = np.empty((size, *array.shape[1:]), array.dtype)
    larger[:used].view(np.uint8)[:] = array[:used].view(np.uint8)  # bytes copy far faster than records
    return larger


def _label_bits(sample: Sample) -> Array:
    if sample.n_classes != 2 or len(sample.klass) < PACKED_FROM:
        return _NO_BITS
    packed = np.packbits(sample.klass.astype(bool), bitorder="little")
    return np.pad(packed, (0, -len(packed) % 8)).view("<u8")


def _sample_lists(sample: Sample, owns_table: bool, by_target: bool) -> Array:
    """The table's lists, cut down to the sample's rows."""
    lists, rows = sample.table.lists, sample.rows
    if len(rows) < lists.shape[1]:
        wanted = np.zeros(lists.shape[1], bool)
        wanted[rows] = True
        whole, lists = lists, np.empty((len(lists), len(rows) + 1), np.uint32)
        keep_rows(whole, wanted, lists)
    elif not owns_table:
        lists = lists.copy()
    if by_target:
        lists[0, : len(rows)] = rows[sample.y[rows].argsort(kind="stable")]
    return lists
