"""Interrupts, servers that fail, and disks that do."""

import base64
import errno
import os
import signal
import socket
import threading
from contextlib import suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import mlflow
import pytest
from joblib.externals.loky import get_reusable_executor

import runner.compare
import runner.job.work
import trees
from runner import upload
from runner.config.compose import Loader

posix = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
RESULTS = {"folds.csv", "predictions.csv", "tree.svg", "report.html", "model.json", "metrics.json"}
ENDLESS = ("dataset=synthetic", "dataset.n_rows=100000", "cv=repeated", "cv.repeats=100")


def statuses(jobs):
    return [job["status"] for job in jobs]


@posix
def test_ctrl_c_marks_a_run_killed(shell, tmp_path, stored_runs):
    process = shell.start(tmp_path, "runner", *ENDLESS)
    shell.until(lambda: shell.jobs(tmp_path))
    process.send_signal(signal.SIGINT)
    done = shell.finish(process)
    assert (done.status, statuses(done.jobs)) == (130, ["KILLED"])
    assert done.err.endswith("Interrupted.\n")
    shell.until(lambda: (tmp_path / "outputs/mlflow.db").exists())
    shell.until(lambda: [run.info.status for run in stored_runs(tmp_path)] == ["KILLED"])


@posix
@pytest.mark.integration
def test_sigterm_stops_the_workers_too(shell, tmp_path):
    launcher = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "tracking=none"]
    process = shell.start(tmp_path, "runner", "-m", *ENDLESS, "algo=cart,c45,id3", *launcher)
    shell.until(lambda: len(shell.jobs(tmp_path)) == 2)
    process.terminate()
    done = shell.finish(process)  # returns only once no worker holds the pipes
    assert (done.status, statuses(done.jobs)) == (143, ["KILLED", "KILLED"])
    assert done.err.endswith("resume=true.\nInterrupted.\n")


@posix
@pytest.mark.integration
def test_after_sigkill_finished_runs_are_whole_and_the_sweep_resumes(shell, tmp_path, stored_runs, command):
    sweep = ["-m", "dataset=iris", "cv=repeated", "name=cut"]
    process = shell.start(tmp_path, "runner", *sweep, "cv.repeats=1,1000")
    shell.until(lambda: (tmp_path / "outputs/mlflow.db").exists())
    shell.until(lambda: len(stored_runs(tmp_path)) == 2)
    process.kill()
    shell.finish(process)
    shell.until(lambda: [run.info.status for run in stored_runs(tmp_path)] == ["FINISHED", "KILLED"])
    artifacts = tmp_path / "outputs/mlartifacts" / stored_runs(tmp_path)[0].info.run_id / "artifacts"
    assert {path.name for path in artifacts.iterdir()} > RESULTS

    done = command(*sweep, "cv.repeats=1,2", "resume=true")
    assert "2 finished (1 reused)" in done.out
    assert statuses(done.jobs) == ["FINISHED", "REPLACED", "FINISHED"]
    assert [run.data.tags.get("sweep") for run in stored_runs(tmp_path)] == ["cut", None, "cut"]


DIES_IN_JOB_0 = """
import os, sys
fatal = os.path.join("", "0", ".draft-")
sys.addaudithook(lambda event, args: event == "open" and fatal in str(args[0]) and os._exit(9))
"""


