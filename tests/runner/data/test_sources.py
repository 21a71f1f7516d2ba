"""Built-in tables, the generator and OpenML."""

import hashlib
import io
import json
from email.message import Message
from pathlib import Path
from urllib.error import HTTPError, URLError

import pandas as pd
import pytest
from omegaconf import OmegaConf

import trees
from runner.data import DatasetConfig, load_dataset

CONF = Path(__file__).parents[3] / "conf" / "dataset"
SHAPES = {
    "breast_cancer": (569, 30),
    "iris": (150, 4),
    "wine": (178, 13),
    "digits": (1797, 64),
    "diabetes": (442, 10),
    "weather": (14, 4),
    "fish": (5, 2),
    "accounts": (10, 3),
    "accounts_missing": (10, 3),
    "accounts_id": (10, 4),
    "pruning_example": (80, 3),
    "watermelon": (17, 6),
    "watermelon_numeric": (17, 8),
    "watermelon_holdout": (10, 6),
    "loan": (15, 4),
    "synthetic": (10_000, 20),
}


def load(option, seed=0, **keys):
    merged = OmegaConf.merge(DatasetConfig, OmegaConf.load(CONF / f"{option}.yaml"), keys)
    return load_dataset(OmegaConf.to_object(merged), seed)


@pytest.mark.parametrize("name", sorted({path.stem for path in CONF.iterdir()} - {"file", "openml", "sql"}))
def test_built_in(name):
    data = load(name)
    assert (data.name, data.X.shape, len(data.y)) == (name, SHAPES[name], SHAPES[name][0])
    assert data.task == ("regression" if name == "diabetes" else "classification")
    json.dumps(data.reading.to_json(), allow_nan=False)


def test_worked_examples_give_their_trees():
    def fit(model, name):
        data = load(name)
        return model.fit(data.X, data.y)

    fish = fit(trees.ID3Classifier(), "fish").to_dict()
    assert fish == {"no surfacing": {0: "no", 1: {"flippers": {0: "no", 1: "yes"}}}}
    gains = fit(trees.ID3Classifier(), "accounts_id").gain_table(0).set_index("feature").gain
    assert gains[["ID", "日志密度", "好友密度"]].tolist() == pytest.approx(
        [0.881291, 0.281291, 0.55678], abs=1e-6
    )
    gains = (
        fit(trees.C45Classifier(variant="textbook"), "accounts_missing")
        .gain_table(0)
        .set_index("feature")
        .gain
    )
    assert gains["日志密度"] == pytest.approx(0.212570, abs=1e-6)
    path = fit(trees.CARTClassifier(prune=None), "pruning_example").pruning_path()
    assert path.alpha.tolist() == pytest.approx([0, 0.0125, 0.0375, 0.0375, 0.125])


@pytest.mark.parametrize(
    ("name", "gains"),
    [
        ("watermelon", [0.108125, 0.142675, 0.140781, 0.380592, 0.289159, 0.006046]),
        ("loan", [0.083007, 0.323650, 0.419973, 0.362990]),
    ],
)
def test_the_books_gains(name, gains):
    data = load(name)
    table = trees.ID3Classifier().fit(data.X, data.y).gain_table(0).set_index("feature")
    assert table.gain[list(data.X)].tolist() == pytest.approx(gains, abs=1e-6)


def test_the_watermelon_tables_hold_the_same_melons():
    def rows(part):
        return part.X.iloc[:, :6].astype(str).assign(y=part.y).to_numpy().tolist()

    melons, holdout, validating = (
        rows(load("watermelon")),
        load("watermelon_holdout"),
        [4, 5, 8, 9, 11, 12, 13],
    )
    assert rows(load("watermelon_numeric")) == melons
    assert "Read 7 rows from watermelon_validation" in holdout.reading.lines()[-1]
    assert rows(holdout.validation) == [melons[i - 1] for i in validating]
    assert rows(holdout) == [melon for i, melon in enumerate(melons, 1) if i not in validating]


def test_keys_apply_to_built_in_tables():
    data = load("iris", target="petal width (cm)", drop="0")
    assert (data.task, list(data.X)) == ("regression", ["sepal width (cm)", "petal length (cm)", "target"])
    assert set(data.X.target) == {"setosa", "versicolor", "virginica"}


