"""Some rows of a table with their targets and weights: what a tree is grown or judged on."""

import copy
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from trees.data.cuts import Cuts
from trees.data.table import Table
from trees.errors import MAX_CLASS_CELLS, check_limit
from trees.kernels.records import Array


@dataclass
class Sample:
    """Arrays with an entry for each row cover the whole table; `rows` picks those in the sample."""

    table: Table
    rows: Array
    target: str
    y: Array  # empty for classification
    klass: Array  # each row's position in `classes`; zeros for regression
    classes: Array | None
    sample_weight: Array | None
    class_weight: Array
    costs: Array | None
    groups: Array | None = None
    time_ordered: bool = False
    is_fold: bool = False  # it was given as a part of its table, so it may lack a class or a level
    positive: int | None = None  # the position of the class of interest
    monotonic: Array | None = None  # as in Tree
    cuts: dict[int, Cuts] = field(default_factory=dict)  # by column; the table is rounded up to them
    validation: "Sample | None" = None  # the rows to judge on, in place of inner folds

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Array) -> "Sample":
        """The sample of these rows of the table."""
        other = copy.copy(self)
        other.rows, other.weight = rows, self.weight  # made once, for all the parts
        return other

    @property
    def X(self) -> Table:
        """The rows, in a form that a tree can route."""
        return self.table.take(self.rows)

    @property
    def n_classes(self) -> int:
        return 0 if self.classes is None else len(self.classes)

    @property
    def size(self) -> float:
        """The rows, counted with their sample weights."""
        return float(len(self.rows) if self.sample_weight is None else self.sample_weight[self.rows].sum())

    @property
    def n_cells(self) -> int:
        return len(self.rows) * len(self.table.schema.features)

    @cached_property
    def most_levels(self) -> int:
        check_limit(
            len(self.table.columns.bin_value) * self.n_classes, MAX_CLASS_CELLS, "classes times levels"
        )
        return max(len(feature.levels) for feature in self.table.schema.features)

    @property
    def weighted(self) -> bool:
        return self.sample_weight is not None or _any_but_one(self.growth_class_weight)

    @cached_property
    def weight(self) -> Array:
        """Sample weight times class weight."""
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
        weight = by_class.take(self.klass) if _any_but_one(by_class) else np.ones(len(self.klass))
        return weight if self.sample_weight is None else weight * self.sample_weight


def _any_but_one(weights: Array) -> bool:
    return set(weights.tolist()) != {1.0}
