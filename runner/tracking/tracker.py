"""Tracking in a process of its own.

MLflow takes as long to load as a small run takes to train, so the two happen side by side. That process is
the only writer however many workers there are, and it outlives a killed command to mark its runs KILLED.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from runner.console.cli import collect_garbage_rarely, command_line, leave, say
from runner.record import Job
from runner.tracking import insides, links
from runner.tracking.address import Address
from runner.tracking.connection import failures, load_mlflow, open_store
from trees import InputError

if TYPE_CHECKING:
    from runner.config.schema import TrackingConfig

GRACE_SECONDS = 1.2  # how long an interrupted command waits; the process then finishes alone

_early: list[subprocess.Popen[bytes]] = []


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # its idle threads spin when NumPy loads
    )


def start_early() -> None:
    """Begin loading MLflow before the config has been read. The next Tracker takes the process over."""
    _early.append(_start())
    atexit.register(_stop_early)


def _stop_early() -> None:
    while _early:
        with _early.pop() as process:
            process.kill()


class Reply(NamedTuple):
    experiment_id: str | None
    error: str | None
    notes: list[str]


class Tracker:
    """Requests return at once. After a failure the rest are dropped, and `report` says so."""

    def __init__(self, config: "TrackingConfig") -> None:
        self.address, self.experiment = Address.of(config.uri), config.experiment
        self.failed = self._used = False
        self._lock = threading.Lock()
        self._process = (_early.pop() if _early else _start()) if config.enabled else None
        _stop_early()
        self._send(self.address, self.experiment)

    def __enter__(self) -> "Tracker":
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if self._process is None:
            return
        if not self._used:
            self._process.kill()
        with suppress(subprocess.TimeoutExpired):
            self._process.communicate(
                timeout=GRACE_SECONDS if kind and not issubclass(kind, Exception) else None
            )

    def connect(self) -> None:
        """Refuse a store that cannot be used. For a file, that is known without waiting for MLflow."""
        file = self.address.file
        if self._process and file is None and (error := self._wait().error):
            raise InputError(f"{error} Check tracking.uri and MLFLOW_TRACKING_URI, or use tracking=none.")
        if self._process and file and file.is_file() and not self.address.own:
            from runner.tracking import database

            with failures(self.address):
                database.check(self.address)

    def record(self, job: Job) -> None:
        self._request("record", job)

    def catch_up(self, job: Job) -> None:
        self._request("catch_up", job)

    def discard(self, job: Job) -> None:
        self._request("discard", job)

    def log_sweep(self, folder: Path) -> None:
        self._request("log_sweep", folder)

    def report(self, folder: Path) -> None:
        """Wait for everything asked so far. Print the link to a run or a sweep, or how to upload it later."""
        if not (self._process and self._used):
            return
        experiment_id, error, notes = self._wait()
        for note in notes:
            say(note)
        if error or not experiment_id:
            self.failed = True
            words = [*self.address.option(), f"experiment={self.experiment}"]
            upload = command_line("runner.upload", folder, *words)
            say(f"Error: {error} The folder is complete. To upload it later:\n  {upload}")
        elif job := Job.read(folder):
            print(links.directions(self.address, links.run_link(experiment_id, str(job.run_id))))
        else:
            view = links.view_link(experiment_id, links.view_key(folder.absolute().name))
            print(links.directions(self.address, view))

    def _request(self, method: str, *args: Any) -> None:
        self._used = True
        self._send(method, *args)

    def _send(self, *message: Any) -> None:
        if self._process and self._process.stdin:
            with self._lock, suppress(OSError, ValueError):
                self._process.stdin.write(pickle.dumps(message))
                self._process.stdin.flush()

    def _wait(self) -> Reply:
        assert self._process and self._process.stdout
        self._send("reply")
        try:
            return pickle.load(self._process.stdout)
        except (EOFError, ValueError):
            return Reply(None, "The process that logs to MLflow ended early.", [])


def _get_ready(address: Address) -> None:
    """Do what needs no store and no job, while the command is importing and leaves a core free."""
    from runner.tracking.model import template

    with suppress(Exception):  # the request that needs it will say what is wrong
        if address.is_database:
            insides.load_sql_store()
        template()


def serve() -> None:
    """The other end: obey requests until the command closes the pipe, or dies."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    collect_garbage_rarely()
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    load_mlflow()
    from runner.tracking.sweeps import log_sweep

    store, error = None, None
    notes: list[str] = []
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        address, experiment = pickle.load(requests)
        _get_ready(address)
        while True:
            method, *args = pickle.load(requests)
            try:
                if not error:
                    store = store or open_store(address, experiment, notes.append)
                    with failures(address):
                        experiment_id = store.experiment_id
                        if method == "log_sweep":
                            log_sweep(store, args[0], experiment_id)
                        elif method != "reply":
                            getattr(store, method)(*args)
            except InputError as failure:
                error = str(failure)
            if method == "reply":
                pickle.dump(Reply(None if error else experiment_id, error, notes), replies)
                replies.flush()
    if store and not error:
        store.abandon()
    leave(0)
