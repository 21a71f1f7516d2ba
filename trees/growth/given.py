"""Make the splits that the user gave in `start`, and leave pending the nodes where growth goes on."""

from collections import deque
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from trees.data.constraints import find_column
from trees.data.sample import Sample
from trees.data.schema import Feature
from trees.errors import InputError, Meaningless
from trees.growth.grower import Grower
from trees.growth.settings import Growth
from trees.kernels import loop
from trees.kernels.records import (
    BY_POLICY,
    CUTS,
    KNOWN,
    LEAF_SIZE,
    LEVEL,
    MONOTONIC,
    MULTIWAY,
    NO_SPLIT,
    NONE_MISSING,
    SUBSET,
    TEST,
    THRESHOLD,
    Array,
    Record,
)
from trees.tree.nested_keys import NestedSplit, read_split

GROW, STOP = "grow", "stop"
_REASONS = {
    0: "it has only one value there",
    LEAF_SIZE: "every split of it leaves a branch below min_samples_leaf",
    MONOTONIC: "every split of it goes against its monotonic constraint",
    CUTS: "none of its cuts parts the rows",
}


class _Unfit(InputError):
    """A given split that is valid, but cannot be made on these rows."""


class _Plan(NamedTuple):
    test: Record
    levels: Array
    below: list[Any]  # what to do in each branch


def count_splits(start: Any) -> int:
    """The splits in a start that has been checked."""
    count, waiting = 0, [start]
    while waiting:
        part = waiting.pop()
        count += part not in (GROW, STOP)
        if isinstance(part, Mapping):
            waiting += next(iter(part.values())).values()
    return count


def make_given_splits(grower: Grower, sample: Sample, settings: Growth) -> None:
    """The grower's rules must queue all children, and its root must be the only node pending."""
    top, free = grower.n_rows, []
    waiting = deque([(grower.take_pending()[0], settings.start)])
    while waiting:
        job, part = waiting.popleft()
        if isinstance(part, Mapping) or part not in (GROW, STOP):
            job["floor"] = job["top"] = top
            try:
                below = _split(grower, sample, settings, job, part)
            except _Unfit:
                if settings.insists:
                    raise
                node, part = grower.out.nodes[job["node"]], GROW
                node["test_start"] = node["test_stop"] = 0
            else:
                top = int(grower.current["top"])
                waiting += zip(np.sort(grower.take_pending(), order="node"), below, strict=True)
        if part == GROW and job["may_split"]:
            free.append(job)

    n_leaves = np.count_nonzero(grower.result().nodes["n_children"] == 0)
    if n_leaves > (settings.max_leaf_nodes or n_leaves):
        raise InputError(
            f"start has {n_leaves} leaves, which contradicts max_leaf_nodes={settings.max_leaf_nodes}."
        )
    grower.rules[0]["queue_all"], grower.current["top"] = False, top
    grower.reserve([0, 0, 0, 0, 0, len(free) + 1])
    for job in free:
        job["floor"] = job["top"] = top
        grower.push(job)


def _split(grower: Grower, sample: Sample, settings: Growth, job: Record, part: Any) -> list[Any]:
    """Split one node as `part` says, after the usual search, so that the gain table has its rivals."""
    if settings.max_depth is not None and job["depth"] >= settings.max_depth:
        raise InputError(f"start goes deeper than max_depth={settings.max_depth}, which contradicts it.")
    current, schema = grower.current, sample.table.schema
    grower.push(job)
    grower.call(loop.OPEN)
    current["recorded"] = True
    grower.call(loop.SEARCH | loop.CHOOSE)
    rows = grower.work.lists[0, current["lo"] : current["hi"]]

    if isinstance(part, Mapping):
        split = read_split(part, dict(zip(schema.names, schema.features, strict=True)))
        column = schema.names.index(split.name)
        plan = _written(split, column, sample, settings, rows)
    else:
        column = find_column(schema, part, 'start, whose leaves are "grow" or "stop",')
        plan = _best_on(column, grower, schema.features[column])
    test = _attach(grower, plan)
    about = f"The given split on {schema.names[column]!r} at depth {job['depth']}"
    if isinstance(part, Mapping):
        _score(grower, settings, test, rows, about)
    grower.call(loop.ASSIGN | loop.SURROGATES | loop.DIVIDE | loop.PARTITION)
    n_children = int(grower.out.nodes[job["node"]]["n_children"])
    return [*plan.below, *[GROW] * n_children][:n_children]


def _best_on(column: int, grower: Grower, feature: Feature) -> _Plan:
    test = grower.work.found[column]
    if test["kind"] == NO_SPLIT or test["ruled_out"]:
        raise _Unfit(f"start cannot split on {feature.name!r}: {_REASONS[int(test['ruled_out'])]}.")
    return _Plan(test.copy(), grower.work.found_levels[test["level_start"] : test["level_stop"]].copy(), [])


