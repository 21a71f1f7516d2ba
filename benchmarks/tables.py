"""The benchmarks' tables. Every side builds or reads the same ones from the seed."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.workloads import Data

TEST_ROWS = 20_000


class Sample(NamedTuple):
    X: np.ndarray | pd.DataFrame  # an array unless it was read from a file or holds text
    y: np.ndarray
    weight: np.ndarray | None = None

    def head(self, rows: int) -> "Sample":
        return Sample(self.X[:rows], self.y[:rows], None if self.weight is None else self.weight[:rows])

    def frame(self) -> pd.DataFrame:
        """The table with plain column names, and the target last as `y`."""
        frame = pd.DataFrame(self.X, copy=False).set_axis([f"x{i}" for i in range(self.X.shape[1])], axis=1)
        return frame.assign(**({} if self.weight is None else {"weight": self.weight}), y=self.y)


def load(data: Data, seed: int, folder: Path) -> tuple[Sample, Sample]:
    """Training and test rows. A table from the folder gives up a tenth of its rows for the test."""
    rng = np.random.default_rng(seed)
    if not data.file:
        effects = rng.normal(size=data.levels)
        return _generate(data, data.rows, effects, rng), _generate(
            data, min(TEST_ROWS, 10 * data.rows), effects, rng
        )
    about = json.loads((folder / "index.json").read_text(encoding="utf-8"))[data.file]
    text = dict.fromkeys(about["categorical"], "str")
    X = pd.read_csv(folder / f"{data.file}.csv", dtype=text, keep_default_na=False, na_values=[""])
    y = pd.factorize(X.pop(about["target"]), sort=True)[0]
    test = rng.permutation(len(y)) < len(y) // 10
    return Sample(X[~test], y[~test]), Sample(X[test], y[test])


def _generate(data: Data, rows: int, effects: np.ndarray, rng: np.random.Generator) -> Sample:
    """Normal columns; the target is a noisy, partly non-linear function of the first few."""
    X = rng.standard_normal((rows, data.columns))
    if data.alternating:
        return Sample(X, X[:, 0].argsort().argsort() % 2)
    signal = X[:, 0] + X[:, 1] * X[:, 2] + np.sin(2 * X[:, 3]) + 0.5 * rng.standard_normal(rows)
    if data.missing:
        X[rng.random(X.shape) < data.missing] = np.nan
    table: np.ndarray | pd.DataFrame = X
    if data.levels:
        table = pd.DataFrame(X).add_prefix("x")
        names = np.array([f"level {level}" for level in range(data.levels)])
        for column in table.columns[-(data.columns // 4) :]:
            codes = rng.integers(data.levels, size=rows)
            table[column] = names[codes]
            signal += 0.5 * effects[codes]
    if data.classes:
        y = np.searchsorted(np.quantile(signal, np.arange(1, data.classes) / data.classes), signal)
    else:
        y = (signal + 20).clip(min=0)  # Poisson takes no negative target
    return Sample(table, y, rng.uniform(0.1, 2, rows) if data.weighted else None)


def _labelled(sample: Sample) -> pd.DataFrame:
    frame = sample.frame()
    return frame.assign(y="class" + frame["y"].astype(str)) if sample.y.dtype.kind == "i" else frame


def write_csv(sample: Sample, path: Path) -> None:
    import pyarrow.csv

    pyarrow.csv.write_csv(pyarrow.Table.from_pandas(_labelled(sample), preserve_index=False), path)


def write_database(sample: Sample, path: Path) -> None:
    with closing(sqlite3.connect(path)) as connection:
        _labelled(sample).to_sql(path.stem, connection, index=False)


WRITERS = {"csv": write_csv, "db": write_database}
