"""Score our algorithms beside their peers on the fixed folds of public tables, and print Markdown tables.

A learner is an estimator's name without its task, then any parameters, whose values are YAML:

    python -m benchmarks.accuracy --data FOLDER CART Lookahead "CART max_leaf_nodes=16 prune=null"
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

import trees
from benchmarks.public import Public, cross_validate, peer_scores, public_tables

TIE = 0.0005  # in accuracy, or as a share of the RMSE


def read_learner(text: str) -> tuple[str, dict[str, Any]]:
    name, *settings = text.split()
    params = {key: yaml.safe_load(value) for key, value in (setting.split("=") for setting in settings)}
    return name, {"n_jobs": 1} | params


def score(tables: list[Public], learners: list[str], peers: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For each of our learners that has the tables' task, and each peer that has every table, its scores."""
    names, task = [data.name for data in tables], "Classifier" if tables[0].classes else "Regressor"
    found = {}
    for learner in learners:
        name, params = read_learner(learner)
        if hasattr(trees, name + task):
            scores = [cross_validate(data, name, **params) for data in tables]
            found[learner] = pd.DataFrame(scores, index=names)
    for peer, scores in peers.groupby("learner"):
        theirs = scores.droplevel("learner")
        if set(names) <= set(theirs.index):
            found[str(peer)] = theirs.loc[names]
    return found


def class_summary(scores: pd.DataFrame, found: dict[str, pd.DataFrame]) -> dict[str, str]:
    row = {"Accuracy": f"{scores['accuracy'].mean():.4f}"}
    if "c50" in found:
        row["Wins, ties, losses against C5.0"] = _record(scores["accuracy"] - found["c50"]["accuracy"])
    if "roc_auc" in scores:
        row |= {"AUC": f"{scores['roc_auc'].mean():.4f}", "Log loss": f"{scores['log_loss'].mean():.4f}"}
    if "baseline" in found:
        skill = 1 - scores["brier"] / found["baseline"]["brier"]
        worse = (skill < 0) | (scores["log_loss"] > found["baseline"]["log_loss"])
        row |= {"Brier skill": f"{skill.mean():.4f}", "Tables worse than base rates": str(worse.sum())}
    return row


def number_summary(scores: pd.DataFrame, found: dict[str, pd.DataFrame]) -> dict[str, str]:
    ratio = scores["rmse"] / found["rpart"]["rmse"]
    return {"RMSE over rpart's": f"{ratio.mean():.4f}", "Wins, ties, losses": _record(1 - ratio)}


def _record(lead: pd.Series) -> str:
    return f"{(lead > TIE).sum()}, {(lead.abs() <= TIE).sum()}, {(lead < -TIE).sum()}"


def summary(found: dict[str, pd.DataFrame], classes: bool) -> pd.DataFrame:
    """Means over the tables; sizes are geometric means, and seconds the total of one fit on each."""
    rows = {}
    for learner, scores in found.items():
        row = rows[learner] = (class_summary if classes else number_summary)(scores, found)
        if scores["leaves"].notna().all():
            row["Leaves"] = f"{np.exp(np.log(scores['leaves']).mean()):.1f}"
        if "seconds" in scores:
            row["CPU seconds"] = f"{scores['seconds'].sum():.2f}"
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Learner")


def by_table(found: dict[str, pd.DataFrame], measure: str) -> pd.DataFrame:
    """One measure for each table, with the leaves in brackets."""
    columns = {
        learner: scores[measure].map("{:.5g}".format) + scores["leaves"].map(" ({:.0f})".format)
        for learner, scores in found.items()
        if measure in scores
    }
    return pd.DataFrame(columns).replace(r" \(nan\)", "", regex=True).rename_axis(measure)


def print_markdown(frame: pd.DataFrame) -> None:
    frame = frame.fillna("").reset_index()
    for row in [list(frame.columns), ["---"] * frame.shape[1], *frame.to_numpy().tolist()]:
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.accuracy",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("learners", nargs="+")
    parser.add_argument(
        "--data", type=Path, required=True, help="holds index.json, folds/ and reference/cv.csv"
    )
    parser.add_argument("--task", choices=("classification", "regression"), help="only these tables")
    parser.add_argument("--tables", nargs="+", default=(), help="only the tables of these names")
    parser.add_argument(
        "--each",
        nargs="+",
        default=(),
        choices=("accuracy", "roc_auc", "log_loss", "brier", "rmse", "terms", "seconds"),
        help="also list these measures for each table",
    )
    options = parser.parse_args()
    tables, peers = list(public_tables(options.data, options.tables)), peer_scores(options.data)
    trees.compile_kernels()
    for task, classes in ("classification", True), ("regression", False):
        chosen = [data for data in tables if data.classes == classes]
        if chosen and options.task in (None, task):
            found = score(chosen, options.learners, peers)
            print(f"{len(chosen)} {task} tables\n")
            print_markdown(summary(found, classes))
            for measure in options.each:
                if measure == "seconds" or (measure not in ("rmse", "terms")) == classes:
                    print_markdown(by_table(found, measure))


if __name__ == "__main__":
    main()
