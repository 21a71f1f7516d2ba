"""One side of one workload, in a process of its own. Takes a JSON request and prints a JSON result."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from benchmarks import tables
from benchmarks.learners import LEARNERS, Gaintree, Learner
from benchmarks.workloads import Data, Work

WARM_UP_ROWS = 100_000  # enough to reach the kernels that only a large table uses
PEER_WARM_UP_ROWS = 10_000
PREDICTOR_ROWS = 100_000  # the tree whose predictions are timed is grown on this many
SHORTEST_SAMPLE = 0.2  # seconds; quicker actions are timed in a loop


class Timer(NamedTuple):
    repeats: int
    enough: float  # seconds, after which an action is not timed again

    def times(self, action: Callable[[], object]) -> list[float]:
        seconds: list[float] = []
        while len(seconds) < self.repeats and sum(seconds) < self.enough:
            seconds.append(_time(action))
        return seconds

    def warm_times(self, action: Callable[[], object]) -> list[float]:
        action()
        return self.times(action)


def measure(learner: Learner, train: tables.Sample, test: tables.Sample, timer: Timer) -> dict[str, Any]:
    train, test = learner.prepare(train, test)
    action = learner.work.action
    if action == "fit":
        learner.fit(train.head(WARM_UP_ROWS if isinstance(learner, Gaintree) else PEER_WARM_UP_ROWS))
        seconds = timer.times(lambda: learner.fit(train))
    else:
        learner.fit(train.head(PREDICTOR_ROWS) if action == "predict" else train)
        seconds = timer.warm_times(_use(learner, train))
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
        "segments": lambda: model.segments(train.X, train.y),
        "export_dict": lambda: model.to_dict(),
        "export_json": lambda: _save_and_load(model),
    }
    return actions.get(action, lambda: model.export(action.removeprefix("export_")))


def _save_and_load(model: Any) -> None:
    import trees

    model.save("model.json")
    trees.load("model.json")


def _read(action: str) -> None:
    from runner.config.dataset import DatasetConfig
    from runner.data import load_dataset

    query = DatasetConfig(source="sql", uri="sqlite:///train.db", query="SELECT * FROM train")
    load_dataset(query if action == "query" else DatasetConfig(path="train.csv"), seed=0)


def _time(action: Callable[[], object]) -> float:
    start, calls = perf_counter(), 0
    while perf_counter() - start < SHORTEST_SAMPLE:
        action()
        calls += 1
    return (perf_counter() - start) / calls


def answer(request: dict[str, Any]) -> dict[str, Any]:
    work = Work(**request["work"] | {"data": Data(**request["work"]["data"])})
    side, timer = request["side"], Timer(request["repeats"], request["enough"])
    if work.action in ("read", "query"):
        return {"seconds": timer.warm_times(lambda: _read(work.action))}
    train, test = tables.load(work.data, request["seed"], Path(request["folder"]))
    if side in tables.WRITERS:
        tables.WRITERS[side](train, Path(f"train.{side}"))
        tables.WRITERS[side](test, Path(f"test.{side}"))
        return {}
    return measure(LEARNERS[side](work), train, test, timer)


if __name__ == "__main__":
    print(json.dumps(answer(json.loads(sys.argv[1]))))
