"""Awkward tables, a model of every kind fitted on them, and the exports run as their users would."""

import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import trees
from tests.conftest import unavailable
from tests.trees.export import scorers

COSTS = [[0, 1, 4], [2, 0, 1], [1, 3, 0]]
MODELS = {
    "id3": lambda: trees.ID3Classifier(),
    "id3_raised": lambda: trees.ID3Classifier(prune="ebp", criterion="gain_ratio"),
    "c45": lambda: trees.C45Classifier(),
    "c45_textbook": lambda: trees.C45Classifier(variant="textbook"),
    "c45_costs": lambda: trees.C45Classifier(prune=None, cost_matrix=COSTS, shrinkage=3.0),
    "cart": lambda: trees.CARTClassifier(prune=None),
    "cart_textbook": lambda: trees.CARTClassifier(prune=None, variant="textbook"),
    "cart_plain": lambda: trees.CARTClassifier(prune=None, surrogates="none", class_weight="balanced"),
    "cart_costs": lambda: trees.CARTClassifier(prune=None, cost_matrix=COSTS, max_leaf_nodes=12),
    "cart_pruned": lambda: trees.CARTClassifier(surrogates="always", shrinkage="cv"),
    "lookahead": lambda: trees.LookaheadClassifier(max_depth=3, prune=None),
    "squared": lambda: trees.CARTRegressor(prune=None, shrinkage=2.0),
    "absolute": lambda: trees.CARTRegressor(prune=None, criterion="absolute_error", max_depth=5),
    "poisson": lambda: trees.CARTRegressor(prune=None, criterion="poisson", max_depth=4),
    "monotonic": lambda: trees.CARTRegressor(prune=None, monotonic={"order": 1, "t_node": -1}, shrinkage=2.0),
    "lookahead_regressor": lambda: trees.LookaheadRegressor(max_leaf_nodes=6, prune=None),
}
# These too are deployed, but neither their working nor their nested dict follows from the rows alone.
DEPLOYED = MODELS | {
    "distilled": lambda: trees.DistilledClassifier(teacher=LogisticRegression(), synthetic_rows=1000),
    "model_tree": lambda: trees.ModelTreeRegressor(prune=None, max_depth=2),
}
LEVELS = ["O'Brien", "a & b", "<5", 'x,"y"', "</script>", "=1+1", "${x}", "真", "", "None", "010", "a\\"]
AWKWARD = [
    *LEVELS,
    *["paris", "Paris", "páris", "paris ", " paris", "ｐａｒｉｓ", "NULL", "1", "01", "1.0", "😀", "😁"],
    *["a\\\\", "a\\n", "a\nb", "a\tb", "`", "%s", ":x", "?", "*/ 1 /*", "--", "${spark.master}", "{0}"],
]


class Case(NamedTuple):
    model: Any
    X: pd.DataFrame
    y: pd.Series
    weight: np.ndarray | None
    rows: pd.DataFrame  # the training rows, then new ones with more gaps and with unseen levels