def _written(split: NestedSplit, column: int, sample: Sample, settings: Growth, rows: Array) -> _Plan:
    feature, values = sample.table.schema.features[column], sample.table.values[rows, column]
    lacking = np.isnan(values)
    own_branch = split.missing is not None and split.missing >= (
        len(split.groups) or 1 + (split.kind != KNOWN)
    )
    _check_form(split, settings, own_branch)
    if (own_branch or split.kind == KNOWN) and not lacking.any():
        raise _Unfit(f"start has a branch for missing {split.name!r}, but no row reaches it.")

    test, below = np.zeros(1, TEST)[0], list(split.below)
    test["feature"], test["kind"], test["threshold"] = column, split.kind, split.threshold
    test["missing"] = BY_POLICY if lacking.any() else NONE_MISSING
    if not settings.multiway and (split.missing is not None or split.kind == KNOWN):
        test["missing"] = 1 if split.kind == KNOWN else split.missing
    cuts = sample.cuts.get(column) if split.kind == THRESHOLD else None
    if cuts is not None and cuts.floor(np.array([split.threshold]))[0] != split.threshold:
        raise InputError(f"start splits {split.name!r} at {split.threshold:g}, which contradicts its cuts.")
    if not split.groups:
        return _Plan(test, np.empty(0, LEVEL), below)

    groups = [[feature.position[level] for level in group] for group in split.groups]
    if feature.ordered:
        if len(groups) != 2 or max(groups[0]) > min(groups[1]):
            raise InputError(
                f'The levels of {split.name!r} are ordered: split it as "<= LEVEL" and "> LEVEL".'
            )
        test["kind"], test["threshold"] = THRESHOLD, max(groups[0]) + 0.5
        return _Plan(test, np.empty(0, LEVEL), below)
    size = np.bincount(values[~lacking].astype(np.int64), minlength=len(feature.levels))
    branch = {level: number for number, group in enumerate(groups) for level in group}
    unlisted = [level for level in np.flatnonzero(size).tolist() if level not in branch]
    if settings.multiway and split.kind == MULTIWAY:  # a level that is left out gets a branch that grows
        unreached = [feature.levels[level] for level in branch if not size[level]]
        if unreached and settings.insists:
            raise _Unfit(f"start has a branch for {split.name!r} = {unreached[0]}, but no row reaches it.")
        present = np.flatnonzero(size).tolist()
        below = [below[branch[level]] if level in branch else GROW for level in present] + below[
            len(groups) :
        ]
        branch = {level: number for number, level in enumerate(present)}
    else:
        test["kind"] = SUBSET
        branch |= dict.fromkeys(unlisted, int(size[groups[1]].sum() > size[groups[0]].sum()))
    return _Plan(test, np.array(sorted(branch.items()), LEVEL), below)


def _check_form(split: NestedSplit, settings: Growth, own_branch: bool) -> None:
    """Refuse a split that this algorithm could not have made."""
    about = f"start splits {split.name!r}"
    if not settings.multiway:
        if split.kind != KNOWN and (len(split.below) != 2 or own_branch):
            raise Meaningless(
                f"{about} into {len(split.below)} branches, but this algorithm splits in two. Group "
                """levels as 'in ["a", "b"]', and end one key with " or missing" to place missing values."""
            )
    elif any(len(group) > 1 for group in split.groups) and len(split.groups) != 2:
        raise Meaningless(f"{about} into groups of levels. Give each level a branch, or make two groups.")
    elif (split.missing is not None or split.kind == KNOWN) and settings.missing == "fractional":
        raise Meaningless(f"{about} by missing values, but C4.5 divides those among the branches.")
    elif split.missing is not None and not own_branch:
        raise Meaningless(f'{about} with " or missing", but ID3 gives missing values a branch of their own.')


def _attach(grower: Grower, plan: _Plan) -> Record:
    """Make the planned test the open node's."""
    current = grower.current
    grower.reserve([0, 0, 8, 0, len(plan.levels) + len(grower.work.found_levels), 0])
    out, at, level = grower.out, int(current["n_tests"]), int(current["n_levels"])
    out.tests[at], out.levels[level : level + len(plan.levels)] = plan.test, plan.levels
    test, node = out.tests[at], out.nodes[current["node"]]
    test["given"], test["level_start"], test["level_stop"] = True, level, level + len(plan.levels)
    node["test_start"], node["test_stop"] = at, at + 1
    current["n_tests"], current["n_levels"] = at + 1, level + len(plan.levels)
    return test


def _score(grower: Grower, settings: Growth, test: Record, rows: Array, about: str) -> None:
    """Count a written test on the rows. If it names no branch for missing values, it may learn one."""
    learns = settings.missing == "learned" and test["missing"] == BY_POLICY
    scored, fault = [], ""
    for missing in (1, 0) if learns else (int(test["missing"]),):
        test["missing"] = missing
        allowed = grower.call(loop.ASSIGN | loop.SCORE) != loop.REFUSED
        n_branches = int(grower.current["n_branches"])
        if not np.bincount(grower.work.branch[rows], minlength=n_branches)[:n_branches].all():
            fault = fault or "has a branch that no row reaches"
        elif allowed:
            scored.append((float(test["gain"]), missing, float(test["split_info"])))
        elif grower.current["direction"]:
            fault = "contradicts its monotonic constraint: on these rows the target moves the other way"
        else:
            fault = "leaves a branch of only zeros, which the poisson criterion forbids"
    if not scored:
        raise _Unfit(f"{about} {fault}.")
    test["gain"], test["missing"], test["split_info"] = max(scored)
