"""A database's column types and session settings do not change the answer."""

from contextlib import contextmanager
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import sqlglot

import trees
from tests.trees.export.conftest import AWKWARD, fitted
from tests.trees.export.scorers import check, records
from trees.export.sql import sums
from trees.export.sql.dialects import DIALECTS

integration = pytest.mark.integration


def one_leaf_each(**columns):
    """A model that tells every row apart, so that any misread value changes the answer."""
    X = pd.DataFrame(columns)
    model = trees.CARTRegressor(prune=None).fit(X, np.arange(len(X)) / 10)
    assert len(set(model.apply(X))) == len(X)
    return model, X


@contextmanager
def session(database, change, undo):
    run = database.session.sql if database.dialect == "spark" else database.cursor.execute
    run(change)
    try:
        yield
    finally:
        run(undo)


ZONES = {  # how to set the session's zone, and the type of a column that has one
    "postgres": ("SET TIME ZONE '{}'", "TIMESTAMPTZ"),
    "duckdb": ("SET TimeZone = '{}'", "TIMESTAMPTZ"),
    "spark": ("SET TIME ZONE '{}'", "TIMESTAMP"),
}


@pytest.mark.parametrize(
    ("name", "dialect"),
    [
        ("duckdb", "duckdb"),
        ("duckdb", None),
        pytest.param("postgresql", "postgres", marks=integration),
        pytest.param("postgresql", None, marks=integration),
        pytest.param("spark", "spark", marks=integration),
    ],
)
def test_dates_of_every_type_in_any_session_zone(name, dialect, request):
    database = request.getfixturevalue(name)
    setting, zoned = ZONES[database.dialect]
    hours = pd.Series(pd.date_range("2024-03-10", periods=12, freq="h"))  # New York skips 02:00
    days = pd.Series(pd.date_range("2024-03-08", periods=6, freq="D"))
    columns = {"zoned": hours.dt.tz_localize("UTC"), "naive": hours, "noon": days, "midnight": days}
    # Each row has a value in one column alone, so that one tree holds every column's thresholds.
    X = pd.concat([column.to_frame(name) for name, column in columns.items()], ignore_index=True)
    known = X.drop(X["midnight"].dropna().index[1::2])  # every other day, to put thresholds at midnight
    model = trees.ID3Classifier().fit(known, np.arange(len(known)) % 2)
    assert len(model.tree_.used_columns) == 4
    X = X.assign(noon=X["noon"].dt.date, midnight=X["midnight"].dt.date)
    for zone in "America/New_York", "Asia/Shanghai":
        with session(database, setting.format(zone), setting.format("Asia/Shanghai")):
            check(
                database,
                model,
                X,
                types={"zoned": zoned, "noon": "DATE", "midnight": "DATE"},
                dialect=dialect,
            )


def test_duckdb_timestamps_of_whole_seconds(duckdb):
    seconds = pd.date_range("2024-01-01", periods=4, freq="s")
    check(duckdb, *one_leaf_each(at=seconds), types={"at": "TIMESTAMP_S"})


def test_sqlite_reads_iso_dates_in_any_form(sqlite):
    forms = ["1969-12-31 23:59:59.5", "2024-01-01", "2024-01-01T00:30", "2024-01-01 09:00+08:00"]
    forms += ["2024-01-01T01:00:00.999998Z", "2023-12-31 20:00:00.999999-05:00", "2024-01-01 01:00:01", None]
    model, X = one_leaf_each(at=pd.to_datetime(forms[:-1], utc=True, format="ISO8601"))
    check(sqlite, model, X.reindex(range(len(forms))), rows=[[text] for text in forms])


@integration
def test_mysql_dates_and_timestamps_in_utc(mariadb):
    days = pd.Series(pd.date_range("2024-03-08", periods=6, freq="D"))
    check(mariadb, one_leaf_each(at=days[::2])[0], days.dt.date.to_frame("at"))
    with session(mariadb, "SET time_zone = '+00:00'", "SET time_zone = '+08:00'"):
        check(mariadb, *one_leaf_each(at=days), types={"at": "TIMESTAMP"})


