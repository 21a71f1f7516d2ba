"""MLflow tracking. MLflow is imported only once a store is opened."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from runner.record import jobs_in
from runner.tracking.address import resolve, reveal

MODEL = re.compile(r"(?:runs:/)?(?P<run>[0-9a-f]{32})(?:/model)?")


def keep_local() -> None:
    """MLflow reads these when it is imported. Without them it contacts outside hosts."""
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")
    os.environ.setdefault("MLFLOW_DISABLE_AGENT_HINT", "1")


def names_model(name: str) -> bool:
    return MODEL.fullmatch(name) is not None


def download_model(name: str, uri: str | None = None) -> Path:
    """A local copy of a run's model.json, which lasts until the process ends."""
    keep_local()
    from runner.tracking.store import Store, failures

    with failures(resolve(uri)):
        return Store(reveal(resolve(uri)), create=False).download(MODEL.sub(r"\g<run>", name), "model.json")


def log_sweep(folder: Path, files: Sequence[Path]) -> None:
    """Add a sweep's comparison to the store that holds its runs, if one does."""
    tracked = [job for job in jobs_in(folder) if job.status == "FINISHED" and job.run_id]
    if tracked and files:
        keep_local()
        from runner.tracking.store import Store, failures

        uri = str(tracked[-1].tracking_uri)
        with failures(uri):
            Store(reveal(uri), create=False).attach_comparison(folder, files)
