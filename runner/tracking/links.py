"""Links into MLflow's UI. With an empty base they are relative, for use inside it."""

import zlib
from urllib.parse import urlencode

from runner.console.cli import command_line
from runner.tracking.address import Address

DEFAULT_PORT = 5000


def base_of(address: Address) -> str:
    return str(address).rstrip("/") + "/" if address.is_server else f"http://127.0.0.1:{DEFAULT_PORT}/"


def directions(address: Address, link: str) -> str:
    """A relative link in full, and what must be running for it to open."""
    if address.is_server:
        return f"MLflow  {base_of(address)}{link}"
    command = command_line("runner.ui", *address.option())
    password = " (add your password)" if address.option() and address.has_password else ""
    return f"MLflow  start the UI with `{command}`{password}, then open\n        {base_of(address)}{link}"


def run_link(experiment_id: str, run_id: str, artifact: str = "") -> str:
    return _link(f"experiments/{experiment_id}/runs/{run_id}" + (artifact and f"/artifacts/{artifact}"))


def view_key(sweep: str | None) -> str:
    return f"sweep-{zlib.crc32(sweep.encode()):08x}" if sweep else "runs"


def view_link(experiment_id: str, key: str) -> str:
    return _link(f"experiments/{experiment_id}/runs", viewStateShareKey=key)


def _link(route: str, **query: str) -> str:
    return f"#/{route}?{urlencode({'workflowType': 'machine_learning', **query})}"
