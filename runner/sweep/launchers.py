"""What differs between Hydra's launchers: how they share the cores, and what a dead worker does to them."""

from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, nullcontext
from itertools import takewhile
from pathlib import Path
from typing import Any

from omegaconf import DictConfig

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


def launch_all(launcher: Any, batch: dict[Path, Sequence[str]], first: int, ledger: Ledger) -> None:
    """Bring every job to an end, though workers die. `batch` holds each job's folder and overrides."""
    numbers = {folder: number for number, folder in enumerate(batch, first)}
    while left := [folder for folder in batch if folder in ledger.waiting]:
        # A launcher numbers the jobs it is given in a row, so each call takes a stretch without gaps.
        start = numbers[left[0]]
        stretch = list(takewhile(set(left).__contains__, list(batch)[start - first :]))
        try:
            with _despite_lost_jobs(launcher):
                returns = launcher.launch([batch[folder] for folder in stretch], initial_job_idx=start)
        except BrokenExecutor:  # joblib ends all its workers when one dies
            background.check()
            ledger.poll()
            for folder in list(ledger.running) or [f for f in stretch if f in ledger.waiting][:1]:
                ledger.fail(folder, "This or another worker process died, perhaps for lack of memory.")
            continue
        except Exception as error:
            returns = [error] * len(stretch)
        background.check()
        for folder, returned in zip(stretch, returns, strict=True):
            outcome = getattr(returned, "_return_value", returned)
            if isinstance(outcome, Job):
                ledger.update(outcome, folder)
            else:
                ledger.fail(folder, f"The launcher lost the job: {reason(outcome).splitlines()[0]}")


def _despite_lost_jobs(launcher: Any) -> AbstractContextManager[Any]:
    """The submitit plugin stops waiting at the first job that timed out or died. Make it wait for all."""
    if "submitit" not in type(launcher).__module__:
        return nullcontext()
    from unittest.mock import patch

    import submitit

    results = submitit.Job.results

    def results_or_error(job: Any) -> list[Any]:
        try:
            return results(job)
        except Exception as error:
            return [error]

    return patch.object(submitit.Job, "results", results_or_error)
