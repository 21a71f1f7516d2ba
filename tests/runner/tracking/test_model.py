"""The logged model: what its loader takes, served, and in an environment that has never seen gaintree."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pandas as pd
import pytest

import trees
from runner.pyfunc import _load_pyfunc
from runner.tracking.model import model_folder

ROWS = pd.DataFrame(
    {"region": ["NA", "None", None, "010", "10", "NA"], "金额": [1.5, 1.5, 1.5, 1.5, 1.5, 9.0], "unused": 0}
)
LABELS = ["america", "nowhere", "unknown", "padded", "plain", "large"]


@pytest.fixture(scope="module")
def logged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logged")
    trees.ID3Classifier(prune=None).fit(ROWS, LABELS).save(folder / "model.json")
    return shutil.copytree(model_folder(folder / "model.json", "0" * 32, None), folder / "model")


def test_the_loader_takes_frames_arrays_and_records(logged):
    model = _load_pyfunc(str(logged / "data/model.json"))
    records = json.loads(ROWS.to_json(orient="records"))
    for rows in (ROWS, ROWS.to_numpy(), records, ROWS.to_dict("list"), ROWS.drop(columns="unused")):
        assert model.predict(rows).tolist() == LABELS
    with pytest.warns(UserWarning, match="'lots'"):
        model.predict(records[0] | {"金额": "lots"})


@pytest.mark.integration
def test_mlflow_serves_the_same_answers_for_json_and_csv(logged, shell, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = shell.start(
        tmp_path,
        *f"mlflow models serve --env-manager local -h 127.0.0.1 -p {port} -m {logged}".split(),
        MLFLOW_DISABLE_TELEMETRY="true",
        MLFLOW_MODEL_CATALOG_URI="",
        PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    )

    def ask(body, kind):
        request = Request(f"http://127.0.0.1:{port}/invocations", body.encode(), {"Content-Type": kind})
        with build_opener(ProxyHandler({})).open(request) as reply:
            return json.load(reply)["predictions"]

    def listening():
        assert server.poll() is None, server.communicate()
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    try:
        shell.until(listening)
        for orient in ("split", "records"):
            assert (
                ask(f'{{"dataframe_{orient}": {ROWS.to_json(orient=orient)}}}', "application/json") == LABELS
            )
        assert ask(ROWS.to_csv(index=False), "text/csv") == LABELS
        assert ask(ROWS[3:5].to_csv(index=False), "text/csv") == LABELS[3:5]
    finally:
        server.terminate()
        server.communicate(timeout=60)


@pytest.mark.integration
def test_mlflows_predict_command_keeps_levels_too(logged, shell, tmp_path):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    words = f"mlflow models predict --env-manager local -t csv -i rows.csv -m {logged}".split()
    done = shell.run(tmp_path, *words, MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_MODEL_CATALOG_URI="")
    assert json.loads(done.out)["predictions"] == LABELS


@pytest.mark.integration
def test_it_predicts_in_an_environment_built_from_its_own_files(logged, tmp_path):
    if not (uv := shutil.which("uv")):
        (pytest.fail if os.environ.get("GAINTREE_FULL_TESTS") else pytest.skip)("needs uv")
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    python = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python"
    script = """
import importlib.util, json, sys, mlflow.pyfunc
assert not importlib.util.find_spec("trees")
print(json.dumps(mlflow.pyfunc.load_model(sys.argv[1]).predict(json.loads(sys.argv[2])).tolist()))
"""
    for command in (
        [uv, "venv", "-q", "-p", sys.executable, "venv"],
        [uv, "pip", "install", "-q", "-p", python, "-r", logged / "requirements.txt"],
        [python, "-c", script, logged, ROWS.to_json(orient="records")],
    ):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == LABELS
