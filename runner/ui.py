"""`python -m runner.ui`: MLflow's own UI for the store, on this machine only."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from http.client import HTTPConnection

from runner.console import cli
from runner.tracking import address, keep_local
from trees import InputError

USAGE = """
Start the MLflow UI on 127.0.0.1 and print a link to the runs.

  python -m runner.ui [sweep=NAME] [port=5000] [uri=other/mlflow.db]

uri defaults to MLFLOW_TRACKING_URI, then outputs/mlflow.db. port=0 takes any free port.
"""
HOST = "127.0.0.1"


def main(argv: Sequence[str]) -> int:
    options = cli.read_options(argv, USAGE, sweep=None, port=None, uri=None)
    keep_local()
    uri = address.resolve(options["uri"])
    if address.is_server(uri):
        print(f"That server has its own UI.\n{_links(uri, address.ui_address(uri), options['sweep'])}")
        return 0
    address.require_store(uri)
    port = _free_port(options["port"])
    cli.say(f"Starting the MLflow UI for {uri}")
    environment = os.environ | {
        "MLFLOW_BACKEND_STORE_URI": address.reveal(uri),
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "server",
        "--host",
        HOST,
        "--port",
        str(port),
        "--workers",
        "1",
    ]
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        try:
            links = _links(uri, f"http://{HOST}:{port}", options["sweep"])
            while server.poll() is None and not _answers(port):
                time.sleep(0.1)
            if server.poll() is None:
                print(f"{links}\nPress Ctrl-C to stop.", flush=True)
                server.wait()
        except KeyboardInterrupt:
            return 0
        finally:
            server.terminate()
            server.wait()
        log.seek(0)
        raise OSError(f"The MLflow UI stopped:\n{log.read()[-1000:]}")


def _links(uri: str, base: str, sweep: str | None) -> str:
    from runner.tracking.store import Store, failures

    lines = []
    with failures(uri):
        store = Store(address.reveal(uri), create=False)
        if not sweep and (run := store.newest("")):
            store.save_view(None, run.info.experiment_id)
            lines.append(f"All runs:\n  {address.table_link(base, run.info.experiment_id)}")
        if run := store.newest(address.sweep_filter(sweep) or "tags.sweep LIKE '%'"):
            sweep = run.data.tags["sweep"]
            store.save_view(sweep, run.info.experiment_id)
            lines.append(f"Sweep {sweep}:\n  {address.table_link(base, run.info.experiment_id, sweep)}")
        elif sweep:
            raise InputError(f"There is no sweep named '{sweep}' in {uri}.")
    return "\n".join(lines) or f"No runs yet: {base}"


def _free_port(wanted: str | None) -> int:
    if wanted is not None and not (wanted.isdecimal() and int(wanted) < 2**16):
        raise InputError(f"port must be from 0 to 65535, not {wanted}.")
    for port in [int(wanted)] if wanted else [address.DEFAULT_PORT, 0]:
        with suppress(OSError), socket.create_server((HOST, port)) as trial:
            return trial.getsockname()[1]
    raise InputError(f"Port {wanted} is in use. Choose another, or port=0 for any.")


def _answers(port: int) -> bool:
    with suppress(OSError), closing(HTTPConnection(HOST, port, timeout=5)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False


if __name__ == "__main__":
    cli.collect_garbage_rarely()
    sys.exit(cli.run_command(lambda: main(sys.argv[1:])))
