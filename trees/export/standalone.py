"""A decision tree exported by gaintree. It needs nothing but Python 3.9 or later.

`predict(row)` takes a dict from column name to value; None, NaN, NA and NaT are missing.
`predict_proba(row)` gives a classifier's probability for each class, and `apply(row)` the number of
the node at which the row, or the largest share of it, ends.
"""

from __future__ import annotations

from datetime import datetime, timedelta
from math import inf
from typing import Any

# What a split does with a row that none of its tests decides, unless it names a branch.
STOP = -1  # answer at this node
SPREAD = -2  # follow every branch, each with its share of the row

# The tree itself fills these in at the end of the file.
COLUMNS: dict = {}  # name: "number", "date" or "category"
CLASSES: list | None = None  # None for regression
COSTS: list | None = None  # [true class][predicted class], scaled to at most 1
CUT_OFF: tuple | None = None  # (the positive class's index, the least probability at which it is predicted)
TOLERANCE = 0.0  # classes whose scores are this close tie, and the first of them wins
SPLITS: dict = {}  # node: (tests, branch if missing, branch if unseen, first child, each branch's share)
ANSWERS: dict = {}  # node: {class index: probability}, or {0: number} for regression
FORMULAS: dict = {}  # node: (intercept, [(column, coefficient, low, high, fill, levels)], low, high)


def predict(row: dict) -> Any:
    scores = _estimate(row)
    if CLASSES is None:
        return scores[0]
    if CUT_OFF is not None:
        positive, least = CUT_OFF
        return CLASSES[positive if scores[positive] >= least - TOLERANCE else 1 - positive]
    if COSTS is not None:
        scores = [-sum(p * COSTS[true][k] for true, p in enumerate(scores)) for k in range(len(scores))]
    enough = max(scores) - TOLERANCE
    return next(CLASSES[k] for k, score in enumerate(scores) if score >= enough)


def predict_proba(row: dict) -> dict:
    if CLASSES is None:
        raise TypeError("A regression tree has no class probabilities.")
    return {CLASSES[k]: p for k, p in enumerate(_estimate(row))}


def apply(row: dict) -> int:
    ends = _ends(_values(row))
    return max(ends, key=ends.__getitem__)


def _values(row: dict) -> dict:
    return {name: _read(row[name], kind) for name, kind in COLUMNS.items()}


def _estimate(row: dict) -> list:
    values = _values(row)
    total = [0.0] * (1 if CLASSES is None else len(CLASSES))
    for node, share in _ends(values).items():
        answers = {0: _formula(values, *FORMULAS[node])} if FORMULAS else ANSWERS[node]
        for k, answer in answers.items():
            total[k] += share * answer
    return total


def _ends(values: dict) -> dict:
    """The share of a row that ends at each node, from left to right."""
    ends, pending = {}, [(0, 1.0)]
    while pending:
        node, share = pending.pop()
        branch = STOP
        if node in SPLITS:
            tests, missing, unseen, first, shares = SPLITS[node]
            branch = _branch(tests, values, missing if values[tests[0][0]] is None else unseen)
        if branch == STOP:
            ends[node] = share
        elif branch == SPREAD:
            pending += reversed([(first + b, share * part) for b, part in enumerate(shares)])
        else:
            pending.append((first + branch, share))
    return ends


def _formula(values: dict, total: float, terms: list, least: float, most: float) -> float:
    for name, coefficient, low, high, fill, levels in terms:
        value = values[name]
        if levels:
            total += coefficient * (value in levels)
        else:
            total += coefficient * min(max(fill if value is None else value, low), high)
    return min(max(total, least), most)


def _branch(tests: tuple, values: dict, otherwise: int) -> int:
    """The first test that can decide names the branch. Those after the first are surrogates."""
    for name, question, operand in tests:
        value = values[name]
        if value is None:
            continue
        if question == "<=":
            return 0 if value <= operand else 1
        if question == ">":
            return 0 if value > operand else 1
        if question == "known":
            return 0
        if value in operand:
            return operand[value]
    return otherwise


def _read(value: Any, kind: str) -> Any:
    """None for a missing value, and seconds since 1970 (UTC) for a date."""
    if value is None or type(value).__name__ == "NAType" or value != value:
        return None
    if kind == "category":
        value = value.item() if hasattr(value, "item") else value
        is_plain = isinstance(value, (str, int, float)) and value not in (inf, -inf)
        return value if is_plain else str(value)
    if kind == "number":
        return float(value)
    if not isinstance(value, datetime):
        value = value.astype("datetime64[us]") if hasattr(value, "astype") else value
        value = datetime.fromisoformat(str(value))
    since = value.replace(tzinfo=None) - (value.utcoffset() or timedelta()) - datetime(1970, 1, 1)
    return float(since // timedelta(microseconds=1)) / 1e6
