"""The public tables and the peers' answers on them."""

import json
from functools import cache

import numpy as np
import pandas as pd


@cache
def index(folder):
    return json.loads((folder / "index.json").read_text(encoding="utf-8"))


def names(folder, task=None):
    return [name for name, about in index(folder).items() if task in (None, about["task"])]


@cache
def table(folder, name):
    about = index(folder)[name]
    text = about["categorical"] + [about["target"]] * (about["task"] == "classification")
    frame = pd.read_csv(
        folder / f"{name}.csv", dtype=dict.fromkeys(text, str), keep_default_na=False, na_values=[""]
    )
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def answers(folder, name):
    return json.loads((folder / "reference" / f"{name}.json").read_text(encoding="utf-8"))


def folds(folder, name):
    fold = np.loadtxt(folder / "folds" / f"{name}.txt", dtype=int)
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]


def peer_scores(folder, system):
    scores = pd.read_csv(folder / "reference" / "cv.csv")
    return scores[(scores["system"] == system) & ~scores["dataset"].str.startswith("weather")].set_index(
        "dataset"
    )
