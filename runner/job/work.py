"""One job from start to end: dataset, cross-validation, final fit, files. It never talks to MLflow."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib.metadata import PackageNotFoundError, version

import trees
from runner.artifacts.files import write_configs, write_results
from runner.config.settings import Settings
from runner.console import background
from runner.evaluation.cross_validation import Evaluation, evaluate
from runner.evaluation.learner import Learner
from runner.evaluation.problem import load_problem
from runner.record import RECORD, RESULTS, Job, remove_files

try:
    VERSION = version("gaintree")
except PackageNotFoundError:
    VERSION = "uninstalled"


@cache
def _load_kernels() -> None:
    """Otherwise the first job's fit_seconds would include this."""
    trees.compile_kernels()


def thread_share(n_jobs: int | None, neighbours: int) -> int:
    """The threads asked for, or a fair part of the cores when `neighbours` jobs run at once."""
    return n_jobs if n_jobs and n_jobs > 0 else max(1, trees.thread_count(n_jobs) // neighbours)


class Work:
    """Making one reads the data and checks the settings against it, but writes nothing."""

    def __init__(self, settings: Settings, job: Job, command: str, neighbours: int = 1) -> None:
        self.settings = settings
        self.threads = thread_share(settings.config.n_jobs, neighbours)
        self.problem = load_problem(settings.config, command, self.threads)
        self.learner = Learner(settings, self.problem)
        dataset = self.problem.data.dataset
        everything = f"{VERSION} {dataset.digest} {self.problem.digest} {settings.identity()}"
        limits = {key: value for key, value in self.learner.limits.items() if key not in job.swept}
        self.job = replace(
            job,
            params={"target": str(dataset.y.name), "task": dataset.task} | job.params | limits,
            source=dataset.source,
            digest=dataset.digest,
            task=dataset.task,
            folds_digest=self.problem.digest,
            fingerprint=hashlib.sha256(everything.encode()).hexdigest()[:32],
            notes=[*dataset.reading.lines(), *self.problem.plan.notes],
        )

    def start(self) -> None:
        background.check()
        if (self.job.folder / RECORD).exists():
            remove_files(self.job.folder, RESULTS)
        write_configs(self.job.folder, self.settings)
        self.job.save()

    def run(self, on_fit: Callable[[], None] = lambda: None) -> Evaluation:
        def fitted() -> None:
            background.check()
            on_fit()

        _load_kernels()
        result = evaluate(self.learner, self.threads, fitted)
        write_results(self.job, self.problem, result)
        background.check()
        self.job = replace(self.job, status="FINISHED", ended=time.time()).save()
        return result
