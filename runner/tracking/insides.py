"""Every use of MLflow's insides, each with what it buys. tests/runner/tracking fails when one changes.

MLflow is imported only inside the functions that need it, so that a schema is checked without waiting for it.
"""

import json
import logging
import os
import re
import sys
import time
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from sqlalchemy import Connection

DESCRIPTION = "mlflow.note.content"
RUN_NAME = "attributes.`Run Name`"  # its column in the runs table
VIEW = "mlflow.sharedViewState."
FILE_COLUMNS = (
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def schema_state(connection: "Connection") -> str:
    """Whether the schema is "empty", "older", "current" or "unknown".

    Buys: a store is judged without opening it, which would migrate it.
    """
    import sqlalchemy

    tables = set(sqlalchemy.inspect(connection).get_table_names())
    revision = None
    if "alembic_version" in tables:
        revision = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if revision is None:
        return "unknown" if tables & {"experiments", "runs", "metrics", "params", "tags"} else "empty"
    known, superseded = _revisions()
    return "older" if revision in superseded else "current" if revision in known else "unknown"


@cache
def _revisions() -> tuple[set[str], set[str]]:
    package = find_spec("mlflow")
    assert package and package.origin
    migrations = Path(package.origin).parent.glob("store/db_migrations/versions/*.py")
    source = "\n".join(path.read_text(encoding="utf-8") for path in migrations)
    known, superseded = (
        set(re.findall(f'^{key} = "(.+)"', source, re.M)) for key in ("revision", "down_revision")
    )
    return known, superseded


def make_current(uri: str, artifacts: Path) -> None:
    """Create or migrate the tables.

    Buys: the Default experiment's files go with the others, not to ./mlruns.
    """
    from mlflow.store.db.utils import _initialize_tables
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
    from sqlalchemy import NullPool, create_engine

    _initialize_tables(create_engine(uri, poolclass=NullPool))
    SqlAlchemyStore(uri, artifacts.as_uri()).engine.dispose()


def load_sql_store() -> None:
    """Import the SQL store and set up its tables' classes, without opening any.

    Buys: that happens while the command is still starting, and not while it needs every core.
    """
    import mlflow.store.tracking.sqlalchemy_store  # noqa: F401
    from sqlalchemy.orm import configure_mappers

    configure_mappers()


def follow_move(connection: "Connection", artifacts: Path, own: bool) -> None:
    """Point a store at its files, if they have been moved, or copied along with a SQLite store.

    Buys: outputs/ works anywhere. MLflow stores absolute locations, and has no call to change one.
    A store that is not our own changes only where its files are found at the new place.
    """
    from urllib.request import url2pathname

    from sqlalchemy import text
    from sqlalchemy.exc import DBAPIError

    def moved(table: str, column: str) -> dict[str, str]:
        stored = connection.exec_driver_sql(f"SELECT {column} FROM {table}").scalars()
        found = (re.fullmatch(f"(file:.*/{artifacts.name})(/.*)?", uri or "") for uri in stored)
        return {old[0]: old[2] or "" for old in found if old and old[1] != artifacts.as_uri()}

    def repoint(table: str, column: str, old: str, tail: str) -> None:
        change = f"UPDATE {table} SET {column} = :new WHERE {column} = :old"
        connection.execute(text(change), {"new": artifacts.as_uri() + tail, "old": old})

    def left(old: str, tail: str) -> bool:
        """A copy of the files must not take over a database on a server from their original."""
        root = Path(url2pathname(urlsplit(old.removesuffix(tail)).path))
        return connection.dialect.name == "sqlite" or not root.exists()

    experiments = {
        old: tail for old, tail in moved("experiments", "artifact_location").items() if left(old, tail)
    }
    if not (experiments and (own or artifacts.is_dir())):
        return
    with suppress(DBAPIError):  # a read-only copy can still be read
        followed = set()
        for table, column in FILE_COLUMNS:
            for old, tail in moved(table, column).items():
                if tail and (artifacts / url2pathname(tail[1:])).exists() and left(old, tail):
                    repoint(table, column, old, tail)
                    followed.add(old.removesuffix(tail))
        for old, tail in experiments.items():
            if own or old.removesuffix(tail) in followed:
                repoint("experiments", "artifact_location", old, tail)


def table_tag(path: str) -> dict[str, str]:
    """The tag that makes a JSON artifact a table.

    Buys: `log_table` would append to the table of an interrupted upload, and takes three more requests.
    """
    return {"mlflow.loggedArtifacts": json.dumps([{"path": path, "type": "table"}])}


def saved_view(
    name: str,
    where: str,
    columns: Sequence[str],
    order: tuple[str, bool],
    charts: Mapping[str, Any],
    made: int | None = None,
) -> str:
    """A view as the UI saves it. `order` is a column and whether it ascends; `charts` gives each one's axes.

    Buys: a link that opens on the parameters and scores, in order. Without a view the table shows neither.
    """
    state: dict[str, object] = {
        "searchFilter": where,
        "selectedColumns": columns,
        "columnOrder": [RUN_NAME, *columns],
        "columnWidths": {RUN_NAME: 260} | {column: max(110, 7 * len(column)) for column in columns},
        "orderByKey": order[0],
        "orderByAsc": order[1],
        "runsHiddenMode": "SHOW_ALL",
    }
    if charts:
        state["isAccordionReordered"] = True  # keeps this section above those that the UI adds
        state["compareRunSections"] = [{"uuid": "sweep", "name": "Sweep", "display": True, "columns": 1}]
        state["compareRunCharts"] = [
            {"type": "PARALLEL", "uuid": key, "metricSectionId": "sweep"}
            | {"selectedParams": params, "selectedMetrics": metrics}
            for key, (params, metrics) in charts.items()
        ]
    now = made or int(time.time() * 1000)
    return json.dumps({"name": name, "createdAt": now, "updatedAt": now, "state": json.dumps(state)})


def read_view(value: str) -> tuple[str | None, int, str]:
    """A saved view's name, time and filter. A bare state has no name, and the UI does not list it."""
    view = json.loads(value)
    if "state" in view:
        return view["name"], view["createdAt"], ""
    return None, 0, view.get("searchFilter", "")


def chart_keeps_all(values: Sequence[str | None]) -> bool:
    """Whether parallel coordinates draw every run. They drop gaps, and a mix of words and numbers."""
    numbers = [re.fullmatch(r"-?[\d.]+(e[+-]?\d+)?", value) is not None for value in values if value]
    return all(values) and (all(numbers) or not any(numbers))


def ui_app(uri: str, artifacts: Path) -> Any:
    """The ASGI application of `mlflow server`, with ui.js in its page.

    Buys: a view survives Back and a reload; and one process, which starts sooner and cannot be orphaned.
    """
    os.environ.update(
        _MLFLOW_SERVER_FILE_STORE=uri,
        _MLFLOW_SERVER_REGISTRY_STORE=uri,
        _MLFLOW_SERVER_ARTIFACT_ROOT="mlflow-artifacts:/",
        _MLFLOW_SERVER_ARTIFACT_DESTINATION=artifacts.as_uri(),
        _MLFLOW_SERVER_SERVE_ARTIFACTS="true",
        MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
    )
    with warnings.catch_warnings(action="ignore"):  # of MLflow's own use of Starlette
        from mlflow.server import app
        from mlflow.server.fastapi_app import create_fastapi_app

    logging.disable()  # the server logs a traceback for each of its own harmless races
    script = Path(__file__).with_name("ui.js").read_text(encoding="utf-8")
    page = Path(str(app.static_folder), "index.html").read_text(encoding="utf-8")
    app.view_functions["serve"] = lambda: page.replace("<head>", f"<head><script>{script}</script>", 1)
    return create_fastapi_app(app)


def serve_csv_as_text() -> None:
    """In `mlflow models serve` and `predict`, hand a CSV's cells over as they were written.

    Buys: the levels NA, None and 010. MLflow's parser makes them missing, or a number, and has no setting.
    """
    import pandas as pd

    def parse_csv_input(csv_input: Any, schema: Any = None) -> pd.DataFrame:
        return pd.read_csv(csv_input, dtype=str, keep_default_na=False, na_values=[""])

    if server := sys.modules.get("mlflow.pyfunc.scoring_server"):  # load_model alone does not import it
        vars(server).update(parse_csv_input=parse_csv_input)
