"""One node's calculation: its impurity, and the gain of each column's best split.

The candidates are the search's own. Their figures are worked out again from the rows, by the
textbook formulas, and the text says so wherever that does not give what the search recorded.
"""

import math
from typing import Any

import numpy as np

from trees.data.sample import Sample
from trees.data.table import Table
from trees.errors import InputError
from trees.fitting.settings import Settings
from trees.inspection import wording
from trees.inspection.explain import encoded
from trees.inspection.gain_table import check_node
from trees.inspection.outcomes import outcomes
from trees.inspection.working.impurity import NAMES, Worked, entropy, figure, fraction, gini, impurity
from trees.kernels.records import KNOWN, THRESHOLD, Array
from trees.tree.routing import ends
from trees.tree.split import Test
from trees.tree.tree import Tree


def working(tree: Tree, settings: Settings, sample: Sample, X: Any, node: int = 0) -> str:
    """`sample` is made from X, the rows that the tree was fitted on."""
    check_node(tree, node)
    if not np.array_equal(sample.classes, tree.classes):  # type: ignore[arg-type]
        raise InputError("y does not have the model's classes. Pass the data that the model was fitted on.")
    # Cutting a node and all later ones leaves the earlier ones their numbers.
    above = tree.collapse(np.arange(node, len(tree)))
    if tree.costs is not None:  # during growth, costs weigh the classes, and so the shares of a divided row
        above.nodes["weight"] = above.value @ (sample.growth_class_weight / sample.class_weight)
    row, end, share = ends(above, X)
    place = X.positions()[row] if isinstance(X, Table) else row
    here = (end == node) & np.isin(place, sample.rows)
    if not here.any():
        raise InputError(f"No row reaches node {node}. Pass the data that the model was fitted on.")
    target = (sample.y if tree.classes is None else sample.klass)[place[here]]
    sheet = _Sheet(tree, settings, target, sample.growth_weight[place[here]] * share[here])

    lines = [f"Node {node}: {' AND '.join(wording.rule(tree, node)) or 'all rows'}", *sheet.heading()]
    if (sample.growth_class_weight != 1).any():
        pairs = zip(sample.classes, sample.growth_class_weight, strict=True)  # type: ignore[arg-type]
        weights = ", ".join(f"{wording.plain(label)} {wording.rounded(w)}" for label, w in pairs)
        lines.insert(1, f"Rows are counted with their class's weight: {weights}")
    cells, candidates, agrees = encoded(tree, X)[row[here]], tree.candidates(node), True
    for test in candidates:
        steps, gain = sheet.candidate(test, cells[:, test.column], float(tree.nodes["size"][node]))
        lines += [
            "",
            f"{wording.plain(test.feature.name)}: {wording.describe(test, short=bool(test.groups))}",
        ]
        lines += [f"  {step}" for step in steps]
        agrees &= math.isclose(gain, test.gain, rel_tol=1e-6, abs_tol=1e-8 * sheet.before.value)
    lines += ["", _verdict(tree, node, candidates, settings)]
    if not agrees:
        lines.append(
            "These figures differ from the gain table, because the split was chosen on other rows than "
            "these. Reduced-error pruning sets rows aside, and subtree raising brings a node new ones."
        )
    return "\n".join(lines) + "\n"


