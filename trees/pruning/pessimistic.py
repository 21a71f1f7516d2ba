"""Pessimistic pruning (Quinlan 1987): charge half an error for each leaf, from the root down."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from trees.pruning.base import Pruned, Pruner

if TYPE_CHECKING:
    from trees.growth.training import Training


@dataclass(frozen=True)
class Pessimistic(Pruner):
    """A subtree stays only if its corrected errors beat a leaf's by more than one standard error."""

    title = "Pessimistic pruning"
    counts_errors = True

    def fit(self, training: Training) -> Pruned:
        grown = training.grow()
        weight = grown.nodes["weight"]
        as_leaf = weight - grown.value.max(axis=1) + 0.5
        as_subtree = grown.leaf_sum(as_leaf)
        standard_error = np.sqrt((as_subtree * (weight - as_subtree) / weight).clip(0))
        return Pruned(grown.collapse(as_leaf <= (as_subtree + standard_error) * (1 + 1e-10)), grown)
