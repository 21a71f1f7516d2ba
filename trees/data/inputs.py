"""From the arguments of `fit` to a sample."""

from typing import Any

import numpy as np
import pandas as pd

from trees.data import targets
from trees.data.sample import Sample
from trees.data.table import Table
from trees.errors import InputError
from trees.kernels.records import Array


def training_sample(
    table: Table,
    y: Any,
    sample_weight: Any,
    regression: bool,
    class_weight: Any = None,
    cost_matrix: Any = None,
    groups: Any = None,
    time_ordered: bool = False,
) -> Sample:
    """Check and encode the target, weights and groups of a table's rows. Rows of weight 0 are left out."""
    rows = table.positions()
    if table.rows is not None and (not len(rows) or np.bincount(rows).max() > 1):
        raise InputError(
            "A view of a Table must hold at least one row, and none twice. Use sample_weight to repeat."
        )
    y, name = targets.one_column(y, "y", len(rows)), getattr(y, "name", None)
    weight = targets.encode_weights(sample_weight, len(rows))
    classes, costs, by_class = None, None, np.ones(1)
    kept = None if weight is None else weight > 0
    if regression:
        numbers, klass = targets.encode_numbers(y), np.zeros(len(rows), np.uint16)
    else:
        numbers, (classes, klass) = np.empty(0), targets.encode_classes(y)
        by_class = targets.class_weights(class_weight, classes, klass, weight)
        costs = targets.encode_costs(cost_matrix, classes)
        if not by_class.all():
            kept = (by_class[klass] > 0) & (True if kept is None else kept)
            by_class[by_class == 0] = 1.0
    if kept is not None and not kept.any():
        raise InputError("Every row has zero weight, so there is nothing to learn from.")
    if groups is not None:
        groups = pd.factorize(targets.one_column(groups, "groups", len(rows)))[0]
    return Sample(
        table=table if table.rows is None else table.whole(),
        rows=rows if kept is None else rows[kept],
        target="y" if name is None else str(name),
        y=_spread(numbers, table),
        klass=_spread(klass, table),
        classes=classes,
        sample_weight=_spread(weight, table),
        class_weight=by_class,
        costs=costs,
        groups=_spread(groups, table),
        time_ordered=bool(time_ordered),
    )


def _spread(values: Array | None, view: Table) -> Any:
    """Lay what was given for a view's rows over the whole table."""
    if view.rows is None or values is None or not len(values):
        return values
    spread = np.zeros(len(view.values), values.dtype)
    spread[view.rows] = values
    return spread


def keep_row_count(sample: Sample) -> None:
    """Scale the class weights so that the rows weigh as much as without them."""
    weight = None if sample.sample_weight is None else sample.sample_weight[sample.rows]
    sample.class_weight /= sample.class_weight.max()
    sample.class_weight /= np.average(sample.class_weight[sample.klass[sample.rows]], weights=weight)
