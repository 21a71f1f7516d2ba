"""Improve a subtree from the top down.

At each node several splits are tried, each completed greedily and pruned. The subtree in hand is
always one of the options, so the cost never rises. The winner's children are then treated alike.
"""

from collections.abc import Generator, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from trees.growth.lookahead.workspace import Bench, Candidate
from trees.kernels.criteria import ENTROPY, GINI
from trees.kernels.records import THRESHOLD, Array, Record
from trees.threads import parallel_map

DEEPEST = 24  # below this the splits stay greedy, which bounds the cost on very deep trees
TURNS = 2
MAX_LONE_LEVELS = 5
WORTH_A_THREAD = 10_000  # cells


class Effort(NamedTuple):
    breadth: int  # columns whose best split is tried at each node; other kinds of candidate follow it
    beam: int  # options at the root that are improved in full before one is chosen


def first_subtree(bench: Bench) -> int:
    """Grow greedily; for classes by both Gini and entropy, keeping the better for all later trials."""
    own = int(bench.final_rules[0]["criterion"])
    bench.rules["criterion"] = own
    best = bench.complete(bench.root)
    if bench.grower.n_classes:
        bench.rules["criterion"] = GINI if own == ENTROPY else ENTROPY
        other = bench.complete(bench.root)
        if bench.beats(other, best):
            return other
        bench.rules["criterion"] = own
    return best


def improve(bench: Bench, job: Record, subtree: int, effort: Effort) -> int:
    """Run the visits from an explicit stack. A visit yields a child's task and is sent its result."""
    stack, result = [_visit(bench, job, subtree, effort)], None
    while stack:
        try:
            stack.append(_visit(bench, *stack[-1].send(result), effort))  # type: ignore[arg-type]
            result = None
        except StopIteration as done:
            stack.pop()
            result = subtree = done.value
    return subtree


def _visit(
    bench: Bench, job: Record, subtree: int, effort: Effort
) -> Generator[tuple[Record, int], int, int]:
    only_a_stump_is_cheaper = bench.cost(subtree) <= 3.001 * bench.price  # and greedy growth tried the best
    if only_a_stump_is_cheaper or job["depth"] >= min(bench.rules["max_depth"] - 1, DEEPEST):
        return subtree
    beam = effort.beam if job["depth"] == 0 else 1
    options, seen = [subtree], {candidate.key for candidate in bench.splits(subtree, 1)}
    for candidate in list(_candidates(bench, job, subtree, effort.breadth)):
        if candidate.key not in seen:
            seen.add(candidate.key)
            mark = bench.mark()
            trial = bench.complete(job, bench.guide(candidate))
            place = sum(not bench.beats(trial, option) for option in options)
            if place < beam:
                options = [*options[:place], trial, *options[place:]][:beam]
            else:
                bench.move_to(mark)
    best = options[0]
    for option in options:
        option = _realign(bench, job, option)
        if bench.is_split(option):
            children = bench.divide(job, option)
            if not _improve_side_by_side(bench, children, effort):
                for child in children:
                    bench.graft((yield child, int(child["guide"])), child["guide"])
            bench.settle(option, option + 1)
            option = _realign(bench, job, option)
        best = option if bench.beats(option, best) else best
    return best


def _improve_side_by_side(bench: Bench, children: Array, effort: Effort) -> bool:
    """Give a child to an idle thread, if there is one and both are large. The result is the same."""
    cells = (children["hi"] - children["lo"]) * bench.grower.n_columns
    if len(children) < 2 or cells.min() < WORTH_A_THREAD or not bench.idle_threads.acquire(blocking=False):
        return False
    finishers = count()

    def work(fork: tuple[Bench, Record, int]) -> tuple[Bench, int]:
        subtree = improve(*fork, effort)
        if next(finishers) == 0:  # this thread now only waits, so the other may call on a new one
            bench.idle_threads.release()
        return fork[0], subtree

    for child, found in zip(children, parallel_map(work, map(bench.fork, children), 2), strict=True):
        bench.graft(bench.take(*found), child["guide"])
    return True


def _realign(bench: Bench, job: Record, subtree: int) -> int:
    """Refit the subtree's first split to the subtrees below it, and their leaves to their new rows."""
    for _ in range(TURNS):
        found = bench.best_for_children(job, subtree) if bench.is_split(subtree) else []
        if not found or found[0].key == bench.splits(subtree, 1)[0].key:
            break
        mark = bench.mark()
        trial = bench.complete(job, bench.guide(found[0], like=subtree))
        if not bench.beats(trial, subtree):
            bench.move_to(mark)
            break
        subtree = trial
    return subtree


def _candidates(bench: Bench, job: Record, subtree: int, breadth: int) -> Iterator[Candidate]:
    """The best columns' best splits and variations on them, the splits that leave fewest errors, and
    those further down the subtree in hand."""
    best = bench.best_of_columns(job, breadth)
    yield from best
    for candidate in best[: breadth // 4]:
        yield from _variations(bench, job, candidate)
    if bench.grower.n_classes:
        yield from bench.best_of_columns(job, breadth // 4, by_errors=True)
    yield from bench.splits(subtree, 1 + breadth // 4)[1:]


def _variations(bench: Bench, job: Record, candidate: Candidate) -> Iterator[Candidate]:
    """A threshold moved a third of the way to either end, or each level against the rest."""
    test, levels = candidate
    if test["kind"] == THRESHOLD:
        values = bench.distinct_values(job, test["feature"])
        at = int(values.searchsorted(test["threshold"], "right"))
        for value in values[[at * 2 // 3, at + (len(values) - at) // 3]]:
            if values[at - 1] != value < values[-1]:
                moved = test.copy()
                moved["threshold"] = value
                yield Candidate(moved, levels)
    elif len(levels) <= MAX_LONE_LEVELS:
        for lone in range(len(levels)):
            regrouped = levels.copy()
            regrouped["branch"] = (np.arange(len(levels)) == lone) ^ (lone == 0)
            yield Candidate(test, regrouped)
