"""The textbook's nested dict, {"feature": {key: subtree or label}}, out of a tree and into one.

A key is a level, or words for anything else: "<= 2.5", "> 2.5", 'in ["a", "b"]', "is known", "is missing".
"""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from trees.data.schema import Feature, Level, Schema
from trees.errors import MAX_CLASSES, InputError, check_limit
from trees.inspection import wording
from trees.kernels.records import (
    KNOWN,
    LEVEL,
    MULTIWAY,
    NODE,
    NONE_MISSING,
    STOP,
    SUBSET,
    TEST,
    THRESHOLD,
    Array,
)
from trees.tree.split import Split
from trees.tree.tree import Tree

MAX_NODES = 4_000_000  # a dict may use one subtree in many places, and so stand for an endless tree
_BOUND = re.compile(r"(<=|>) ?(-?\.?\d[-+.:\d eE]*)")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def to_dict(tree: Tree) -> Any:
    """A tree that is a single leaf gives its label alone."""
    built = tree.answer.tolist()
    for node in np.flatnonzero(~tree.is_leaf)[::-1].tolist():
        split = tree.split(node)
        below = built[split.children.start : split.children.stop]
        built[node] = {split.test.feature.name: dict(zip(_keys(split), below, strict=True))}
    return built[0]


def _keys(split: Split) -> list[Level]:
    groups = split.test.groups
    keys: list[Level] = [group[0] for group in groups]
    mistakable = _bounds(keys) is not None
    for branch, group in enumerate(groups):
        if (
            len(group) > 1
            or mistakable
            or group[0] in (wording.IS_KNOWN, wording.IS_MISSING)
            or _listed(group[0])
        ):
            keys[branch] = "in " + json.dumps(group, ensure_ascii=False)
    return keys + [wording.branch_label(split, branch) for branch in range(len(groups), len(split.children))]


def _bounds(keys: list[Level]) -> tuple[str, float, list[Level]] | None:
    """If the keys are "<= t" and "> t": the column's kind, t, and the keys in that order."""
    found = [_BOUND.fullmatch(key) for key in keys if isinstance(key, str)] if len(keys) == 2 else []
    sides = {match[1]: match for match in found if match}
    if len(sides) != 2 or sides["<="][2] != sides[">"][2]:
        return None
    text, ordered = sides[">"][2], [sides["<="][0], sides[">"][0]]
    try:
        if _DATE.match(text):
            return "date", int(np.datetime64(text, "us").astype(np.int64)) / 1e6, [*ordered]
        return ("number", float(text), [*ordered]) if math.isfinite(float(text)) else None
    except ValueError:
        return None


def _listed(key: Level) -> list[Level] | None:
    """The levels of a key such as 'in ["a", "b"]'."""
    try:
        return json.loads(key[3:]) if isinstance(key, str) and key.startswith("in [") else None
    except ValueError:
        return None


def _scalar(value: Any, what: str) -> Level:
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str | int | float) or (isinstance(value, float) and not math.isfinite(value)):
        hint = f" Write {wording.IS_MISSING!r} for missing values." if what == "level" else ""
        raise InputError(f"A {what} must be text, a finite number or a boolean, not {value!r}.{hint}")
    return value


