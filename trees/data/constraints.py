"""Check the user's constraints against a sample's columns and classes, and note them in the sample."""

from collections.abc import Mapping
from difflib import get_close_matches
from numbers import Integral
from typing import Any

import numpy as np

from trees.data.cuts import read_cuts
from trees.data.sample import Sample
from trees.data.schema import Schema
from trees.errors import InputError, Meaningless


def find_column(schema: Schema, key: Any, parameter: str) -> int:
    """The position of a column that is given by name or by position."""
    if str(key) in schema.names:
        return schema.names.index(str(key))
    if isinstance(key, Integral) and 0 <= int(key) < len(schema.names):
        return int(key)
    close = get_close_matches(str(key), schema.names, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"The columns: {', '.join(schema.names[:20])}."
    raise InputError(f"{parameter} names {key!r}, which is not a column. {hint}")


def set_monotonic(sample: Sample, monotonic: Mapping[Any, int]) -> None:
    schema = sample.table.schema
    if sample.n_classes > 2:
        raise Meaningless(
            f"monotonic is for two classes or a number, and the target has {sample.n_classes} classes."
        )
    directions = np.zeros(len(schema.features), np.int8)
    for key, direction in monotonic.items():
        j = find_column(schema, key, "monotonic")
        if schema.features[j].kind == "category" and not schema.features[j].ordered:
            raise InputError(
                f"monotonic names {schema.names[j]!r}, whose levels have no order. Give them one with "
                "dataset.ordered, or as an ordered categorical."
            )
        directions[j] = direction
    if sample.n_classes != 1:
        sample.monotonic = directions


def set_cuts(sample: Sample, cuts: Mapping[Any, Any]) -> None:
    table = sample.table
    for key, given in cuts.items():
        j = find_column(table.schema, key, "cuts")
        sample.cuts[j] = read_cuts(table.schema.features[j], given, table.values[:, j])
    sample.table = table.rounded_up(sample.cuts)
