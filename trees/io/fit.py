"""The result of a fit as JSON values, and back."""

from typing import Any

import numpy as np

from trees.fitting.result import Fit, Selection
from trees.io.arrays import read_tree, require, write_tree
from trees.kernels.records import Array


def write_fit(fitted: Fit) -> dict[str, Any]:
    return {
        "notes": fitted.notes,
        "alpha": fitted.alpha,
        "selection": fitted.selection and fitted.selection._asdict(),
        "path": None if fitted.path is None else {key: _write_column(x) for key, x in fitted.path.items()},
        "tree": write_tree(fitted.tree),
    }


def _write_column(values: Array) -> list:
    return np.where(np.isfinite(values), values.astype(object), None).tolist()  # type: ignore[call-overload]


def read_fit(content: dict[str, Any]) -> Fit:
    tree, path, alpha = read_tree(content["tree"]), content["path"], content["alpha"]
    if path is not None:
        path = {key: np.array(column, float if None in column else None) for key, column in path.items()}
        shapes = {column.shape if column.dtype.kind in "bif" else () for column in path.values()}
        require([len(shape) for shape in shapes] == [1], "the pruning path is not a table of numbers")
    notes = list(map(str, content["notes"]))
    selection = content["selection"] and Selection(**content["selection"])
    require([isinstance(word, str | None) for word in selection or ()], "the selection is not text")
    return Fit(
        tree, path=path, alpha=None if alpha is None else float(alpha), selection=selection, notes=notes
    )
