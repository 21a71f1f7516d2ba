"""Calculations written out with their numbers, for a reader who checks them by hand."""

from trees.working.node import working
from trees.working.pruning import pruning_working

__all__ = ["pruning_working", "working"]
