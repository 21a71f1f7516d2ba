"""Stores that are older, moved, oddly named, mistyped or cut off."""

import json
import shlex
import shutil
import sqlite3
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import mlflow
import pytest
import sqlalchemy
from mlflow.exceptions import MlflowException
from mlflow.store.db.utils import _get_latest_schema_revision

import trees
from runner import predict, ui, upload
from runner.compare.__main__ import main as compare
from runner.config.schema import TrackingConfig
from runner.record import Job, jobs_in
from runner.tracking import download_model, insides
from runner.tracking.address import Address
from runner.tracking.connection import open_store
from runner.tracking.links import view_key
from runner.tracking.tracker import Tracker
from runner.tracking.views import list_sweeps

SWEEP = Path("outputs/sweeps/released")


@pytest.fixture(autouse=True)
def forget_locations():
    """MLflow remembers for the whole process where a run's files are, and these tests move them."""
    mlflow.tracking._tracking_service.utils._artifact_repos_cache.clear()


@pytest.fixture(scope="module")
def older_file(tmp_path_factory, make_older):
    return Path(make_older(f"sqlite:///{tmp_path_factory.mktemp('older')}/old.db").removeprefix("sqlite:///"))


@pytest.fixture
def database(postgres, request):
    """A new, empty database on PostgreSQL."""
    name = request.node.originalname[:60]
    with sqlalchemy.create_engine(postgres, isolation_level="AUTOCOMMIT").connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    return f"{postgres.rpartition('/')[0]}/{name}"


def schema(uri):
    with sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool).connect() as connection:
        revision = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
        return revision, sqlalchemy.inspect(connection).get_table_names()


def check_every_command_refuses(uri, command, unpack_released, monkeypatch):
    before = schema(uri)
    unpack_released(Path.cwd())
    shutil.rmtree("outputs/mlartifacts")
    Path("outputs/mlflow.db").unlink()
    for job in jobs_in(SWEEP):
        replace(job, tracking_uri=uri).save()
    refusals = [
        command("dataset=fish", f"tracking.uri={uri}"),
        command(f"uri={uri}", "port=0", main=ui.main),
        command(str(SWEEP), f"uri={uri}", main=upload.main),
        command(f"model={job.run_id}", "input=x.csv", f"uri={uri}", main=predict.main),
        command("model=models:/risk/1", "input=x.csv", f"uri={uri}", main=predict.main),
        command("released", main=compare),
    ]
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    refusals.append(command("-m", "dataset=fish", "algo=id3,cart"))
    assert [(done.status, "mlflow db upgrade" in done.err) for done in refusals] == [(2, True)] * 7
    assert schema(uri) == before
    assert len(refusals[-1].jobs) == 2


def test_a_named_file_is_never_migrated(command, older_file, unpack_released, monkeypatch):
    before = older_file.read_bytes()
    check_every_command_refuses(f"sqlite:///{older_file}", command, unpack_released, monkeypatch)
    assert older_file.read_bytes() == before


@pytest.mark.integration
def test_a_named_database_is_never_migrated(command, database, make_older, unpack_released, monkeypatch):
    check_every_command_refuses(make_older(database), command, unpack_released, monkeypatch)


def test_our_own_store_migrates_after_a_backup(command, older_file, unpack_released):
    own = unpack_released(Path.cwd()) / "mlflow.db"
    shutil.copyfile(older_file, own)
    assert "mlflow db upgrade" in command(str(SWEEP), "uri=outputs/mlflow.db", main=upload.main).err
    done = command(str(SWEEP), main=upload.main)
    assert "Uploaded 2" in done.out
    assert "mlflow-backup-1.db" in done.err
    assert schema(f"sqlite:///{own.with_name('mlflow-backup-1.db')}") == schema(f"sqlite:///{older_file}")
    assert schema(f"sqlite:///{own}")[0] == _get_latest_schema_revision()
    assert mlflow.MlflowClient(f"sqlite:///{own}").get_experiment("70").name == "earlier work"


@pytest.mark.parametrize(
    "made", ["CREATE TABLE runs (lap)", "CREATE TABLE alembic_version AS SELECT 'later' AS version_num"]
)
def test_a_newer_or_foreign_database_is_left_alone(command, made):
    with closing(sqlite3.connect("other.db")) as connection:
        connection.execute(made)
    before = Path("other.db").read_bytes()
    assert "newer MLflow, or by another program" in command("uri=other.db", "port=0", main=ui.main).err
    assert Path("other.db").read_bytes() == before


def test_the_schemas_revisions_are_read_as_mlflow_reads_them():
    known, superseded = insides._revisions()
    assert known - superseded == {_get_latest_schema_revision()}


