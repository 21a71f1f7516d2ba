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
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runner.console.cli import collect_garbage_rarely, command_line, say
from runner.record import Job
from runner.tracking import address, keep_local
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
    )


def start_early() -> None:
    """Begin loading MLflow before the config has been read. The next Tracker takes the process over."""
    _early.append(_start())
    atexit.register(_stop_early)


def _stop_early() -> None:
    while _early:
        with _early.pop() as process:
            process.kill()


class Tracker:
    """Requests return at once. After a failure the rest are dropped, and `finish` reports it."""

    def __init__(self, config: "TrackingConfig") -> None:
        self.uri, self.experiment = address.resolve(config.uri), config.experiment
        self.failed = self._used = False
        self._lock = threading.Lock()
        self._process = (_early.pop() if _early else _start()) if config.enabled else None
        _stop_early()
        self._send(address.reveal(self.uri), self.experiment)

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
        """Refuse a server that does not answer. A local store is not worth waiting for."""
        if self._process and not address.store_file(self.uri):
            _, error = self._wait()
            if error:
                raise InputError(f"{error} Check tracking.uri and MLFLOW_TRACKING_URI, or use tracking=none.")

    def record(self, job: Job) -> None:
        self._request("record", job)

    def catch_up(self, job: Job) -> None:
        self._request("catch_up", job)

    def discard(self, job: Job) -> None:
        self._request("discard", job)

    def attach_comparison(self, folder: Path, files: Sequence[Path]) -> None:
        self._request("attach_comparison", folder, files)

    def save_view(self, sweep: str) -> None:
        self._request("save_view", sweep)

    def log_sweep(self, folder: Path) -> None:
        self._request("log_sweep", folder)

    def report(self, folder: Path) -> None:
        """Wait for everything asked so far. Print the link to a run or a sweep, or how to upload it later."""
        if experiment_id := self.finish(folder):
            base, job = address.ui_address(self.uri), Job.read(folder)
            if job:
                link = address.run_link(base, experiment_id, str(job.run_id))
            else:
                link = address.table_link(base, experiment_id, folder.absolute().name)
            print(address.directions(self.uri, link))

    def finish(self, folder: Path) -> str | None:
        """Wait for everything asked so far, and give the experiment's id if it all went well."""
        if not (self._process and self._used):
            return None
        experiment_id, error = self._wait()
        if error:
            self.failed = True
            upload = command_line("runner.upload", folder, f"uri={self.uri}", f"experiment={self.experiment}")
            say(f"Error: {error} The folder is complete. To upload it later:\n  {upload}")
        return None if error else experiment_id

    def _request(self, method: str, *args: Any) -> None:
        self._used = True
        self._send(method, *args)

    def _send(self, *message: Any) -> None:
        if self._process and self._process.stdin:
            with self._lock, suppress(OSError, ValueError):
                self._process.stdin.write(pickle.dumps(message))
                self._process.stdin.flush()

    def _wait(self) -> tuple[str | None, str | None]:
        assert self._process and self._process.stdout
        self._send("reply")
        try:
            return pickle.load(self._process.stdout)
        except (EOFError, ValueError):
            return None, "The process that logs to MLflow ended early."


def serve() -> None:
    """The other end: obey requests until the command closes the pipe, or dies."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    collect_garbage_rarely()
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr

    keep_local()
    from runner.tracking.store import Store, failures

    store, experiment_id, error = None, None, None
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        uri, experiment = pickle.load(requests)
        while True:
            method, *args = pickle.load(requests)
            try:
                if not error:
                    with failures(address.conceal(uri)):
                        store = store or Store(uri, experiment)
                        experiment_id = store.experiment_id
                        if method != "reply":
                            getattr(store, method)(*args)
            except InputError as failure:
                error = str(failure)
            if method == "reply":
                pickle.dump((experiment_id, error), replies)
                replies.flush()
    if store and not error:
        store.abandon()
    os._exit(0)
