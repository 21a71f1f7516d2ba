"""Open a store: the one way in, for every command."""

import logging
import os
import re
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from runner.console.cli import reason, say
from runner.tracking.address import Address
from trees import InputError

if TYPE_CHECKING:
    from runner.tracking.store import Store

# MLflow reads these when it is imported. Without the first three it contacts outside hosts.
ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}


def load_mlflow() -> None:
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    import mlflow

    for library in (mlflow.__name__, "alembic"):
        logging.getLogger(library).setLevel(logging.ERROR)


@contextmanager
def failures(address: Address) -> Iterator[None]:
    """MLflow, its database drivers and its HTTP client each have their own errors; give them one form."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = reason(error).removeprefix("MlflowException: ").strip().splitlines()[0]
        if network := re.search(r"\[(?:Errno|WinError) -?\d+\] ([^'\")]+)|(\w+ timed out)", cause):
            cause = network[1] or network[2]
        raise InputError(
            f"MLflow at {address} failed: {textwrap.shorten(cause, 300).rstrip('.')}."
        ) from error


def open_store(address: Address, experiment: str = "", tell: Callable[[str], None] = say) -> "Store":
    """The store, which is created only if there is an `experiment` to log to. Use it under `failures`."""
    if address.file and not experiment and not address.file.is_file():
        raise InputError(f"There is no MLflow store at {address.file}. `python -m runner` makes one.")
    load_mlflow()
    from runner.tracking import database
    from runner.tracking.store import Store

    with failures(address):
        if address.is_database:
            database.prepare(address, bool(experiment), tell)
        return Store(address, experiment)