@pytest.mark.parametrize("name", ["what? #1", "a%20b 项目"])
def test_released_outputs_work_wherever_they_are_put(command, tmp_path, monkeypatch, unpack_released, name):
    outputs = unpack_released(tmp_path / name)
    monkeypatch.chdir(tmp_path / name)
    for job in jobs_in(SWEEP):
        assert download_model(job.run_id).read_bytes() == (job.folder / "model.json").read_bytes()
    store = open_store(Address.of(None))
    assert [sweep.title for sweep in list_sweeps(store)] == ["max_depth (released)"]
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.uri)
    logged = mlflow.pyfunc.load_model(f"runs:/{job.run_id}/model")
    assert logged.predict({"no surfacing": [1], "flippers": [1]}).tolist() == ["yes"]
    monkeypatch.delenv("MLFLOW_TRACKING_URI")

    assert command("released", main=compare).status == 0
    (comparison,) = store.search("1", "tags.comparison = 'released'")
    assert (outputs / "mlartifacts" / comparison.info.run_id / "artifacts/comparison.html").is_file()
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert [path.name for path in outputs.parent.iterdir()] == ["outputs"]
    assert not Path("/tmp/project/outputs").exists()


def test_a_copy_leaves_its_original_alone_and_keeps_registered_models(
    command, tmp_path, monkeypatch, unpack_released
):
    first, copy = tmp_path / "a%20b?", tmp_path / "copy"
    unpack_released(first)
    (first / "outputs/mlflow.db").unlink()
    monkeypatch.chdir(first)
    assert "Uploaded 2" in command(str(SWEEP), main=upload.main).out
    client, job = open_store(Address.of(None)).client, jobs_in(SWEEP)[0]
    (logged,) = client.get_run(job.run_id).outputs.model_outputs
    client.create_registered_model("fish")
    client.create_model_version("fish", client.get_logged_model(logged.model_id).artifact_location)

    shutil.copytree(first, copy)
    before = {path: path.read_bytes() for path in first.rglob("*") if path.is_file()}
    monkeypatch.chdir(tmp_path)
    mlflow.tracking._tracking_service.utils._artifact_repos_cache.clear()
    assert command(str(copy / SWEEP), "metric=log_loss", main=compare).status == 0
    assert {path: path.read_bytes() for path in first.rglob("*") if path.is_file()} == before
    shutil.rmtree(first)
    monkeypatch.chdir(copy)
    for name in ("models:/fish/1", f"models:/{logged.model_id}"):
        assert trees.load(download_model(name)).get_n_leaves() == job.metrics()["n_leaves"]
    assert [path.name for path in tmp_path.iterdir()] == ["copy"]


def test_a_sweep_without_its_store_is_still_compared(command, unpack_released):
    (unpack_released(Path.cwd()) / "mlflow.db").unlink()
    done = command("released", main=compare)
    assert (done.status, "not in MLflow" in done.err, (SWEEP / "table.md").is_file()) == (0, True, True)


def test_an_earlier_sweep_of_the_same_name_keeps_its_runs_and_comparison(command, unpack_released):
    unpack_released(Path.cwd())
    command("released", main=compare)
    for job in jobs_in(SWEEP):
        replace(job, id=job.id[::-1], started=job.started + 60, ended=job.ended + 60, run_id=None).save()
    (SWEEP / "leaderboard.csv").unlink()
    command("released", main=compare)
    assert "Uploaded 2" in command(str(SWEEP), main=upload.main).out
    store = open_store(Address.of(None))
    assert len(list(store.search("1", "tags.comparison = 'released'"))) == 2
    assert len(list(store.search("1", "tags.verdict LIKE 'best%'"))) == 2
    view = store.client.get_experiment("1").tags[insides.VIEW + view_key("released")]
    shown = store.search("1", json.loads(json.loads(view)["state"])["searchFilter"])
    assert {run.info.run_id for run in shown} == {job.run_id for job in jobs_in(SWEEP)}


def test_a_named_store_whose_files_are_elsewhere_is_not_repointed(tmp_path, unpack_released):
    outputs = unpack_released(tmp_path)
    shutil.rmtree(outputs / "mlartifacts")
    experiment = open_store(Address.of(str(outputs / "mlflow.db"))).client.get_experiment("1")
    assert experiment.artifact_location == "file:///tmp/project/outputs/mlartifacts"


@pytest.mark.parametrize(
    "step", ["log_batch", "log_inputs", "log_outputs", "log_model_artifacts", "set_terminated"]
)
def test_an_upload_cut_off_at_any_step_ends_in_one_whole_run(command, unpack_released, monkeypatch, step):
    def down(*args, **keywords):
        raise MlflowException("The server stopped answering.")

    unpack_released(Path.cwd())
    job, words = jobs_in(SWEEP)[0], [str(SWEEP / "0"), "experiment=again"]
    with monkeypatch.context() as patch:
        patch.setattr(mlflow.MlflowClient, step, down)
        assert command(*words, main=upload.main).status == 2
    assert "Uploaded 1" in command(*words, main=upload.main).out
    assert "Uploaded 0" in command(*words, main=upload.main).out

    store = open_store(Address.of(None), "again")
    (run,) = store.search(store.experiment_id, "")
    assert (run.info.status, run.data.params.keys()) == ("FINISHED", job.params.keys())
    assert [used.dataset.digest for used in run.inputs.dataset_inputs] == [job.digest]
    assert len(store.client.get_metric_history(run.info.run_id, "fold/accuracy")) == 2
    (model,) = store.client.search_logged_models([store.experiment_id])
    assert model.status == "READY"
    assert [output.model_id for output in run.outputs.model_outputs] == [model.model_id]


