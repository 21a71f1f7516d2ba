"""Time exported trees in DuckDB and ONNX Runtime, and check that every row gets the model's answer."""

import argparse
from collections.abc import Callable
from time import process_time
from typing import Any

import duckdb
import numpy as np
import onnxruntime
import pandas as pd

import trees

TRAINING_ROWS = 50_000
ONNX_BATCH = 20_000
LEVELS = ["north", "south", "east", "west", "centre"]


def table(rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Six numbers, of which 5% are missing, a category, and two noisy classes."""
    random = np.random.default_rng(seed)
    x, region = random.normal(size=(6, rows)), random.integers(0, len(LEVELS), rows)
    y = x[0] * x[1] + np.sin(2 * x[2]) + x[3] - x[4] * x[5] / 2 + region / 2 + random.normal(size=rows) > 1
    for column in x:
        column[random.random(rows) < 0.05] = np.nan
    X = pd.DataFrame(x.T, columns=list("abcdef"))
    return X.assign(region=pd.Categorical.from_codes(region, LEVELS)), y.astype(int)


def in_duckdb(model: Any, X: pd.DataFrame) -> Callable[[], np.ndarray]:
    connection = duckdb.connect(config={"threads": 2})
    connection.register("frame", X)
    connection.execute("CREATE TABLE t AS SELECT * REPLACE (CAST(region AS TEXT) AS region) FROM frame")
    query = f"SELECT {model.export('sql', dialect='duckdb')} AS prediction FROM t"
    return lambda: np.asarray(connection.execute(query).fetchnumpy()["prediction"])


def in_onnx_runtime(model: Any, X: pd.DataFrame) -> Callable[[], np.ndarray]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # idle threads spin, which would count
    session = onnxruntime.InferenceSession(model.export("onnx"), options)
    columns = {field.name: X[[field.name]].to_numpy() for field in session.get_inputs()}

    def batch(start: int) -> np.ndarray:
        feed = {name: column[start : start + ONNX_BATCH] for name, column in columns.items()}
        return session.run(["prediction"], feed)[0]

    return lambda: np.concatenate([batch(start) for start in range(0, len(X), ONNX_BATCH)])


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.exports", description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000, help="to score (10,000,000)")
    X = table(parser.parse_args().rows, seed=1)[0]
    print("| Tree | Leaves | Scored by | CPU seconds | Rows that differ |\n|---|---|---|---|---|")
    for model in trees.CARTClassifier(), trees.C45Classifier():
        expected = model.fit(*table(TRAINING_ROWS, seed=0)).predict(X)
        for name, prepare in ("DuckDB", in_duckdb), ("ONNX Runtime", in_onnx_runtime):
            score = prepare(model, X)
            start = process_time()
            found = score()
            seconds, wrong = process_time() - start, np.count_nonzero(found != expected)
            print(f"| {type(model).__name__} | {model.get_n_leaves():,} | {name} | {seconds:.3g} | {wrong} |")


if __name__ == "__main__":
    main()
