"""One rule for each leaf, with the bounds on each column merged."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from trees.data.schema import Level
from trees.inspection import wording
from trees.inspection.outcomes import confidence, outcomes, percent, rows
from trees.kernels.records import Array
from trees.kernels.walks import sum_upward
from trees.tree.tree import Tree

MAX_LISTED = 50  # a larger set of levels is written once, below the rules, rather than in each of them


def to_rules(tree: Tree, short: bool = False) -> str:
    """A line for each leaf, left to right: its conditions, prediction, support and confidence."""
    large: dict[Sequence[Level], int] = {}

    def write_set(levels: Sequence[Level]) -> str:
        if short or len(levels) <= MAX_LISTED:
            return wording.level_set(levels, short)
        return f"SET {large.setdefault(levels, len(large) + 1)}"

    premises = {node: premise(asked) for node, asked in conditions(tree, tree.is_leaf, short, write_set)}
    leaves = np.fromiter(premises, np.int64)
    size, target = tree.nodes["size"], wording.plain(tree.target)
    total = float(size[0])
    lines = [
        f"IF {asked} THEN {target} = {said}  "
        f"[node {node}, support {rows(n)} ({percent(n / total)}), {quality}]"
        for (node, asked), said, n, quality in zip(
            premises.items(),
            outcomes(tree, leaves),
            size[leaves].tolist(),
            _quality(tree, leaves),
            strict=True,
        )
    ]
    if large:
        lines += ["", *(f"SET {number} = {wording.level_set(levels)}" for levels, number in large.items())]
    return "\n".join(lines) + "\n"


def premise(asked: dict[int, str]) -> str:
    return " AND ".join(asked.values()) or "TRUE"


def conditions(
    tree: Tree, wanted: Array, short: bool, write_set: Callable[[Sequence[Level]], str]
) -> Iterator[tuple[int, dict[int, str]]]:
    """Each marked node, left to right, with the words of its rule by column.

    Nodes inherit their parent's words, so the work is that of the output, however deep the tree.
    """
    marked, count = wanted.tolist(), sum_upward(tree.parent, wanted.astype(float)).tolist()
    anything = wording.Condition()
    pending: list[tuple[int, dict[int, wording.Condition], dict[int, str]]] = [(0, {}, {})]
    while pending:
        node, asked, words = pending.pop()
        if marked[node]:
            yield node, words
        if count[node] > marked[node]:
            split = tree.split(node)
            column, so_far = split.test.column, asked.get(split.test.column, anything)
            below = []
            for child in split.children:
                if count[child]:
                    condition = so_far.narrowed(split, child - split.children.start)
                    said = condition.words(split.test.feature, short, write_set)
                    below.append((child, {**asked, column: condition}, {**words, column: said}))
            pending += reversed(below)


def _quality(tree: Tree, leaves: Array) -> list[str]:
    if tree.classes is not None:
        return [f"confidence {share}" for share in confidence(tree, leaves)]
    name, error = tree.criterion, tree.nodes["impurity"][leaves]
    if name == "squared_error":
        error = np.sqrt(error.clip(0))
    name = {"squared_error": "rmse", "absolute_error": "mae"}.get(name, f"{name} impurity")
    return [f"{name} {wording.rounded(value, 4)}" for value in error.tolist()]
