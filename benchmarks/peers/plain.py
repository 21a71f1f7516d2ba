"""The script that one would write without gaintree: Hydra, scikit-learn and MLflow, on two cores."""

import json
from pathlib import Path

import hydra
import mlflow
import numpy as np
import pandas as pd
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_validate
from sklearn.tree import DecisionTreeClassifier, export_text

SCORES = ["accuracy", "balanced_accuracy", "f1_macro", "roc_auc", "neg_log_loss"]


@hydra.main(config_path=".", config_name="plain", version_base="1.3")
def main(config: DictConfig) -> None:
    table = pd.read_csv(config.path) if config.path else load_breast_cancer(as_frame=True).frame
    X, y = table.iloc[:, :-1].to_numpy(np.float32), pd.factorize(table.iloc[:, -1])[0]
    folds = StratifiedKFold(config.folds, shuffle=True, random_state=config.seed)
    model = DecisionTreeClassifier(criterion=config.criterion, max_depth=config.max_depth, random_state=0)
    if config.alphas:
        model = GridSearchCV(model, {"ccp_alpha": np.geomspace(1e-4, 0.1, config.alphas)}, cv=folds)
    elif "grid" in config:
        grid = {name: list(values) for name, values in config.grid.items()}
        model = GridSearchCV(model, grid, cv=StratifiedKFold(5, shuffle=True, random_state=config.seed))
    searches = isinstance(model, GridSearchCV)
    scores = cross_validate(model, X, y, cv=folds, scoring=SCORES, n_jobs=2)
    tree = model.set_params(n_jobs=2).fit(X, y).best_estimator_ if searches else model.fit(X, y)
    metrics = {name: scores[f"test_{name}"].mean() for name in SCORES} | {
        "n_leaves": int(tree.get_n_leaves())
    }

    mlflow.set_tracking_uri("sqlite:///plain.db")
    with mlflow.start_run():
        mlflow.log_params({str(key): value for key, value in config.items()})
        mlflow.log_metrics(metrics)
        mlflow.log_text(export_text(tree), "tree.txt")
        mlflow.sklearn.log_model(
            tree, name="model", pip_requirements=["scikit-learn"], serialization_format="cloudpickle"
        )
    folder = Path(HydraConfig.get().runtime.output_dir)
    (folder / "metrics.json").write_text(json.dumps(metrics), encoding="utf-8")


if __name__ == "__main__":
    main()
