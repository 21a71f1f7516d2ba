"""Write this folder's models and their answers. Run it with the release that wrote version 1, be98fa3."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import trees

FOLDER = Path(__file__).parent
MODELS = {
    "id3_pre": ("ID3Classifier", {"prune": "pre", "max_depth": 3}),
    "c45": ("C45Classifier", {"class_weight": {"bad": 3, "good": 1}, "max_depth": 3}),
    "c45_textbook": ("C45Classifier", {"variant": "textbook", "max_depth": 2}),
    "cart": ("CARTClassifier", {"shrinkage": "cv", "class_weight": "balanced", "max_depth": 3}),
    "cart_costs": (
        "CARTClassifier",
        {"cost_matrix": [[0, 4], [1, 0]], "surrogates": "always", "max_depth": 3},
    ),
    "cart_regressor": ("CARTRegressor", {"shrinkage": 5.0, "max_depth": 3}),
    "lookahead": ("LookaheadClassifier", {"max_depth": 2}),
    "lookahead_regressor": ("LookaheadRegressor", {"max_leaf_nodes": 4}),
}


def table(seed, n, estimator):
    """Made-up loans, with gaps. RandomState gives the same numbers in every NumPy."""
    random = np.random.RandomState(seed)
    debt, region = random.rand(n).round(2), random.choice(["北", "south", "east"], n)
    X = pd.DataFrame({"debt": debt, "income": (3 - 2 * debt + random.rand(n)).round(1), "region": region})
    risk = debt + 0.4 * (region == "east") + 0.2 * random.randn(n)
    y = risk.round(2) if estimator.endswith("Regressor") else np.where(risk > 0.8, "bad", "good")
    return X.mask(random.rand(n, 3) < 0.15), y


def answers(model):
    X = table(1, 16, "")[0].replace({"region": {"south": "unseen"}})
    found = {"predict": model.predict(X).tolist(), "apply": model.apply(X).tolist()}
    return found | ({"proba": model.predict_proba(X)[:, 0].tolist()} if hasattr(model, "classes_") else {})


if __name__ == "__main__":
    written = {}
    for name, (estimator, params) in MODELS.items():
        model = getattr(trees, estimator)(**params).fit(*table(0, 150, estimator))
        model.save(FOLDER / f"{name}.json")
        written[name] = answers(model)
    (FOLDER / "answers.json").write_text(json.dumps(written) + "\n", encoding="utf-8")
