"""What each column is taken to be, and what the run says about it."""

import subprocess
import sys
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from trees import InputError

NAN = float("nan")
MANY = [f"{i * 1.5}" for i in range(60)]


def table(**columns):
    n = len(next(iter(columns.values())))
    return pd.DataFrame({"other": [0.5] * n, "y": (["p", "q"] * n)[:n]} | columns)


@pytest.fixture
def load(read):
    return lambda keys=None, **columns: read(table(**columns).to_csv(index=False), target="y", **(keys or {}))


def account(data):
    return "\n".join(data.reading.lines())


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1e3", "+2", ".5", "3504.", "-0.25"], [1000, 2, 0.5, 3504, -0.25]),
        (["1700000000", "1700000030", "1e-9", "1.7e308"], [1700000000, 1700000030, 1e-9, 1.7e308]),
        (["1,234", "12", "1,234,567.5", "12,34,567"], [1234, 12, 1234567.5, 1234567]),
        (["1.234,5", "0,25", "1.000"], [1234.5, 0.25, 1000]),
        (["1 234,5", "1\xa0000", "2"], [1234.5, 1000, 2]),
        (["$1,200", "-$5", "(30)", "7-", "−2", "￥１２"], [1200, -5, -30, -7, -2, 12]),
        (["12.3%", "100 %"], [0.123, 1]),
        (["1", "NA", "n/a", "-", "null", "NaN", " ", "?", "None", "2"], [1, *[NAN] * 8, 2]),
        ([f"{i}岁" for i in range(30, 0, -1)], range(30, 0, -1)),
        ([f"{7 * i:05}" for i in range(30)], range(0, 210, 7)),
    ],
)
def test_numbers(load, cells, values):
    data = load(x=cells)
    assert data.X.x.dtype == float and "read as missing" not in account(data)
    np.testing.assert_array_equal(data.X.x, list(values))


@pytest.mark.parametrize(
    "cells",
    [
        ["yes", "no", "010", "None", "NA"],
        ["010", "10", "020"],
        ["010", "None", "NA"],
        ["TRUE", "FALSE"],
        ["2", "3", "4", "5more"],
        ["10-14", "15-19", "oct"],
        ["1.2.10", "1.3.11"],
        ["+", "-"],
        ["110101199003070011", "110101199003070012"],
        ["a & b", "<5", 'x,"y"', "</script>", "=1+1", "${x}"],
    ],
)
def test_categories_and_labels_keep_their_spelling(load, cells):
    data = load(x=cells * 3, y=cells * 3)
    assert data.X.x.dtype == "category" and data.task == "classification"
    assert data.X.x.tolist() == data.y.tolist() == cells * 3


@pytest.mark.parametrize(
    ("cells", "keys"),
    [
        (["2024-02-01", "2024-02-13 14:30:00"], {}),
        (["2024-02-01T01:00:00+01:00", "2024-02-13T14:30:00Z"], {}),
        (["2024/2/1", "2024/2/13 14:30"], {}),
        (["2024年2月1日", "2024年2月13日 14:30"], {}),
        (["1/2/2024", "13/2/2024 14:30"], {}),
        (["2/1/24", "2/13/24 2:30 PM"], {}),
        (["01.02.2024", "13.02.2024 14:30"], {}),
        (["1-Feb-24", "February 13, 2024 14:30"], {}),
        (["01/02/2024", "2024-02-13 14:30"], {"day_first": True}),
        (["202402010000", "202402131430"], {"dates": "x", "date_format": "%Y%m%d%H%M"}),
    ],
)
def test_dates(load, cells, keys):
    expected = np.array(["2024-02-01", "2024-02-13T14:30", "NaT"], "M8[us]")
    np.testing.assert_array_equal(load(keys, x=[*cells, "N/A"]).X.x, expected)


def test_an_impossible_date_is_reported_not_turned_around(load):
    data = load(x=["13/01/2024", "14/01/2024", "15/01/2024", "01/31/2024 10:00"])
    assert data.X.x.isna().tolist() == [False, False, False, True] and "'01/31/2024 10:00'" in account(data)


