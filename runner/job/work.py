"""One job from start to end: dataset, cross-validation, final fit, files. It never talks to MLflow."""

import hashlib
import platform
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import numpy as np

import trees
from runner.artifacts.files import write_results
from runner.artifacts.portrait import Portrait, portray
from runner.artifacts.results import Results
from runner.config.schema import PARTS
from runner.config.settings import Settings
from runner.config.targets import code_of
from runner.console import background
from runner.evaluation.answers import Answers
from runner.evaluation.cross_validation import evaluate
from runner.evaluation.learner import Learner
from runner.evaluation.metrics import METRICS, check_metric
from runner.evaluation.problem import load_problem
from runner.evaluation.tuning import Tuner
from runner.job.folder import drafting, publish, write_configs
from runner.record import Job, holds_results

LIBRARIES = (
    "gaintree",
    "numpy",
    "numba",
    "pandas",
    "pyarrow",
    "scipy",
    "scikit-learn",
    "hydra-core",
    "mlflow",
)


@cache
def versions(*more: str) -> dict[str, str]:
    found = {"python": platform.python_version(), "gaintree": "uninstalled"}
    for name in (*LIBRARIES, *more):
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found


def thread_share(n_jobs: int | None, neighbours: int) -> int:
    """The threads asked for, or a fair part of the cores when `neighbours` jobs run at once."""
    return n_jobs if n_jobs and n_jobs > 0 else max(1, trees.thread_count(n_jobs) // neighbours)


class Work:
    """Making one reads the data and checks the settings against it, but writes nothing."""

    def __init__(
        self, settings: Settings, job: Job, command: str, neighbours: int = 1, deepest: int | None = None
    ) -> None:
        self.settings = settings
        self.threads = thread_share(settings.config.n_jobs, neighbours)
        self.problem = load_problem(settings, command, self.threads)
        self.learner = Learner(settings, self.problem, deepest)
        self.tuner = Tuner(self.learner)
        data, dataset = self.problem.data, self.problem.data.dataset
        if settings.config.metric not in (None, *METRICS):
            rows = np.arange(len(data.y))
            check_metric(settings.config.metric, Answers.guess(data, rows, rows).outcomes(data))
        used = versions(settings.config.algo["_target_"].partition(".")[0])  # such as lightgbm
        code = [used["gaintree"], *(code_of(getattr(settings.config, group)) for group in PARTS)]
        everything = f"{code} {dataset.digest} {self.problem.digest} {settings.identity()}"
        in_effect = self.learner.limits() | {key.rpartition(".")[2]: "tuned" for key in self.tuner.names}
        limits = {key: value for key, value in in_effect.items() if key not in job.swept}
        about = {"target": str(dataset.y.name), "task": dataset.task}
        if data.classes is not None and data.positive is not None:
            about["positive"] = str(data.classes[data.positive])
        self.job = replace(
            job,
            params=about | job.params | limits,
            source=dataset.source,
            digest=dataset.digest,
            task=dataset.task,
            folds_digest=self.problem.digest,
            fingerprint=hashlib.sha256(everything.encode()).hexdigest()[:32],
            notes=[*dataset.reading.lines(), *self.problem.notes, *settings.notes],
            versions=used,
        )

    def start(self) -> None:
        background.check()
        if not holds_results(self.job.folder):
            write_configs(self.job.folder, self.settings)
            self.job.save()

    def run(self, on_fit: Callable[[], None] = lambda: None) -> Results:
        portrait: Portrait | None = None

        def fitted() -> None:
            background.check()
            on_fit()

        def describe(model: Any) -> None:
            nonlocal portrait
            if self.learner.is_tree:  # a picture takes longer than most of a sweep's jobs
                portrait = portray(model, self.problem.data, with_picture=self.job.sweep is None)

        self.learner.warm_up()
        evaluation = evaluate(self.tuner, self.threads, fitted, describe)
        with drafting(self.job) as draft:
            results = write_results(replace(self.job, folder=draft), self.problem, evaluation, portrait)
            finished = replace(self.job, status="FINISHED", ended=time.time(), remarks=evaluation.remarks)
            with background.uninterrupted():
                publish(draft, finished, self.settings)
                self.job = finished
        return results
