"""Files as people publish them, against a plain reading of their notes and against the clean tables."""

import csv
import json
import shlex
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from runner.data import DatasetConfig, load_dataset

WILD = [
    "winequality-red.csv",
    "bank.csv",
    "crx.data",
    "adult-head.data",
    "horse-colic.data",
    "auto-mpg.data",
    "西瓜数据集3.0.csv",
    "西瓜数据集2.0a.csv",
    "lenses.txt",
    "ENB2012_data.xlsx",
    "titanic.csv",
    "Telco-Customer-Churn.csv",
]
IDENTIFIERS = {
    "titanic.csv": ["PassengerId", "Name", "Ticket", "Cabin"],
    "auto-mpg.data": ["car_name"],
    "Telco-Customer-Churn.csv": ["customerID"],
}


def plain_rows(path, notes):
    if path.suffix == ".xlsx":
        rows = openpyxl.load_workbook(path).worksheets[0].values
        return [[str(cell) for cell in row[: notes["columns"]]] for row in rows if row[0] is not None]
    lines = [line for line in path.read_text(notes["encoding"]).splitlines() if line.strip()]
    if notes["separator"] == "whitespace":
        return [shlex.split(line) for line in lines]
    return [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=notes["separator"][0])]


def assert_same_cells(column, cells):
    cells = [None if cell in ("", "?") else cell for cell in cells]
    if column.dtype == float:
        np.testing.assert_array_equal(column, np.array(cells, float))
    else:
        assert [None if pd.isna(value) else str(value) for value in column.astype(object)] == cells


@pytest.mark.parametrize("name", WILD)
def test_wild_file(shared_data, name):
    path = shared_data / "wild" / name
    notes = json.loads((path.parent / "notes.json").read_text("utf-8"))[name]
    rows = plain_rows(path, notes)
    names = rows.pop(0) if notes["header"] else [f"col{j}" for j in range(notes["columns"])]
    config = DatasetConfig(path=str(path), target=str(notes["target"]))
    left_out = load_dataset(config).reading.left_out.values()
    assert [column for columns in left_out for column in columns] == IDENTIFIERS.get(name, [])
    data = load_dataset(replace(config, keep=IDENTIFIERS.get(name, [])))
    table = data.X.assign(**{data.y.name: data.y})

    assert data.task == notes["task"].replace("either", "classification")
    assert (len(table), data.y.nunique()) == (notes["rows"], notes["target_distinct"])
    assert sorted(table) == sorted(names)
    prefix = "" if notes["header"] else "col"
    assert data.reading.missing_cells == {prefix + key: n for key, n in notes["missing"].items()}
    for column, cells in zip(names, zip(*rows, strict=True), strict=True):
        assert_same_cells(table[column], cells)


@pytest.mark.parametrize(
    ("wild", "clean"),
    [
        ("labor.arff", "labor"),
        ("vote.arff", "vote"),
        ("weather.nominal.arff", "weather.nominal"),
        ("crx.data", "credit-a"),
    ],
)
def test_wild_file_equals_its_clean_table(shared_data, wild, clean):
    expected = load_dataset(DatasetConfig(path=str(shared_data / f"{clean}.csv")))
    data = load_dataset(DatasetConfig(path=str(shared_data / "wild" / wild)))
    pd.testing.assert_frame_equal(data.X.set_axis(expected.X.columns, axis=1), expected.X, check_exact=True)
    assert data.y.tolist() == expected.y.tolist()


def test_clean_tables_read_as_their_index_says(shared_data):
    for name, facts in json.loads((shared_data / "index.json").read_text("utf-8")).items():
        data = load_dataset(DatasetConfig(path=str(shared_data / f"{name}.csv")))
        X = data.X.assign(**dict.fromkeys(data.reading.left_out.get("as empty", [])))
        found = (name, data.task, data.y.name, *X.shape, X.isna().sum().sum())
        assert found == (
            name,
            *(facts[key] for key in ("task", "target", "rows", "features", "missing_cells")),
        )
        assert set(data.X.select_dtypes("category")) <= set(facts["categorical"]), name


@pytest.mark.parametrize(
    ("name", "target", "accuracy"),
    [("titanic.csv", "Survived", 0.79), ("Telco-Customer-Churn.csv", "Churn", 0.78)],
)
def test_a_path_and_target_are_enough(shared_data, command, tmp_path, name, target, accuracy):
    path = shared_data / "wild" / name
    done = command("dataset=file", f"dataset.path={path}", f"dataset.target={target}", "tracking=none")
    assert done.status == 0 and IDENTIFIERS[name][0] in done.out + done.err
    assert json.loads(next(tmp_path.rglob("metrics.json")).read_text("utf-8"))["accuracy"] >= accuracy
