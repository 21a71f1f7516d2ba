"""What a model, ours or not, says about some rows. Classes are positions in `Data.classes`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import trees
from runner.evaluation.outcomes import Outcomes
from runner.evaluation.problem import Data


def answer(model: Any, data: Data, X: Any) -> tuple[np.ndarray, np.ndarray | None]:
    """The predictions, and the probability of each class if the model gives one."""
    if data.classes is None:
        return np.asarray(model.predict(X), float), None
    own = model.predict_proba(X)
    if isinstance(model, trees.TreeModel) and model.classes_.tolist() == data.labels:
        return model.tree_.decide(own), own
    columns, proba = data.classes.get_indexer(model.classes_), None
    if own is not None:
        proba = np.zeros((len(own), len(data.classes)))
        proba[:, columns] = own
    if isinstance(model, trees.TreeModel):
        return columns[model.tree_.decide(own)], proba
    return data.classes.get_indexer(model.predict(X)), proba


@dataclass(frozen=True)
class Answers:
    rows: np.ndarray
    predicted: np.ndarray
    proba: np.ndarray | None

    @classmethod
    def of(cls, model: Any, data: Data, rows: np.ndarray) -> "Answers":
        X = data.table.take(rows) if isinstance(model, trees.TreeModel) else data.dataset.X.take(rows)
        predicted, proba = answer(model, data, X)
        return cls(rows, predicted.astype(data.y.dtype, copy=False), proba)

    @classmethod
    def guess(cls, data: Data, train: np.ndarray, rows: np.ndarray) -> "Answers":
        """The baseline: the training rows' commonest class, or their mean."""
        y, weight = data.y[train], data.weight_of(train)
        if data.classes is None:
            return cls(rows, np.broadcast_to(np.average(y, weights=weight), len(rows)), None)
        prior = np.bincount(y, weight, len(data.classes)) / weight.sum()
        commonest = np.broadcast_to(prior.argmax(), len(rows))
        return cls(rows, commonest, np.broadcast_to(prior, (len(rows), len(prior))))

    @classmethod
    def joined(cls, parts: list["Answers"]) -> "Answers":
        probas = [part.proba for part in parts if part.proba is not None]
        rows = np.concatenate([part.rows for part in parts])
        predicted = np.concatenate([part.predicted for part in parts])
        return cls(rows, predicted, np.concatenate(probas) if probas else None)

    def outcomes(self, data: Data) -> Outcomes:
        n_classes = 0 if data.classes is None else len(data.classes)
        return Outcomes(
            data.y[self.rows], self.predicted, data.weight_of(self.rows), n_classes, self.proba, data.positive
        )
