"""The public tables, their fixed folds, the peers' stored scores, and ours by the same measures."""

import json
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import trees


class Public(NamedTuple):
    name: str
    X: pd.DataFrame
    y: np.ndarray
    fold: np.ndarray
    classes: bool


def public_tables(folder: Path, only: Collection[str] = ()) -> Iterator[Public]:
    for name, about in json.loads((folder / "index.json").read_text(encoding="utf-8")).items():
        if name.startswith("weather") or (only and name not in only):
            continue
        text = dict.fromkeys(about["categorical"], "str")
        X = pd.read_csv(folder / f"{name}.csv", dtype=text, keep_default_na=False, na_values=[""])
        y, classes = X.pop(about["target"]), about["task"] == "classification"
        fold = np.loadtxt(folder / "folds" / f"{name}.txt", dtype=int)
        yield Public(name, X, pd.factorize(y, sort=True)[0] if classes else y.to_numpy(), fold, classes)


def peer_scores(folder: Path) -> pd.DataFrame:
    """The stored means over folds, indexed by learner and table."""
    stored = pd.read_csv(folder / "reference" / "cv.csv")
    if "score" in stored:  # the classic tables keep accuracy and RMSE in one column
        stored = stored.rename(columns={"system": "learner", "dataset": "table", "score": "accuracy"})
        stored["rmse"] = stored["accuracy"]
        stored["learner"] = stored["learner"].replace("rpart_min", "rpart")
    return stored.set_index(["learner", "table"]).sort_index()


def class_scores(actual: np.ndarray, predicted: np.ndarray, proba: np.ndarray) -> dict[str, float]:
    """AUC is the mean over the classes that the rows hold, each against the rest; Brier is their sum."""
    is_class = actual[:, None] == np.arange(proba.shape[1])
    mixed = [k for k in range(proba.shape[1]) if 0 < is_class[:, k].sum() < len(actual)]
    return {
        "accuracy": np.mean(predicted == actual),
        "roc_auc": np.mean([roc_auc_score(is_class[:, k], proba[:, k]) for k in mixed] or np.nan),
        "log_loss": -np.log(proba[is_class].clip(1e-15)).mean(),
        "brier": ((proba - is_class) ** 2).sum(axis=1).mean(),
    }


def cross_validate(data: Public, algorithm: str, **params: Any) -> pd.Series:
    """The mean over the folds of each score, of the tree's size, and of a fit's CPU seconds."""
    estimator = getattr(trees, algorithm + ("Classifier" if data.classes else "Regressor"))
    table, found = trees.Table(data.X), []
    for fold in np.unique(data.fold):
        test, start = data.fold == fold, time.process_time()
        model = estimator(**params).fit(table.take(~test), data.y[~test])
        row = {"seconds": time.process_time() - start, "leaves": model.get_n_leaves()}
        if hasattr(model, "n_terms_"):
            row["terms"] = model.n_terms_
        predicted, actual = model.predict(table.take(test)), data.y[test]
        if data.classes:
            proba = np.zeros((len(actual), data.y.max() + 1))
            proba[:, model.classes_] = model.predict_proba(table.take(test))
            row |= class_scores(actual, predicted, proba)
        else:
            row["rmse"] = np.mean((predicted - actual) ** 2) ** 0.5
        found.append(row)
    return pd.DataFrame(found).mean()
