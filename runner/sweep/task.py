"""What a launcher's worker runs for each job of a sweep."""

import os
import threading
from dataclasses import dataclass
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

import trees
from runner.config.settings import Settings
from runner.console.cli import collect_garbage_rarely, reason
from runner.job.checks import check
from runner.job.naming import describe
from runner.record import Job


@dataclass
class Task:
    sweep: str
    swept: list[str]
    command: str
    alive: Path  # the command removes this file to stop its workers, on whatever machine they are
    in_worker: bool
    neighbours: int = 1
    deepest: int | None = None  # if the jobs run in one process and differ in max_depth

    def __call__(self, composed: DictConfig) -> Job:
        """A job's failure is its result, not an exception: the other jobs go on."""
        if not self.in_worker:
            return self.run(composed)
        collect_garbage_rarely()
        done = threading.Event()
        self.end_if_stopped()
        threading.Thread(target=self.watch, args=(done,), daemon=True).start()
        try:
            return self.run(composed)
        finally:
            done.set()

    def run(self, composed: DictConfig) -> Job:
        settings = Settings.of(composed)
        job = describe(settings, Path(HydraConfig.get().runtime.output_dir), self.sweep, self.swept)
        try:
            from runner.job.work import Work

            check(settings)
            work = Work(settings, job, self.command, self.neighbours, self.deepest)
            job = work.job
            work.start()
            work.run()
            return work.job
        except trees.Meaningless as error:
            return job.end("SKIPPED", reason(error))
        except Exception as error:
            return job.end("FAILED", reason(error))

    def watch(self, done: threading.Event) -> None:
        while not done.wait(0.2):
            self.end_if_stopped()

    def end_if_stopped(self) -> None:
        if not self.alive.exists():
            os._exit(1)
