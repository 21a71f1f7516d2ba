"""Improve a subtree from the top down.

At each node several splits are tried, each completed greedily and pruned. The subtree in hand is
always one of the options, so the cost never rises. The winner's children are then treated alike.
"""

from collections.abc import Generator, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from trees.growth.lookahead.workspace import Candidate, Workspace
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


def first_subtree(workspace: Workspace, job: Record) -> int:
    """Grow greedily. For the fewest errors, try Gini and entropy, and keep the better for later trials."""
    own = int(workspace.final_rules[0]["criterion"])
    workspace.rules["criterion"] = own
    best = workspace.complete(job)
    if workspace.counts_errors:
        workspace.rules["criterion"] = GINI if own == ENTROPY else ENTROPY
        other = workspace.complete(job)
        if workspace.beats(other, best):
            return other
        workspace.rules["criterion"] = own
    return best


def improve(workspace: Workspace, job: Record, subtree: int, effort: Effort) -> int:
    """Run the visits from an explicit stack. A visit yields a child's task and is sent its result."""
    stack, result = [_visit(workspace, job, subtree, effort)], None
    while stack:
        try:
            stack.append(_visit(workspace, *stack[-1].send(result), effort))  # type: ignore[arg-type]
            result = None
        except StopIteration as done:
            stack.pop()
            result = subtree = done.value
    return subtree


def _visit(
    workspace: Workspace, job: Record, subtree: int, effort: Effort
) -> Generator[tuple[Record, int], int, int]:
    only_a_stump_is_cheaper = (
        workspace.cost(subtree) <= 3.001 * workspace.price
    )  # and greedy growth tried the best
    if only_a_stump_is_cheaper or job["depth"] >= min(workspace.rules["max_depth"] - 1, DEEPEST):
        return subtree
    beam = effort.beam if job["depth"] == 0 else 1
    options, seen = [subtree], {candidate.key for candidate in workspace.splits(subtree, 1)}
    for candidate in list(_candidates(workspace, job, subtree, effort.breadth)):
        if candidate.key not in seen:
            seen.add(candidate.key)
            mark = workspace.mark()
            trial = workspace.complete(job, workspace.guide(candidate))
            place = sum(not workspace.beats(trial, option) for option in options)
            if place < beam:
                options = [*options[:place], trial, *options[place:]][:beam]
            else:
                workspace.move_to(mark)
    best = options[0]
    for option in options:
        option = _realign(workspace, job, option)
        if workspace.is_split(option):
            children = workspace.divide(job, option)
            if not _improve_side_by_side(workspace, children, effort):
                for child in children:
                    workspace.graft((yield child, int(child["guide"])), child["guide"])
            workspace.prune_subtree(option, option + 1)
            option = _realign(workspace, job, option)
        best = option if workspace.beats(option, best) else best
    return best


def _improve_side_by_side(workspace: Workspace, children: Array, effort: Effort) -> bool:
    """Give a child to an idle thread, if there is one and both are large. The result is the same."""
    cells = (children["hi"] - children["lo"]) * workspace.grower.n_columns
    if (
        len(children) < 2
        or cells.min() < WORTH_A_THREAD
        or not workspace.idle_threads.acquire(blocking=False)
    ):
        return False
    finishers = count()

    def work(fork: tuple[Workspace, Record, int]) -> tuple[Workspace, int]:
        subtree = improve(*fork, effort)
        if next(finishers) == 0:  # this thread now only waits, so the other may call on a new one
            workspace.idle_threads.release()
        return fork[0], subtree

    for child, found in zip(children, parallel_map(work, map(workspace.fork, children), 2), strict=True):
        workspace.graft(workspace.take(*found), child["guide"])
    return True


def _realign(workspace: Workspace, job: Record, subtree: int) -> int:
    """Refit the subtree's first split to the subtrees below it, and their leaves to their new rows."""
    for _ in range(TURNS):
        found = workspace.best_for_children(job, subtree) if workspace.is_split(subtree) else []
        if not found or found[0].key == workspace.splits(subtree, 1)[0].key:
            break
        mark = workspace.mark()
        trial = workspace.complete(job, workspace.guide(found[0], like=subtree))
        if not workspace.beats(trial, subtree):
            workspace.move_to(mark)
            break
        subtree = trial
    return subtree


def _candidates(workspace: Workspace, job: Record, subtree: int, breadth: int) -> Iterator[Candidate]:
    """The best columns' best splits and variations on them, the splits that leave fewest errors, and
    those further down the subtree in hand."""
    best = workspace.best_of_columns(job, breadth)
    yield from best
    for candidate in best[: breadth // 4]:
        yield from _variations(workspace, job, candidate)
    if workspace.counts_errors:
        yield from workspace.best_of_columns(job, breadth // 4, by_errors=True)
    yield from workspace.splits(subtree, 1 + breadth // 4)[1:]


def _variations(workspace: Workspace, job: Record, candidate: Candidate) -> Iterator[Candidate]:
    """A threshold moved a third of the way to either end, or each level against the rest."""
    test, levels = candidate
    if test["kind"] == THRESHOLD:
        values = workspace.distinct_values(job, test["feature"])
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
