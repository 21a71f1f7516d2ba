"""One run: check, train, print, track."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra.core.utils import run_job
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from runner.config.compose import Loader
from runner.config.errors import explained
from runner.config.hydra_insides import Callbacks, outcome_of
from runner.config.overrides import escaped
from runner.config.settings import Settings
from runner.console import background
from runner.console.cli import reason, show
from runner.console.progress import Progress
from runner.job.checks import check, refuse_to_overwrite
from runner.job.folder import withdraw
from runner.job.naming import describe
from runner.record import CONFIGS, RECORD, RESULTS, Job
from runner.tracking.tracker import Tracker
from trees import InputError

if TYPE_CHECKING:
    from runner.job.work import Work


def run_single(loader: Loader, overrides: Sequence[str]) -> int:
    composed = loader.job(overrides)
    composed.hydra.mode = RunMode.RUN
    with explained():
        context = HydraContext(config_loader=loader, callbacks=Callbacks(composed))
    context.callbacks.on_run_start(config=composed, config_name=loader.config_name)
    settings = Settings.of(composed)
    check(settings)
    if settings.config.resume:
        raise InputError("resume=true continues a sweep. Repeat the sweep's command, with its -m.")
    with explained():
        folder = Path(composed.hydra.run.dir)
    composed.hydra.run.dir = escaped(str(folder.absolute()))
    refuse_to_overwrite(settings, folder, (*RESULTS, *CONFIGS, RECORD))

    with Tracker(settings.config.tracking) as tracker:
        with Progress() as progress:
            run = Run(settings, describe(settings, folder.absolute()), tracker, progress)
            try:
                background.run(lambda: run.perform(composed, context, loader.stamp), progress.show)
            except BaseException as error:
                run.abandon(error)
                raise
        tracker.record(run.job)
        from runner.artifacts.summary import print_summary

        print_summary(run.results)
        show(f"Files   {folder}{os.sep}")
        if (folder / "report.html").exists():
            show(f"Report  {folder / 'report.html'}")
        tracker.report(folder)
    return int(tracker.failed)


class Run:
    def __init__(self, settings: Settings, job: Job, tracker: Tracker, progress: Progress) -> None:
        self.settings, self.job, self.tracker, self.progress = settings, job, tracker, progress
        self.started = False
        self.results: Any = None

    def perform(self, composed: DictConfig, context: HydraContext, command: str) -> None:
        """Read the data first, so that a bad file leaves no folder. Hydra then runs the job."""
        from runner.job.work import Work

        self.progress.stage = "Reading"
        work = Work(self.settings, self.job, command)
        self.tracker.connect()
        returned = run_job(lambda config: self._train(work), composed, "hydra.run.dir", None, context)
        context.callbacks.on_run_end(
            config=composed, config_name=composed.hydra.job.config_name, job_return=returned
        )
        if isinstance(error := outcome_of(returned), Exception):
            raise error

    def _train(self, work: "Work") -> Job:
        progress = self.progress
        work.start()
        self.job, self.started = work.job, True
        self.tracker.record(self.job)
        for line in [*work.problem.data.dataset.reading.lines(), *self.settings.notes]:
            progress.say(line)
        if work.learner.is_tree:
            progress.mention_compiling()
        progress.stage, progress.total = "Fitting", len(work.problem.plan.folds) + 1

        def fitted() -> None:
            progress.done += 1
            if progress.done == progress.total:
                progress.stage = "Writing files"

        self.results = work.run(fitted)
        self.job = work.job
        return self.job

    def abandon(self, error: BaseException) -> None:
        if not self.started:
            return
        if (saved := Job.read(self.job.folder)) and (saved.id, saved.status) == (self.job.id, "FINISHED"):
            self.tracker.record(saved)
        elif isinstance(error, KeyboardInterrupt):
            self.tracker.record(self.job.end("KILLED", "Interrupted."))
        elif isinstance(
            error, InputError
        ):  # input that only the fit could refuse leaves no run behind either
            self.tracker.discard(self.job)
            withdraw(self.job)
        else:
            self.tracker.record(self.job.end("FAILED", reason(error)))
