"""What reaches MLflow, and what its UI shows."""

import re
from contextlib import ExitStack
from itertools import takewhile
from pathlib import Path

import mlflow
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

import trees
from runner import ui
from runner.config.schema import TrackingConfig
from runner.record import RESULTS, Job
from runner.tracking import address, download_model
from runner.tracking.store import Store
from runner.tracking.tracker import Tracker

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


@pytest.fixture(scope="module")
def sweep(shell, main_job):
    """In the same store as the main job."""
    return shell.run(
        main_job.folder, "runner", "-m", "dataset=iris", "algo=id3,c45,cart", "cv.folds=3", "name=三个"
    )


def test_the_main_job_is_one_whole_run(main_job, stored_runs):
    job, run = main_job.jobs[0], stored_runs(main_job.folder)[0]
    assert main_job.status == 0, main_job.err
    assert (run.info.run_name, run.info.status, run.info.run_id) == (
        "breast_cancer cart ccp",
        "FINISHED",
        job["run_id"],
    )
    assert {"algo": "cart", "rule": "min", "folds": "10", "alpha": "null"}.items() < run.data.params.items()
    assert job["metrics"].items() < run.data.metrics.items()
    assert run.inputs.dataset_inputs[0].dataset.digest == job["digest"][:36]
    assert run.info.run_id in main_job.out

    client = mlflow.MlflowClient(job["tracking_uri"])
    history = [metric.value for metric in client.get_metric_history(run.info.run_id, "fold/accuracy")]
    assert history == pytest.approx(pd.read_csv(job["folder"] / "folds.csv").accuracy.tolist())
    assert {*RESULTS, "model"} < {artifact.path for artifact in client.list_artifacts(run.info.run_id)}
    assert {path.name for path in main_job.folder.iterdir()} == {"outputs", "watch"}


def test_the_main_job_uses_no_network_and_no_matplotlib(main_job):
    lines = (main_job.folder / "watch/log").read_text(encoding="utf-8").splitlines()
    assert set(lines) == {"watching"}
    assert len(lines) >= 2


def test_the_logged_model_loads_without_pickle(main_job, monkeypatch):
    job = main_job.jobs[0]
    monkeypatch.setenv("MLFLOW_TRACKING_URI", job["tracking_uri"])
    X = load_breast_cancer(as_frame=True).data
    answers = pd.DataFrame(mlflow.pyfunc.load_model(f"runs:/{job['run_id']}/model").predict(X))
    assert answers.iloc[:, 0].tolist() == trees.load(download_model(job["run_id"])).predict(X).tolist()
    (folder,) = main_job.folder.glob(f"outputs/mlartifacts/{job['run_id']}/artifacts/model")
    assert {path.suffix for path in folder.rglob("*")} == {"", ".json", ".yaml", ".txt"}
    assert not re.search(r"^gaintree(?! @)", (folder / "requirements.txt").read_text(encoding="utf-8"), re.M)


def test_a_sweep_is_flat_runs_with_its_comparison(sweep, stored_runs):
    runs = stored_runs(sweep.folder)[1:]
    assert [run.info.run_name for run in runs] == ["iris id3", "iris c45", "iris cart"]
    assert all(run.data.tags["sweep"] == "三个" and "mlflow.parentRunId" not in run.data.tags for run in runs)
    client = mlflow.MlflowClient(sweep.job["tracking_uri"])
    attached = {Path(file.path).name for file in client.list_artifacts(runs[0].info.run_id, "comparison")}
    assert {"leaderboard.csv", "comparison.html"} < attached


def test_the_printed_link_shows_the_runs_side_by_side_and_opens_a_tree(sweep, shell, page):
    server = shell.start(sweep.folder, "runner.ui", "port=0")
    try:
        printed = "".join(takewhile(lambda line: "Ctrl-C" not in line, server.stdout))
        link = re.findall(r"http://127\.0\.0\.1:\d+/\S+", printed)[-1]
        assert link.partition("#")[2] in sweep.out
        page.set_default_timeout(120_000)
        page.goto(link)
        for job in sweep.jobs[1:]:
            page.get_by_role("link", name=job["name"], exact=True).wait_for()
        assert not page.get_by_text("breast_cancer cart ccp").count()
        page.get_by_role("columnheader", name="accuracy").first.wait_for()

        page.get_by_role("link", name="iris cart", exact=True).click()
        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_text("tree.png", exact=True).click()
        page.wait_for_function(
            "[...document.images].some(i => /^(blob:|data:image.png)/.test(i.src) && i.naturalWidth > 200)"
        )
        page.get_by_text("report.html", exact=True).click()
        page.frame_locator("iframe").locator("svg").get_by_text("petal").first.wait_for()
    finally:
        server.terminate()
    assert shell.finish(server).status == 0


def test_the_ui_needs_a_store(command):
    done = command(main=ui.main)
    assert done.status == 2
    assert "no MLflow store" in done.err
    assert not list(done.folder.iterdir())


def test_four_workers_on_a_fresh_store_make_one_experiment(tmp_path, stored_runs):
    config = TrackingConfig(uri=str(tmp_path / "outputs/mlflow.db"))
    with ExitStack() as stack:
        trackers = [stack.enter_context(Tracker(config)) for _ in range(4)]
        for number, tracker in enumerate(trackers):
            tracker.record(Job(tmp_path, f"run {number}", {}, "FAILED"))
        assert {tracker.finish(tmp_path) for tracker in trackers} == {"1"}
    assert len(stored_runs(tmp_path)) == 4


def test_a_deleted_experiment_is_left_deleted(main_job):
    uri = main_job.jobs[0]["tracking_uri"]
    first = Store(uri, "passing")
    first.client.delete_experiment(first.experiment_id)
    assert first.client.get_experiment(Store(uri, "passing").experiment_id).name == "passing-2"


@pytest.mark.parametrize(
    ("uri", "public"),
    [
        ("https://ann:p@ss/w0rd@127.0.0.1:1/ml", "https://127.0.0.1:1/ml"),
        ("postgresql://127.0.0.1:1/ml?password=secret", "postgresql://127.0.0.1:1/ml"),
    ],
)
def test_addresses_lose_their_credentials_and_the_environment_restores_them(uri, public, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    assert address.reveal(public) == uri
    assert address.resolve(None) == public
