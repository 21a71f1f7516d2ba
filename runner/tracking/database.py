"""Make a SQL store ready before MLflow sees it, since MLflow would migrate any that it opens."""

import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy
from filelock import FileLock

from runner.tracking import insides
from runner.tracking.address import Address, sqlite_uri
from trees import InputError, replacing

CONNECT_SECONDS = 5
TAKE_A_TIMEOUT = ("psycopg2", "psycopg", "pymysql", "mysqldb")


def prepare(address: Address, create: bool, tell: Callable[[str], None]) -> None:
    file = address.file
    if file and not file.is_file():
        _rebuild(address, file, tell)
    elif (state := check(address)) == "empty" and not create:
        raise InputError(f"There is no MLflow store in {address}. `python -m runner` makes one.")
    elif state != "current" and file:
        _rebuild(address, file, tell)
    elif state != "current":
        insides.make_current(address.uri, address.artifacts)
    with _connected(address) as connection:
        insides.follow_move(connection, address.artifacts, address.own)


def check(address: Address) -> str:
    """Whether a store is "empty", "current" or, if it is our own, "older". Any other is refused unchanged."""
    with _connected(address) as connection:
        state = insides.schema_state(connection)
    if state == "unknown":
        raise InputError(
            f"The database {address} was made by a newer MLflow, or by another program, and is left as it "
            "is. Upgrade MLflow, or name another store."
        )
    if state == "older" and not address.own:
        raise InputError(
            f"The store {address} was made by an older MLflow, which could not open it after a migration, so "
            f"it is left as it is. To migrate it, back it up and run `mlflow db upgrade {address}`."
        )
    return state


@contextmanager
def _connected(address: Address) -> Iterator[sqlalchemy.Connection]:
    """One attempt. MLflow's own would repeat a mistyped name for two minutes."""
    url = sqlalchemy.make_url(address.uri)
    limited = url.get_driver_name() in TAKE_A_TIMEOUT and "connect_timeout" not in url.query
    options = {"connect_timeout": CONNECT_SECONDS} if limited else {}
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, connect_args=options)
    with engine.begin() as connection:
        yield connection


def _rebuild(address: Address, file: Path, tell: Callable[[str], None]) -> None:
    """Create or migrate a SQLite store aside, so that no rival or killed process leaves half of one."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{file}.lock"), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        state = check(address) if file.is_file() else "empty"
        if state == "current":
            return
        draft = Path(scratch, "draft.db")
        if state == "older":
            backup = _unused(file, "backup")
            _copy_database(file, backup)
            _copy_database(backup, draft)
        insides.make_current(sqlite_uri(draft), address.artifacts)
        if file.is_file():
            _copy_database(draft, file)
        else:
            with replacing(file, durable=True) as new:
                new.write(draft.read_bytes())
        if state == "older":
            tell(f"Migrated {file} to this version of MLflow. The earlier store is kept as {backup.name}.")


def _copy_database(source: Path, target: Path) -> None:
    """In one transaction, which other processes that have either file open respect."""
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


def _unused(file: Path, word: str) -> Path:
    number = 1
    while (path := file.with_name(f"{file.stem}-{word}-{number}{file.suffix}")).exists():
        number += 1
    return path
