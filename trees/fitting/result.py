"""What fitting gives."""

from dataclasses import dataclass, field
from typing import NamedTuple

from trees.data.sample import Sample
from trees.kernels.records import Array
from trees.pruning.held_out import Decisions
from trees.tree.tree import Tree


class Trial(NamedTuple):
    """A tree made as the final one is, with rows that it has not seen."""

    tree: Tree
    held_out: Sample


class Selection(NamedTuple):
    """How cost-complexity pruning came to its alpha."""

    cost: str  # what alpha is measured in
    loss: str | None = None  # what the held-out rows measured, if they chose it
    on: str | None = None  # inner folds or validation rows


@dataclass
class Fit:
    tree: Tree
    grown: Tree | None = None  # before pruning
    path: dict[str, Array] | None = None  # the columns of the pruning path
    alpha: float | None = None
    selection: Selection | None = None
    decisions: Decisions | None = None  # of a pruner that judges on held-out rows
    trials: list[Trial] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what the fit had to adjust
