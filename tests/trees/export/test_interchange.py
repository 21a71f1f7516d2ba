"""What is particular to PMML and ONNX."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import trees
from tests.trees.export import scorers
from tests.trees.export.conftest import fitted
from trees.export.pmml import nodes


def test_pmml_is_a_tree_model_with_exact_thresholds():
    X = pd.DataFrame({"a < b": [1.0, 1.0 + 2**-51], "unused": 0})
    root = ElementTree.fromstring(
        trees.CARTClassifier(prune=None).fit(X, ["no", "是"]).export("pmml").encode()
    )
    assert [field.get("name") for field in root.findall("{*}DataDictionary/*")] == ["a < b", "y"]
    assert [node.get("score") for node in root.findall("{*}TreeModel/{*}Node/{*}Node")] == ["no", "是"]
    assert float(root.find(".//*[@operator='lessOrEqual']").get("value")) == 1.0 + 2**-52


@pytest.mark.integration
@pytest.mark.parametrize("name", ["id3", "cart"])
def test_pmml_without_nesting(name, pmml, monkeypatch):
    monkeypatch.setattr(nodes, "MAX_NESTING", 1)
    case = fitted(name, 0)
    scorers.check(pmml, case.model, case.rows)


def test_pmml_refuses_what_xml_cannot_hold():
    with pytest.raises(trees.InputError, match="control character"):
        trees.from_dict({"x": {"a\x1b": 0, "b": 1}}).export("pmml")


def test_onnx_takes_one_matrix_for_a_model_of_an_array():
    X = np.random.default_rng(0).normal(size=(40, 3))
    X[::7, 2] = np.nan
    model = trees.C45Classifier().fit(X, (X[:, 2] > 0).astype(int))
    session = onnxruntime.InferenceSession(model.export("onnx"))
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == [0, 1]
    np.testing.assert_allclose(session.run(["probabilities"], {"X": X})[0], model.predict_proba(X))
    assert [answer.shape for answer in session.run(None, {"X": X[:0]})] == [(0,), (0, 2), (0,)]


def test_onnx_reads_empty_text_as_missing_unless_it_is_a_level():
    model = trees.from_dict({"x": {"a": 0, "b": 1, "is missing": 2}})
    session = onnxruntime.InferenceSession(model.export("onnx"))
    assert session.run(["prediction"], {"x": np.array([["b"], [""]], object)})[0].tolist() == [1, 2]
    with pytest.raises(trees.InputError, match="option missing"):
        trees.from_dict({"x": {"a": 0, "": 1}}).export("onnx")


def test_onnx_names_its_extra():
    code = "import sys; sys.modules['onnx'] = None\nfrom trees.export import export\nexport(None, 'onnx')"
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "InputError: The ONNX export needs the extra `onnx`: pip install 'gaintree[onnx]'" in said
