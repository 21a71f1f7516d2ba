"""Turn a DataFrame or array into the float64 matrix that the kernels read."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy.sparse import issparse

from trees.data.schema import Feature, Level, Schema
from trees.errors import MAX_CELLS, MAX_COLUMNS, MAX_LEVELS, MAX_ROWS, InputError, check_limit
from trees.kernels.records import Array
from trees.threads import parallel_map

LONG = 10_000  # rows from which columns are encoded on several threads
_NUMBERS = {"floating", "integer", "mixed-integer-float", "decimal", "empty"}
_DATES = {"datetime64", "datetime", "date"}
_SPANS_OF_TIME = {"timedelta64", "timedelta", "period", "time"}


def learn(X: Any, categorical: Iterable[Any] | None, n_jobs: int | None) -> tuple[Schema, Array]:
    """Read the columns' names, kinds and levels from training data, and encode it."""
    X = _as_table(X)
    n_rows, n_columns = X.shape
    if not n_rows or not n_columns:
        empty = "sample(s)" if n_columns else "feature(s)"
        raise InputError(f"Found a table with 0 {empty} (shape={X.shape}) while a minimum of 1 is required.")
    check_limit(n_rows, MAX_ROWS, "rows")
    check_limit(n_columns, MAX_COLUMNS, "columns")
    check_limit(n_rows * n_columns, MAX_CELLS, "cells")
    labels = X.columns.tolist() if isinstance(X, pd.DataFrame) else []
    named = any(isinstance(label, str) for label in labels)
    names = [str(label) if named else f"x{label}" for label in labels]
    if len(set(names)) < n_columns:
        if named:
            raise InputError(f"Two columns are named {Counter(names).most_common(1)[0][0]!r}. Rename one.")
        names = [f"x{j}" for j in range(n_columns)]
    forced = column_positions(categorical, names)
    if not forced and _all_numbers(X):
        values = _matrix(X)
        _check_integers(X, values, names)
        return Schema(tuple(map(Feature, names)), named), values
    columns, values = [column for _, column in pd.DataFrame(X).items()], np.empty(X.shape, order="F")

    def fill(j: int) -> Feature:
        feature, values[:, j] = _learn_column(names[j], columns[j], j in forced)
        return feature

    features = parallel_map(fill, range(n_columns), n_jobs if n_rows > LONG else 1)
    _check_integers(X, values, names)
    return Schema(tuple(features), named), values


def encode(X: Any, schema: Schema, needed: Iterable[int] | None = None) -> Array:
    """Encode new rows as the training rows were. Columns are matched by name where both have names.

    A named column that is not among `needed` may be absent.
    """
    X = _as_table(X)
    features = schema.features
    if isinstance(X, pd.DataFrame) and X.columns.tolist() != schema.names:
        X = _select(X, schema, range(len(features)) if needed is None else needed)
    if X.shape[1] != len(features):
        raise InputError(
            f"X has {X.shape[1]} features, but gaintree is expecting {len(features)} features as input."
        )
    if schema.numeric and _all_numbers(X):
        return _matrix(X)
    values = np.empty(X.shape, order="F")
    for j, (_, column) in enumerate(pd.DataFrame(X).items()):
        values[:, j] = encode_column(features[j], column)
    return values


def _as_table(X: Any) -> Any:
    if isinstance(X, pd.DataFrame):
        return X
    if issparse(X):
        raise InputError(
            "A sparse matrix is not supported. Pass X.toarray(), or the categories without one-hot coding."
        )
    if type(X) is not np.ndarray and hasattr(X, "to_pandas"):
        return X.to_pandas()
    table = np.asarray(X)
    if table.dtype.kind in "US":
        table = np.asarray(X, dtype=object)  # keep the numbers in a mixed list as numbers
    if table.ndim != 2:
        raise InputError(
            f"X must be a table of rows and columns, not {table.ndim}-dimensional. Reshape your data."
        )
    return table


def _all_numbers(X: Any) -> bool:
    if isinstance(X, pd.DataFrame):
        return all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in X.dtypes.to_numpy())
    return bool(X.dtype.kind in "fiu")


def _check_integers(X: Any, values: Array, names: list[str]) -> None:
    """Refuse whole numbers that differ in X, but not in `values`, its float64 form."""
    kinds = [dtype.kind for dtype in X.dtypes] if isinstance(X, pd.DataFrame) else X.dtype.kind * len(names)
    for j in (j for j, kind in enumerate(kinds) if kind in "iu"):
        if max(np.fmax.reduce(values[:, j]), -np.fmin.reduce(values[:, j])) >= 2**53:
            column = pd.DataFrame(X).iloc[:, j]
            if column.nunique() > pd.Series(values[:, j]).nunique():
                raise InputError(
                    f"Column {names[j]!r} holds whole numbers, such as {column.max()}, that are "
                    "too long to tell apart in float64. Subtract the least, or leave the column out."
                )


def _matrix(X: Any) -> Array:
    values = X.to_numpy(np.float64) if isinstance(X, pd.DataFrame) else np.asarray(X, np.float64)
    return values if values.flags.forc and values.flags.aligned else values.copy(order="K")