class _Sheet:
    """The rows at a node."""

    def __init__(self, tree: Tree, settings: Settings, y: Array, weight: Array) -> None:
        self.tree, self.settings, self.y, self.weight = tree, settings, y, weight
        self.name, self.name_after = NAMES[tree.criterion]
        self.total = float(weight.sum())
        self.held, self.before = self._measure(np.arange(len(y)))

    def _measure(self, members: Array) -> tuple[str, Worked]:
        held, worked = impurity(self.tree, self.y[members], self.weight[members])
        size = wording.rounded(self.weight[members].sum(), 7)
        return f"{size} {'row' if size == '1' else 'rows'}: {held}", worked

    def heading(self) -> list[str]:
        if self.tree.classes is None:
            return [self.held, f"{self.name} = {self.before}"]
        counts = np.bincount(self.y, self.weight)
        return [self.held, f"Entropy = {entropy(counts)}", f"Gini = {gini(counts)}"]

    def candidate(self, test: Test, values: Array, size: float) -> tuple[list[str], float]:
        """The lines of one split, and the impurity it removes."""
        *parts, absent = _partition(test, values)
        own_branch = self.settings.missing == "own_branch"
        sizes = np.array([self.weight[part].sum() for part in [*parts, absent]])
        scored = [(b, part) for b, part in enumerate([*parts, absent] if own_branch else parts) if len(part)]
        if not scored:
            return ["None of these rows has a value that the split lists."], 0.0
        known, lines, terms, after = sum(sizes[b] for b, _ in scored), [], [], 0.0
        for branch, part in scored:
            held, worked = self._measure(part)
            lines += [
                f"{wording.answer(test, branch, short=bool(test.groups))}, {held}",
                f"    {self.name} = {worked}",
            ]
            terms.append(f"{fraction(sizes[branch], known)} * {figure(worked.value)}")
            after += sizes[branch] / known * worked.value
        lines.append(f"{self.name_after} = {Worked(after, ' + '.join(terms))}")

        before, formula = self.before, "{} - {}"
        if len(absent) and not own_branch:
            held, before = self._measure(np.concatenate(parts))
            lines += [f"With a value, {held}", f"    {self.name} = {before}"]
            formula = fraction(known, self.total) + " * ({} - {})"
        removed = known / self.total * (before.value - after)
        removed = removed if removed > 1e-12 * self.before.value else 0.0
        lines.append(f"Gain = {Worked(removed, formula.format(figure(before.value), figure(after)))}")
        gain = removed - test.penalty
        if test.penalty:
            lines.append(_penalty(test, size))
            lines.append(f"Gain less penalty = {Worked(gain, f'{figure(removed)} - {figure(test.penalty)}')}")
        info = entropy(sizes)
        if NAMES[self.tree.criterion][0] == "Entropy" and info.value:
            lines.append(f"Split info = {info}")
            lines.append(
                f"Gain ratio = {Worked(gain / info.value, f'{figure(gain)} / {figure(info.value)}')}"
            )
        return lines, removed


def _partition(test: Test, values: Array) -> list[Array]:
    """The positions of the rows in each branch that a test names, then of those it leaves undecided."""
    count = wording.named_branches(test)
    if test.kind in (THRESHOLD, KNOWN):
        branch = (values > test.threshold) & (test.kind == THRESHOLD)
    else:
        lookup = np.full(len(test.feature.levels) + 1, count)
        for number, group in enumerate(test.groups):
            lookup[[test.feature.position[level] for level in group]] = number
        branch = lookup[np.nan_to_num(values).astype(np.int64)]
    branch = np.where(np.isnan(values), count, branch)
    return np.split(branch.argsort(kind="stable"), np.cumsum(np.bincount(branch, minlength=count + 1))[:-1])


def _penalty(test: Test, size: float) -> str:
    if test.kind == THRESHOLD:
        formula = f"{figure(test.penalty * size)} / {wording.rounded(size, 7)}"
        return f"Penalty = log2(admissible cuts) / rows = {Worked(test.penalty, formula)}"
    return f"Penalty = the gain that so many levels would give by chance = {figure(test.penalty)}"


def _verdict(tree: Tree, node: int, candidates: list[Test], settings: Settings) -> str:
    if tree.is_leaf[node]:
        return f"This node is a leaf. It predicts {outcomes(tree, np.array([node]))[0]}."
    record = tree.nodes[node]
    reason = (
        "which has the highest gain ratio" if tree.criterion == "gain_ratio" else "which has the highest gain"
    )
    if settings.quinlan:
        reason += " among the columns with at least the average gain, less 0.001"
    if settings.effort:
        reason = "which lookahead found to lead to the best subtree"
    elif record["gain_start"] == record["gain_stop"]:
        reason += ". On a table this large, small nodes do not keep the other columns' splits"
    elif len(candidates) > 1:
        reason += ". A tie goes to the first column"
    return f"Chosen: {wording.plain(tree.split(node).test.feature.name)}, {reason}."
