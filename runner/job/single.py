"""One run: check, train, print, track."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from runner.artifacts.summary import print_summary
from runner.config.compose import Loader, explained
from runner.config.settings import Settings
from runner.console import background
from runner.console.cli import reason
from runner.console.progress import Progress
from runner.record import CONFIGS, RECORD, RESULTS, Job, remove_files
from runner.tracking import address
from runner.tracking.tracker import Tracker
from trees import InputError

if TYPE_CHECKING:
    from runner.evaluation.cross_validation import Evaluation


def run_single(loader: Loader, overrides: Sequence[str]) -> int:
    composed = loader.job(overrides)
    settings = Settings.of(composed)
    settings.check()
    if settings.config.resume:
        raise InputError("resume=true continues a sweep. Repeat the sweep's command, with its -m.")
    with explained():
        folder = Path(composed.hydra.run.dir)
    started: list[Job] = []

    def train() -> tuple[Job, "Evaluation"]:
        from runner.job.work import Work

        progress.stage = "Reading"
        work = Work(settings, settings.job(folder.absolute()), loader.stamp)
        tracker.connect()
        work.start()
        started.append(work.job)
        tracker.record(work.job)
        for line in work.problem.data.dataset.reading.lines():
            progress.say(line)
        progress.compile()
        progress.stage, progress.total = "Fitting", len(work.problem.plan.folds) + 1

        def fitted() -> None:
            progress.done += 1
            if progress.done == progress.total:
                progress.stage = "Writing files"

        result = work.run(fitted)
        return work.job, result

    with Tracker(settings.config.tracking) as tracker:
        try:
            with Progress() as progress:
                job, result = background.run(train, progress.show)
        except BaseException as error:
            for job in started:
                _abandon(job, error, tracker)
            raise
        tracker.record(job)
        print_summary(job, result)
        print(f"Files   {folder}{os.sep}\nReport  {folder / 'report.html'}")
        tracked = tracker.finish(folder)
    if tracked:
        run_id = (Job.read(job.folder) or job).run_id
        link = address.run_link(address.ui_address(tracker.uri), tracked, str(run_id))
        print(address.directions(tracker.uri, link))
    return int(tracker.failed)


def _abandon(job: Job, error: BaseException, tracker: Tracker) -> None:
    if isinstance(error, KeyboardInterrupt):
        tracker.record(job.end("KILLED", "Interrupted."))
    elif isinstance(error, InputError):  # input that only the fit could refuse leaves no run behind either
        tracker.discard(job)
        remove_files(job.folder, (*RESULTS, *CONFIGS, RECORD))
        with suppress(OSError):
            (job.folder / CONFIGS[0]).parent.rmdir()
            job.folder.rmdir()
    else:
        tracker.record(job.end("FAILED", reason(error)))
