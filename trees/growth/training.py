"""A training set: some rows of a table with their targets, and all that is needed to grow on them."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from trees.data.table import Table
from trees.errors import MAX_CLASS_CELLS, InputError, check_limit
from trees.fitting.settings import Settings
from trees.growth.grow import CRITERIA, grow
from trees.growth.lookahead.plan import look_ahead
from trees.kernels.descent import loss_changes
from trees.kernels.records import Array
from trees.pruning.base import Pruned
from trees.tree.routing import ends
from trees.tree.tree import Tree

_NO_COSTS = np.empty((0, 0))


@dataclass
class Training:
    """Arrays with an entry for each row cover the whole table; `rows` picks the training rows."""

    settings: Settings
    table: Table
    rows: Array
    target: str
    y: Array  # empty for classification
    klass: Array  # zeros for regression
    classes: Array | None
    sample_weight: Array | None
    class_weight: Array
    costs: Array | None
    groups: Array | None
    time_ordered: bool
    seed: Any
    threads: int
    single_use: bool = False  # nothing else will grow from the table, so its lists need no copy
    final: bool = True  # the tree is for people, so its gain tables are kept
    alpha: float = 0.0  # the price of a leaf that a lookahead search aims at
    notes: list[str] = field(default_factory=list)

    @property
    def n_classes(self) -> int:
        return 0 if self.classes is None else len(self.classes)

    @property
    def size(self) -> float:
        return float(len(self.rows) if self.sample_weight is None else self.sample_weight[self.rows].sum())

    @cached_property
    def most_levels(self) -> int:
        check_limit(
            len(self.table.columns.bin_value) * self.n_classes, MAX_CLASS_CELLS, "classes times levels"
        )
        return max(len(feature.levels) for feature in self.table.schema.features)

    @property
    def has_missing(self) -> bool:
        return bool(np.isnan(self.table.values.min()))

    @property
    def weighted(self) -> bool:
        return self.sample_weight is not None or bool((self.growth_class_weight != 1).any())

    @cached_property
    def weight(self) -> Array:
        return self._weigh(self.class_weight)

    @cached_property
    def growth_class_weight(self) -> Array:
        """Splits weigh a class by the cost of mistaking it: the altered priors of Breiman et al."""
        if self.costs is None:
            return self.class_weight
        return self.class_weight * self.costs.sum(axis=1) / self.costs.sum(axis=1).min()

    @property
    def growth_weight(self) -> Array:
        return self.weight if self.costs is None else self._weigh(self.growth_class_weight)

    def _weigh(self, by_class: Array) -> Array:
        weight = by_class.take(self.klass) if (by_class != 1).any() else np.ones(len(self.klass))
        return weight if self.sample_weight is None else weight * self.sample_weight

    @property
    def xlogx(self) -> Array:
        entropy = self.settings.criterion in ("entropy", "gain_ratio") or self.settings.effort
        return _x_log_x(len(self.rows).bit_length() if entropy else 12)

    def grow(self) -> Tree:
        return look_ahead(self) if self.settings.effort else grow(self)

    def fit(self) -> Pruned:
        """Grow and prune as the settings say."""
        if self.settings.pruner is not None:
            return self.settings.pruner.fit(self)
        grown = self.grow()
        return Pruned(grown, grown)

    def part(self, rows: Array, threads: int = 1, final: bool = False) -> "Training":
        """The same task on some of the rows; by default as one of many trials run side by side."""
        return replace(self, rows=rows, single_use=False, threads=threads, final=final, notes=[])

    def loss_changes(self, tree: Tree, rows: Array) -> Array:
        """How the loss on some rows changes as each node becomes a leaf; see the kernel of this name."""
        which, node, share = ends(tree, self.table.take(rows), 1)
        rows, out = rows[which], np.zeros((2, len(tree) + 1))
        y = self.y[rows] if self.classes is None else self.klass[rows].astype(float)
        costs = _NO_COSTS if self.costs is None else self.costs
        prediction, criterion = tree.prediction.astype(float), CRITERIA[tree.criterion]
        loss_changes(tree.parent, prediction, criterion, costs, node, y, self.weight[rows] * share, out)
        return out

    def order(self, repeat: int = 0) -> tuple[Array, int]:
        """Deal the rows, or their groups, into a sequence whose even samples are stratified.

        Return each row's place in it, and its length. Rows in time order keep that order.
        """
        n_rows = len(self.rows)
        if self.time_ordered:
            return np.arange(n_rows), n_rows
        random = self.seed
        if not hasattr(random, "permutation"):
            random = np.random.default_rng(None if random is None else [random, repeat])
        if self.groups is not None:
            _, group, sizes = np.unique(self.groups[self.rows], return_inverse=True, return_counts=True)
            dealt = random.permutation(len(sizes))
            return dealt[sizes[dealt].argsort(kind="stable")].argsort()[group], len(sizes)
        dealt, place = random.permutation(n_rows), np.empty(n_rows, np.int64)
        place[dealt[self.klass[self.rows[dealt]].argsort(kind="stable")]] = np.arange(n_rows)
        return place, n_rows

    def folds(self, wanted: int, repeat: int = 0) -> list[tuple[Array, Array]]:
        """Training and test rows for inner cross-validation. In time order, tests follow their training."""
        place, units = self.order(repeat)
        count = min(wanted, units - self.time_ordered)
        if count < wanted and not repeat:
            what = "groups" if self.groups is not None and not self.time_ordered else "rows"
            outcome = f"used {count} folds, not {wanted}" if units > 1 else "was not possible"
            self.notes.append(f"With {units} {what}, inner cross-validation {outcome}.")
        if self.classes is not None and not repeat:
            lone = self.classes[np.bincount(self.klass[self.rows], minlength=self.n_classes) == 1].tolist()
            if lone:
                which = f"Class {lone[0]!r} has" if len(lone) == 1 else f"{len(lone):,} classes have"
                self.notes.append(f"{which} only one row, so an inner fold cannot both learn and test it.")
        if units < 2:
            if len(self.rows) > 1:
                raise InputError(
                    "Inner cross-validation needs at least two groups. Give more, or a fixed alpha."
                )
            return []
        if self.time_ordered:
            block = place * (count + 1) // units
            return [(self.rows[block <= k], self.rows[block == k + 1]) for k in range(count)]
        fold = place % count
        return [(self.rows[fold != k], self.rows[fold == k]) for k in range(count)]


@cache
def _x_log_x(bits: int) -> Array:
    whole = np.arange(1 << bits, dtype=float)
    return whole * np.log2(whole.clip(1))
