"""Test and validation files, files for a saved model, the positive class and ordered levels."""

import numpy as np
import pandas as pd
import pytest

import trees
from runner.data import DatasetConfig, read_rows
from runner.data.conform import Conformer
from runner.data.files import open_cells
from trees import InputError

HEAD = "code;grade;size;day;w;y\n"
TRAIN = HEAD + "010;B;1,5;13/01/2024;1;1\nA7;A;2,5;14/01/2024;2;0\n010;C;3;15/01/2024;1;0\n"
LATER = HEAD + "010;A;1,250;01/02/2024;3;1\n020;C;2,500;02/02/2024;1;\n10;D;lots;03/02/2024;2;0\n"


@pytest.fixture
def save(tmp_path):
    def save(text, name="later.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return str(tmp_path / name)

    return save


def fitted(data):
    estimator = trees.CARTClassifier if data.task == "classification" else trees.CARTRegressor
    model = estimator(prune=None).fit(data.X, data.y)
    model.metadata_["reading"] = data.reading.to_json()
    return model


@pytest.mark.parametrize("key", ["test", "validation"])
def test_held_out_rows_take_the_training_types_and_teach_nothing(read, save, key):
    data, alone = read(TRAIN, weight="w", **{key: save(LATER)}), read(TRAIN, weight="w")
    pd.testing.assert_frame_equal(data.X, alone.X)
    assert data.digest != alone.digest
    rows = getattr(data, key)
    assert rows.X.code[0] == "010" and rows.X.code[1] not in ("010", "A7")
    np.testing.assert_array_equal(rows.X["size"], [1.25, np.nan])
    assert rows.X.day.tolist() == [pd.Timestamp("2024-02-01"), pd.Timestamp("2024-02-03")]
    assert (rows.y.tolist(), rows.weight.tolist(), rows.source_rows.tolist()) == ([1, 0], [3, 2], [0, 2])
    assert rows.y.dtype == data.y.dtype and len(fitted(data).predict(rows.X)) == 2
    said = "\n".join(data.reading.lines())
    assert (
        f"{key.capitalize()}: Read 2 rows" in said and "1 row without a target" in said and "'lots'" in said
    )


def test_a_test_file_in_another_format_and_order(read, tmp_path):
    later = pd.DataFrame({"y": [True, False], "extra": 1, "x": [5, 6]})
    later.to_parquet(tmp_path / "t.parquet")
    data = read("x~y\n1~TRUE\n2~FALSE\n", separator="~", format="text", test=str(tmp_path / "t.parquet"))
    assert (data.test.X.to_dict("list"), data.test.y.tolist()) == ({"x": [5, 6]}, ["TRUE", "FALSE"])


def test_a_regression_target_keeps_its_spelling(read, save):
    data = read("x,y\n" + "".join(f"{i % 3},{i * i} kg\n" for i in range(20)), test=save("x,y\n1,7 kg\n"))
    assert data.test.y.tolist() == [7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,z\n1,a\n", "has no values of the target, y"),
        ("x,z,y\n1,a,\n", "has no values of the target, y"),
        ("x,z,y\n1,a,p\n2,a,r\n", r"class that the training rows lack: r \(1 row\). The classes are p, q"),
        ("y,z,x\nq,b,2.0\np,a,1\n", "identical to the training rows"),
        ("z,y\na,p\n", "lacks columns that the model needs: x"),
        ("x,z,y\n", "no rows of data"),
        ("x,z,y\ninf,a,p\n", "x has 1 infinite value"),
    ],
)
def test_bad_test_files(read, save, text, message):
    with pytest.raises(InputError, match=f"^dataset.test: .*{message}"):
        read("x,z,y\n1,a,p\n2,b,q\n", test=save(text))


def test_the_test_rows_are_not_the_validation_rows(read, save):
    with pytest.raises(InputError, match="identical to the validation rows"):
        read(TRAIN, test=save(LATER), validation=save(LATER))


