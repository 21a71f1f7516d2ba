"""Exported Python and plain SQL give `predict`'s answer on every row."""

import datetime
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import trees
from trees.export.sql import cases
from trees.export.sql.dialects import PLAIN
from trees.export.sql.terms import Terms
from trees.kernels.records import SPREAD


@pytest.fixture
def agree(in_sqlite, as_module):
    def check(model, table):
        expected = model.predict(table).tolist()
        assert in_sqlite(model.export("sql"), table) == expected
        predict = as_module(model.export("python"))["predict"]
        assert [predict(row) for row in table.to_dict("records")] == expected

    return check


def test_every_algorithm_on_missing_values_and_unseen_levels(case, agree):
    assert case.model.get_n_leaves() > 1
    agree(case.model, case.rows)


def test_sql_without_nesting(case, in_sqlite, monkeypatch):
    monkeypatch.setattr(cases, "MAX_NESTING", 1)
    assert in_sqlite(case.model.export("sql"), case.rows) == case.model.predict(case.rows).tolist()


def test_a_python_regressor_has_no_probabilities(as_module):
    module = as_module(trees.from_dict({"x": {0: 0.5, 1: 1.5}}).export("python"))
    with pytest.raises(TypeError, match="regression"):
        module["predict_proba"]({"x": 0})


def test_python_runs_alone(textbook, tmp_path):
    model = trees.C45Classifier().fit(*textbook("accounts"))
    (tmp_path / "tree.py").write_text(model.export("python"), encoding="utf-8")
    rows = [{"好友密度": value, "日志密度": "s", "是否使用真实头像": "no"} for value in ("s", "m", None)]
    code = f"import tree; print(*map(tree.predict, {rows!a}))"
    said = subprocess.check_output([sys.executable, "-S", "-c", code], cwd=tmp_path, text=True)
    assert said.split() == ["no", "yes", "yes"]


def test_python_names_an_absent_column(textbook, as_module):
    predict = as_module(trees.ID3Classifier().fit(*textbook("accounts")).export("python"))["predict"]
    with pytest.raises(KeyError, match="日志密度"):
        predict({"好友密度": "m"})


def test_python_reads_dates_and_gaps_in_any_form(as_module):
    X = pd.DataFrame({"d": pd.to_datetime(["2024-01-01 10:00", "2024-01-01 12:00", None])})
    predict = as_module(trees.ID3Classifier().fit(X, ["early", "late", "gap"]).export("python"))["predict"]
    forms = {
        "early": [datetime.date(2024, 1, 1), "2024-01-01T11:00", "2024-01-01 18:59+08:00"],
        "late": [np.datetime64("2024-01-01T11:00:00.000001000"), pd.Timestamp("2024-01-01 06:01-05:00")],
        "gap": [None, float("nan"), pd.NaT, pd.NA, np.datetime64("NaT")],
    }
    for label, values in forms.items():
        assert [predict({"d": value}) for value in values] == [label] * len(values)


@pytest.mark.parametrize("estimator", [trees.CARTClassifier, trees.C45Classifier])
@pytest.mark.parametrize(
    "values",
    [
        [1700000000, 1700000030],
        [0, 1e-9],
        [0.1, 0.2],
        [1e308, 1.7e308],
        [1.0, np.nextafter(1.0, 2)],
        [5e-324, 1e-323],
        [2**60 + 1, 2**60 + 257],
        pd.to_datetime(["1969-12-31 23:59:59.999999", "1970-01-01 00:00:00.000000"]),
        pd.to_datetime(["9999-12-30", "9999-12-31"]),
        pd.to_datetime(["2024-01-01 10:00", "2024-01-01 11:00"], utc=True),
        [datetime.date(2024, 1, 1), datetime.date(2024, 1, 2)],
    ],
)
@pytest.mark.filterwarnings("ignore:The default date.* adapter")
def test_thresholds_at_the_limits(values, estimator, agree):
    X = pd.DataFrame({"x": [*values] * 3})
    model = estimator(prune=None).fit(X, [False, True] * 3)
    assert model.get_n_leaves() == 2
    agree(model, X)


