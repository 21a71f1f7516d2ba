"""`python -m runner.ui`: MLflow's own UI for the store, on this machine only."""

import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from runner.console import cli
from runner.tracking import insides, links
from runner.tracking.address import Address
from runner.tracking.connection import failures, open_store
from trees import InputError

if TYPE_CHECKING:
    from runner.tracking.store import Store

USAGE = """
Start the MLflow UI on 127.0.0.1, and print links to all runs and to each sweep.

  python -m runner.ui [sweep=NAME] [port=5000] [uri=other/mlflow.db]

uri defaults to MLFLOW_TRACKING_URI, then outputs/mlflow.db. port=0 takes any free port.
"""
HOST = "127.0.0.1"
MOST_LISTED = 20


def main(argv: Sequence[str]) -> int:
    options = cli.read_options(argv, USAGE, sweep=None, port=None, uri=None)
    address = Address.of(options["uri"])
    if address.is_server:
        listed = _links(open_store(address), links.base_of(address), options["sweep"])
        cli.show(f"That server has its own UI.\n{listed}")
        return 0
    with _listener(options["port"]) as listener:
        store = open_store(address)
        cli.say(f"Starting the MLflow UI for {address}")
        listed = _links(store, f"http://{HOST}:{listener.getsockname()[1]}/", options["sweep"])
        import uvicorn

        app = insides.ui_app(address.uri, address.artifacts)
        server = uvicorn.Server(
            uvicorn.Config(app, lifespan="off", log_level="error", timeout_graceful_shutdown=1)
        )
        with suppress(KeyboardInterrupt):
            print(cli.printable(f"{listed}\nPress Ctrl-C to stop."), flush=True)
            server.run([listener])
    return 0


def _links(store: "Store", base: str, only: str | None) -> str:
    from runner.tracking.views import list_sweeps, save_view_of_all

    lines = []
    with failures(store.address):
        for latest in [] if only else store.latest():
            lines.append(f"All runs:\n  {base}{save_view_of_all(store, latest.info.experiment_id)}")
        sweeps = list_sweeps(store, only)
    if len(sweeps) > MOST_LISTED:
        lines.append(f"{len(sweeps) - MOST_LISTED} earlier sweeps are under Views.")
    lines += [f"Sweep {sweep.title}:\n  {base}{sweep.link}" for sweep in reversed(sweeps[:MOST_LISTED])]
    return "\n".join(lines) or f"No runs yet: {base}"


def _listener(wanted: str | None) -> socket.socket:
    if wanted is not None and not (wanted.isdecimal() and int(wanted) < 2**16):
        raise InputError(f"port must be from 0 to 65535, not {wanted}.")
    for port in [int(wanted)] if wanted else [links.DEFAULT_PORT, 0]:
        with suppress(OSError):
            return socket.create_server((HOST, port))
    raise InputError(f"Port {wanted} is in use. Choose another, or port=0 for any.")


if __name__ == "__main__":
    cli.collect_garbage_rarely()
    cli.leave(cli.run_command(lambda: main(sys.argv[1:])))
