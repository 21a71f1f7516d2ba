"""The one place where numbers, splits, branches, rules and formulas become words.

Wording is exact unless `short` is set. Then a long list of levels is cut, surrogates are not spelt out, and
a long threshold is rounded down, but only so far that it still parts the node's training rows alike.
"""

from trees.inspection.wording.branches import Branches, Strays
from trees.inspection.wording.conditions import Conditions, rule, stopping
from trees.inspection.wording.formulas import formula, formula_limits, formula_parts
from trees.inspection.wording.splits import (
    answer,
    column_names,
    describe,
    describe_all,
    last_level,
    named_branches,
    relation,
    threshold,
)
from trees.inspection.wording.values import (
    amount,
    clip,
    date,
    level_set,
    moment,
    number,
    percent,
    plain,
    rounded,
    rows,
    shorten,
)

__all__ = [
    "Branches", "Conditions", "Strays", "amount", "answer", "clip", "column_names", "date", "describe",
    "describe_all", "formula", "formula_limits", "formula_parts", "last_level", "level_set", "moment",
    "named_branches", "number", "percent", "plain", "relation", "rounded", "rows", "rule", "shorten",
    "stopping", "threshold",
]  # fmt: skip
