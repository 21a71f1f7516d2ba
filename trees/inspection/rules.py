"""One rule for each leaf, with the bounds on each column merged."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from trees.data.schema import Level
from trees.errors import check_number
from trees.inspection import strings, wording
from trees.inspection.outcomes import outcomes, own_centres, share_and_probability, speaker
from trees.inspection.strings import Strings
from trees.inspection.text import outline_order
from trees.kernels.records import Array
from trees.tree.tree import Tree

MAX_LISTED = 50  # a larger set of levels is written once, below the rules, rather than in each of them


def to_rules(model: Any, short: bool = False, max_leaves: int | None = None) -> str:
    """A line for each leaf, left to right, or for the `max_leaves` with most rows."""
    tree: Tree = model.tree_
    large: dict[Sequence[Level], int] = {}

    def write_set(levels: Sequence[Level]) -> str:
        if short or len(levels) <= MAX_LISTED:
            return wording.level_set(levels, short)
        return f"SET {large.setdefault(levels, len(large) + 1)}"

    order, size = outline_order(tree, len(tree)), tree.nodes["size"]
    leaves = order[tree.is_leaf[order]]
    if max_leaves is not None:
        check_number("max_leaves", max_leaves, 1, whole=True)
        leaves = leaves[np.sort(np.argsort(-size[leaves], kind="stable")[:max_leaves])]
    lines = strings.join(
        *("IF ", wording.Conditions(tree, leaves, short, write_set).premises()),
        *(f" THEN {wording.plain(tree.target)} = ", outcomes(tree, leaves, short)),
        *("  [node ", strings.of(leaves), ", support "),
        strings.each(lambda n: f"{wording.rows(n)} ({wording.percent(n / size[0])}), ", size[leaves]),
        *(_quality(tree, leaves, short), "]\n"),
    )
    notes = []
    if len(leaves) < tree.n_leaves[0]:
        notes.append(f"... {tree.n_leaves[0] - len(leaves):,} leaves with no more rows are not shown")
    if getattr(model.pruner(), "held_out", 0):
        notes.append("Support counts the rows that the tree was grown on, not those that judged its pruning.")
    if large:
        notes += ["", *(f"SET {number} = {wording.level_set(levels)}" for levels, number in large.items())]
    return strings.to_text(lines) + "".join(f"{note}\n" for note in notes)


def _quality(tree: Tree, leaves: Array, short: bool) -> Strings:
    if tree.classes is not None:
        share, probability = share_and_probability(tree, leaves, tree.prediction[leaves])
        return strings.join("confidence ", share, strings.after(", ", probability))
    # The impurity is the error of the leaf's own mean or median. If it predicts another, it is only a spread.
    impurity, centres = tree.nodes["impurity"][leaves], own_centres(tree, leaves, speaker(tree))
    if tree.criterion == "squared_error":
        impurity = np.sqrt(impurity.clip(0))
    names = {"squared_error": ("rmse", "sd"), "absolute_error": ("mae", "mean deviation")}
    error, spread = names.get(tree.criterion, (f"{tree.criterion} impurity",) * 2)
    parts = [
        strings.where(strings.differ(centres, ""), strings.join(centres, f", {spread} "), f"{error} "),
        strings.each(lambda value: wording.rounded(value, 4), impurity),
        "" if tree.taught is None else "; the teacher's estimate",
    ]
    if tree.formulas is not None and not short:
        parts.append(
            strings.after("; ", strings.each(lambda node: wording.formula_limits(tree, node), leaves))
        )
    return strings.join(*parts)