def test_typed_columns(read):
    frame = table(
        flag=[True, None, False],
        money=[Decimal("1.10"), None, Decimal("2.25")],
        day=[date(2024, 1, 1), None, date(1500, 1, 1)],
        zoned=pd.to_datetime(["2024-01-01 01:00", None, "2024-01-02 01:00"]).tz_localize("Europe/Berlin"),
        wait=[timedelta(minutes=1), None, timedelta(0)],
        code=pd.Categorical(["3", None, "1"]),
        tags=[["a"], None, ["a", "b"]],
    )
    X = read(frame.to_parquet(), "t.parquet", target="y").X.drop(columns="other")
    assert X.iloc[0].tolist() == [True, 1.1, *[pd.Timestamp("2024-01-01")] * 2, 60, 3, "['a']"]
    assert X.iloc[1].isna().all() and X.code.dtype == "category"


@pytest.mark.parametrize("at", [0, 30, 60])
def test_a_stray_word_leaves_the_column_numeric(load, at):
    data = load(x=[*MANY[:at], "pending", *MANY[at:]])
    assert data.X.x.dropna().tolist() == list(map(float, MANY))
    assert "x: 1 cell with no number read as missing: 'pending'" in account(data)


def test_one_word_for_many_unknown_numbers(load):
    assert load(x=["unknown"] * 100 + MANY).X.x.isna().sum() == 100


def test_numbers_among_many_words_are_categories_and_said_to_be(load):
    cells = (MANY + [f"A{i}" for i in range(30)]) * 2
    assert "x mixes numbers with words such as 'A0'" in account(load(x=cells))
    assert load({"numeric": "x"}, x=cells).X.x.count() == 120


def test_doubtful_levels_are_pointed_out(load):
    cells = ["red", "Red", "NA", "caf\xe9", "cafe\u0301"]
    data = load(x=cells)
    assert data.X.x.nunique() == 4
    assert "'NA' is read as a category" in account(data) and "'Red' and 'red'" in account(data)
    assert load({"missing": ["NA"]}, x=cells).X.x.isna().sum() == 1
    assert load({"usual_missing": False}, x=["?", "a"]).X.x.tolist() == ["?", "a"]


def test_a_sentinel_is_missing_however_it_is_written(load, read):
    assert load({"missing": -999}, x=["-999", "-999.0", "?", "1"]).X.x.count() == 1
    assert load({"missing": -999}, x=[*MANY, "-999"]).X.x.count() == 60
    assert read(table(x=[-999, 1]).to_parquet(), "t.parquet", target="y", missing=-999).X.x.count() == 1


def test_infinity_is_refused_or_declared_missing(load):
    with pytest.raises(InputError, match="x has 1 infinite value, first in row 2"):
        load(x=["1", "-inf", "2"])
    assert load({"missing": ["inf", "-inf"]}, x=["1", "-Inf", "2"]).X.x.count() == 2


def test_identifiers_are_left_out_unless_kept(load):
    shuffled = np.random.default_rng(0).permutation(30)
    columns = {
        "n": range(1, 31),
        "name": [f"p{i}" for i in shuffled],
        "customerID": shuffled * 7,
        "编号": shuffled + 100,
        "income": shuffled * 7,
        "year": range(1990, 2020),
        "store_id": shuffled % 3,
        "y": ["p", "", "q"] * 10,
    }
    data = load(**columns)
    assert list(data.X) == ["other", "income", "year", "store_id"]
    assert "identifiers (dataset.keep): n, name, customerID, 编号." in account(data)
    assert list(load({"keep": ["n", "name"]}, **columns).X)[:3] == ["other", "n", "name"]


def test_text_with_many_levels_stays_if_they_repeat(load):
    data = load(ticket=[f"t{i % 150}" for i in range(200)], town=[f"t{i % 100}" for i in range(200)])
    assert list(data.X) == ["other", "town"]


def test_the_only_feature_is_never_an_identifier(read):
    assert list(read("x,y\n" + "".join(f"{i},{i // 10}\n" for i in range(20))).X) == ["x"]


@pytest.mark.parametrize(
    ("cells", "keys", "task", "first"),
    [
        (["0", "1"] * 3, {}, "classification", 0),
        (["1.000e+00", "0.000e+00", "NA"] * 3, {}, "classification", 1),
        (["0", "1"] * 3 + ["other"], {}, "classification", "0"),
        (["0", "1"] * 3, {"task": "regression"}, "regression", 0.0),
        (["0", "1e-9"] * 3, {}, "regression", 0.0),
        (["1234.567"] * 10, {}, "regression", 1234.567),
        (["120", "95", "300", "210"], {}, "regression", 120.0),
        ([*MANY, "pending"], {}, "regression", 0.0),
        (["1.10", "1.1"], {"task": "classification"}, "classification", "1.10"),
        ([f"{i:03}" for i in range(40)], {}, "classification", "000"),
        ([f"{i}" for i in range(40)], {"categorical": "y"}, "classification", 0),
    ],
)
def test_task_and_labels(load, cells, keys, task, first):
    data = load(keys, y=cells)
    assert (data.task, repr(data.y.tolist()[0])) == (task, repr(first))


