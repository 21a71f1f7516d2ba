"""Calculations written out with their numbers, for a reader who checks them by hand."""

from trees.inspection.working.node import working
from trees.inspection.working.pruning import pruning_working

__all__ = ["pruning_working", "working"]