@pytest.mark.integration
@pytest.mark.parametrize(
    ("plugin", "launcher", "depths"), [("joblib", "joblib", "1,2,3,4"), ("submitit", "submitit_local", "1,2")]
)
def test_the_other_jobs_outlive_a_dead_worker(command, tmp_path, monkeypatch, plugin, launcher, depths):
    pytest.importorskip(plugin)
    (tmp_path / "sitecustomize.py").write_text(DIES_IN_JOB_0, encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(runner.compare, "compare_sweep", lambda folder, metric: [])
    workers = ["hydra.launcher.n_jobs=2", "hydra.launcher.batch_size=1"] if plugin == "joblib" else []
    sweep = ["-m", "dataset=fish", f"algo.max_depth={depths}", "cv=repeated", "tracking=none"]
    done = command(*sweep, f"hydra/launcher={launcher}", *workers)
    get_reusable_executor().shutdown()
    jobs = sorted(done.jobs, key=lambda job: job["folder"])
    assert (done.status, jobs[0]["status"]) == (1, "FAILED")
    assert statuses(jobs).count("FINISHED") >= len(jobs) // 2  # joblib also loses the job beside it
    assert len(jobs) == len(depths.split(","))
    assert {path.name for path in jobs[0]["folder"].iterdir()} == {"job.json", ".hydra"}


def test_an_unreachable_server_is_reported_before_training(command, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        where = f"127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ann:s3cret@{where}")
        done = command("dataset=iris")
    assert done.status == 2
    assert f"MLflow at http://{where} failed" in done.err
    assert "s3cret" not in done.err
    assert not list(done.folder.iterdir())


@pytest.fixture
def gate(mlflow_server):
    """A front for the real server that demands a password, and can be shut."""

    class Forward(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if (
                front.shut
                or self.headers["Authorization"] != "Basic " + base64.b64encode(b"ann:s3cret@").decode()
            ):
                return self.send_error(403)
            server = HTTPConnection(mlflow_server.removeprefix("http://"))
            server.request(self.command, self.path, body, dict(self.headers))
            answer = server.getresponse()
            self.send_response(answer.status)
            self.end_headers()
            self.wfile.write(answer.read())
            return server.close()

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as front:
        front.shut = False
        threading.Thread(target=front.serve_forever).start()
        yield front
        front.shutdown()


@pytest.mark.integration
def test_a_server_that_fails_later_loses_nothing(command, gate, monkeypatch, mlflow_server, stored_runs):
    for name in ("MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD"):
        monkeypatch.setenv(name, "")
    evaluate = runner.job.work.evaluate

    def shut_while_training(*args):
        gate.shut = True
        return evaluate(*args)

    monkeypatch.setattr(runner.job.work, "evaluate", shut_while_training)
    uri = f"http://ann:s3cret%40@127.0.0.1:{gate.server_port}"
    done = command("dataset=iris", f"tracking.uri={uri}", "tracking.experiment=late")
    (job,) = done.jobs
    assert (done.status, job["status"]) == (1, "FINISHED")
    assert all((job["folder"] / name).exists() for name in RESULTS)

    gate.shut = False
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    printed = done.err.split("python -m runner.upload")[1].split()
    assert "Uploaded 1" in command(*printed, main=upload.main).out
    assert "Uploaded 0" in command(*printed, main=upload.main).out
    (run,) = stored_runs(mlflow_server, "late")
    assert (run.info.status, run.data.metrics["accuracy"]) == ("FINISHED", job["metrics"]["accuracy"])

    monkeypatch.setenv("MLFLOW_TRACKING_URI", mlflow_server)
    mlflow.MlflowClient().download_artifacts(run.info.run_id, "", str(done.folder))
    files = [path for path in done.folder.rglob("*") if path.is_file()]
    assert len(files) > 2 * len(RESULTS)
    assert "s3cret" not in done.out + done.err + str(run.to_dictionary())
    assert not [path for path in files if b"s3cret" in path.read_bytes()]


def test_runs_of_the_same_second_have_their_own_folders():
    assert len({Loader().stamp for _ in range(20)}) == 20


def test_a_full_disk_leaves_no_part_of_a_result(command, monkeypatch):
    def fill(model, path):
        Path(path).write_text('{"format": "gain', encoding="utf-8")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))

    monkeypatch.setattr(trees.CARTClassifier, "save", fill)
    done = command("dataset=fish", "tracking=none")
    assert (done.status, statuses(done.jobs)) == (1, ["FAILED"])
    assert f"Error: {os.strerror(errno.ENOSPC)}" in done.err
    assert {path.name for path in done.jobs[0]["folder"].iterdir()} == {"job.json", ".hydra"}


@pytest.mark.parametrize("argv", [(), ("-m", "algo=id3,cart")])
def test_a_folder_that_cannot_be_written_is_named(command, tmp_path, argv):
    (tmp_path / "outputs").touch()  # unlike a permission, this stops the superuser too
    done = command("dataset=fish", *argv)
    assert done.status == 1
    assert done.err.startswith("Error: ")
    assert str(tmp_path / "outputs") in done.err


def test_an_interrupt_that_a_library_wraps_is_still_an_interrupt(command):
    def main(argv):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt as error:
            raise RuntimeError("Error calling __set_name__") from error

    done = command(main=main)
    assert (done.status, done.err) == (130, "Interrupted.\n")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "error", [trees.InputError("refused"), OSError(errno.ENOSPC, "full"), KeyboardInterrupt()]
)
def test_an_earlier_run_stays_until_the_new_one_is_complete(command, monkeypatch, tmp_path, error):
    into = ("hydra.run.dir=r", "tracking=none")
    assert command("dataset=fish", *into).status == 0
    before = contents(tmp_path)

    def fail(model, path):
        raise error

    monkeypatch.setattr(trees.CARTClassifier, "save", fail)
    with suppress(KeyboardInterrupt):
        assert command("dataset=weather", "cv=none", *into).status
    assert contents(tmp_path) == before
    if isinstance(error, OSError):
        job = command("dataset=weather", "cv=none", "algo=id3", *into).job
        assert job["dataset"] == "weather"
        assert "weather" in (tmp_path / "r/.hydra/config.yaml").read_text(encoding="utf-8")
        assert not (tmp_path / "r/folds.csv").exists()


