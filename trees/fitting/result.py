"""What fitting gives."""

from dataclasses import dataclass, field
from typing import NamedTuple

from trees.data.sample import Sample
from trees.kernels.records import Array
from trees.tree.tree import Tree


class Trial(NamedTuple):
    """A tree made as the final one is, with rows that it has not seen."""

    tree: Tree
    held_out: Sample


@dataclass
class Fit:
    tree: Tree
    grown: Tree | None = None  # before pruning
    path: dict[str, Array] | None = None  # the columns of the pruning path
    alpha: float | None = None
    trials: list[Trial] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what the fit had to adjust