class _Reader:
    """Collects a nested dict's tests."""

    def __init__(self) -> None:
        self.columns: dict[str, int] = {}
        self.kinds: dict[int, Any] = {}
        self.tests: list[tuple] = []
        self.levels: list[tuple[int, Level, int]] = []  # column, level, branch

    def split(self, subtree: Mapping) -> tuple[list[Any], int]:
        """Note a node's test. Return its subtrees and its way for missing values."""
        name, branches = next(iter(subtree.items())) if len(subtree) == 1 else (None, None)
        if not isinstance(branches, Mapping) or not branches.keys() - {wording.IS_MISSING}:
            found = wording.level_set(list(subtree), short=True)
            raise InputError(
                f'A subtree must be {{"feature": {{value: subtree or label}}}}; one has the keys {found}.'
            )
        column = self.columns.setdefault(str(name), len(self.columns))
        keys = [_scalar(key, "level") for key in branches if key != wording.IS_MISSING]
        kind, holds, threshold, start = KNOWN, None, 0.0, len(self.levels)
        if bounds := _bounds(keys):
            kind, (holds, threshold, keys) = THRESHOLD, bounds
        elif keys != [wording.IS_KNOWN]:
            groups = [[_scalar(level, "level") for level in _listed(key) or [key]] for key in keys]
            branch = {level: number for number, group in enumerate(groups) for level in group}
            if len(branch) < sum(map(len, groups)):
                raise InputError(f"A split on {name!r} lists a level twice.")
            kind, holds = SUBSET if len(groups) == 2 < len(branch) else MULTIWAY, "category"
            self.levels += [(column, level, branch[level]) for level in sorted(branch, key=_level_order)]
        if holds and self.kinds.setdefault(column, holds) != holds:
            raise InputError(f"{name!r} is split both as a {self.kinds[column]} and as a {holds}.")
        self.tests.append(
            (column, kind, NONE_MISSING, False, 0, start, len(self.levels), threshold, 0, 0, 0, 0)
        )
        if wording.IS_MISSING in branches:
            return [branches[key] for key in [*keys, wording.IS_MISSING]], len(keys)
        return [branches[key] for key in keys], STOP

    def finish(self) -> tuple[Schema, Array, Array]:
        """The schema, the TEST records and their LEVEL records."""
        found: list[set[Level]] = [set() for _ in self.columns]
        for column, level, _ in self.levels:
            found[column].add(level)
        features = tuple(
            Feature(name, self.kinds.get(j, "category"), tuple(sorted(found[j], key=_level_order)))
            for name, j in self.columns.items()
        )
        levels = [(features[column].position[level], branch) for column, level, branch in self.levels]
        return Schema(features, named=True), np.array(self.tests, TEST), np.array(levels, LEVEL)


def _level_order(level: Level) -> tuple[bool, Level]:
    return isinstance(level, str), level


def read_dict(mapping: Any, target: str) -> Tree:
    """The tree of a nested dict, with one row at each leaf."""
    reader, nodes, labels = _Reader(), [], []
    queue, seen = [(mapping, 0)], set()
    for subtree, depth in queue:
        if not isinstance(subtree, Mapping):
            labels.append(_scalar(subtree, "label"))
            nodes.append((0, 0, 0, 0, 0, 0, STOP, STOP, 1, 1, 0))
            continue
        seen.add(id(subtree))
        if depth >= len(seen):
            raise InputError("The dict contains itself.")
        below, missing = reader.split(subtree)
        test = len(reader.tests)
        nodes.append((len(queue), len(below), test - 1, test, 0, 0, missing, STOP, 0, 0, 0))
        queue += [(child, depth + 1) for child in below]
        check_limit(len(queue), MAX_NODES, "nodes")
    records, (schema, tests, levels) = np.array(nodes, NODE), reader.finish()
    classes, value = _count(records, labels)
    criterion = "squared_error" if classes is None else "entropy"
    return Tree(schema, target, classes, criterion, records, tests, tests[:0], levels, value)


def _count(nodes: Array, labels: list[Level]) -> tuple[Array | None, Array]:
    """The classes and each node's value, with one row at each leaf. Fills in the nodes' sizes."""
    is_leaf, classes = nodes["n_children"] == 0, None
    if all(isinstance(label, float) for label in labels):
        value = np.zeros((len(nodes), 1))
        value[is_leaf, 0] = labels
    else:
        if len({isinstance(label, str) for label in labels}) > 1:
            raise InputError("The labels mix text and numbers.")
        classes, index = np.unique(
            np.array(labels, object if isinstance(labels[0], str) else None), return_inverse=True
        )
        check_limit(len(classes), MAX_CLASSES, "classes")
        value = np.zeros((len(nodes), len(classes)))
        value[is_leaf, index] = 1
    size = nodes["size"]
    for node in np.flatnonzero(~is_leaf)[::-1]:
        below = slice(nodes["first_child"][node], nodes["first_child"][node] + nodes["n_children"][node])
        size[node] = size[below].sum()
        value[node] = (
            value[below].sum(axis=0) if classes is not None else size[below] / size[node] @ value[below]
        )
    nodes["weight"] = size
    return classes, value
