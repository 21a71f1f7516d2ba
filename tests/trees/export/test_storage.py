"""model.json keeps everything, is written whole, and is never trusted."""

import copy
import errno
import hashlib
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import trees

VERSION_1 = Path(__file__).with_name("model_v1.json")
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


def write_with_new_checksum(path, content):
    text = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
    document = {"format": "gaintree", "version": 1, "sha256": hashlib.sha256(text.encode()).hexdigest()}
    path.write_text(json.dumps(document | {"model": content}), encoding="utf-8")


def test_a_loaded_model_is_the_saved_one(case, path):
    model = case.model
    model.save(path)
    saved, loaded = path.read_bytes(), trees.load(path)
    assert (type(loaded), loaded.get_params()) == (type(model), model.get_params())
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


def test_depth_5000(deep, path):
    model, X = deep
    model.save(path)
    assert np.array_equal(trees.load(path).apply(X), model.apply(X))


def test_version_1_still_opens():
    model = trees.load(VERSION_1)
    assert model.predict(V1_ROWS).tolist() == ["leaves", "stays", "stays", "leaves"]
    assert model.prune == trees.CostComplexity(folds=3)
    assert model.metadata_ == {"source": "customers.csv"}
    assert model.pruning_path()["chosen"].sum() == 1
    assert model.gain_table(0)["feature"].tolist() == list(V1_ROWS)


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
        (b'{"format": "gaintree", "version": 2}', "version 2.*newer"),
        (b'{"format": "gaintree", "version": 1}', "lacks"),
    ],
    ids=range(5),
)
def test_other_files(content, cause, path):
    path.write_bytes(content)
    with pytest.raises(trees.InputError, match=cause):
        trees.load(path)


def places(value):
    """Every container and key in a JSON value; of a list, the first two items and the last."""
    keys = value if isinstance(value, dict) else sorted({0, 1, len(value) - 1} & set(range(len(value))))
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


def test_any_edit_under_a_fresh_checksum_is_refused_or_safe(path):
    content, refused, tried = json.loads(VERSION_1.read_bytes())["model"], 0, 0
    for container, key in list(places(content)):
        kept = copy.copy(container)
        for wrong in -3, 0, 2, 2**32 + 1, 0.5, None, "x", []:
            container[key] = wrong
            write_with_new_checksum(path, content)
            tried += 1
            try:
                model = trees.load(path)
            except trees.InputError:
                refused += 1
            else:
                assert_in_bounds(model.tree_)
        container[key] = kept[key]
    assert tried / 2 < refused < tried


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
