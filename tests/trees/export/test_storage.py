"""model.json keeps everything, is written whole, and is never trusted."""

import copy
import errno
import hashlib
import json
import os
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

import trees
from tests.trees import naive
from tests.trees.export.version_1 import make as version_1

VERSION_1 = version_1.FOLDER / "customers.json"
V1_ROWS = pd.DataFrame(
    {
        "age": [25, 60, None, None],
        "城市": ["北京", "Paris", "Rome", None],
        "member": [True, False, True, None],
        "since": pd.to_datetime(["2020-01-01", "2023-01-01", "2023-01-01", None]),
    }
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def write_with_new_checksum(path, content, version):
    text = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
    document = {"format": "gaintree", "version": version, "sha256": hashlib.sha256(text.encode()).hexdigest()}
    path.write_text(json.dumps(document | {"model": content}), encoding="utf-8")


def test_a_loaded_model_is_the_saved_one(case, path):
    model = case.model
    model.save(path)
    saved, loaded = path.read_bytes(), trees.load(path)
    own = {"teacher": model.teacher} if hasattr(model, "teacher") else {}  # a file only names it
    assert (type(loaded), loaded.get_params(deep=False) | own) == (type(model), model.get_params(deep=False))
    np.testing.assert_array_equal(loaded.predict(case.rows), model.predict(case.rows), strict=True)
    np.testing.assert_array_equal(loaded.tree_.estimate, model.tree_.estimate)
    pd.testing.assert_frame_equal(loaded.gain_table(), model.gain_table(), check_exact=True)
    pd.testing.assert_frame_equal(loaded.pruning_path(), model.pruning_path(), check_exact=True)
    assert loaded.export("python") == model.export("python")
    loaded.save(path)
    assert path.read_bytes() == saved


@pytest.mark.parametrize(
    "labels",
    [
        [True, False],
        np.array([7, 200], "u1"),
        [1.0, 2.0],
        ["010", "NA"],
        np.array(["是", "no"], object),
        [2**62, -1],
    ],
)
def test_label_types_parameters_and_metadata(labels, path):
    y = np.tile(np.asarray(labels), 3)
    model = trees.CARTClassifier(
        prune=trees.CostComplexity(alpha=np.float32(0.125), cost="impurity"),
        class_weight={y[0]: 2, y[1]: np.float64(1.5)},
        cost_matrix=np.array([[0, 1], [2, 0]]),
        categorical_features=np.array([0]),
        max_depth=np.int64(3),
    ).fit(np.arange(6).reshape(-1, 1) % 2, y)
    model.metadata_["reading"], model.notes_ = {"列": [1, None]}, ["A note."]
    model.save(path)
    loaded = trees.load(path)
    np.testing.assert_array_equal(loaded.predict([[0], [1]]), y[:2], strict=True)
    assert (loaded.prune, loaded.class_weight, loaded.alpha_) == (model.prune, model.class_weight, 0.125)
    assert (loaded.cost_matrix, loaded.categorical_features, loaded.max_depth) == ([[0, 1], [2, 0]], [0], 3)
    assert (loaded.metadata_, loaded.notes_) == (model.metadata_, model.notes_)


@pytest.mark.parametrize("level", [1e-7, 10**30 + 1])
def test_awkward_numbers_survive_saving_and_reformatting(level, path):
    X = pd.DataFrame({"code": pd.Series([level, 1], dtype=object)})
    model = trees.ID3Classifier(categorical_features=["code"]).fit(X, ["a", "b"])
    model.save(path)
    path.write_text(json.dumps(json.loads(path.read_bytes()), indent=1), encoding="utf-8")
    assert trees.load(path).to_dict() == {"code": {level: "a", 1: "b"}}
    model.metadata_["score"] = np.nan
    with pytest.raises(trees.InputError, match="JSON cannot"):
        model.save(path)


def test_depth_5000(deep, path):
    model, X = deep
    model.save(path)
    assert np.array_equal(trees.load(path).apply(X), model.apply(X))


def test_version_1_still_opens():
    model = trees.load(VERSION_1)
    assert model.predict(V1_ROWS).tolist() == ["leaves", "stays", "stays", "leaves"]
    assert (model.variant, model.prune) == ("textbook", trees.CostComplexity(None, "min", "error", 3))
    assert model.metadata_ == {"source": "customers.csv"}
    assert model.pruning_path()["chosen"].sum() == 1
    assert model.gain_table(0)["feature"].tolist() == list(V1_ROWS)


@pytest.mark.parametrize("name", version_1.MODELS)
def test_a_released_model_predicts_as_it_did_and_saves_again(name, path):
    expected = json.loads((version_1.FOLDER / "answers.json").read_bytes())[name]
    model = trees.load(version_1.FOLDER / f"{name}.json")
    model.save(path)
    assert model.get_n_leaves() > 2
    assert version_1.answers(model) == version_1.answers(trees.load(path)) == expected
    assert model.export("text") == trees.load(path).export("text")


@pytest.mark.parametrize("name", [name for name in version_1.MODELS if "lookahead" not in name])
def test_a_released_model_fits_again_to_the_same_tree(name):
    model = trees.load(version_1.FOLDER / f"{name}.json")
    again = clone(model).fit(*version_1.table(0, 150, type(model).__name__))
    naive.assert_same_tree(again, model)
    assert (again.alpha_, again.selection_) == (pytest.approx(model.alpha_), model.selection_)
    for form in ("text", "rules", "sql"):  # with true counts, and the ways of missing values
        assert again.export(form) == model.export(form)


@dataclass
class SmallNodes(trees.Pruner):
    rows: int

    def prune(self, tree, sample):
        return tree.collapse(tree.nodes["size"] < self.rows)


def test_a_tree_with_the_users_own_pruner_saves_but_needs_it_to_fit_again(path):
    X, y, _ = naive.random_table(1, 200)
    model = trees.CARTClassifier(prune=SmallNodes(10)).set_params(prune__rows=50).fit(X, y)
    assert 1 < model.get_n_leaves() < model.grown_tree_.n_leaves[0]
    assert model.tree_.nodes["size"][~model.tree_.is_leaf].min() >= 50
    model.save(path)
    loaded = trees.load(path)
    assert loaded.predict_proba(X).tolist() == model.predict_proba(X).tolist()
    assert loaded.gain_table().equals(model.gain_table())
    with pytest.raises(trees.InputError, match="SmallNodes anew"):
        loaded.fit(X, y)
    naive.assert_same_tree(loaded.set_params(prune=SmallNodes(50)).fit(X, y), model)


def steered_table():
    X, y = version_1.table(0, 150, "")
    X["grade"] = pd.cut(X["income"], 3, labels=["C", "B", "A"])
    X["since"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(150), "D")
    return X, y


def steered():
    return trees.CARTClassifier(
        max_depth=2,
        class_weight="balanced",
        positive="bad",
        threshold="f1",
        monotonic={"debt": 1, "grade": -1},
        start={"grade": {"<= B": "grow", "> B": "debt"}},
        cuts={"debt": 0.05, "since": pd.to_datetime(["2024-02-01", "2024-03-01"]).as_unit("ns")},
    ).fit(*steered_table())


def test_a_steered_model_fits_again_from_its_file(path):
    model, (X, y) = steered(), steered_table()
    model.save(path)
    loaded = trees.load(path)
    assert loaded.predict(X).tolist() == model.predict(X).tolist()
    assert loaded.gain_table().equals(model.gain_table())
    assert loaded.fit(X, y).gain_table().equals(model.gain_table())
    assert loaded.threshold_ == model.threshold_


def test_a_reformatted_file_opens_but_an_edited_one_does_not(path):
    document = json.loads(VERSION_1.read_bytes())
    path.write_text(json.dumps(document, indent=2), encoding="utf-8", newline="\r\n")
    assert trees.load(path).export("text") == trees.load(VERSION_1).export("text")
    path.write_bytes(VERSION_1.read_bytes().replace(b'"age"', b'"aged"'))
    with pytest.raises(trees.InputError, match="changed since it was saved"):
        trees.load(path)


def test_a_file_cut_anywhere(path):
    whole = VERSION_1.read_bytes().rstrip()
    for length in [*range(0, len(whole), 97), len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(trees.InputError, match="cut short"):
            trees.load(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[]", "not a gaintree model"),
        (b"\x80\x04\x95", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b'{"format": "gaintree", "version": 3}', "version 3.*newer"),
        (b'{"format": "gaintree", "version": 1}', "lacks"),
    ],
    ids=range(5),
)
def test_other_files(content, cause, path):
    path.write_bytes(content)
    with pytest.raises(trees.InputError, match=cause):
        trees.load(path)


def places(value):
    """Every container and key in a JSON value; of a list, the first item and the last."""
    keys = value if isinstance(value, dict) else sorted({0, len(value) - 1} & set(range(len(value))))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def assert_in_bounds(tree):
    """What the kernels take for granted, checked one node at a time."""
    for node in np.flatnonzero(~tree.is_leaf).tolist():
        split = tree.split(node)
        assert node < split.children[0] <= split.children[-1] < len(tree)
        assert -2 <= split.missing < len(split.children) > split.unseen >= -1
        for test in split.test, *split.surrogates:
            assert 0 <= test.column < len(tree.schema.features)
            assert test.kind == 4 or 1 <= (2 if test.kind in (0, 1) else len(test.groups)) <= len(
                split.children
            )
    assert (tree.levels["level"] >= 0).all() and (tree.levels["branch"] >= 0).all()
    assert np.isfinite(tree.estimate).all()
    assert tree.classes is None or (tree.estimate >= 0).all()


def distilled():
    model = trees.DistilledClassifier(teacher=LogisticRegression(), synthetic_rows=300, max_depth=1)
    return model.fit(*steered_table())


def model_tree():
    return trees.ModelTreeRegressor(max_depth=1).fit(*version_1.table(0, 150, "Regressor"))


@pytest.mark.parametrize(
    ("make", "part"), [(None, None), (steered, None), (distilled, "taught"), (model_tree, "formulas")]
)
def test_any_edit_under_a_fresh_checksum_is_refused_or_safe(make, part, path):
    if make:
        make().save(path)
    document = json.loads((path if make else VERSION_1).read_bytes())
    content, refused, tried = document["model"], 0, 0
    for container, key in list(places(content["tree"][part] if part else content)):
        kept = copy.copy(container)
        for wrong in [-3, 2, 0.5, None] if make else [-3, 0, 2, 2**32 + 1, 0.5, None, "x", []]:
            container[key] = wrong
            write_with_new_checksum(path, content, document["version"])
            tried += 1
            try:
                model = trees.load(path)
            except trees.InputError:
                refused += 1
            else:
                assert_in_bounds(model.tree_)
                model.predict(np.full((1, model.n_features_in_), np.nan))
        container[key] = kept[key]
    assert refused > tried / 3


def test_a_failed_save_leaves_the_earlier_file(path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    model = trees.load(VERSION_1)
    path.write_bytes(b"earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left.*model\.json"):
        model.save(path)
    model.metadata_["bad"] = object()
    with pytest.raises(trees.InputError, match="JSON cannot"):
        model.save(path)
    assert [(file.name, file.read_bytes()) for file in path.parent.iterdir()] == [("model.json", b"earlier")]