def test_a_sweep_that_fails_leaves_the_earlier_one_in_its_folder(command, uncompared, tmp_path):
    into = (
        "-m",
        "hydra.sweep.dir=s",
        "hydra.sweep.subdir=${hydra:runtime.choices.algo}",
        "cv=none",
        "tracking=none",
    )
    assert command("dataset=fish", "algo=id3,c45", *into).status == 0
    before = contents(tmp_path / "s/id3") | {
        tmp_path / "s/sweep.json": (tmp_path / "s/sweep.json").read_bytes()
    }
    assert "2 skipped" in command("dataset=diabetes", "algo=id3,c45", *into).out
    assert contents(tmp_path).items() > before.items()
    done = command("dataset=weather", "algo=id3,cart", *into)
    assert [(job["dataset"], job["status"]) for job in done.jobs] == [
        ("fish", "REPLACED"),
        *[("weather", "FINISHED")] * 2,
    ]


@pytest.mark.parametrize(
    "typed",
    [
        "dataset.path=r/predictions.csv hydra.run.dir=r",
        "dataset.path=a.csv dataset.test=r/predictions.csv hydra.run.dir=r/../r",
        "-m dataset.path=r/predictions.csv hydra.sweep.dir=. hydra.sweep.subdir=r",
        "-m dataset.path=r/leaderboard.csv hydra.sweep.dir=r algo=id3,cart",
    ],
)
def test_no_input_is_overwritten(command, write, tmp_path, typed):
    write(dict.fromkeys(["a.csv", "r/predictions.csv", "r/leaderboard.csv"], "x,y\n" + "a,p\nb,q\n" * 5))
    before = contents(tmp_path / "r")
    done = command(*typed.split(), "tracking=none")
    assert (done.status, contents(tmp_path / "r")) == (2, before)
    assert "would be overwritten" in done.err


@pytest.mark.parametrize("argv", [(), ("-m", "algo=id3,cart"), ("dataset.target=absent",)])
def test_escape_codes_do_not_reach_the_terminal(command, write, argv):
    write({"a\x1b[2J.csv": "x\x1b]0;title\x07,y\x9b\n" + "a\x1b[31m,p\x1b[H\nb,q\n" * 5})
    done = command("dataset.path=a\x1b[2J.csv", "prune=none", "cv.folds=2", "tracking=none", *argv)
    assert "x\\x1b]0;title" in done.out + done.err
    assert not set("\x1b\x07\x9b") & set(done.out + done.err)


@pytest.mark.parametrize("given_in", ["argument", "option", "study", "environment"])
def test_a_databases_credentials_are_written_nowhere(command, write, monkeypatch, tmp_path, given_in):
    import sqlalchemy

    uri, opened = "postgresql://ann:s3cret@127.0.0.1:1/bank", []
    write({"bank": ""})
    engine = sqlalchemy.create_engine("sqlite://")
    monkeypatch.setattr(sqlalchemy, "create_engine", lambda url, **_: opened.append(url) or engine)
    monkeypatch.setenv("BANK", uri)
    write({"mine/dataset/bank.yaml": f"source: sql\nuri: {uri}\n"})
    study = f"# @package _global_\nhydra:\n sweeper:\n  params:\n   dataset.uri: {uri}"
    write({"mine/experiment/s.yaml": study})
    argv = {
        "argument": [f"dataset.uri={uri}", "hydra.run.dir=${hydra.job.override_dirname}"],
        "option": ["-m", "dataset=bank"],
        "study": ["-m", "dataset=sql", "experiment=s"],
        "environment": ["-m", "dataset.uri=${oc.env:BANK}"],
    }[given_in]
    monkeypatch.setattr(runner.compare, "compare_sweep", lambda folder, metric: [])
    done = command(
        "-cd", "mine", *argv, "dataset.query=VALUES ('a','p'),('b','q')", "cv=none", "tracking=none"
    )
    assert done.job["status"] == "FINISHED"
    assert sqlalchemy.make_url(opened[0]).password == "s3cret"
    written = {path: content for path, content in contents(tmp_path).items() if "mine" not in path.parts}
    assert "s3cret" not in done.out + done.err + repr(written)


@posix
@pytest.mark.integration
def test_workers_end_when_the_command_is_killed_outright(shell, tmp_path):
    launcher = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "tracking=none"]
    process = shell.start(tmp_path, "runner", "-m", *ENDLESS, *launcher)  # one worker is busy, one idle
    shell.until(lambda: shell.jobs(tmp_path))
    process.kill()
    process.communicate(timeout=120)  # returns only once no worker holds the pipes
    assert statuses(shell.jobs(tmp_path)) == ["RUNNING"]
