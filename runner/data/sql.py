"""The rows of a query, read through SQLAlchemy in batches. Nothing is ever committed."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, datetime, timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pyarrow as pa
import sqlalchemy
import sqlglot

from runner.config.credentials import conceal, reveal
from runner.config.dataset import DatasetConfig
from runner.data.cells import Cells
from runner.data.layout import unique_names
from trees import InputError

BATCH_CELLS = 100_000  # larger batches of Python objects are slower
NATIVE = ({int, float}, {bool}, {str}, {date}, {datetime}, {timedelta})  # others, such as DECIMAL, go as text
SQLGLOT_NAMES = {"postgresql": "postgres", "mariadb": "mysql", "mssql": "tsql"}
SECRET_OPTION = r"(?i)user|uid|pass|pwd|secret|token|key|auth|cred|odbc"
READ_ONLY = {
    "sqlite": "PRAGMA query_only = ON",
    "postgres": "SET TRANSACTION READ ONLY",
    "mysql": "SET SESSION TRANSACTION READ ONLY",
}


@contextmanager
def open_query(config: DatasetConfig) -> Iterator[Cells]:
    if not config.uri or not config.query:
        raise InputError("dataset=sql needs dataset.uri=URI and dataset.query=SQL.")
    engine = _engine(reveal(config.uri))
    try:
        dialect = SQLGLOT_NAMES.get(engine.name, engine.name)
        _check_query(config.query, dialect)
        with engine.connect() as connection:  # which rolls back at its end
            if dialect in READ_ONLY:
                connection.exec_driver_sql(READ_ONLY[dialect])
            options = {"stream_results": True, "no_parameters": True}  # so that % is no placeholder
            with connection.exec_driver_sql(config.query, execution_options=options) as result:
                names = unique_names(list(result.keys()))
                yield Cells(names, _batches(result, len(names)), streamed=True)
    except sqlalchemy.exc.SQLAlchemyError as error:
        cause = _without_credentials(str(getattr(error, "orig", error)).strip(), engine.url)
        raise InputError(f"Cannot read dataset.query from {conceal(config.uri)}: {cause}") from None


def _engine(uri: str) -> sqlalchemy.Engine:
    try:
        url = sqlalchemy.make_url(uri)
        if url.drivername == "postgresql" and not find_spec("psycopg") and find_spec("psycopg2"):
            url = url.set(drivername="postgresql+psycopg2")
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    except (ImportError, sqlalchemy.exc.NoSuchModuleError) as error:
        raise InputError(
            f"The driver for {url.drivername} is not installed ({error}). Install it with pip, or name "
            "another in dataset.uri, as in postgresql+psycopg2:// or mysql+pymysql://."
        ) from None
    except (ValueError, sqlalchemy.exc.ArgumentError):
        raise InputError(
            "Write dataset.uri as postgresql://USER:PASSWORD@HOST/DB or sqlite:///FILE."
        ) from None
    if "@" in (url.host or ""):
        raise InputError("In dataset.uri, write an @ in the password as %40.")
    if (
        engine.name == "sqlite"
        and url.database
        and "uri" not in url.query
        and not Path(url.database).is_file()
    ):
        raise InputError(f"There is no database at {url.database}.")  # connecting would make one
    return engine


def _without_credentials(message: str, url: sqlalchemy.URL) -> str:
    options = [value for key, value in url.query.items() if re.search(SECRET_OPTION, key)]
    for secret in filter(None, [url.password, *options, url.username]):
        message = re.sub(rf"(?<!\w){re.escape(str(secret))}(?!\w)", "***", message)
    return message


def _check_query(query: str, dialect: str) -> None:
    """A rollback does not undo everything: a second statement may commit, and so may DROP."""
    try:
        tokens = sqlglot.tokenize(query, dialect if sqlglot.Dialect.get(dialect) else None)
    except sqlglot.TokenError:
        raise InputError("dataset.query has a quote or a comment that is never closed.") from None
    words = [token.token_type.name for token in tokens] or [""]
    if words[0] not in ("SELECT", "WITH", "VALUES", "TABLE", "FROM", "L_PAREN") or "SEMICOLON" in words[:-1]:
        raise InputError("dataset.query must be one statement that only reads, such as SELECT * FROM loans.")


def _batches(result: sqlalchemy.CursorResult, width: int) -> Iterator[pa.Table]:
    for rows in result.partitions(max(1000, BATCH_CELLS // width)):
        yield pa.table([_array(values) for values in zip(*rows, strict=True)], names=[""] * width)


def _array(values: Sequence[Any]) -> pa.Array:
    types = set(map(type, values)) - {type(None)}
    if any(types <= native for native in NATIVE):
        with suppress(pa.ArrowInvalid, OverflowError):  # a whole number too large for the column's type
            array = pa.array(values)
            return array.cast(pa.timestamp("us")) if types == {datetime} else array  # in UTC, if zoned
    return pa.array([None if value is None else str(value) for value in values], pa.string())
