"""Run one child process, and measure its wall time and peak memory.

A child's peak starts from its parent's, so this process never imports NumPy or holds a table.
"""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
CORES = 2


class Finished(NamedTuple):
    status: int
    output: str
    errors: str
    seconds: float
    peak: int | None  # bytes, of the largest process; None where the system does not say


def keep_to_two_cores() -> None:
    """Pin this process, and so its children, where the system allows it."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])


def run(command: Sequence[str], folder: Path, timeout: float, **variables: str) -> Finished:
    environment = os.environ | {
        "PYTHONUTF8": "1",
        "PYTHONDONTWRITEBYTECODE": "",
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_MODEL_CATALOG_URI": "",
        "MLFLOW_DISABLE_AGENT_HINT": "1",
        **variables,
    }
    environment.pop("MLFLOW_TRACKING_URI", None)
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = perf_counter()
        child = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=errors)
        watchdog = threading.Timer(timeout, child.kill)
        watchdog.start()
        try:
            peak = _wait(child)
        finally:
            watchdog.cancel()
            child.kill()
        seconds = perf_counter() - start
        if seconds >= timeout:
            errors.write(f"\nstopped after {timeout:g} s".encode())
        output.seek(0)
        errors.seek(0)
        texts = (file.read().decode("utf-8", "replace") for file in (output, errors))
        return Finished(child.returncode, next(texts), next(texts), seconds, peak)


def _wait(child: subprocess.Popen) -> int | None:
    if not hasattr(os, "wait4"):
        child.wait()
        return None
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