def test_a_server_without_logged_models_gets_the_model_among_the_files(command, unpack_released, monkeypatch):
    def absent(*args, **keywords):
        raise MlflowException("No such endpoint.", mlflow.protos.databricks_pb2.ENDPOINT_NOT_FOUND)

    outputs = unpack_released(Path.cwd())
    monkeypatch.setattr(mlflow.MlflowClient, "create_logged_model", absent)
    assert command(str(SWEEP / "0"), "experiment=old server", main=upload.main).status == 0
    assert (outputs / "mlartifacts" / jobs_in(SWEEP)[0].run_id / "artifacts/model/code/runner.py").is_file()


def test_the_ui_needs_a_store(command):
    done = command("port=0", main=ui.main)
    assert done.status == 2
    assert "no MLflow store" in done.err
    assert not list(done.folder.iterdir())


def test_four_workers_on_a_fresh_store_make_one_experiment(tmp_path, stored_runs):
    config = TrackingConfig(uri=str(tmp_path / "outputs/mlflow.db"))
    with ExitStack() as stack:
        trackers = [stack.enter_context(Tracker(config)) for _ in range(4)]
        for number, tracker in enumerate(trackers):
            tracker.record(Job(tmp_path, f"run {number}", {}, "FAILED"))
        for tracker in trackers:
            tracker.report(tmp_path)
    assert not any(tracker.failed for tracker in trackers)
    assert [run.info.experiment_id for run in stored_runs(tmp_path)] == ["1"] * 4


@pytest.mark.integration
def test_a_database_keeps_its_files_in_outputs_and_the_printed_command_opens_it(
    shell, database, tmp_path, monkeypatch
):
    uri = database.replace("gaintree@", "gaintree:s3cret@")
    done = shell.run(tmp_path, "runner", "dataset=fish", "cv=none", f"tracking.uri={uri}")
    assert (tmp_path / "outputs/mlartifacts" / done.job["run_id"] / "artifacts/model.json").is_file()
    assert [path.name for path in tmp_path.iterdir()] == ["outputs"]
    assert "s3cret" not in done.out + done.err + json.dumps(done.job, default=str)
    server = shell.start(tmp_path, *shlex.split(done.out.split("`")[-2])[2:], "port=0")
    assert server.stdout.readline() == "All runs:\n", shell.finish(server).err
    server.terminate()
    shell.finish(server)

    run_id, original = done.job["run_id"], (tmp_path / "outputs/mlartifacts")
    shutil.copytree(tmp_path / "outputs", tmp_path / "renamed/outputs")
    monkeypatch.chdir(tmp_path / "renamed")
    assert open_store(Address.of(uri)).client.get_run(run_id).info.artifact_uri.startswith(original.as_uri())
    shutil.rmtree(original)
    assert trees.load(download_model(run_id, uri)).get_n_leaves() >= 1


@pytest.mark.integration
def test_a_mistyped_database_is_tried_once(command, postgres, monkeypatch):
    monkeypatch.setattr("mlflow.store.db.utils.create_sqlalchemy_engine_with_retry", pytest.fail)
    for done in (command(f"uri={postgres}x", "port=0", main=ui.main), command(f"tracking.uri={postgres}x")):
        assert done.status == 2
        assert 'database "postgresx" does not exist' in done.err
    assert "no MLflow store" in command(f"uri={postgres}", "port=0", main=ui.main).err


@pytest.mark.parametrize(
    ("uri", "public", "option"),
    [
        ("https://ann:p@ss/w0rd@127.0.0.1:1/ml", "https://127.0.0.1:1/ml", "https://127.0.0.1:1/ml"),
        ("mysql://ann:p@ss@127.0.0.1:1/ml", "mysql://127.0.0.1:1/ml", "mysql://ann@127.0.0.1:1/ml"),
        ("postgresql:///ml?password=a@b&host=/run", "postgresql:///ml", "postgresql:///ml?host=/run"),
    ],
)
def test_addresses_lose_their_secrets_and_the_environment_restores_them(uri, public, option, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    assert (str(Address.of(uri)), Address.of(uri).option()) == (public, [f"uri={option}"])
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    assert Address.of(public).uri == uri
    assert Address.of(public).option() == []