def awkward_table(random, n, missing, n_levels):
    base = random.normal(size=n)
    day = pd.Timestamp("2024-02-27") + pd.to_timedelta(random.integers(0, 6, n), "D")
    table = pd.DataFrame(
        {
            "order": base,
            "t_node": (base + random.normal(size=n) / 2).round(1) * -1,
            'the "level"': random.choice(LEVELS[:n_levels], n),
            "是否": pd.array(base + random.normal(size=n) > 0, "boolean"),
            "code": pd.Categorical(random.choice([3, 10, -1, 7, 8][: n_levels // 2], n)),
            "day": day,
            "when": day + pd.to_timedelta(random.integers(0, 5, n) * 250_001, "us"),
        }
    )
    return table.mask(random.random(table.shape) < missing * (random.random(table.shape[1]) < 0.8)), base


@cache
def fitted(name, seed):
    random = np.random.default_rng(seed)
    X, base = awkward_table(random, 90, [0.15, 0.0, 0.3][seed % 3], 8)
    signal = (
        base + X['the "level"'].isin(LEVELS[1::2]) + (X["day"] > "2024-02-29") + random.normal(size=90) / 2
    )
    model = DEPLOYED[name]()
    labels = [["no", "it's", "是"], [10, -2, 5], ["1", "01", "NA"]][seed % 3]
    y = (
        np.exp(signal / 2)
        if model.task == "regression"
        else pd.qcut(signal, 3, labels=False).map(labels.__getitem__)
    )
    weight = random.choice([0, 1, 1, 2.5], 90) if seed % 2 else None
    model.fit(X, y.rename("outcome"), sample_weight=weight)
    new = awkward_table(random, 60, 0.35, 12)[0]
    rows = pd.concat([X.astype({"code": float}), new.astype({"code": float})], ignore_index=True)
    return Case(model, X, y, weight, rows)


@pytest.fixture(params=[(name, seed) for name in MODELS for seed in range(3)], ids="{0[0]}-{0[1]}".format)
def case(request):
    return fitted(*request.param)


@pytest.fixture(scope="session")
def textbook():
    """X and y of a built-in worked example."""

    def read(name):
        table = pd.read_csv(Path(__file__).parents[3] / "runner" / "data" / "tables" / f"{name}.csv")
        return table.iloc[:, :-1], table.iloc[:, -1]

    return read


@pytest.fixture(scope="session")
def deep():
    """Alternating labels, which a tree can only peel off one at a time: depth 5,000."""
    X = pd.DataFrame({"x": np.arange(5001.0)})
    model = trees.CARTClassifier(prune=None).fit(X, np.arange(5001) % 2)
    assert model.get_depth() == 5000
    return model, X


@pytest.fixture(scope="session")
def in_sqlite():
    def run(expression, table):
        with closing(sqlite3.connect(":memory:")) as database:
            table.to_sql("t", database, index=False)
            return [value for (value,) in database.execute(f"SELECT {expression} FROM t ORDER BY rowid")]

    return run


@pytest.fixture(scope="session")
def as_module():
    def run(source):
        namespace = {}
        exec(source, namespace)
        return namespace

    return run


@pytest.fixture(scope="session")
def sqlite():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield scorers.Database("sqlite", connection.cursor())


@pytest.fixture(scope="session")
def duckdb():
    import duckdb

    settings = {"threads": 1, "autoinstall_known_extensions": False}
    with duckdb.connect(config=settings) as connection:
        connection.execute("SET TimeZone = 'Asia/Shanghai'")
        yield scorers.Database("duckdb", connection)


@pytest.fixture(scope="session")
def postgresql(postgres):
    import psycopg2

    with closing(psycopg2.connect(postgres.replace("+psycopg2", ""))) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute("CREATE SCHEMA exports; SET search_path = exports; SET TIME ZONE 'Asia/Shanghai'")
        yield scorers.Database("postgres", cursor, "%s")


@pytest.fixture(scope="session")
def mariadb(tmp_path_factory):
    """A new server on 127.0.0.1, with the default collation, which ignores case, accents and end spaces."""
    program = shutil.which("mariadbd", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if program is None or not find_spec("pymysql"):
        unavailable("a MariaDB server and PyMySQL")
    import pymysql

    folder = tmp_path_factory.mktemp("mariadb")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program, "--no-defaults", f"--datadir={folder}", "--socket=socket", "--log-error=log.txt"]
    command += ["--bind-address=127.0.0.1", f"--port={port}", "--skip-grant-tables", "--skip-name-resolve"]
    command += ["--skip-innodb", "--default-storage-engine=MyISAM", *["--user=root"] * (os.geteuid() == 0)]
    with subprocess.Popen(command, cwd=folder) as server:
        try:
            deadline, log = time.monotonic() + 60, folder / "log.txt"
            while not (log.exists() and "ready for connections" in log.read_text()):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            with pymysql.connect(host="127.0.0.1", port=port, user="root", autocommit=True) as connection:
                cursor = connection.cursor()
                cursor.execute("CREATE DATABASE exports CHARACTER SET utf8mb4")
                cursor.execute("USE exports")
                cursor.execute("SET time_zone = '+08:00'")
                yield scorers.Database("mysql", cursor, "%s", "`", datetime64="DATETIME(6)")
        finally:
            server.kill()


def needs_java(package):
    if shutil.which("java") is None or not find_spec(package):
        unavailable(f"Java and {package}")


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    needs_java("pyspark")
    from pyspark.sql import SparkSession

    settings = {
        "spark.master": "local[1]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.sql.codegen.wholeStage": "false",  # compiling takes longer than these few rows do
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.session.timeZone": "Asia/Shanghai",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("spark")),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        session = SparkSession.builder.config(map=settings).getOrCreate()
    yield scorers.Spark(session)
    session.stop()


@pytest.fixture(scope="session")
def pmml():
    needs_java("pypmml")
    from pypmml import PMMLContext

    PMMLContext.getOrCreate(java_opts=["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"])
    yield scorers.pmml
    PMMLContext.shutdown()


SERVED = [pytest.param(name, marks=pytest.mark.integration) for name in ("postgresql", "mariadb", "spark")]
DATABASES = ["sqlite", "duckdb", *SERVED]


@pytest.fixture(params=DATABASES)
def database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["python", "onnx", *DATABASES, pytest.param("pmml", marks=pytest.mark.integration)])
def scorer(request):
    if request.param in ("python", "onnx"):
        return getattr(scorers, request.param)
    return request.getfixturevalue(request.param)
