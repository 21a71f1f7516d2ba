"""A sweep from start to end: its folder, its jobs, then the comparison and what went wrong."""

import json
import logging
import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from hydra._internal.callbacks import Callbacks
from hydra.core.override_parser.types import Transformer
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from runner.config.compose import Loader, explained, parsed, verbatim
from runner.config.overrides import as_typed, key_of
from runner.config.settings import Settings
from runner.console import background
from runner.console.cli import say
from runner.console.progress import Progress
from runner.record import SWEEP_RECORD, Job, sweep_folders, write_json
from runner.sweep.dispatcher import Dispatcher
from runner.sweep.ledger import Ledger
from runner.sweep.task import Task
from runner.tracking import address
from runner.tracking.tracker import Tracker
from trees import InputError, Meaningless

CHECKED = 20  # values of one key; a search may range over millions
CONTINUOUS = ("interval(", "tag(", "int(", "float(")
NOT_OF_RESULTS = ("hydra", "tracking", "n_jobs", "resume", "name", "metric")


def run_sweep(loader: Loader, master: DictConfig, overrides: Sequence[str]) -> int:
    config = Settings.of(master).config
    arguments = [override for override in overrides if not key_of(override).startswith(("hydra.", "hydra/"))]
    swept = _read_grid(loader, master, arguments)
    folder = _folder(loader, master, any(key_of(override) == "hydra.sweep.dir" for override in overrides))
    master.hydra.sweep.dir = str(folder.absolute()).replace("${", r"\${")
    master.hydra.overrides.task = arguments
    in_worker = not master.hydra.launcher._target_.endswith("BasicLauncher")
    task = Task(
        folder.absolute().name, swept, loader.stamp, folder.absolute() / f".alive-{loader.stamp}", in_worker
    )

    with Tracker(config.tracking) as tracker, ExitStack() as held:
        with Progress() as progress:
            ledger = Ledger(tracker, progress)
            try:
                background.run(lambda: _sweep(loader, master, task, ledger, held), ledger.poll)
            except KeyboardInterrupt:
                task.alive.unlink(missing_ok=True)
                ledger.kill_running()
                progress.say("To finish the sweep, repeat the command with resume=true.")
                raise
            finally:
                task.alive.unlink(missing_ok=True)
        _conclude(folder, config.metric, ledger)
    return int(bool(ledger.with_status("FAILED") or not ledger.with_status("FINISHED") or tracker.failed))


def _read_grid(loader: Loader, master: DictConfig, arguments: Sequence[str]) -> list[str]:
    """Note the values of each key, from the study and then the command line. Give the keys that vary."""
    sweeper = master.hydra.sweeper
    study = OmegaConf.to_container(sweeper.params) if sweeper.get("params") else {}
    assert isinstance(study, dict)
    lines = [
        as_typed(f"{key!s}={'null' if value is None else value}", sweeping=True)
        for key, value in study.items()
    ]
    if lines:
        sweeper.params = dict(line.split("=", 1) for line in lines)
    varies = {}
    for override in parsed([*lines, *arguments]):
        override.config_loader = loader
        key, varies[override.key_or_group] = override.key_or_group, override.is_sweep_override()
        if override.is_discrete_sweep():
            loader.grid[key] = [str(value) for value in override.sweep_iterator(Transformer.encode)]
        else:
            loader.grid[key] = [str(override.input_line).partition("=")[2]]
    loader.check_grid()
    return [key for key in varies if varies[key]]


def _folder(loader: Loader, master: DictConfig, given: bool) -> Path:
    """The folder that the config names or, to resume, the latest whose jobs are all part of this sweep."""
    if master.name is not None and (Path(master.name).name != master.name or master.name in ("", "..")):
        raise InputError(f"name={master.name} must be a folder's name. For a path use hydra.sweep.dir.")
    if master.resume and master.name is None and not given:
        now = _results_grid(loader)
        for folder in sweep_folders():
            then = json.loads((folder / SWEEP_RECORD).read_text(encoding="utf-8"))["grid"]
            if then.keys() == now.keys() and all(set(then[key]) <= set(now[key]) for key in now):
                return folder
        say("No earlier sweep matches, so a new one starts. To resume a particular one, add name=NAME.")
    with explained():
        return Path(master.hydra.sweep.dir)