def column_positions(categorical: Any, names: list[str]) -> set[int]:
    """Resolve names, positions or a mask."""
    wanted: list[Any] = (
        [] if categorical is None else [categorical] if np.isscalar(categorical) else list(categorical)
    )
    if wanted and all(isinstance(item, bool | np.bool_) for item in wanted):
        if len(wanted) != len(names):
            raise InputError(f"categorical_features is a mask of {len(wanted)} for {len(names)} columns.")
        return set(np.flatnonzero(wanted).tolist())
    where: dict[Any, int] = {key: j for j, name in enumerate(names if wanted else ()) for key in (name, j)}
    for item in wanted:
        if item not in where:
            raise InputError(f"categorical_features names {item!r}, which is not a column or a position.")
    return {where[item] for item in wanted}


def _select(X: pd.DataFrame, schema: Schema, needed: Iterable[int]) -> pd.DataFrame:
    if not any(isinstance(label, str) for label in X.columns):  # numbered columns, perhaps reordered
        place = {f"x{label}": j for j, label in enumerate(X.columns)}
        if X.columns.has_duplicates or list(place) == schema.names or not place.keys() >= set(schema.names):
            return X
        return X.iloc[:, [place[name] for name in schema.names]]
    if not schema.named:
        return X
    X = X.set_axis([str(label) for label in X.columns], axis=1)
    X = X.loc[:, X.columns.isin(schema.names)]
    if X.columns.has_duplicates:
        raise InputError(f"Two columns are named {X.columns[X.columns.duplicated()][0]!r}. Rename one.")
    absent = [schema.names[j] for j in needed if schema.names[j] not in X.columns]
    if absent:
        raise InputError(f"The table lacks columns that the tree needs: {', '.join(map(repr, absent))}.")
    return X.reindex(columns=schema.names)


def _learn_column(name: str, column: pd.Series, categorical: bool) -> tuple[Feature, Array]:
    held = infer_dtype(column, skipna=True)
    if held == "complex":
        raise InputError(f"Complex data not supported, in column {name!r}.")
    if not categorical and held in _SPANS_OF_TIME:
        raise InputError(
            f"Column {name!r} holds {column.dtype if column.dtype != object else held}. Turn it into "
            "numbers or dates, such as with .dt.total_seconds(), or list it in categorical_features."
        )
    if not categorical and held in _NUMBERS | _DATES:
        feature = Feature(name, "number" if held in _NUMBERS else "date")
        return feature, encode_column(feature, column)
    codes, found = _factorize(column)
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        feature = Feature(name, "category", tuple(map(_level, column.cat.categories.tolist())), ordered=True)
        check_limit(len(feature.levels), MAX_LEVELS, f"levels in column {name!r}")
        return feature, _recode(feature, codes, found)
    check_limit(len(found), MAX_LEVELS, f"levels in column {name!r}", "Leave it out or group its levels.")
    levels = sorted(set(found), key=lambda level: (isinstance(level, str), level))
    feature = Feature(name, "category", tuple(levels))
    return feature, _recode(feature, codes, found)


def encode_column(feature: Feature, column: pd.Series) -> Array:
    if feature.kind == "category":
        codes, found = _factorize(column)
        texts = {isinstance(level, str) for level in found}
        if texts and feature.levels and not texts & {isinstance(feature.levels[i], str) for i in (0, -1)}:
            raise InputError(
                f"Column {feature.name!r} had levels such as {feature.levels[0]!r} in training, "
                f"but now holds {found[0]!r}. Read it with the same type."
            )
        return _recode(feature, codes, found)
    is_number = column.dtype.kind in "fiub"
    try:
        if feature.kind == "number" and column.dtype.kind not in "mM":
            numbers = column if is_number else pd.to_numeric(column.astype(object))
            return numbers.to_numpy(np.float64, na_value=np.nan)
        if feature.kind == "date" and (not is_number or column.isna().all()):
            moments = (
                pd.to_datetime(column, utc=True, format="ISO8601").dt.tz_localize(None).to_numpy("M8[us]")
            )
            return np.where(np.isnat(moments), np.nan, moments.view(np.int64) / 1e6)
        problem = f"it holds {column.dtype}"
    except (ValueError, TypeError) as error:
        problem = str(error).splitlines()[0]
    raise InputError(f"Column {feature.name!r} must hold {feature.kind}s, as it did in training: {problem}")


def _factorize(column: pd.Series) -> tuple[Array, list[Level]]:
    try:
        codes, found = pd.factorize(column.array)
    except TypeError as error:
        raise TypeError(
            f"Every argument must be a string or a number, but column {column.name!r} holds an {error}"
        ) from None
    return codes, [_level(value) for value in found.tolist()]


def _level(value: Any) -> Level:
    """A level as JSON can hold it. 3.0 is 3, since pandas turns whole numbers into floats beside a blank."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and np.isfinite(value):
        return int(value) if value.is_integer() else value
    return value if isinstance(value, str | int) else str(value)


def _recode(feature: Feature, codes: Array, found: list[Level]) -> Array:
    position = feature.position
    return np.array([*(position.get(level, -1) for level in found), np.nan]).take(codes)
