"""The loader that MLflow calls for a logged model. It reads model.json; nothing is unpickled."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

import trees
from runner.config.dataset import DatasetConfig
from runner.data.cells import Cells, from_frame
from runner.data.conform import Conformer
from runner.data.layout import unique_names
from runner.data.phrases import some
from runner.tracking.insides import serve_csv_as_text


class LoggedTree:
    def __init__(self, model: Any) -> None:
        self.model = model

    def predict(self, rows: Any, params: dict[str, Any] | None = None) -> np.ndarray:
        """Predictions for a DataFrame, an array or records, read as `runner.predict` reads a file."""
        if isinstance(rows, dict):
            rows = {name: values if np.ndim(values) else [values] for name, values in rows.items()}
        elif isinstance(rows, np.ndarray) and rows.ndim == 1 and rows.dtype == object:
            rows = rows.tolist()
        frame = pd.DataFrame(rows)
        if not len(frame.columns):  # MLflow drops those that the signature does not name
            names = some([feature.name for feature in self.model.tree_.schema.features])
            raise trees.InputError(f"Give a DataFrame or records with the model's column names: {names}.")
        table = from_frame(frame)
        named = any(isinstance(label, str) for label in frame.columns)
        conform = Conformer(self.model, Cells(unique_names(table.column_names), [], named), DatasetConfig())
        X = conform(table)
        for note in conform.notes():
            warnings.warn(note, stacklevel=2)
        return self.model.predict(X)

    def get_raw_model(self) -> Any:
        return self.model


def _load_pyfunc(path: str) -> LoggedTree:
    serve_csv_as_text()
    return LoggedTree(trees.load(path))
