"""Score lookahead and shrinkage on the fixed folds of the public tables, and print Markdown tables."""

import argparse
import json
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import trees


class Public(NamedTuple):
    name: str
    X: pd.DataFrame
    y: np.ndarray
    fold: np.ndarray
    classes: bool


def public_tables(folder: Path) -> Iterator[Public]:
    for name, about in json.loads((folder / "index.json").read_text(encoding="utf-8")).items():
        if not name.startswith("weather"):
            text = dict.fromkeys(about["categorical"], "str")
            X = pd.read_csv(folder / f"{name}.csv", dtype=text, keep_default_na=False, na_values=[""])
            y, classes = X.pop(about["target"]), about["task"] == "classification"
            fold = np.loadtxt(folder / "folds" / f"{name}.txt", dtype=int)
            yield Public(name, X, pd.factorize(y, sort=True)[0] if classes else y.to_numpy(), fold, classes)


def cross_validate(data: Public, algorithm: str, **params: Any) -> pd.Series:
    """Mean accuracy or RMSE, log loss, leaves and seconds over the folds."""
    estimator = getattr(trees, algorithm + ("Classifier" if data.classes else "Regressor"))
    table, found = trees.Table(data.X), []
    for fold in np.unique(data.fold):
        test, start = data.fold == fold, time.perf_counter()
        model = estimator(**params).fit(table.take(~test), data.y[~test])
        row = {"seconds": time.perf_counter() - start, "leaves": model.get_n_leaves()}
        predicted, actual = model.predict(table.take(test)), data.y[test]
        row["score"] = (
            np.mean(predicted == actual) if data.classes else np.mean((predicted - actual) ** 2) ** 0.5
        )
        if data.classes:
            right = (model.predict_proba(table.take(test)) * (model.classes_ == actual[:, None])).sum(axis=1)
            row["log_loss"] = -np.log(right.clip(1e-15)).mean()
        found.append(row)
    return pd.DataFrame(found).mean()


def across(tables: list[Public], algorithm: str, **params: Any) -> pd.DataFrame:
    return pd.DataFrame({data.name: cross_validate(data, algorithm, **params) for data in tables}).T


def versus(ours: pd.Series, theirs: pd.Series, higher_wins: bool) -> str:
    lead = ((ours - theirs) if higher_wins else (1 - ours / theirs).fillna(0)) * 100
    record = f"{(lead > 0.05).sum()} wins, {(lead.abs() <= 0.05).sum()} ties, {(lead < -0.05).sum()} losses"
    return f"{lead.mean():+.2f} points ({record})" if higher_wins else f"{-lead.mean():+.1f}% ({record})"


def defaults(classes: list[Public], numbers: list[Public], options: argparse.Namespace) -> None:
    peers = pd.read_csv(options.data / "reference" / "cv.csv", index_col=["system", "dataset"])
    for tables, peer in ((classes, "c50"), (numbers, "rpart_min")):
        found = {name: across(tables, name, random_state=options.seed) for name in ("Lookahead", "CART")}
        found[peer] = peers.loc[peer].loc[found["CART"].index]
        print(f"\n| Table | {' | '.join(found)} | Time, lookahead / CART |\n|---|---|---|---|---|")
        for name in found["CART"].index:
            cells = [
                f"{one['score'][name]:.{4 if one['score'][name] < 1e3 else 5}g} ({one['leaves'][name]:.0f})"
                for one in found.values()
            ]
            cost = found["Lookahead"]["seconds"][name] / found["CART"]["seconds"][name]
            print(f"| {name} | {' | '.join(cells)} | {cost:.1f} |")
        for name, one in found.items():
            score = f"mean accuracy {one['score'].mean():.4f}, " if tables is classes else ""
            record = versus(one["score"], found[peer]["score"], tables is classes)
            leaves = _geometric(one["leaves"])
            print(f"{name}: {score}geometric mean leaves {leaves:.1f}; against {peer} {record}")


def capped(classes: list[Public], numbers: list[Public], options: argparse.Namespace) -> None:
    for cap in (8, 16):
        for tables, measure in ((classes, "accuracy"), (numbers, "RMSE")):
            ours, greedy = (
                across(tables, name, max_leaf_nodes=cap, prune=None) for name in ("Lookahead", "CART")
            )
            record = versus(ours["score"], greedy["score"], tables is classes)
            print(f"At most {cap} leaves, {measure}: {record}")