def test_nan_is_missing(database):
    if database.dialect == "mysql":
        pytest.skip("MySQL cannot store NaN")
    X = pd.DataFrame({"x": [0, 1, 2, 3, np.nan, np.nan], "code": [1, 1, 1, 2, 2, np.nan]})
    for model in trees.ID3Classifier(categorical_features=["code"]), trees.C45Classifier(variant="textbook"):
        check(database, model.fit(X, [0, 0, 0, 1, 0, 2]), X, rows=X.to_numpy().tolist())


def test_narrow_and_exact_number_types(database):
    tenth = np.float32(0.1)
    # The threshold 0.1 lies between these two singles, but is the upper one if rounded to a single.
    model = trees.from_dict({"x": {"<= 0.1": {"x": {"<= -1.5": 0.0, "> -1.5": 1.0}}, "> 0.1": 2.0}})
    singles = pd.DataFrame({"x": np.array([np.nextafter(tenth, 0), tenth]).astype(float)})
    assert model.predict(singles).tolist() == [1, 2]
    check(database, model, singles, types={"x": "REAL" if database.dialect == "postgres" else "FLOAT"})
    check(database, model, pd.DataFrame({"x": [-2, -1, 0, 1]}), types={"x": "SMALLINT"})
    tenths = ["0.10", "0.11", "-1.50", "-1.49"]
    rows = [[text if database.dialect == "sqlite" else Decimal(text)] for text in tenths]
    exact = "TEXT" if database.dialect == "sqlite" else "DECIMAL(9, 2)"
    check(database, model, pd.DataFrame({"x": map(float, tenths)}), types={"x": exact}, rows=rows)


def test_booleans_stored_as_integers(database):
    X = pd.DataFrame({"flag": pd.array([True, False, None], "boolean")})
    model = trees.ID3Classifier().fit(X, ["yes", "no", "gap"])
    check(database, model, X, types={"flag": "BIGINT"}, rows=[[1], [0], [None]])


def test_text_that_was_loaded_as_booleans_or_numbers(database):
    if database.dialect in ("sqlite", "mysql"):
        pytest.skip("has no type for booleans")
    X = pd.DataFrame({"owner": ["Yes", "No", "Yes", "No"], "code": ["010", "010", "7", "7"]})
    model = trees.ID3Classifier().fit(X, [0, 1, 2, 3])
    rows = [[True, 10], [False, 10], [True, 7], [False, 7]]
    check(database, model, X, types={"owner": "BOOLEAN", "code": "INTEGER"}, rows=rows)


def test_a_collation_that_ignores_case(database):
    loose = {
        "sqlite": "TEXT COLLATE NOCASE",
        "duckdb": "TEXT COLLATE NOCASE.NOACCENT",
        "postgres": "TEXT COLLATE loose",
        "mysql": "VARCHAR(9) CHARACTER SET latin1",
        "spark": "TEXT COLLATE UTF8_LCASE",
    }
    if database.dialect == "postgres":
        options = "provider = icu, locale = 'und-u-ks-level1', deterministic = false"
        database.cursor.execute(f"CREATE COLLATION loose ({options})")
    X = pd.DataFrame({"city": ["paris", "Paris", "páris", "paris ", "PARIS"]})
    model = trees.ID3Classifier().fit(X[:4], [0, 1, 2, 3])
    check(database, model, X, types={"city": loose[database.dialect]})


@integration
@pytest.mark.parametrize(
    ("name", "change", "undo"),
    [
        ("mariadb", "SET sql_mode = 'NO_BACKSLASH_ESCAPES'", "SET sql_mode = DEFAULT"),
        ("mariadb", "SET sql_mode = 'ANSI,EMPTY_STRING_IS_NULL'", "SET sql_mode = DEFAULT"),
        ("postgresql", "SET standard_conforming_strings = off", "RESET standard_conforming_strings"),
        (
            "spark",
            "SET spark.sql.parser.escapedStringLiterals = true",
            "RESET spark.sql.parser.escapedStringLiterals",
        ),
    ],
)
def test_text_under_other_rules_for_escapes(name, change, undo, request):
    database = request.getfixturevalue(name)
    X = pd.DataFrame({"text": AWKWARD})
    model = trees.ID3Classifier().fit(X, X["text"])
    database.load(X, {}, records(X))
    with session(database, change, undo):
        found = database.select([model.export("sql", dialect=database.dialect)])
    assert [label for (label,) in found] == AWKWARD