def _results_grid(loader: Loader) -> dict[str, list[str]]:
    return {key: values for key, values in loader.grid.items() if not key.startswith(NOT_OF_RESULTS)}


def _sweep(loader: Loader, master: DictConfig, task: Task, ledger: Ledger, held: ExitStack) -> None:
    arguments, settings = verbatim(master.hydra.overrides.task), master.hydra.sweeper
    if "sampler" in settings and settings.sampler.get("seed", 0) is None:
        settings.sampler.seed = master.seed
    ledger.progress.total = settings.get("n_trials", 0)
    first = _check_command(loader, master)
    if not any(key.startswith(("dataset", "cv")) for key in task.swept):
        from runner.evaluation.problem import load_problem

        load_problem(first.config, task.command, first.config.n_jobs)  # a bad file is one error, not many
    ledger.tracker.connect()

    folder = task.alive.parent
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held.enter_context(FileLock(folder / ".lock", timeout=0, thread_local=False))
    except Timeout:
        raise InputError(f"Another command is running the sweep in {folder}.") from None
    for marker in folder.glob(".alive-*"):
        marker.unlink()
    task.alive.touch()
    write_json(folder / SWEEP_RECORD, {"overrides": arguments, "grid": _results_grid(loader)})

    callbacks = Callbacks(master)
    callbacks.on_multirun_start(config=master, config_name="config")
    with explained():
        context = HydraContext(config_loader=loader, callbacks=callbacks)
        sweeper = Plugins.instance().instantiate_sweeper(
            config=master, hydra_context=context, task_function=task
        )
        logging.getLogger("optuna").setLevel(logging.ERROR)
        owner: Any = getattr(sweeper, "sweeper", sweeper)  # a plugin keeps its implementation one level down
        dispatcher = Dispatcher(owner.launcher, loader, master, task, ledger)
        owner.launcher = dispatcher
        owner.validate_batch_is_legal = lambda batch: None  # the dispatcher composes each job anyway
        sweeper.sweep(arguments)
    dispatcher.retire_earlier()
    callbacks.on_multirun_end(config=master, config_name="config")


def _check_command(loader: Loader, master: DictConfig) -> Settings:
    """Refuse a value of the wrong type, or a mistake that every job shares. Give a sound job's settings."""
    grid = {key: values for key, values in loader.grid.items() if not values[0].startswith(CONTINUOUS)}
    firsts = {key: values[0] for key, values in grid.items()}
    changes = [{}, *({key: value} for key, values in grid.items() for value in values[1:CHECKED])]
    lines = [[f"{key}={value}" for key, value in (firsts | change).items()] for change in changes]
    errors = []
    for settings in [Settings.of(loader.load_sweep_config(master, line)) for line in lines]:
        try:
            with suppress(Meaningless):
                settings.check()
        except InputError as error:
            errors.append(error)
        else:
            return settings
    raise errors[0]


def _conclude(folder: Path, metric: str | None, ledger: Ledger) -> None:
    tracker = ledger.tracker
    tracker.save_view(folder.absolute().name)
    try:
        if ledger.with_status("FINISHED"):
            from runner.compare import compare_sweep

            if files := compare_sweep(folder, metric):
                tracker.attach_comparison(folder.absolute(), files)
    finally:
        for status in ("SKIPPED", "FAILED"):
            _list(status, ledger.with_status(status))
    counts = [
        f"{n} {s.lower()}" for s in ("FINISHED", "SKIPPED", "FAILED") if (n := len(ledger.with_status(s)))
    ]
    print(f"\nJobs    {', '.join(counts)}" + (f" ({ledger.reused} reused)" if ledger.reused else ""))
    print(f"Files   {folder}{os.sep}")
    if experiment_id := tracker.finish(folder):
        link = address.table_link(address.ui_address(tracker.uri), experiment_id, folder.absolute().name)
        print(address.directions(tracker.uri, link))


def _list(status: str, jobs: Sequence[Job]) -> None:
    by_reason: dict[str, list[str]] = {}
    for job in jobs:
        by_reason.setdefault(job.reason, []).append(job.name)
    for why, names in by_reason.items():
        print(f"\n{status}  {why}")
        print("\n".join(f"  {name}" for name in names))
