"""Fetch a model.json from a store, by a run's id or a `models:/` name."""

from pathlib import Path
from urllib.parse import unquote

import mlflow.artifacts

from runner.tracking.model import scratch_folder
from runner.tracking.store import Store
from trees import InputError


def model_of_run(store: Store, run_id: str) -> Path:
    if "model.json" not in {file.path for file in store.client.list_artifacts(run_id)}:
        raise InputError(f"The run {run_id} in {store.address} holds no model.json.")
    return Path(store.client.download_artifacts(run_id, "model.json", str(scratch_folder())))


def registered_model(store: Store, name: str) -> Path:
    """MLflow would look the name up in its global registry, and make or migrate ./mlflow.db for that."""
    location = _locate(store, name)
    if location.startswith("runs:/"):
        return model_of_run(store, location.split("/")[1])
    folder = mlflow.artifacts.download_artifacts(
        location, dst_path=str(scratch_folder()), tracking_uri=store.uri
    )
    if not (saved := Path(folder, "data", "model.json")).is_file():
        raise InputError(f"{name} in {store.address} is not one of gaintree's models.")
    return saved


def _locate(store: Store, uri: str) -> str:
    """Where a model's files are. A registered version may name a logged model, or another version."""
    if not uri.startswith("models:/"):
        return uri
    path = unquote(uri.removeprefix("models:/"))
    name, _, version = path.partition("/")
    if not version and "@" not in path:
        if not path.startswith("m-"):
            raise InputError(f"Name a version too, such as {uri.rstrip('/')}/1.")
        return store.client.get_logged_model(path).artifact_location
    if not version:
        name, _, alias = path.rpartition("@")
        version = str(store.client.get_model_version_by_alias(name, alias).version)
    elif not version.isdecimal():  # "latest", or a stage
        latest = store.client.get_registered_model(name).latest_versions
        found = [int(v.version) for v in latest if version.lower() in ("latest", v.current_stage.lower())]
        if not found:
            raise InputError(f"The registered model {name} has no version '{version}'.")
        version = str(max(found))
    return _locate(store, store.client.get_model_version_download_uri(name, version))
