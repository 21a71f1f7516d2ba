"""Check and encode what `fit` is given besides X: the target, weights and costs."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import DataConversionWarning

from trees.errors import MAX_CLASS_CELLS, MAX_CLASSES, InputError, check_limit
from trees.kernels.records import Array

LARGEST = 1e75  # a target's fourth power must stay finite


def one_column(values: Any, name: str, n_rows: int) -> Any:
    """A Series as it is; anything else as a one-dimensional array."""
    if values is None:
        raise InputError(f"fit requires {name} to be passed, but the target {name} is None.")
    if not isinstance(values, pd.Series):
        given, values = values, np.asarray(values)
        if isinstance(given, list) and values.dtype.kind == "U" and pd.isna(given).any():
            values = np.array(given, object)  # NumPy has spelt the NaN out as a word
        if name == "y" and values.shape[1:] == (1,):
            warnings.warn(
                "A column-vector y was passed when a 1d array was expected.", DataConversionWarning, 2
            )
            values = values[:, 0]
    if values.shape != (n_rows,):
        raise InputError(
            f"{name} must have one value for each of X's {n_rows} rows, but its shape is {values.shape}."
        )
    if values.dtype.kind == "c":
        raise InputError(f"Complex data not supported, in {name}.")
    return values


def encode_classes(y: Any) -> tuple[Array, Array]:
    """The sorted classes, and each row's position among them."""
    if y.dtype.kind in "iu" and isinstance(y.dtype, np.dtype):
        numbers = np.asarray(y)
        if numbers.min() >= 0 and numbers.max() < MAX_CLASSES:
            numbers = numbers.astype(np.intp, copy=False)
            present = np.bincount(numbers).nonzero()[0]
            position = np.empty(present[-1] + 1, np.uint16)
            position[present] = np.arange(len(present))
            return present.astype(y.dtype), position.take(numbers)
    codes, found = pd.factorize(y)
    if codes.min() < 0:
        raise InputError(f"y is missing (NaN) in {np.count_nonzero(codes < 0)} rows. Leave them out.")
    found = np.asarray(found)
    if found.dtype == object and pd.api.types.infer_dtype(found) != "string":
        found = np.asarray(pd.Series(found).infer_objects())
        if found.dtype == object:
            raise InputError("Unknown label type: the classes in y must be all text or all numbers.")
    if found.dtype.kind == "f" and not (np.isfinite(found).all() and (found == found.round()).all()):
        raise InputError("Unknown label type: y is continuous. Use a regressor, or give the classes as text.")
    if found.dtype.kind not in "biufOU":
        raise InputError(f"Unknown label type: {found.dtype}. Give the classes as text or numbers.")
    check_limit(
        len(found),
        MAX_CLASSES,
        "classes",
        "Is the target an identifier, or a number to predict by regression?",
    )
    order = found.argsort()
    return found[order], order.argsort().astype(np.uint16).take(codes)


def encode_numbers(y: Any) -> Array:
    if y.dtype.kind in "mM":
        raise InputError(f"y must be numeric, not {y.dtype}. Turn it into a number of days or seconds.")
    numbers = _floats(y, "y")
    if not np.abs(numbers).max() <= LARGEST:
        raise InputError(
            f"y holds NaN, infinity or a number beyond {LARGEST:g}. Leave those rows out, or rescale."
        )
    return numbers


def check_counts(y: Array) -> None:
    if y.min() < 0 or y.max() == 0:
        raise InputError("The poisson criterion needs a target that is never negative and not always zero.")


def check_spread(y: Array) -> None:
    """Absolute error sums distances, so one that dwarfs the rest would round their gains away."""
    distance = np.abs(y - np.median(y))
    if distance.any() and distance.max() > 1e9 * np.median(distance[distance > 0]):
        raise InputError(
            f"The target {y[distance.argmax()]:g} is a billion times further from the median than is usual, "
            "so absolute_error cannot tell the others' errors apart. Correct it, or leave its row out."
        )


def evident_positive(classes: Sequence[Any]) -> int | None:
    """The position of 1 or true, if the labels are such."""
    words = [str(label).lower().removesuffix(".0") for label in classes]
    for pair in (("0", "1"), ("-1", "1"), ("false", "true")):
        if sorted(words) == list(pair):
            return words.index(pair[1])
    return None


def default_positive(classes: Sequence[Any], counts: Array) -> int | None:
    """The position of the class of interest among two: 1 or true, else the rarer, else the later."""
    if len(classes) != 2:
        return None
    evident = evident_positive(classes)
    return int(counts[1] <= counts[0]) if evident is None else evident


def encode_weights(sample_weight: Any, n_rows: int) -> Array | None:
    """Weights count as rows, but those that average below 1 are scaled up to that. None if all are 1."""
    if sample_weight is None:
        return None
    weight = _floats(one_column(sample_weight, "sample_weight", n_rows), "sample_weight")
    if not (weight.min() >= 0 and weight.max() <= LARGEST):
        raise InputError("sample_weight must be finite and not negative.")
    positive = weight[weight > 0]
    if not len(positive):
        raise InputError("Every sample_weight is zero, so there is nothing to learn from.")
    mean = positive[0] if positive.min() == positive.max() else positive.mean()
    weight /= min(mean, 1.0)
    return None if (weight == 1).all() else weight


def class_weights(class_weight: Any, classes: Array, klass: Array, weight: Array | None) -> Array:
    check_limit(len(classes) * len(klass), MAX_CLASS_CELLS, "classes times rows")
    if class_weight is None:
        return np.ones(len(classes))
    if not isinstance(class_weight, Mapping):
        totals = np.bincount(klass, weight, len(classes))
        return totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, totals.sum())
    names = [str(label) for label in classes.tolist()]
    given = {str(label): value for label, value in class_weight.items()}
    unknown = [label for label in class_weight if label not in classes.tolist() and str(label) not in names]
    result = [class_weight.get(label, given.get(str(label))) for label in classes.tolist()]
    if unknown and None in result:
        raise InputError(
            f"class_weight names {unknown[0]!r}, which is not a class. The classes are: {', '.join(names)}. "
            "If it is only absent from these rows, give a weight for every class."
        )
    weights = _floats([1.0 if value is None else value for value in result], "class_weight")
    if not (weights.min() >= 0 and 0 < weights.max() <= LARGEST):
        raise InputError("class_weight must be finite, not negative, and not all zero.")
    return weights


def encode_costs(cost_matrix: Any, classes: Array) -> Array | None:
    if cost_matrix is None:
        return None
    if isinstance(cost_matrix, pd.DataFrame):
        for label in classes.tolist():
            if label not in cost_matrix.index or label not in cost_matrix.columns:
                raise InputError(f"cost_matrix needs a row and a column labelled {label!r}.")
        cost_matrix = cost_matrix.reindex(index=classes, columns=classes)
    costs, k = _floats(cost_matrix, "cost_matrix"), len(classes)
    if costs.shape != (k, k):
        raise InputError(
            f"cost_matrix must be {k} by {k}, true class by predicted, for the classes {classes.tolist()}."
        )
    if (
        not (costs.min() >= 0 and costs.max() <= LARGEST)
        or costs.diagonal().any()
        or not costs.any(axis=1).all()
    ):
        raise InputError(
            "cost_matrix needs zeros on its diagonal, no negative cost, and a positive one in each row."
        )
    return costs


def _floats(values: Any, name: str) -> Array:
    try:
        return np.array(values, np.float64, order="C")
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} must be numeric: {error}") from None
