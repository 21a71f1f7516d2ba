"""How much of an optimal depth-3 tree's gain in training accuracy over greedy growth lookahead finds.

The solver is ConTree. All three learn from the first fold's training rows, one-hot coded, with medians
for missing numbers.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import trees
from benchmarks.public import Public, public_tables


def compare(data: Public, limit: int) -> list[float]:
    """Seconds and training accuracy of greedy growth, lookahead and ConTree."""
    from pycontree import ConTree

    train = data.fold != data.fold.min()
    X = pd.get_dummies(data.X[train], dtype=float)
    X, y, row = X.fillna(X.median()).fillna(0).to_numpy(float), data.y[train], []
    for model in (
        trees.CARTClassifier(max_depth=3, prune=None),
        trees.LookaheadClassifier(max_depth=3, prune=None),
        ConTree(max_depth=3, time_limit=limit),
    ):
        start = time.perf_counter()
        with warnings.catch_warnings(action="ignore"):
            model.fit(X, y)
        row += [time.perf_counter() - start, np.mean(model.predict(X) == y)]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.optimal", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds index.json and folds/")
    parser.add_argument("--limit", type=int, default=60, help="seconds that ConTree may take on a table (60)")
    options = parser.parse_args()
    tables, found = [data for data in public_tables(options.data) if data.classes], []
    trees.compile_kernels()
    trees.LookaheadClassifier(max_depth=3, prune=None).fit(tables[0].X, tables[0].y)
    for data in tables:
        row = compare(data, options.limit)
        if row[4] >= options.limit:
            print(f"ConTree did not finish {data.name} in {options.limit} s, so that table is left out.")
        else:
            found.append(row)
    _, greedy, seconds, ours, their_seconds, best = np.sum(found, axis=0)
    share = (ours - greedy) / (best - greedy)
    print(f"Depth 3: {share:.0%} of ConTree's gain, in {seconds:.1f} s against {their_seconds:.0f} s")


if __name__ == "__main__":
    main()
