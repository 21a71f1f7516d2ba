"""Find a saved model by any of the names that a command takes."""

from pathlib import Path

from runner import tracking
from trees import InputError


def find_model(name: str, uri: str | None) -> Path:
    path = Path(name).expanduser()
    if path.is_file():
        return path
    if path.is_dir():
        for inside in (path / "model.json", path / "data" / "model.json"):  # a run, or an MLflow model
            if inside.is_file():
                return inside
        if (path / "metrics.json").is_file() and (path / "job.json").is_file():
            raise InputError(
                f"{path} holds no model.json: only gaintree's own trees are saved, not baselines."
            )
        jobs = [str(found.parent) for found in sorted(path.glob("*/model.json"))]
        raise InputError(
            f"{path} holds no model.json." + (f" Name one run, such as {jobs[0]}" if jobs else "")
        )
    if tracking.names_model(name):
        return tracking.download_model(name, uri)
    raise InputError(f"model={name} is not a file, a run's folder or an MLflow run id or model.")
