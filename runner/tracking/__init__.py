"""MLflow tracking. Only `store` imports MLflow, and only when one of these is called."""

import os
from collections.abc import Sequence
from pathlib import Path

from runner.record import jobs_in
from runner.tracking.address import resolve, reveal

# MLflow reads these when it is imported. Without them it contacts outside hosts.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")
os.environ.setdefault("MLFLOW_DISABLE_AGENT_HINT", "1")


def download_model(run_id: str, uri: str | None = None) -> Path:
    """A local copy of a run's model.json, which lasts until the process ends."""
    from runner.tracking.store import Store, failures

    with failures(resolve(uri)):
        return Store(reveal(resolve(uri)), create=False).download(run_id, "model.json")


def log_sweep(folder: Path, files: Sequence[Path]) -> None:
    """Add a sweep's comparison to the store that holds its runs, if one does."""
    tracked = [job for job in jobs_in(folder) if job.status == "FINISHED" and job.run_id]
    if tracked and files:
        from runner.tracking.store import Store, failures

        uri = str(tracked[-1].tracking_uri)
        with failures(uri):
            Store(reveal(uri), create=False).attach_comparison(folder, files)
