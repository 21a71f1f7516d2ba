"""A sweep from start to end: its folder, its jobs, then the comparison and what went wrong."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock, Timeout
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from runner.config import hydra_insides
from runner.config.compose import Loader
from runner.config.errors import explained
from runner.config.overrides import escaped, key_of, verbatim
from runner.config.settings import Settings
from runner.console import background
from runner.console.cli import say, show
from runner.console.progress import Progress
from runner.job.checks import refuse_to_overwrite
from runner.record import RECORD, SWEEP_RECORD, Job, sweep_folders, write_json
from runner.sweep import grid, search
from runner.sweep.dispatcher import OWN_FILES, Dispatcher
from runner.sweep.launchers import prepared
from runner.sweep.ledger import Ledger
from runner.sweep.task import Task
from runner.tracking.tracker import Tracker
from trees import InputError


def run_sweep(loader: Loader, master: DictConfig, overrides: Sequence[str]) -> int:
    config = Settings.of(master).config
    arguments = [override for override in overrides if not key_of(override).startswith(("hydra.", "hydra/"))]
    lines = [*grid.study_overrides(master), *arguments]
    swept = grid.read_grid(loader, lines)
    given = any(key_of(override) == "hydra.sweep.dir" for override in overrides)
    folder = _folder(loader, master, swept, given)
    master.hydra.mode = RunMode.MULTIRUN
    master.hydra.sweep.dir = escaped(str(folder.absolute()))
    master.hydra.overrides.task = arguments
    in_worker = not master.hydra.launcher._target_.endswith("BasicLauncher")
    task = Task(
        folder.absolute().name, swept, loader.stamp, folder.absolute() / f".alive-{loader.stamp}", in_worker
    )

    if "algo.max_depth" in swept and not (in_worker or config.resume or search.is_search(master)):
        task.deepest = max((int(n) for n in loader.grid["algo.max_depth"] if n.isdecimal()), default=None)

    with Tracker(config.tracking) as tracker, ExitStack() as held:
        with Progress() as progress:
            ledger = Ledger(tracker, progress)
            try:
                background.run(lambda: _sweep(loader, master, lines, task, ledger, held), ledger.poll)
            except KeyboardInterrupt:
                task.alive.unlink(missing_ok=True)
                ledger.kill_running()
                progress.say("To finish the sweep, repeat the command with resume=true.")
                raise
            finally:
                task.alive.unlink(missing_ok=True)
        _conclude(folder, config.metric, ledger)
    return int(bool(ledger.with_status("FAILED") or not ledger.with_status("FINISHED") or tracker.failed))


def _folder(loader: Loader, master: DictConfig, swept: Sequence[str], given: bool) -> Path:
    """The folder that the config names or, to resume, the latest whose jobs are all part of this sweep."""
    if master.name is not None and (Path(master.name).name != master.name or master.name in ("", "..")):
        raise InputError(f"name={master.name} must be a folder's name. For a path use hydra.sweep.dir.")
    if master.resume and master.name is None and not given:
        now = grid.deciding(loader)
        for folder in sweep_folders():
            then = json.loads((folder / SWEEP_RECORD).read_text(encoding="utf-8"))["grid"]
            if then.keys() == now.keys() and all(set(then[key]) <= set(now[key]) for key in now):
                return folder
        say("No earlier sweep matches, so a new one starts. To resume a particular one, add name=NAME.")
    with explained():
        folder = Path(master.hydra.sweep.dir)
    if folder.name != loader.stamp:
        return folder
    varied = "-".join(key.rpartition(".")[2] for key in swept[:4])
    about = re.sub(r"[^\w-]", "", master.hydra.runtime.choices.get("experiment") or varied)
    return folder.with_name(f"{about}_{loader.stamp}") if about else folder


def _sweep(
    loader: Loader, master: DictConfig, lines: Sequence[str], task: Task, ledger: Ledger, held: ExitStack
) -> None:
    arguments, folder = verbatim(master.hydra.overrides.task), task.alive.parent
    first = grid.check_command(loader, master)
    refuse_to_overwrite(first, folder, OWN_FILES)
    if search.is_search(master):
        search.searches(loader, task.swept)
    if not any(key.startswith(("dataset", "cv")) for key in task.swept):
        from runner.evaluation.problem import load_problem

        load_problem(first, task.command, first.config.n_jobs)  # a bad file is one error, not many
    with explained():
        context = HydraContext(config_loader=loader, callbacks=hydra_insides.Callbacks(master))
    ledger.tracker.connect()
    _occupy(folder, held)
    task.alive.touch()
    record = {"overrides": arguments, "grid": grid.deciding(loader)}
    dispatcher = Dispatcher(loader, master, task, ledger)
    if not dispatcher.earlier:
        write_json(folder / SWEEP_RECORD, record)

    def sweep(overrides: list[str]) -> None:
        with explained():
            sweeper = Plugins.instance().instantiate_sweeper(
                config=master, hydra_context=context, task_function=task
            )
            dispatcher.launcher = prepared(hydra_insides.launcher_of(sweeper))
            hydra_insides.replace_launcher(sweeper, dispatcher)
            sweeper.sweep(overrides)

    context.callbacks.on_multirun_start(config=master, config_name=loader.config_name)
    if search.is_search(master):
        search.run_searches(loader, master, lines, dispatcher, sweep)
    else:
        sweep(arguments)
    if ledger.with_status("FINISHED"):  # otherwise an earlier sweep in this folder stays as it was
        write_json(folder / SWEEP_RECORD, record)
        dispatcher.retire_earlier()
    context.callbacks.on_multirun_end(config=master, config_name=loader.config_name)


def _occupy(folder: Path, held: ExitStack) -> None:
    if not (folder / SWEEP_RECORD).exists() and any(folder.glob(f"**/{RECORD}")):
        raise InputError(f"{folder} holds runs that are not of a sweep. Give the sweep a folder of its own.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held.enter_context(FileLock(folder / ".lock", timeout=0, thread_local=False))
    except Timeout:
        raise InputError(f"Another command is running the sweep in {folder}.") from None
    for marker in folder.glob(".alive-*"):
        marker.unlink()


def _conclude(folder: Path, metric: str | None, ledger: Ledger) -> None:
    try:
        if ledger.with_status("FINISHED"):
            from runner.compare import compare_sweep

            compare_sweep(folder, metric)
        ledger.tracker.log_sweep(folder.absolute())
    finally:
        for status in ("SKIPPED", "FAILED"):
            _list(status, ledger.with_status(status))
    counts = [
        f"{n} {s.lower()}" for s in ("FINISHED", "SKIPPED", "FAILED") if (n := len(ledger.with_status(s)))
    ]
    show(f"\nJobs    {', '.join(counts)}" + (f" ({ledger.reused} reused)" if ledger.reused else ""))
    show(f"Files   {folder}{os.sep}")
    ledger.tracker.report(folder)


def _list(status: str, jobs: Sequence[Job]) -> None:
    by_reason: dict[str, list[str]] = {}
    for job in jobs:
        by_reason.setdefault(job.reason, []).append(job.name)
    for why, names in by_reason.items():
        show(f"\n{status}  {why}")
        show("\n".join(f"  {name}" for name in names))