def test_rows_for_a_saved_model(read, save):
    model = fitted(read("x,z,y\n1,a,p\n2,a,q\n"))

    def labels(text, **keys):
        rows = read_rows(model, DatasetConfig(path=save(text), **keys))
        assert model.predict(rows.X).tolist() == ["q", "p"]
        return None if rows.y is None else rows.y.tolist()

    assert labels("x\n2\n1\n") is None and labels("x,y\n2,\n1,\n") is None
    assert labels("y,x\np,2\np,1\n") == labels("2,a,p\n1,a,p\n") == ["p", "p"]
    assert labels("x,outcome\n2,q\n1,q\n", target="outcome") == ["q", "q"]


def test_a_row_of_units_is_expected_where_training_had_one(read, save):
    rows, units = "1,5,p\n2,6,q\n" * 3, "cm,kg,\n"
    later = DatasetConfig(path=save(f"a,b,y\n{units}1,5,\n2,6,\n"))
    models = [fitted(read(f"a,b,y\n{above}{rows}")) for above in (units, "")]
    assert [len(read_rows(model, later).X) for model in models] == [2, 3]


def test_totals_and_notes_are_not_scored(read, save):
    model = fitted(read("region,shop,kind,x,y\nE,a,u,1,p\nAverage,b,v,2,q\n"))
    head, rows = "region,shop,kind,x\n", "E,a,u,1\n" * 9
    text = f"{head}{rows}Average,,,2\n,,,\nTotal,,,11\n{head}W,a,u,1\nSource: us,,,\n"
    config = DatasetConfig(path=save(text))
    with open_cells(config) as cells:
        [(_, is_data)] = Conformer(model, cells, config).batches()
    assert is_data.tolist() == [*[True] * 11, False, False, True, False]


@pytest.mark.parametrize(
    ("labels", "typed", "meant"),
    [("0 1", "1", 1), ("0.0 1.0", "1.0", 1), ("010 10", "010", "010"), ("TRUE FALSE", "true", "TRUE")],
)
def test_positive_is_the_label_as_it_is_in_y(read, labels, typed, meant):
    text = "x,y\n" + "".join(f"1.5,{label}\n" for label in labels.split() * 2)
    assert repr(read(text, positive=typed).positive) == repr(meant) and read(text).positive is None


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"positive": "yes"}, "positive=yes is no class. The classes are 0, 1"),
        ({"positive": "1", "task": "regression"}, "task is regression"),
        ({"ordered": {"grade": ["A", "B"]}}, "grade holds 'C', which dataset.ordered does not list"),
        ({"ordered": {"grade": ["A", "B", "C", "A"]}}, "once each"),
        ({"ordered": {"grad": ["A", "B"]}}, "Did you mean 'grade'"),
        ({"ordered": {"w": [1, 2]}, "numeric": "w"}, "more than one"),
    ],
)
def test_bad_keys(read, keys, message):
    with pytest.raises(InputError, match=message):
        read(TRAIN, **keys)


def test_a_saved_model_places_a_listed_level_that_training_lacked(read, save, tmp_path):
    data = read("grade,y\n" + "低,p\n低,p\n中,p\n高,q\n" * 3, ordered={"grade": ["低", "中", "高", "极高"]})
    fitted(data).save(tmp_path / "model.json")
    model = trees.load(tmp_path / "model.json")
    rows = read_rows(model, DatasetConfig(path=save("grade\n极高\n中\nother\n")))
    assert model.predict(rows.X)[:2].tolist() == ["q", "p"] and "'other'" in rows.notes[-1]


def test_ordered_levels(read, save):
    order = {"grade": ["D", "C", "B", "A"], "w": [3, 2, 1]}
    data = read(TRAIN, ordered=order, test=save(LATER))
    for X in (data.X, data.test.X):
        assert {name: X[name].cat.categories.tolist() for name in order} == order and X.grade.cat.ordered
    assert data.X.grade.tolist() == ["B", "A", "C"] and data.reading.to_json()["ordered"] == order
    assert "Ordered: grade (D < C < B < A)." in data.reading.lines()
    with pytest.raises(InputError, match=r"dataset\.test: grade holds 'D'"):
        read(TRAIN, ordered={"grade": ["A", "B", "C"]}, test=save(LATER))
