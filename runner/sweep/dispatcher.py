"""The launcher that the sweeper sees. It passes only new work on to the real one."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hydra.core.utils import JobReturn
from omegaconf import DictConfig

import trees
from runner.config.compose import Loader, expose
from runner.config.errors import explained
from runner.config.hydra_insides import completed
from runner.config.settings import Settings
from runner.job.checks import check, refuse_to_overwrite
from runner.job.naming import describe
from runner.record import CONFIGS, RECORD, RESULTS, SWEEP_RECORD, Job, jobs_in
from runner.sweep.launchers import jobs_at_once, launch_all
from runner.sweep.ledger import Ledger
from runner.sweep.task import Task
from runner.tracking import COMPARISON_FILES
from trees import InputError

OWN_FILES = (SWEEP_RECORD, "multirun.yaml", "optimization_results.yaml", *COMPARISON_FILES)


class Dispatcher:
    def __init__(self, loader: Loader, master: DictConfig, task: Task, ledger: Ledger) -> None:
        self.loader, self.master, self.task, self.ledger = loader, master, task, ledger
        self.launcher: Any = None  # the real one
        self.folder = Path(master.hydra.sweep.dir)
        found = jobs_in(self.folder)
        ledger.earlier = {job.id for job in found}
        self.earlier = [job for job in found if job.status != "REPLACED"]
        self.finished = {job.fingerprint: job for job in self.earlier if master.resume and _is_whole(job)}
        taken = [int(path.name) for path in self.folder.glob("*") if path.name.isdecimal()]
        self.number = max(taken, default=-1) + 1
        self.homes: dict[str, Path] = {}  # a job's identity -> its folder
        self.metric, self.turned = master.metric, 1  # what the optimiser is last given: turned * the metric

    def launch(self, job_overrides: Sequence[Sequence[str]], initial_job_idx: int) -> list[JobReturn]:
        progress = self.ledger.progress
        configs = [self.loader.load_sweep_config(self.master, list(overrides)) for overrides in job_overrides]
        proposed = [Settings.of(config) for config in configs]
        datasets = [repr(settings.config.dataset) for settings in proposed]
        first = {dataset: index for index, dataset in reversed(list(enumerate(datasets)))}
        new: dict[Path, Sequence[str]] = {}
        for index in sorted(range(len(proposed)), key=lambda index: first[datasets[index]]):
            if proposed[index].identity() in self.homes:
                progress.done += 1
            elif not self._reuse(proposed[index]):
                folder = self._expect(proposed[index], configs[index], self.number + len(new))
                new[folder] = job_overrides[index]
                if not self.task.in_worker:
                    self.loader.ready[tuple(job_overrides[index])] = configs[index]
        progress.total = max(progress.total, progress.done + len(new))
        if new:
            if any(settings.is_tree for settings in proposed):
                progress.mention_compiling()
                if self.task.in_worker and not trees.is_compiled():  # or each worker would
                    trees.compile_kernels()
            progress.stage = "Jobs"
            self.task.neighbours = jobs_at_once(self.master.hydra.launcher, len(new))
            launch_all(self.launcher, new, self.number, self.ledger)
            self.number += len(new)
        return [self._answer(self.ledger.ended[self.homes[settings.identity()]]) for settings in proposed]

    def _reuse(self, settings: Settings) -> bool:
        """Take over a finished job with the same settings, data and folds."""
        if not self.finished:
            return False
        from runner.job.work import Work

        try:
            check(settings)
            job = self.finished.get(
                Work(settings, describe(settings, self.folder), self.task.command).job.fingerprint
            )
        except (InputError, OSError):
            return False  # the job itself will report it
        if job:
            self.homes[settings.identity()] = job.folder
            now = describe(
                settings, job.folder, self.task.sweep, self.task.swept
            )  # more keys may vary than before
            self.ledger.reuse(
                replace(job, name=now.name, params=job.params | now.params, swept=now.swept).save()
            )
        return job is not None

    def _expect(self, settings: Settings, config: DictConfig, number: int) -> Path:
        config.hydra.job.id = config.hydra.job.num = number
        expose(config)
        with explained():
            folder = self.folder / str(config.hydra.sweep.subdir)
        if folder in self.ledger.waiting or folder in self.ledger.ended:
            raise InputError(f"hydra.sweep.subdir gives two jobs the folder {folder}.")
        refuse_to_overwrite(settings, self.folder, OWN_FILES)
        refuse_to_overwrite(settings, folder, (*RESULTS, *CONFIGS, RECORD))
        self.homes[settings.identity()] = folder
        self.ledger.expect(describe(settings, folder, self.task.sweep, self.task.swept))
        return folder

    def _answer(self, job: Job) -> JobReturn:
        """The job's score, signed so that an optimiser seeks the best tree in either direction."""
        from runner.evaluation.metrics import metric_for

        maximise = "maximize" in str(self.master.hydra.sweeper.get("direction"))
        value = -math.inf if maximise else math.inf
        if job.status == "FINISHED":
            metric = metric_for(job.task, self.master.metric)
            self.metric, self.turned = metric.name, metric.sign * (-1 if maximise else 1)
            if (score := job.metrics().get(metric.name)) is not None:
                value = score * self.turned
        return completed(value)

    def retire_earlier(self) -> None:
        """Take what this command did not reuse out of the sweep. Its files stay."""
        for job in self.earlier:
            current, there = self.ledger.ended.get(job.folder), Job.read(job.folder)
            if current is None or current.id != job.id:
                retired = replace(job, status="REPLACED")
                self.ledger.tracker.catch_up(retired.save() if there and there.id == job.id else retired)


def _is_whole(job: Job) -> bool:
    if job.status != "FINISHED" or not (job.folder / "metrics.json").is_file():
        return False
    metrics = job.metrics()
    needed = ["model.json"] if "n_leaves" in metrics else []
    needed += ["folds.csv", "predictions.csv"] if any(name.endswith("_std") for name in metrics) else []
    return all((job.folder / name).is_file() for name in needed)
