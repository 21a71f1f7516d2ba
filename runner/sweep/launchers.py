"""What differs between Hydra's launchers: how they share the cores, and what a dead worker does to them."""

import os
import threading
import time
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from itertools import takewhile
from pathlib import Path
from typing import Any

from hydra.core.utils import JobReturn
from omegaconf import DictConfig

from runner.config import hydra_insides
from runner.console import background
from runner.console.cli import reason
from runner.record import Job
from runner.sweep.ledger import Ledger


def jobs_at_once(launcher: DictConfig, jobs: int) -> int:
    """How many jobs share one machine's cores. Slurm gives each job cores of its own."""
    if "joblib" in launcher._target_:
        from joblib import effective_n_jobs

        return min(jobs, effective_n_jobs(launcher.n_jobs))
    return jobs if launcher._target_.endswith("LocalLauncher") else 1


def prepared(launcher: Any) -> Any:
    if "joblib" in type(launcher).__module__:
        hydra_insides.set_joblib_options(launcher, initializer=end_with_parent, initargs=(os.getpid(),))
    if type(launcher).__name__ == "SlurmLauncher":
        from runner.sweep.slurm import watch_queue_without_accounting

        watch_queue_without_accounting()
    return launcher


def launch_all(launcher: Any, batch: dict[Path, Sequence[str]], first: int, ledger: Ledger) -> None:
    """Bring every job to an end, though workers die. `batch` holds each job's folder and overrides."""
    numbers = {folder: number for number, folder in enumerate(batch, first)}
    while left := [folder for folder in batch if folder in ledger.waiting]:
        # A launcher numbers the jobs it is given in a row, so each call takes a stretch without gaps.
        start = numbers[left[0]]
        stretch = list(takewhile(set(left).__contains__, list(batch)[start - first :]))
        try:
            returns = launcher.launch([batch[folder] for folder in stretch], initial_job_idx=start)
        except BrokenExecutor:  # joblib ends all its workers when one dies
            background.check()
            ledger.poll()
            for folder in list(ledger.running) or [f for f in stretch if f in ledger.waiting][:1]:
                ledger.fail(folder, "This or another worker process died, perhaps for lack of memory.")
            continue
        except Exception as error:
            returns = [_awaited(job) for job in hydra_insides.submitted_jobs(error)] or [error] * len(stretch)
        background.check()
        for folder, returned in zip(stretch, returns, strict=True):
            outcome = hydra_insides.outcome_of(returned) if isinstance(returned, JobReturn) else returned
            if isinstance(outcome, Job):
                ledger.update(outcome, folder)
            else:
                ledger.fail(folder, f"The launcher lost the job: {reason(outcome).splitlines()[0]}")


def _awaited(submitted: Any) -> JobReturn | Exception:
    try:
        return submitted.result()
    except Exception:
        return OSError(f"it ended as {submitted.state}. Its log is {submitted.paths.stderr}")


def end_with_parent(parent: int) -> None:
    """Make a joblib worker, busy or idle, end when the command does, even by SIGKILL."""

    def watch() -> None:
        while os.getppid() == first:
            time.sleep(0.2)
        os._exit(1)

    first = parent if os.name == "posix" else os.getppid()  # on Windows, a venv's launcher stands between
    threading.Thread(target=watch, daemon=True).start()