def test_the_account(read):
    data = read(
        "w,g,a,b,void,note,y\n1,010,1.5,u,,x,p\n9,z,word,v,,x,\n2,7,,u,,x,q\n9,7,3,v,,x,?\n0,7,2,,,x,q\n",
        weight="w",
        drop="note",
        aside=["g"],
    )
    assert data.reading.lines()[1:] == [
        "Target: y (classification, 2 classes). Weights: w.",
        "Numeric (1): a.",
        "Categorical (1): b.",
        "Missing cells: 2 (a 1, b 1).",
        "Left out 2 rows without a target.",
        "Left out as asked: note.",
        "Left out to form the folds: g.",
        "Left out as empty: void.",
    ]
    assert data.reading.lines()[0].startswith("Read 3 rows from ")
    assert (data.source_rows.tolist(), data.weight.tolist()) == ([0, 2, 4], [1, 2, 0])
    assert data.aside.g.tolist() == ["010", "7", "7"]


def test_a_group_named_by_a_word_is_not_lost(load):
    assert load({"aside": ["g"]}, g=[*map(str, range(60)), "HQ"]).aside.g.nunique() == 61


def test_digest_follows_every_part(read):
    text = "w,g,a,b,y\n1,1,1.5,u,p\n2,2,2.5,v,q\n"
    edits = [("", ""), ("\n1,", "\n3,"), (",2,", ",3,"), ("1.5", "1.6"), ("u", "t"), ("q", "p"), ("a,", "c,")]
    digests = {read(text.replace(*edit), weight="w", aside=["g"]).digest for edit in edits}
    assert len(digests) == len(edits)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"target": "churn"}, "dataset.target: there is no column 'churn'. Did you mean 'Churn'"),
        ({"drop": ["tenur"]}, "dataset.drop: .* Did you mean 'tenure'"),
        ({"aside": ["dya"]}, "Did you mean 'day'"),
        ({"target": "9"}, "The columns are tenure, w, day, Churn"),
        ({"drop": "Churn"}, "Churn is the target"),
        ({"numeric": "w", "categorical": "w"}, "more than one"),
        ({"task": "regression"}, "Churn holds no numbers: 'yes', 'no'"),
        ({"dates": "tenure"}, "dataset.date_format"),
        ({"target": "day"}, "holds dates"),
        ({"weight": "w"}, "row 2 has -1"),
    ],
)
def test_bad_roles(read, keys, message):
    with pytest.raises(InputError, match=message):
        read("tenure,w,day,Churn\n1,1,2024-01-01,yes\n2,-1,2024-01-02,no\n", **keys)


@pytest.mark.parametrize(
    ("limit", "what"), [("MAX_ROWS", "rows"), ("MAX_COLUMNS", "columns"), ("MAX_CELLS", "cells")]
)
def test_a_table_past_a_limit_is_refused_before_its_end(read, monkeypatch, small_blocks, limit, what):
    monkeypatch.setattr(f"runner.data.cells.{limit}", 1)
    with pytest.raises(InputError, match=f"{what} is past the limit of 1"):
        read("x,y\n" + "1,a\n" * 5000 + "never,reached,here\n")


def test_too_many_levels(load, monkeypatch):
    monkeypatch.setattr("runner.data.dataset.MAX_LEVELS", 2)
    with pytest.raises(InputError, match="3 levels in x is past the limit"):
        load(x=["a", "b", "c"])


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_a_million_labels_are_refused_under_a_memory_cap(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("x,y\n" + "".join(f"{i % 7},label{i}\n" for i in range(1_000_000)), encoding="utf-8")
    capped = (
        "import resource, runpy; resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30));"
        "runpy.run_module('runner', run_name='__main__')"
    )
    arguments = ["dataset=file", f"dataset.path={path}", "tracking=none", f"hydra.run.dir={tmp_path / 'run'}"]
    done = subprocess.run(
        [sys.executable, "-c", capped, *arguments], capture_output=True, text=True, cwd=tmp_path
    )
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert "1,000,000 classes is past the limit" in done.stderr
