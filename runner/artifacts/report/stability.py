"""Which columns the tree relies on, and how far the trees of the folds agree with it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

import trees

LISTED_COLUMNS = 20
TOP_SPLITS = 7


def importance_section(model: Any, fold_models: Sequence[Any]) -> dict[str, Any]:
    final = model.feature_importances_
    folds = np.array([other.feature_importances_ for other in fold_models] or [final])
    order = np.lexsort((-folds.mean(axis=0), -final))
    used = order[np.maximum(final, folds.max(axis=0))[order] > 0]
    features = model.tree_.schema.features
    rows = [
        (trees.wording.plain(features[i].name), final[i], folds[:, i].min(), folds[:, i].max())
        for i in used[:LISTED_COLUMNS]
    ]
    return {"rows": rows, "scale": max(final.max(), folds.max()), "unlisted": len(features) - len(rows)}


def top_splits(tree: trees.Tree, folds: Sequence[trees.Tree]) -> list[dict[str, Any]]:
    """The first splits, each with what the folds' trees do at the same place.

    A fold's tree has the same place if it asked about the same columns on the way there.
    """
    rows: list[dict[str, Any]] = []
    queue = [(0, [(fold, 0) for fold in folds])] if len(tree) > 1 else []
    while queue and len(rows) < TOP_SPLITS:
        node, places = queue.pop(0)
        split = tree.split(node)
        theirs = [(fold, fold.split(at)) for fold, at in places if not fold.is_leaf[at]]
        alike = [(fold, other) for fold, other in theirs if other.test.column == split.test.column]
        instead = Counter(
            trees.wording.plain(other.test.feature.name)
            for _, other in theirs
            if other.test.column != split.test.column
        )
        instead.update({"no split": len(places) - len(theirs), "differs above": len(folds) - len(places)})
        rows.append(
            {
                "node": node,
                "where": trees.wording.rule(tree, node, short=True),
                "column": trees.wording.plain(split.test.feature.name),
                "split": trees.wording.describe(split.test, short=True),
                "given": split.test.given,
                "alike": len(alike),
                "cuts": _cuts(split.test, [other.test for _, other in alike]),
                "instead": (+instead).most_common(4),
            }
        )
        for branch in np.flatnonzero(~tree.is_leaf[split.children])[:TOP_SPLITS].tolist():
            matches = [(fold, _same_branch(split, branch, other)) for fold, other in alike]
            queue.append((split.children[branch], [(fold, at) for fold, at in matches if at is not None]))
    return rows


def _same_branch(split: Any, branch: int, other: Any) -> int | None:
    """The child of `other` that most resembles a branch of `split`."""
    if branch >= trees.wording.named_branches(split.test):  # the missing values' own
        match = trees.wording.named_branches(other.test)
    elif split.test.groups:
        levels = set(split.test.groups[branch])
        overlap = [len(levels.intersection(group)) for group in other.test.groups]
        match = int(np.argmax(overlap)) if any(overlap) else len(other.children)
    else:
        match = branch
    return other.children[match] if match < len(other.children) else None


def _cuts(test: Any, others: list[Any]) -> str:
    """The range of the folds' thresholds, or how many of them group the levels alike."""
    others = [other for other in others if other.kind == test.kind]
    if others and test.groups:
        ours = {level: branch for branch, group in enumerate(test.groups) for level in group}
        return f"same grouping in {sum(_groups_alike(ours, other.groups) for other in others)}"
    if not others or trees.wording.named_branches(test) < 2:
        return ""
    others.sort(key=lambda other: other.threshold)
    ends = (trees.wording.threshold(other, short=True) for other in (others[0], others[-1]))
    return " to ".join(dict.fromkeys(ends))


def _groups_alike(ours: dict[Any, int], groups: Sequence[Sequence[Any]]) -> bool:
    """Whether the levels that both splits saw are parted in the same way."""
    pairs = {(ours[level], branch) for branch, group in enumerate(groups) for level in group if level in ours}
    return len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})