def test_synthetic_follows_its_keys_and_seed():
    keys = {"n_rows": 3000, "n_features": 6, "n_categorical": 2, "n_levels": 5, "n_classes": 3}
    data = load("synthetic", missing_rate=0.2, **keys)
    assert [len(data.X[name].cat.categories) for name in data.X.select_dtypes("category")] == [5, 5]
    assert data.X.isna().mean().tolist() == pytest.approx([0.2] * 6, abs=0.03)
    assert data.y.value_counts().tolist() == [1000] * 3
    assert load("synthetic", 0, **keys).digest == load("synthetic", 0, **keys).digest
    assert load("synthetic", 0, **keys).digest != load("synthetic", 1, **keys).digest


@pytest.mark.parametrize(("noise", "low", "high"), [(0, 0.6, 1), (1, 0, 0.05)])
def test_synthetic_noise_removes_the_signal(noise, low, high):
    data = load("synthetic", task="regression", noise=noise)
    assert low < abs(data.X.x0.corr(data.y)) < high


@pytest.mark.parametrize(
    ("option", "keys", "message"),
    [
        ("synthetic", {"n_rows": 0}, "n_rows=0 must be at least 1"),
        ("synthetic", {"n_rows": 10**12}, "past the limit"),
        ("synthetic", {"n_categorical": 21}, "from 0 to 20"),
        ("iris", {"path": "mine.csv"}, "needs dataset=file"),
        ("iris", {"task": "cluster"}, "classification, regression"),
        ("iris", {"source": "irises"}, "Choose from"),
        ("file", {}, "needs dataset.path"),
        ("openml", {}, "dataset.name=NAME or dataset.id"),
    ],
)
def test_bad_keys(option, keys, message):
    with pytest.raises(trees.InputError, match=message):
        load(option, **keys)


@pytest.fixture
def openml(monkeypatch, tmp_path):
    """Answers scikit-learn's requests in place of OpenML, with one table. No socket is opened."""
    table = (
        b"@relation loans\n@attribute risk {good,bad}\n@attribute age numeric\n@attribute job {a,b}\n@data\n"
    )
    table += b"good,30,a\nbad,?,b\ngood,52.5,?\n"
    columns = [("risk", "nominal"), ("age", "numeric"), ("job", "nominal")]
    flags = {"is_ignore": "false", "is_row_identifier": "false", "number_of_missing_values": "0"}
    features = [
        {"index": j, "name": name, "data_type": kind, "is_target": str(j == 0).lower(), **flags}
        for j, (name, kind) in enumerate(columns)
    ]
    about = {
        "id": "7",
        "name": "loans",
        "version": "1",
        "status": "active",
        "format": "ARFF",
        "description": "",
    }
    about |= {"url": "http://127.0.0.1/loans.arff", "md5_checksum": hashlib.md5(table).hexdigest()}
    pages = {
        "data_name/loans/limit/2/status/active/": {"data": {"dataset": [{"did": 7, "version": 1}]}},
        "data/7": {"data_set_description": about},
        "features/7": {"data_features": {"feature": features}},
        "qualities/7": {"data_qualities": {"quality": [{"name": "NumberOfInstances", "value": "3"}]}},
        "loans.arff": table,
    }

    class Reply(io.BytesIO):
        def info(self):
            return {}

    def answer(request):
        if not pages:
            raise URLError("no route")
        for ending, page in pages.items():
            if request.full_url.endswith(ending):
                return Reply(page if isinstance(page, bytes) else json.dumps(page).encode())
        raise HTTPError(request.full_url, 412, "Unknown dataset", Message(), io.BytesIO())

    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
    monkeypatch.setattr("sklearn.datasets._openml.urlopen", answer)
    monkeypatch.setattr("sklearn.datasets._openml.time.sleep", lambda seconds: None)
    return pages


@pytest.mark.parametrize(("keys", "name"), [({"name": "loans"}, "loans"), ({"id": 7}, "openml-7")])
def test_openml(openml, keys, name):
    data = load("openml", **keys)
    assert (data.name, data.y.name, data.y.tolist()) == (name, "risk", ["good", "bad", "good"])
    expected = pd.DataFrame({"age": [30, None, 52.5], "job": pd.Categorical(["a", "b", None])})
    pd.testing.assert_frame_equal(data.X, expected)


@pytest.mark.filterwarnings("ignore:A network error")
def test_openml_failures_are_explained(openml):
    with pytest.raises(trees.InputError, match="Cannot fetch nothing from OpenML"):
        load("openml", name="nothing")
    openml.clear()
    with pytest.raises(trees.InputError, match="no route"):
        load("openml", id=7)
