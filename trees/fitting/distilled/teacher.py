"""Fit a teacher on a sample, and ask it about rows."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from trees.data.sample import Sample
from trees.data.schema import Feature
from trees.data.table import Table
from trees.errors import InputError
from trees.fitting.distilled.ensemble import Ensemble, EnsembleClassifier, EnsembleRegressor
from trees.fitting.distilled.numbers import Numbers
from trees.kernels.records import Array


class GivenTable(Table):
    """A Table that keeps a DataFrame as it was given, since a user's teacher may rely on its types."""

    def __init__(self, X: Any, *options: Any) -> None:
        super().__init__(X, *options)
        self.given = X if isinstance(X, pd.DataFrame) else None


def as_given(table: Table) -> Any:
    """A Table's rows as a DataFrame, or as an array if they are unnamed numbers."""
    rows, schema = table.positions(), table.schema
    if isinstance(table, GivenTable) and table.given is not None:
        return table.given.iloc[rows]
    if schema.numeric and not schema.named:
        return table.values[rows]
    frame = pd.DataFrame({j: _decode(f, table.values[rows, j]) for j, f in enumerate(schema.features)})
    return frame.set_axis(schema.names, axis=1) if schema.named else frame


def _decode(feature: Feature, column: Array) -> Any:
    if feature.kind == "category":
        codes = np.nan_to_num(column, nan=-1).astype(np.int64)
        return pd.Categorical.from_codes(codes, pd.Index(feature.levels), ordered=feature.ordered)
    return (np.rint(column * 1e6)).astype("M8[us]") if feature.kind == "date" else column


def fit_teacher(teacher: Any, sample: Sample, seed: int, threads: int, notes: list[str]) -> Any:
    """Fit a copy of the teacher on the sample's rows alone. Class weights and costs are left to the tree."""
    rows = sample.rows
    y = sample.y[rows] if sample.classes is None else sample.classes[sample.klass[rows]]
    weight = None if sample.sample_weight is None else sample.sample_weight[rows]
    if teacher is None:
        kind = EnsembleRegressor if sample.classes is None else EnsembleClassifier
        groups = None if sample.groups is None else sample.groups[rows]
        return kind(n_jobs=threads, random_state=seed).fit(sample.X, y, weight, groups, sample.time_ordered)
    teacher, X = clone(teacher), as_given(sample.X)
    if isinstance(teacher, FrozenEstimator):
        return teacher.fit(X, y)
    unseeded = [
        key for key, value in teacher.get_params().items() if key.endswith("random_state") and value is None
    ]
    teacher.set_params(**dict.fromkeys(unseeded, seed))
    if weight is not None and _weight_key(teacher) is None:
        notes.append("The teacher takes no weights, so its rows were drawn in proportion to them.")
        drawn = np.random.default_rng(seed).choice(len(rows), len(rows), p=weight / weight.sum())
        X, y, weight = X.take(drawn, axis=0), y[drawn], None

    attempts = [clone(teacher)]  # only by trying can one tell whether it reads text, dates and gaps
    if not sample.table.schema.numeric or np.isnan(sample.table.values[rows]).any():
        attempts.append(Pipeline([("numbers", Numbers(sample.table.schema)), ("teacher", teacher)]))
    errors = []
    for attempt in attempts:
        try:
            return attempt.fit(X, y, **({} if weight is None else {_weight_key(attempt): weight}))
        except (ValueError, TypeError) as error:
            errors.append(error)
    reasons = " With the table as numbers: ".join(dict.fromkeys(map(str, errors)))
    raise InputError(f"The teacher could not be fitted: {reasons}") from errors[0]


def _weight_key(estimator: Any) -> Any:
    """The keyword by which an estimator's `fit` takes weights, or None."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return _weight_key(last) and f"{name}__{_weight_key(last)}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def readable(teacher: Any, X: Any) -> Any:
    """X in a form that the teacher reads."""
    return as_given(X) if isinstance(X, Table) and not isinstance(teacher, Ensemble) else X


def mix_cells(real: Any, source: Array) -> Any:
    """Rows in the form of `real`, whose cell (i, j) is that of row source[i, j] there."""
    if isinstance(real, Table):
        return Table.from_values(
            real.schema, np.take_along_axis(real.values, real.positions()[source], axis=0), 1
        )
    if not isinstance(real, pd.DataFrame):
        return np.take_along_axis(real, source, axis=0)
    columns = [real.iloc[source[:, j], j].reset_index(drop=True) for j in range(real.shape[1])]
    return pd.concat(columns, axis=1).set_axis(real.columns, axis=1)


def ask(teacher: Any, X: Any, classes: Array | None) -> Array:
    """The teacher's probability of each of `classes`, or its numbers as one column."""
    if classes is None:
        answers = np.asarray(teacher.predict(X), float).reshape(len(X), 1)
        if not np.isfinite(answers).all():
            raise InputError("The teacher predicted NaN or infinity, which a tree cannot learn from.")
        return answers
    answers = np.zeros((len(X), len(classes)))
    if hasattr(teacher, "predict_proba"):
        answers[:, _positions(teacher.classes_, classes)] = teacher.predict_proba(X)
    else:
        answers[np.arange(len(X)), _positions(teacher.predict(X), classes)] = 1
    if not np.allclose(answers.sum(axis=1), 1, atol=1e-3):
        raise InputError("The teacher's probabilities do not add up to 1, so a tree cannot learn from them.")
    return answers


def _positions(labels: Any, classes: Array) -> Array:
    labels = np.ravel(labels)
    place = pd.Index(classes).get_indexer(labels)
    if (place < 0).any():
        raise InputError(
            f"The teacher has the class {labels[place < 0].tolist()[0]!r}, which y lacks. "
            "It must be a classifier, and y must hold all its classes, labelled alike."
        )
    return place
