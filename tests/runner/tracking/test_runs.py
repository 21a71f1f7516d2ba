"""What reaches MLflow from a run and from a sweep."""

import getpass
import json

import mlflow
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

import trees
from runner.compare.__main__ import main as compare
from runner.tracking import download_model, insides
from runner.tracking.address import Address
from runner.tracking.connection import open_store
from trees import InputError

# Loaded by every Python process that the command starts. It notes an attempt at the network and refuses it.
WATCHER = """
import os, sys
def note(line):
    with open(os.environ["WATCHED"], "a") as file:
        print(line, file=file)
def watch(event, args):
    network = event in ("socket.connect", "socket.getaddrinfo", "socket.sendto")
    if network or event == "import" and args[0] == "matplotlib":
        note((event, args[:2]))
        raise OSError("refused by the test")
note("watching")
sys.addaudithook(watch)
"""


@pytest.fixture(scope="module")
def main_job(shell, tmp_path_factory):
    folder = tmp_path_factory.mktemp("main")
    (folder / "watch").mkdir()
    (folder / "watch/sitecustomize.py").write_text(WATCHER, encoding="utf-8")
    variables = {"PYTHONPATH": str(folder / "watch"), "WATCHED": str(folder / "watch/log")}
    return shell.run(folder, "runner", "algo=cart", "prune=ccp", **variables)


@pytest.fixture
def client(main_job, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", main_job.jobs[0]["tracking_uri"])
    return mlflow.MlflowClient()


def test_the_main_job_is_one_whole_run(main_job, stored_runs):
    job, run = main_job.jobs[0], stored_runs(main_job.folder)[0]
    assert main_job.status == 0, main_job.err
    assert (run.info.run_name, run.info.status, run.info.run_id) == (
        "breast_cancer cart ccp",
        "FINISHED",
        job["run_id"],
    )
    assert {"algo": "cart", "folds": "10", "alpha": "null"}.items() < run.data.params.items()
    assert job["metrics"].items() < run.data.metrics.items()
    assert run.inputs.dataset_inputs[0].dataset.digest == job["digest"][:36]
    assert run.info.run_id in main_job.out

    client = mlflow.MlflowClient(job["tracking_uri"])
    history = [metric.value for metric in client.get_metric_history(run.info.run_id, "fold/accuracy")]
    assert history == pytest.approx(pd.read_csv(job["folder"] / "folds.csv").accuracy.tolist())
    written = {path.name for path in job["folder"].iterdir()}
    assert written < {artifact.path for artifact in client.list_artifacts(run.info.run_id)}
    assert run.info.user_id == run.data.tags["mlflow.user"] == getpass.getuser()
    assert run.data.tags["version.numpy"] == job["versions"]["numpy"]
    assert {path.name for path in main_job.folder.iterdir()} == {"outputs", "watch"}


def test_the_main_job_uses_no_network_and_no_matplotlib(main_job):
    lines = (main_job.folder / "watch/log").read_text(encoding="utf-8").splitlines()
    assert set(lines) == {"watching"}
    assert len(lines) >= 2


def test_the_gain_table_is_one_of_mlflows_tables(main_job, client):
    job = main_job.jobs[0]
    table = client.load_table("1", "gain_table.json", [job["run_id"]])
    written = pd.read_csv(job["folder"] / "gain_table.csv")
    assert table["feature"].tolist() == written["feature"].tolist()
    assert table["gain"].tolist() == pytest.approx(written["gain"].tolist(), nan_ok=True)


def test_the_logged_model_has_a_signature_and_is_found_by_each_name(main_job, client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    job, X = main_job.jobs[0], load_breast_cancer(as_frame=True).data
    (output,) = client.get_run(job["run_id"]).outputs.model_outputs
    logged = client.get_logged_model(output.model_id)
    assert (logged.status, logged.source_run_id) == ("READY", job["run_id"])
    assert {metric.key: metric.value for metric in logged.metrics}["accuracy"] == job["metrics"]["accuracy"]

    model = mlflow.pyfunc.load_model(f"runs:/{job['run_id']}/model")
    assert model.metadata.signature.inputs.input_names() == list(X)
    assert model.metadata.signature.outputs.input_types() == [mlflow.types.DataType.string]
    tree = trees.load(job["folder"] / "model.json")
    for rows in (X, X.round().astype(int)):
        assert model.predict(rows).tolist() == tree.predict(rows).tolist()
    with pytest.raises(InputError, match="column names: mean radius"):
        model.predict(X.to_numpy())
    files = client.download_artifacts(job["run_id"], "model", str(tmp_path))
    assert not [path for path in tmp_path.rglob("*") if path.suffix in (".pkl", ".pickle")]
    needs = (tmp_path / files / "requirements.txt").read_text(encoding="utf-8").split()
    assert f"pandas=={pd.__version__}" in needs
    assert not [
        need for need in needs if need.startswith(("gaintree", "trees", "runner")) or "==" not in need
    ]

    mlflow.register_model(f"runs:/{job['run_id']}/model", "risk")
    client.set_registered_model_alias("risk", "live", 1)
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    for name in (
        job["run_id"],
        "models:/risk/1",
        "models:/risk@live",
        "models:/risk/latest",
        f"models:/{output.model_id}",
    ):
        assert (
            download_model(name, job["tracking_uri"]).read_bytes()
            == (job["folder"] / "model.json").read_bytes()
        )
    with pytest.raises(InputError, match="risk, version=2"):
        download_model("models:/risk/2", job["tracking_uri"])
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_a_sweep_is_flat_runs_and_a_comparison_that_outlives_them(main_job, command, client, stored_runs):
    sweep = ["-m", "dataset=iris", "algo=cart,random_forest", "cv.folds=3", "metric=log_loss", "name=两个"]
    done = command(*sweep, "tracking.experiment=sweep")
    runs = stored_runs(client.tracking_uri, "sweep")
    assert [run.data.tags["sweep"] for run in runs] == ["两个"] * 2
    assert [len(run.outputs.model_outputs) for run in runs] == [1, 0]
    board = pd.read_csv(done.folder / "outputs/sweeps/两个/leaderboard.csv").set_index("run_id")
    best = [run.info.run_id for run in runs if "best" in run.data.tags.get("verdict", "")]
    assert best == board.index[board["best"]].tolist()
    with pytest.raises(InputError, match="holds no model"):
        download_model(runs[1].info.run_id)

    experiment = client.get_experiment_by_name("sweep")
    (view,) = [json.loads(value) for key, value in experiment.tags.items() if key.startswith(insides.VIEW)]
    assert view["name"] == "algo (两个)"
    assert json.loads(view["state"])["orderByKey"] == "metrics.`log_loss`"

    client.delete_run(runs[0].info.run_id)
    assert command("两个", "metric=accuracy", main=compare).status == 0
    (comparison,) = client.search_runs([experiment.experiment_id], "tags.comparison = '两个'")
    files = {file.path for file in client.list_artifacts(comparison.info.run_id)}
    assert {"leaderboard.csv", "comparison.html", "table.tex"} < files
    assert runs[1].info.run_id in comparison.data.tags[insides.DESCRIPTION]
    assert runs[0].info.run_id not in comparison.data.tags[insides.DESCRIPTION]


def test_a_deleted_experiment_is_left_deleted(client):
    first = open_store(Address.of(None), "passing")
    client.delete_experiment(first.experiment_id)
    assert client.get_experiment(open_store(Address.of(None), "passing").experiment_id).name == "passing-2"
