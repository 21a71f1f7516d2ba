"""One side of one workload, in a process of its own. Takes a JSON request and prints a JSON result."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from benchmarks import tables
from benchmarks.learners import LEARNERS, Learner
from benchmarks.workloads import Data, Work

WARM_UP_ROWS = 100_000
PREDICTOR_ROWS = 100_000  # the tree whose predictions are timed is grown on this many
SHORTEST_SAMPLE = 0.2  # seconds; quicker actions are timed in a loop


def measure(learner: Learner, train: tables.Sample, test: tables.Sample, repeats: int) -> dict[str, Any]:
    train, test = learner.prepare(train, test)
    action = learner.work.action
    if action == "fit":
        learner.fit(train.head(WARM_UP_ROWS))
        seconds = [_time(lambda: learner.fit(train)) for _ in range(repeats)]
    else:
        learner.fit(train.head(PREDICTOR_ROWS) if action == "predict" else train)
        seconds = _warm_times(_use(learner, train), repeats)
    predicted = learner.predict(test.X)
    score = (
        np.sqrt(np.mean((predicted - test.y) ** 2)) if learner.regression else np.mean(predicted == test.y)
    )
    return {"seconds": seconds, "leaves": learner.leaves(), "score": float(score)}


def _use(learner: Learner, train: tables.Sample) -> Callable[[], object]:
    """What a workload does with a fitted tree."""
    action, model, row = learner.work.action, learner.model, train.X[:1]
    actions = {
        "predict": lambda: learner.predict(train.X),
        "predict_one": lambda: learner.predict(row),
        "path": lambda: model.pruning_path(),
        "export_dict": lambda: model.to_dict(),
        "export_json": lambda: _save_and_load(model),
    }
    return actions.get(action, lambda: model.export(action.removeprefix("export_")))


def _save_and_load(model: Any) -> None:
    import trees

    model.save("model.json")
    trees.load("model.json")


def _read(path: str) -> None:
    from runner.config.dataset import DatasetConfig
    from runner.data import load_dataset

    load_dataset(DatasetConfig(path=path), seed=0)


def _warm_times(action: Callable[[], object], repeats: int) -> list[float]:
    action()
    return [_time(action) for _ in range(repeats)]


def _time(action: Callable[[], object]) -> float:
    start, calls = perf_counter(), 0
    while perf_counter() - start < SHORTEST_SAMPLE:
        action()
        calls += 1
    return (perf_counter() - start) / calls


def answer(request: dict[str, Any]) -> dict[str, Any]:
    work = Work(**request["work"] | {"data": Data(**request["work"]["data"])})
    if request["side"] == "gaintree" and work.action == "read":
        return {"seconds": _warm_times(lambda: _read("train.csv"), request["repeats"])}
    train, test = tables.load(work.data, request["seed"], Path(request["folder"]))
    if request["side"] == "csv":
        tables.write_csv(train, Path("train.csv"))
        tables.write_csv(test, Path("test.csv"))
        return {"seconds": []}
    return measure(LEARNERS[request["side"]](work), train, test, request["repeats"])


if __name__ == "__main__":
    print(json.dumps(answer(json.loads(sys.argv[1]))))