def test_sqlite_reads_every_number_exactly(in_sqlite):
    random = np.random.default_rng(0)
    wide = random.normal(size=4000) * 10.0 ** random.integers(-323, 308, 4000)
    short = random.integers(0, 10**9, 15000) / 10.0 ** random.integers(0, 10, 15000)
    numbers = [*wide.tolist(), *short.tolist()]
    terms = Terms(trees.from_dict({"x": {0: 0, 1: 1}}).tree_, PLAIN)
    rows = ", ".join(f"({terms.real(x, exponent=False)})" for x in numbers)
    assert in_sqlite(f"column1 FROM (VALUES {rows}) --", pd.DataFrame({"x": [0]})) == numbers


def test_depth_5000(deep, agree):
    model, X = deep
    nodes = model.tree_.nodes.copy()
    nodes["missing"][~model.tree_.is_leaf] = SPREAD
    spreading = trees.C45Classifier().adopt(replace(model.tree_, nodes=nodes))
    agree(spreading, X.reindex([0, 1, 2500, 4999, 5000, -1]))


def test_a_tree_too_bushy_to_nest_in_sqlite(in_sqlite):
    X = pd.DataFrame({"x": np.arange(2.0**11)})
    model = trees.CARTRegressor(prune=None).fit(X, X["x"])
    text = model.export("sql")
    assert max(len(line) - len(line.lstrip()) for line in text.splitlines()) == 2 * cases.MAX_NESTING
    assert in_sqlite(f"(SELECT 1 + COALESCE({text}, 0))", X) == (X["x"] + 1).tolist()


def test_a_single_leaf_and_unnamed_columns(agree):
    X = pd.DataFrame({"x0": [1.0, 2.0, np.nan]})
    agree(trees.CARTRegressor(prune=None).fit(X, [0.1] * 3), X)
    agree(trees.C45Classifier().fit(X, ["it's"] * 3), X)
    agree(trees.ID3Classifier().fit(X.to_numpy(), [1.0, 2.0, 3.0]), X)


def test_sql_without_the_subquery_is_null_only_for_divided_rows(textbook, in_sqlite):
    X, y = textbook("accounts_missing")
    model = trees.C45Classifier(variant="textbook").fit(X, y)
    text, expected = model.export("sql", spread=False), model.predict(X).tolist()
    expected[8] = None  # row 5 lacks the same value, but never meets a split on it
    assert "SELECT" not in text
    assert in_sqlite(text, X) == expected


def test_hostile_text_stays_text(agree):
    names = ['"""\nraise SystemExit #', "x'); DROP TABLE t; --", "{0}%s\\"]
    X = pd.DataFrame({name: np.array(names)[np.arange(27) // 3**i % 3] for i, name in enumerate(names)})
    for estimator in trees.CARTClassifier(prune=None), trees.C45Classifier(variant="textbook"):
        model = estimator.fit(X, pd.Series(X.max(axis=1), name=names[0]))
        agree(model, X.mask(np.eye(27, 3, dtype=bool)))


def test_sql_refuses_what_it_cannot_hold():
    model = trees.ID3Classifier().fit(pd.DataFrame({"x": ["a\0b", "c"]}), [0, 1])
    with pytest.raises(trees.InputError, match="NUL"):
        model.export("sql")
    far = pd.DataFrame({"d": np.array(["12000-01-01", "12001-01-01"], "M8[s]")})
    with pytest.raises(trees.InputError, match="dates of 'd'"):
        trees.ID3Classifier().fit(far, [0, 1]).export("sql")


def test_unknown_format_or_option(textbook):
    model = trees.ID3Classifier().fit(*textbook("fish"))
    with pytest.raises(trees.InputError, match="text, rules, python, sql"):
        model.export("pdf")
    with pytest.raises(trees.InputError, match=r"no option 'depth'.*max_depth"):
        model.export("text", depth=2)