def choices(classes: list[Public], numbers: list[Public], options: argparse.Namespace) -> None:
    """Each algorithm with its own pruner, and CART with each pruner."""
    settings: list[tuple[str, dict[str, Any]]] = [("ID3", {}), ("C45", {}), ("C45", {"variant": "textbook"})]
    settings += [("CART", {"prune": prune}) for prune in ("none", "pre", *trees.PRUNERS)]
    settings += [("CART", {"prune": trees.CostComplexity(rule="1se")}), ("Lookahead", {})]
    print("\n| Algorithm | Options | Mean accuracy | Leaves |\n|---|---|---|---|")
    for name, params in settings:
        found = across(classes, name, random_state=options.seed, **params)
        print(f"| {name} | {params} | {found['score'].mean():.4f} | {_geometric(found['leaves']):.1f} |")
    small, large = (across(numbers, "CART", min_samples_leaf=n)["score"] for n in (1, 5))
    print("RMSE with min_samples_leaf=5 over the default's:", (large / small).round(3).to_dict())


def _geometric(leaves: pd.Series) -> float:
    return float(np.exp(np.log(leaves).mean()))


def shrinkage(classes: list[Public], numbers: list[Public], options: argparse.Namespace) -> None:
    for tables, column, measure in ((classes, "log_loss", "log loss"), (numbers, "score", "RMSE")):
        ours, plain = (
            across(tables, "CART", shrinkage=s, random_state=options.seed)[column] for s in ("cv", None)
        )
        if tables is classes:  # a loss near 0 makes a ratio meaningless
            wins = f"lower on {(ours < plain).sum()} of {len(tables)} tables"
            print(f"Shrinkage, {measure}: mean {ours.mean():.3f} against {plain.mean():.3f}, {wins}")
        else:
            print(f"Shrinkage, {measure}: {versus(ours, plain, False)}")


def optimal(classes: list[Public], numbers: list[Public], options: argparse.Namespace) -> None:
    """Depth 3 on the first fold's training rows, one-hot coded, with medians for missing numbers."""
    from pycontree import ConTree

    found = []
    for data in classes:
        train = data.fold != data.fold.min()
        X = pd.get_dummies(data.X[train], dtype=float)
        X, y, row = X.fillna(X.median()).fillna(0).to_numpy(float), data.y[train], []
        for model in (
            trees.CARTClassifier(max_depth=3, prune=None),
            trees.LookaheadClassifier(max_depth=3),
            ConTree(max_depth=3, time_limit=options.limit),
        ):
            start = time.perf_counter()
            with warnings.catch_warnings(action="ignore"):
                model.fit(X, y)
            row += [time.perf_counter() - start, np.mean(model.predict(X) == y)]
        if row[4] >= options.limit:
            print(f"ConTree did not finish {data.name} in {options.limit} s, so that table is left out.")
        else:
            found.append(row)
    _, greedy, seconds, ours, their_seconds, best = np.sum(found, axis=0)
    share = (ours - greedy) / (best - greedy)
    print(f"Depth 3: {share:.0%} of ConTree's gain, in {seconds:.1f} s against {their_seconds:.0f} s")


STUDIES: dict[str, Callable[[list[Public], list[Public], argparse.Namespace], None]] = {
    study.__name__: study for study in (defaults, choices, capped, shrinkage, optimal)
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("study", choices=STUDIES, nargs="+")
    parser.add_argument(
        "--data", type=Path, required=True, help="holds index.json, folds/ and reference/cv.csv"
    )
    parser.add_argument("--seed", type=int, default=0, help="of the inner folds (0)")
    parser.add_argument("--limit", type=int, default=60, help="seconds that ConTree may take on a table (60)")
    options = parser.parse_args()
    tables = list(public_tables(options.data))
    trees.compile_kernels()
    trees.LookaheadClassifier(max_depth=3).fit(tables[0].X, tables[0].y)
    for name in options.study:
        STUDIES[name]([t for t in tables if t.classes], [t for t in tables if not t.classes], options)


if __name__ == "__main__":
    main()
