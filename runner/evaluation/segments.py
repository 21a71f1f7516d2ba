"""A tree's segments on its training rows, beside the same on later rows."""

from typing import Any

import numpy as np
import pandas as pd

import trees

LARGE_TREE = 10_000  # leaves; nobody reads more, and wording them all takes longer than growing them
WORDED_LEAVES = 1_000  # of a larger tree


def worded_leaves(model: trees.TreeModel) -> int | None:
    """How many leaves the files put into words; None for all."""
    return WORDED_LEAVES if model.get_n_leaves() > LARGE_TREE else None


def segments_of(model: trees.TreeModel, training: tuple[Any, ...], later: Any = None) -> pd.DataFrame:
    """`training` is (X, y, weight), or () for the tree's own counts. `later` has X, y and weight."""
    rows = {} if later is None else {"X_test": later.X, "y_test": later.y, "test_weight": later.weight}
    options: dict[str, Any] = rows | {"max_rules": worded_leaves(model)}
    table = model.segments(*training, **options)
    if later is not None:
        rate = table["test_rate"]
        slack = 1e-12 * np.abs(rate)  # for rounding, where a leaf's targets are all equal
        table["test_outside"] = (rate < table["rate_low"] - slack) | (rate > table["rate_high"] + slack)
    return table
