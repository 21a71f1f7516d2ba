"""Where runs are tracked, and links into the UI.

Configs, files and messages hold an address without credentials. The full one stays in this process.
"""

import os
import re
import zlib
from pathlib import Path
from urllib.parse import urlencode

from runner.console.cli import command_line, without_credentials
from trees import InputError

DEFAULT_STORE = "outputs/mlflow.db"
DEFAULT_PORT = 5000
SQLITE = "sqlite:///"

_full: dict[str, str] = {}


def conceal(uri: str) -> str:
    """The address without its user, password or query. `reveal` gives them back."""
    public = uri if uri.startswith(SQLITE) else without_credentials(uri).partition("?")[0]
    if public != uri:
        _full[public] = uri
    return public


def conceal_override(override: str) -> str:
    key, _, value = override.partition("=")
    return f"{key}=" + conceal(value.strip("'\"")) if key.endswith("tracking.uri") else override


def reveal(uri: str) -> str:
    if uri not in _full:
        conceal(os.environ.get("MLFLOW_TRACKING_URI", ""))
    return _full.get(uri, uri)


def resolve(uri: str | None) -> str:
    """The store in effect. A path means a SQLite file, and is made absolute."""
    uri = uri or os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_STORE
    if uri.startswith(SQLITE) or (uri.endswith(".db") and "://" not in uri):
        return SQLITE + Path(uri.removeprefix(SQLITE)).expanduser().resolve().as_posix()
    return conceal(uri)


def store_file(uri: str) -> Path | None:
    return Path(uri.removeprefix(SQLITE).partition("?")[0]) if uri.startswith(SQLITE) else None


def require_store(uri: str) -> None:
    if (file := store_file(uri)) and not file.is_file():
        raise InputError(f"There is no MLflow store at {file}. `python -m runner` makes one.")


def is_server(uri: str) -> bool:
    return re.match("https?://", uri) is not None


def ui_address(uri: str) -> str:
    return uri.rstrip("/") if is_server(uri) else f"http://127.0.0.1:{DEFAULT_PORT}"


def directions(uri: str, link: str) -> str:
    """A link, and what must be running for it to open."""
    if is_server(uri):
        return f"MLflow  {link}"
    command = command_line("runner.ui", *([] if uri == resolve(None) else [f"uri={uri}"]))
    return f"MLflow  start the UI with `{command}`, then open\n        {link}"


def _link(base: str, route: str, **query: str) -> str:
    return f"{base}/#/{route}?{urlencode({'workflowType': 'machine_learning', **query})}"


def run_link(base: str, experiment_id: str, run_id: str, artifact: str = "") -> str:
    return _link(base, f"experiments/{experiment_id}/runs/{run_id}" + (artifact and f"/artifacts/{artifact}"))


def sweep_filter(sweep: str | None) -> str:
    quote = '"' if sweep and "'" in sweep else "'"
    return f"tags.sweep = {quote}{sweep}{quote}" if sweep else ""


def view_key(sweep: str | None) -> str:
    return f"sweep-{zlib.crc32(sweep.encode()):08x}" if sweep else "runs"


def table_link(base: str, experiment_id: str, sweep: str | None = None) -> str:
    """Opens the view that `Store.save_view` saved."""
    return _link(base, f"experiments/{experiment_id}/runs", viewStateShareKey=view_key(sweep))
