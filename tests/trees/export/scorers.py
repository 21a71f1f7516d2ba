"""Each export run on the real thing. A scorer gives the predictions, probabilities and nodes of a table."""

import json
import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype


class Scores(NamedTuple):
    prediction: list
    probabilities: list  # a list for each class; none for regression
    node: list


def check(scorer, model, table, **options):
    """The export equals `predict`, `predict_proba` and `apply` on every row."""
    found, expected = scorer(model, table, **options), model.predict(table).tolist()
    assert found.node == model.apply(table).tolist()
    if model.task == "classification":
        assert found.prediction == expected
        np.testing.assert_allclose(np.transpose(found.probabilities), model.predict_proba(table), 0, 1e-12)
    elif model.tree_.formulas is None:
        assert found.prediction == expected
    else:
        np.testing.assert_allclose(found.prediction, expected, 1e-12, 1e-12)


def classes(model):
    return [] if model.task == "regression" else model.classes_.tolist()


def records(table):
    """Plain Python values, with None for a missing one."""
    return [[None if pd.isna(cell) else cell for cell in row] for row in table.to_dict("split")["data"]]


def seconds(column):
    moments = pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy("M8[us]")
    return np.where(np.isnat(moments), np.nan, moments.view(np.int64) / 1e6)


def with_seconds(model, table):
    dates = [feature.name for feature in model.tree_.schema.features if feature.kind == "date"]
    return table.assign(**{name: seconds(table[name]) for name in dates})


def python(model, table):
    module, rows = {}, table.to_dict("records")
    exec(model.export("python"), module)
    shares = list(map(module["predict_proba"], rows)) if classes(model) else []
    probabilities = [[share[label] for share in shares] for label in classes(model)]
    return Scores(list(map(module["predict"], rows)), probabilities, list(map(module["apply"], rows)))


def onnx(model, table, missing="<NA>"):
    import onnxruntime
    from onnx import checker

    content, table = model.export("onnx", missing=missing), with_seconds(model, table)
    checker.check_model(content, full_check=True)
    session = onnxruntime.InferenceSession(content)
    feed = {}
    for field in session.get_inputs():
        column = table[[field.name]]
        if field.type == "tensor(string)":
            feed[field.name] = np.array(
                [[missing if x is None else str(x)] for (x,) in records(column)], object
            )
        else:
            feed[field.name] = column.to_numpy(float, na_value=np.nan)
    prediction, *probabilities, node = session.run(None, feed)
    return Scores(prediction.tolist(), probabilities[0].T.tolist() if probabilities else [], node.tolist())


def pmml(model, table):
    from pypmml import Model

    scorer = Model.fromString(model.export("pmml"))
    # As JSON of our own, since pypmml rounds a DataFrame's numbers to ten decimals.
    rows = [dict(zip(table, row, strict=True)) for row in records(with_seconds(model, table))]
    answers = json.loads(scorer.predict(json.dumps(rows)))
    prediction, *probabilities, node = ([row[name] for row in answers] for name in scorer.outputNames)
    return Scores(prediction, probabilities, list(map(int, node)))


class Database:
    """A connection in the style of DB-API. Values are sent as parameters, never as SQL of ours."""

    TYPES = {  # noqa: RUF012
        "floating": "DOUBLE PRECISION",
        "integer": "BIGINT",
        "boolean": "BOOLEAN",
        "datetime64": "TIMESTAMP",
        "date": "DATE",
    }

    def __init__(self, dialect, cursor, mark="?", quote='"', **types):
        self.dialect, self.cursor, self.mark, self.quote = dialect, cursor, mark, quote
        self.types = self.TYPES | types

    def __call__(self, model, table, types=None, rows=None, **options):
        """`types` and `rows` store the table otherwise than pandas holds it."""
        self.load(table, types or {}, records(table) if rows is None else rows)
        options = {"dialect": self.dialect} | options
        asked = [
            {},
            *({"output": "probability", "label": label} for label in classes(model)),
            {"output": "node"},
        ]
        columns = self.select([model.export("sql", **options, **what) for what in asked])
        prediction, *probabilities, node = map(list, zip(*columns, strict=True))
        return Scores(prediction, probabilities, node)

    def columns(self, table, types):
        default = {name: self.types.get(infer_dtype(table[name]), "TEXT") for name in table}
        return default | types | {"row_id": "BIGINT"}

    def load(self, table, types, rows):
        q, columns = self.quote, self.columns(table, types)
        declared = ", ".join(f"{q}{name.replace(q, q + q)}{q} {kind}" for name, kind in columns.items())
        self.cursor.execute("DROP TABLE IF EXISTS t")
        self.cursor.execute(f"CREATE TABLE t ({declared})")
        marks = ", ".join([f"({', '.join([self.mark] * len(columns))})"] * len(rows))
        cells = [self.cell(cell) for number, row in enumerate(rows) for cell in [*row, number]]
        self.cursor.execute(f"INSERT INTO t VALUES {marks}", cells)

    def cell(self, value):
        if not isinstance(value, pd.Timestamp):
            return value
        return str(value) if self.dialect in (None, "sqlite") else value.to_pydatetime()

    def select(self, expressions):
        self.cursor.execute(f"SELECT {', '.join(expressions)} FROM t ORDER BY row_id")
        return self.cursor.fetchall()


class Spark(Database):
    def __init__(self, session):
        super().__init__("spark", None, floating="DOUBLE", datetime64="TIMESTAMP_NTZ")
        self.session = session

    def load(self, table, types, rows):
        columns = self.columns(table, types)
        schema = ", ".join(
            f"c{j} {re.sub('TEXT', 'STRING', kind)}" for j, kind in enumerate(columns.values())
        )
        cells = [[*map(self.cell, row), number] for number, row in enumerate(rows)]
        self.session.createDataFrame(cells, schema).toDF(*columns).createOrReplaceTempView("t")

    def select(self, expressions):
        named = ", ".join(f"{expression} AS answer{k}" for k, expression in enumerate(expressions))
        return [row[1:] for row in sorted(self.session.sql(f"SELECT row_id, {named} FROM t").collect())]
