"""A generated table of any size, whose target depends on its first few columns."""

import numpy as np
import pandas as pd

from runner.config.dataset import DatasetConfig
from runner.data.cells import check_size
from trees import MAX_CLASSES, MAX_LEVELS, InputError

INFORMATIVE = 5


def synthetic(config: DatasetConfig, seed: int) -> pd.DataFrame:
    _check(config)
    random, n = np.random.default_rng(seed), config.n_rows
    columns: dict[str, np.ndarray | pd.Categorical] = {}
    score, previous = np.zeros(n), np.zeros(n)
    numeric = config.n_features - config.n_categorical
    for j in range(config.n_features):
        gaps = random.random(n) < config.missing_rate if config.missing_rate else np.zeros(n, bool)
        if j < numeric:
            values = random.standard_normal(n)
            effect = values.copy()
            values[gaps] = np.nan
            columns[f"x{j}"] = values
        else:
            codes = random.integers(config.n_levels, size=n)
            effect = random.standard_normal(config.n_levels)[codes]
            codes[gaps] = -1
            columns[f"x{j}"] = pd.Categorical.from_codes(codes, [f"v{k}" for k in range(config.n_levels)])
        rank = j if j < numeric else j - numeric
        if rank < INFORMATIVE:  # each column counts less than the one before, and interacts with it
            score += effect * (1 + (previous > 0)) / (1 + rank)
            previous = effect
    shuffled = np.flatnonzero(random.random(n) < config.noise)
    score[shuffled] = score[random.permutation(shuffled)]
    if config.task == "regression":
        return pd.DataFrame(columns | {"target": score}, copy=False)
    cuts = np.quantile(score, np.arange(1, config.n_classes) / config.n_classes)
    return pd.DataFrame(columns | {"target": pd.Categorical(np.searchsorted(cuts, score))}, copy=False)


def _check(config: DatasetConfig) -> None:
    ranges = {
        "n_rows": (1, np.inf),
        "n_features": (1, np.inf),
        "n_categorical": (0, config.n_features),
        "n_levels": (1, MAX_LEVELS),
        "n_classes": (2, MAX_CLASSES),
        "noise": (0, 1),
        "missing_rate": (0, 1),
    }
    for key, (low, high) in ranges.items():
        if not low <= getattr(config, key) <= high:
            allowed = f"at least {low}" if high == np.inf else f"from {low} to {high:,}"
            raise InputError(f"dataset.{key}={getattr(config, key)} must be {allowed}.")
    check_size(config.n_rows, config.n_features)
