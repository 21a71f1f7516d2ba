"""The textbook's nested dict, {"feature": {key: subtree or label}}, out of a tree and into one.

trees/tree/nested_keys.py describes the keys.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from trees.data.schema import Feature, Level, Schema
from trees.errors import MAX_CLASSES, InputError, check_choice, check_limit, check_number
from trees.inspection import wording
from trees.inspection.text import count_shown
from trees.kernels.records import BY_POLICY, LEVEL, NODE, NONE_MISSING, STOP, TEST, Array
from trees.tree.nested_keys import OR_MISSING, level_keys, read_split, scalar
from trees.tree.split import Split
from trees.tree.tree import Tree

MAX_NODES = 4_000_000  # a dict may use one subtree in many places, and so stand for an endless tree
START_DEPTH, START_NODES = 30, 1_000  # YAML is read by recursion, and slowly


def to_dict(tree: Tree, leaves: str | None = None, shown: int | None = None) -> Any:
    """A tree that is a single leaf gives its label alone. With `leaves`, the form that `start` takes.

    Only a split whose branches are all among the first `shown` nodes is written; another becomes "grow".
    """
    check_choice("leaves", leaves, (None, "grow", "stop"))
    built = tree.answer.tolist() if leaves is None else np.where(tree.is_leaf, leaves, "grow").tolist()
    shown = shown or len(tree)
    takes_missing = np.append(False, wording.Branches(tree, np.arange(1, shown)).missing == 1).tolist()
    written = ~tree.is_leaf & (tree.nodes["first_child"] + tree.nodes["n_children"] <= shown)
    for node in np.flatnonzero(written)[::-1].tolist():
        split = tree.split(node)
        missing = (
            split.missing if split.missing >= 0 and takes_missing[split.children[split.missing]] else None
        )
        below = built[split.children.start : split.children.stop]
        built[node] = {
            split.test.feature.name: dict(zip(_keys(split, missing, leaves is not None), below, strict=True))
        }
    return built[0]


def _keys(split: Split, missing: int | None, by_order: bool) -> list[Level]:
    """Ordered levels are cut `by_order` only for a reader that knows their order. A dict does not hold it."""
    test, named = split.test, wording.named_branches(split.test)
    answers = [wording.answer(test, branch) for branch in range(named, len(split.children))]
    if by_order and (cut := wording.last_level(test)) and cut[1] == 0:
        last = str(test.feature.levels[cut[0]])
        keys = [f"<= {last}", f"> {last}"]
        if not last or last.endswith(OR_MISSING) or keys[0] in test.feature.position:
            return level_keys(test.groups, missing) + answers
    elif test.groups:
        return level_keys(test.groups, missing) + answers
    else:
        keys = [wording.answer(test, branch) for branch in range(named)]
    return [*(key + OR_MISSING * (branch == missing) for branch, key in enumerate(keys)), *answers]


def to_start(
    tree: Tree, leaves: str = "stop", max_depth: int = START_DEPTH, max_nodes: int = START_NODES
) -> str:
    """The tree as YAML for `start`. Growth goes on below `max_depth`, and past about `max_nodes` nodes."""
    import yaml

    check_choice("leaves", leaves, ("grow", "stop"))
    check_number("max_depth", max_depth, 0, 100, whole=True)
    nested = to_dict(tree, leaves, count_shown(tree, max_depth, max_nodes))
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    heading = (
        '# Edit the splits, and end a branch in "grow" to let the tree go on from there, or in "stop".\n'
    )
    return heading + yaml.dump(nested, Dumper=dumper, sort_keys=False, allow_unicode=True, width=1_000_000)


class _Reader:
    """Collects a nested dict's tests."""

    def __init__(self) -> None:
        self.columns: dict[str, int] = {}
        self.kinds: dict[int, Any] = {}
        self.tests: list[tuple] = []
        self.levels: list[tuple[int, Level, int]] = []  # column, level, branch

    def split(self, subtree: Mapping) -> tuple[list[Any], int]:
        """Note a node's test. Return its subtrees and its way for missing values."""
        name, kind, holds, threshold, groups, missing, below = read_split(subtree)
        column, start = self.columns.setdefault(name, len(self.columns)), len(self.levels)
        if holds and self.kinds.setdefault(column, holds) != holds:
            raise InputError(f"{name!r} is split both as a {self.kinds[column]} and as a {holds}.")
        branch = {level: number for number, group in enumerate(groups) for level in group}
        self.levels += [(column, level, branch[level]) for level in sorted(branch, key=_level_order)]
        learned = NONE_MISSING if missing is None else missing if len(below) == 2 else BY_POLICY
        self.tests.append((column, kind, learned, False, 0, start, len(self.levels), threshold, 0, 0, 0, 0))
        return below, STOP if missing is None else missing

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
            labels.append(scalar(subtree, "label"))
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
