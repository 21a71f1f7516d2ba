"""The rows at a node, and the calculation of one split on them."""

from dataclasses import replace

import numpy as np

from trees.data.table import Table
from trees.fitting.settings import Settings
from trees.inspection import wording
from trees.inspection.working.impurity import Worked, entropy, figure, fraction, gini, impurity
from trees.kernels.criteria import ENTROPY
from trees.kernels.records import NODE, STOP, THRESHOLD, Array
from trees.tree.routing import decision_path
from trees.tree.split import Test
from trees.tree.tree import Tree


class Sheet:
    """`y` holds each row's class index or number, `weight` its weight in splits, `size` that in limits."""

    def __init__(
        self, tree: Tree, settings: Settings, rows: Table, y: Array, weight: Array, size: Array
    ) -> None:
        self.tree, self.settings, self.rows = tree, settings, rows
        self.y, self.weight, self.size = y, weight, size
        self.is_entropy, self.name = settings.criterion.formula == ENTROPY, settings.criterion.title
        self.name_after = "Conditional entropy" if self.is_entropy else f"{self.name} after the split"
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

    def partition(self, test: Test, record: Array) -> Array:
        """Each row's branch, in a tree of this one split. Rows that it leaves undecided get a further one."""
        count = wording.named_branches(test)
        nodes = np.zeros(count + 2, NODE)
        nodes["missing"] = nodes["unseen"] = STOP
        root = nodes[0]
        root["first_child"], root["n_children"], root["test_stop"] = 1, count + 1, 1
        root["missing"], root["unseen"] = test.missing if test.missing >= 0 else count, count
        return decision_path(replace(self.tree, nodes=nodes, tests=record), self.rows).child - 1

    def candidate(self, test: Test, branch_of: Array) -> tuple[list[str], float]:
        """The lines of one split, and the impurity it removes."""
        count = wording.named_branches(test)
        edges = np.cumsum(np.bincount(branch_of, minlength=count + 1))[:-1]
        parts = np.split(branch_of.argsort(kind="stable"), edges)
        sizes = np.array([self.weight[part].sum() for part in parts])
        set_aside = len(parts[-1]) and test.missing != count and self.settings.missing != "own_branch"
        scored = [(b, part) for b, part in enumerate(parts[:-1] if set_aside else parts) if len(part)]
        if not scored:
            return ["None of these rows has a value that the split lists."], 0.0
        known, lines, terms, after = sum(sizes[b] for b, _ in scored), [], [], 0.0
        for branch, part in scored:
            held, worked = self._measure(part)
            answer = wording.answer(test, branch, short=bool(test.groups))
            lines.append(f"{answer}{' or missing' if branch == test.missing < count else ''}, {held}")
            lines.append(f"    {self.name} = {worked}")
            terms.append(f"{fraction(sizes[branch], known)} * {figure(worked.value)}")
            after += sizes[branch] / known * worked.value
        lines.append(f"{self.name_after} = {Worked(after, ' + '.join(terms))}")

        before, formula = self.before, "{} - {}"
        if set_aside:
            held, before = self._measure(np.concatenate(parts[:-1]))
            lines += [f"With a value, {held}", f"    {self.name} = {before}"]
            formula = fraction(known, self.total) + " * ({} - {})"
        removed = known / self.total * (before.value - after)
        removed = removed if removed > 1e-12 * self.before.value else 0.0
        lines.append(f"Gain = {Worked(removed, formula.format(figure(before.value), figure(after)))}")
        gain = removed - test.penalty
        if test.penalty:
            lines.append(self._penalty(test))
            lines.append(f"Gain less penalty = {Worked(gain, f'{figure(removed)} - {figure(test.penalty)}')}")
        info = entropy(sizes)
        if self.is_entropy and info.value:
            lines.append(f"Split info = {info}")
            lines.append(
                f"Gain ratio = {Worked(gain / info.value, f'{figure(gain)} / {figure(info.value)}')}"
            )
        return lines, removed

    def _penalty(self, test: Test) -> str:
        if test.kind == THRESHOLD or test.feature.ordered:
            size = self.size.sum()
            formula = f"{figure(test.penalty * size)} / {wording.rounded(size, 7)}"
            return f"Penalty = log2(admissible cuts) / rows = {Worked(test.penalty, formula)}"
        return f"Penalty = the gain that so many levels would give by chance = {figure(test.penalty)}"
