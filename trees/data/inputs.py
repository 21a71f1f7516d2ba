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
        is_fold=len(rows) < len(table.values),
    )


def validation_sample(training: Sample, X: Any, y: Any, sample_weight: Any) -> Sample:
    """Rows to judge on, encoded as the training rows are. A class that is not learned is left out."""
    if X is None or y is None:
        raise InputError("Give X_val and y_val together.")
    table = X if isinstance(X, Table) else Table.encoded(X, training.table.schema)
    if not len(table):
        raise InputError("There are no validation rows.")
    if table.schema != training.table.schema:
        raise InputError("X_val is a Table with other columns or levels than X. Give it as a DataFrame.")
    y, weight = targets.one_column(y, "y_val", len(table)), targets.encode_weights(sample_weight, len(table))
    rows, numbers, klass = table.positions(), np.empty(0), np.zeros(len(table), np.uint16)
    if training.classes is None:
        numbers = targets.encode_numbers(y)
    else:
        found = pd.Index(training.classes).get_indexer(y)
        if found.min() < 0 and not training.is_fold:
            raise InputError(
                f"y_val has the class {np.asarray(y)[found < 0].tolist()[0]!r}, which no training row has."
            )
        rows, klass = rows[np.isin(found, training.klass[training.rows])], found.clip(0).astype(np.uint16)
        if not len(rows):
            raise InputError("No validation row has a class that the training rows have.")
    return Sample(
        table=table.whole(),
        rows=rows,
        target=training.target,
        y=_spread(numbers, table),
        klass=_spread(klass, table),
        classes=training.classes,
        sample_weight=_spread(weight, table),
        class_weight=training.class_weight,
        costs=training.costs,
    )


def find_positive(sample: Sample, label: Any, needed_by: str | None) -> int | None:
    """The position of the class of interest. For `needed_by`, which must not guess, it has to be evident."""
    assert sample.classes is not None
    classes = sample.classes.tolist()
    names = list(map(str, classes))
    if label is not None:
        if label in classes or str(label) in names:
            return names.index(str(label)) if str(label) in names else classes.index(label)
        if sample.is_fold and (not needed_by or len(classes) == 1):
            return None
        raise InputError(
            f"positive is {label!r}, which is not a class. The classes are: {', '.join(names[:20])}."
        )
    if len(classes) != 2:
        return None
    evident = targets.evident_positive(classes)
    if evident is not None:
        return evident
    if needed_by:
        raise InputError(
            f"{needed_by} needs to know the positive class. Give positive (in a run, dataset.positive): "
            f"{names[0]} or {names[1]}."
        )
    weight = None if sample.sample_weight is None else sample.sample_weight[sample.rows]
    return targets.default_positive(classes, np.bincount(sample.klass[sample.rows], weight, 2))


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