@pytest.mark.parametrize("name", ["sqlite", "duckdb", pytest.param("postgresql", marks=integration)])
@pytest.mark.parametrize("algorithm", ["c45_costs", "model_tree"])
def test_plain_sql_runs_in_three_databases(name, algorithm, request):
    case = fitted(algorithm, 0)
    check(request.getfixturevalue(name), case.model, case.rows, dialect=None)


def test_a_column_that_the_table_lacks_is_an_error(database):
    model = trees.from_dict({"colour": {"red": 0, "blue": 1}})
    database.load(pd.DataFrame({"color": ["red"]}), {}, [["red"]])
    with pytest.raises(Exception, match="colour"):
        database.select([model.export("sql", dialect=database.dialect)])


def test_numbers_among_text_levels(database):
    X = pd.DataFrame({"size": [1, "small", 2.5]})
    check(database, trees.ID3Classifier().fit(X, [0, 1, 2]), X, rows=[["1"], ["small"], ["2.5"]])


@pytest.mark.parametrize("dialect", DIALECTS)
def test_sqlglot_parses_the_dialect(dialect):
    X = pd.DataFrame({'a "b" `c`': AWKWARD, "at": pd.date_range("2024-01-01", periods=len(AWKWARD))})
    model = trees.C45Classifier(variant="textbook").fit(X, np.arange(len(X)) % 3)
    columns = sqlglot.parse_one(model.export("sql", dialect=dialect), dialect).find_all(sqlglot.exp.Column)
    assert {X.columns[j] for j in model.tree_.used_columns} <= {column.name for column in columns}


@integration
def test_spark_scores_a_partitioned_table_where_it_lies(spark, tmp_path):
    """The recipe in docs/exports.md: no row passes through Python or the driver, and none is shuffled."""
    case, session = fitted("cart_costs", 0), spark.session
    spark.load(case.rows, {}, records(case.rows))
    session.table("t").repartition(3).write.parquet(str(tmp_path / "in"))

    scored = session.read.parquet(str(tmp_path / "in")).selectExpr(
        "*", case.model.export("sql", dialect="spark") + " AS prediction"
    )
    scored.write.parquet(str(tmp_path / "out"))

    found = pd.read_parquet(tmp_path / "out").sort_values("row_id")
    assert found["prediction"].tolist() == case.model.predict(case.rows).tolist()
    plan = scored._jdf.queryExecution().executedPlan().toString()
    assert "Project" in plan
    assert "Exchange" not in plan and "Python" not in plan


def test_the_label_of_a_probability():
    X = pd.DataFrame({"x": [0, 1, 2]})
    model = trees.CARTClassifier(prune=None).fit(X, [False, False, True])
    wanted = model.export("sql", output="probability", label=True)
    assert wanted != model.export("sql", output="probability", label=False)
    assert wanted == model.export("sql", label="true") == model.export("sql", output="probability")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dialect": "oracle"}, "Choose from: sqlite, postgres, mysql, duckdb, spark"),
        ({"output": "leaf"}, "Choose from: prediction, probability, node"),
        ({"output": "probability"}, "needs a label. The classes: {a, b, c}"),
        ({"label": "d"}, "'d' is not a class"),
        ({"output": "node", "label": "a"}, "the output is the node"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(trees.InputError, match=message):
        trees.from_dict({"x": {0: "a", 1: "b", 2: "c"}}).export("sql", **options)


def test_refusals(monkeypatch):
    with pytest.raises(trees.InputError, match="regression tree has no class probabilities"):
        trees.from_dict({"x": {0: 0.5, 1: 1.5}}).export("sql", output="probability")
    with pytest.raises(trees.InputError, match="only in case"):
        trees.from_dict({"x": {0: 0, 1: {"X": {0: 0, 1: 1}}}}).export("sql", dialect="duckdb")
    with pytest.raises(trees.InputError, match="the number 1 and the text '1'"):
        trees.from_dict({"x": {1: 0, "1": 1}}).export("sql", dialect="postgres")
    model = fitted("c45", 0).model
    monkeypatch.setattr(sums, "MAX_CHARACTERS", 100)
    for output in "prediction", "node":
        with pytest.raises(trees.InputError, match="spread=False"):
            model.export("sql", dialect="mysql", output=output)
        assert model.export("sql", dialect="mysql", output=output, spread=False).startswith("CASE")
