"""A query's rows read as the same table in a file does, and the database is left as it was."""

import os
import sqlite3
import traceback
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import sqlalchemy

from runner.data import DatasetConfig, load_dataset
from trees import InputError


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr("runner.data.sql.BATCH_CELLS", 1)


def query(uri, text, **keys):
    return load_dataset(DatasetConfig(source="sql", uri=uri, query=text, **keys))


def execute(uri, *statements):
    with sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool).connect() as connection:
        connection = connection.execution_options(isolation_level="AUTOCOMMIT", no_parameters=True)
        for statement in statements:
            connection.exec_driver_sql(statement)


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.integration)])
def database(request, tmp_path):
    uri = f"sqlite:///{tmp_path / 'bank.db'}"
    if request.param == "postgres":
        server, name = request.getfixturevalue("postgres"), f"reading_{os.urandom(4).hex()}"
        execute(server, f"CREATE DATABASE {name}")
        uri = f"{server.rpartition('/')[0]}/{name}"
    execute(uri, "CREATE TABLE t (x REAL, y TEXT)", "INSERT INTO t VALUES (1, 'a%'), (2, ':b;'), (3, 'c')")
    return uri


def test_batches_of_changing_types(read, tmp_path):
    n = np.arange(2500)
    table = pd.DataFrame(
        {
            "late": np.where(n < 1200, np.nan, n / 7),
            "whole first": np.where(n < 1200, n % 9, n / 4),
            "城市": np.where(n < 1200, None, np.where(n % 2, "北京", "010")),
            "day": np.where(n % 3, "2024-02-01", "9999-12-31"),
            "stray": [i / 3 if i != 2400 else "unknown" for i in range(2500)],
            "y": n % 2,
        }
    )
    with closing(sqlite3.connect(tmp_path / "t.db")) as connection, connection:
        connection.execute('CREATE TABLE t (late, "whole first" NUMERIC, 城市, day, stray, y)')
        connection.executemany("INSERT INTO t VALUES (?,?,?,?,?,?)", table.to_numpy().tolist())
    data, expected = (
        query(f"sqlite:///{tmp_path / 't.db'}", "SELECT * FROM t;"),
        read(table.to_csv(index=False)),
    )
    pd.testing.assert_frame_equal(data.X, expected.X, check_exact=True)
    assert data.digest == expected.digest


def test_a_query_goes_as_typed(database):
    assert query(database, "SELECT * FROM t WHERE y LIKE 'a%' OR y = ':b;'").y.tolist() == ["a%", ":b;"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("SELECT * FROM loans", "Cannot read dataset.query from .*loans"),
        ("SELECT * FROM t WHERE x > 9", "no rows of data"),
        ("SELECT 'open FROM t", "never closed"),
        ("DROP TABLE t", "only reads"),
        ("DELETE FROM t RETURNING *", "only reads"),
        ("SELECT * FROM t; COMMIT; DELETE FROM t; COMMIT", "only reads"),
        ("WITH u AS (SELECT 1) DELETE FROM t RETURNING *", "Cannot read"),
        ("WITH u AS (DELETE FROM t RETURNING *) SELECT * FROM u", "Cannot read"),
    ],
)
def test_a_bad_query_is_explained_and_changes_nothing(database, text, message):
    with pytest.raises(InputError, match=message):
        query(database, text)
    assert len(query(database, "SELECT * FROM t").y) == 3


@pytest.mark.parametrize(
    ("uri", "message"),
    [
        ("oracle+oracledb://ann:s3cret@127.0.0.1/db", "driver for oracle.oracledb is not installed"),
        ("nosuch://ann:s3cret@127.0.0.1/db", "driver for nosuch is not installed"),
        ("postgresql:/ann:s3cret@127.0.0.1/db", "Write dataset.uri as"),
        ("sqlite:///absent.db", "no database at absent.db"),
    ],
)
def test_a_bad_address_is_explained_without_its_credentials(uri, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message) as caught:
        query(uri, "SELECT 1")
    assert "s3cret" not in "".join(traceback.format_exception(caught.value))
    assert not list(tmp_path.iterdir())


@pytest.mark.integration
@pytest.mark.parametrize("login", ["gaintree:s3%40cret@{}", "{}?user=gaintree&password=s3%40cret"])
def test_credentials_reach_only_the_server(postgres, login):
    uri = "postgresql://" + login.format(postgres.partition("@")[2])
    data = query(uri, "SELECT 1.5 AS x, current_user::text AS y")
    assert data.y.tolist() == ["gaintree"] and "cret" not in data.source + str(data.reading.to_json())
    with pytest.raises(InputError, match=r'role "\*\*\*" does not exist'):
        query(uri.replace("gaintree", "stranger"), "SELECT 1")


@pytest.mark.integration
def test_postgres_types(postgres):
    columns = """CASE WHEN i > 1200 THEN 0.35::numeric(9, 2) END AS amount, DATE '9999-12-31' AS day,
        CASE WHEN i > 1200 THEN TIMESTAMPTZ '2024-01-01 08:00+08' + (i % 2) * INTERVAL '4368h' END AS seen,
        9007199254740993 + i % 2 AS card, i % 2 = 0 AS flag, INTERVAL '1 minute' AS wait,
        md5((i % 2)::text)::uuid AS shop, (SELECT count(*) FROM pg_cursors) AS cursors, i % 2 AS y"""
    uri = f"{postgres}?options=-ctimezone%3DEurope/Berlin"
    X = query(uri, f"SELECT {columns} FROM generate_series(1, 2500) i", categorical="card").X
    assert X.amount.dropna().tolist() == [0.35] * 1300 and X.day[0] == pd.Timestamp("9999-12-31")
    assert X.seen[-2:].tolist() == [pd.Timestamp("2024-07-01"), pd.Timestamp("2024-01-01")]
    assert X.card[:2].tolist() == ["9007199254740994", "9007199254740993"]
    assert X.iloc[0, 4:].tolist() == [False, 60, "c4ca4238-a0b9-2382-0dcc-509a6f75849b", 1]
