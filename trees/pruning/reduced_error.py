"""Reduced-error pruning (Quinlan 1987): keep only the subtrees that help on rows set aside."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from trees.errors import check_number
from trees.pruning.base import Pruned, Pruner
from trees.pruning.cost_complexity import node_risk

if TYPE_CHECKING:
    from trees.growth.training import Training


@dataclass(frozen=True)
class ReducedError(Pruner):
    """`fraction` of the rows, or of the groups, is set aside; in time order, the latest."""

    fraction: float = 1 / 3
    title = "Reduced-error pruning"

    def __post_init__(self) -> None:
        check_number("fraction", self.fraction, 0.01, 0.99)

    def fit(self, training: Training) -> Pruned:
        place, units = training.order()
        if training.time_ordered:
            aside = place >= max(1, round(units * (1 - self.fraction)))
        else:
            aside = np.floor((place + 1) * self.fraction) > np.floor(place * self.fraction)
        grown = training.part(training.rows[~aside], threads=training.threads, final=training.final).grow()
        if not aside.any():
            training.notes.append(
                "There were too few rows or groups to set some aside, so the tree is not pruned."
            )
            return Pruned(grown, grown)
        change = training.loss_changes(grown, training.rows[aside])[0, :-1]
        return Pruned(
            grown.collapse_if_no_worse(change, node_risk(grown, "error") * grown.nodes["weight"][0]), grown
        )
