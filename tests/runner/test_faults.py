"""Interrupts, servers that fail, and disks that do."""

import base64
import errno
import os
import signal
import socket
import threading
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
from runner.record import RESULTS

posix = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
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
def test_sigterm_stops_the_workers_too(shell, tmp_path):
    launcher = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "tracking=none"]
    process = shell.start(tmp_path, "runner", "-m", *ENDLESS, "algo=cart,c45,id3", *launcher)
    shell.until(lambda: len(shell.jobs(tmp_path)) == 2)
    process.terminate()
    done = shell.finish(process)  # returns only once no worker holds the pipes
    assert (done.status, statuses(done.jobs)) == (143, ["KILLED", "KILLED"])
    assert done.err.endswith("resume=true.\nInterrupted.\n")


@posix
def test_after_sigkill_finished_runs_are_whole_and_the_sweep_resumes(shell, tmp_path, stored_runs, command):
    sweep = ["-m", "dataset=iris", "cv=repeated", "name=cut"]
    process = shell.start(tmp_path, "runner", *sweep, "cv.repeats=1,1000")
    shell.until(lambda: (tmp_path / "outputs/mlflow.db").exists())
    shell.until(lambda: len(stored_runs(tmp_path)) == 2)
    process.kill()
    shell.finish(process)
    shell.until(lambda: [run.info.status for run in stored_runs(tmp_path)] == ["FINISHED", "KILLED"])
    artifacts = tmp_path / "outputs/mlartifacts" / stored_runs(tmp_path)[0].info.run_id / "artifacts"
    assert set(RESULTS) < {path.name for path in artifacts.iterdir()}

    done = command(*sweep, "cv.repeats=1,2", "resume=true")
    assert "2 finished (1 reused)" in done.out
    assert statuses(done.jobs) == ["FINISHED", "REPLACED", "FINISHED"]
    assert [run.data.tags.get("sweep") for run in stored_runs(tmp_path)] == ["cut", None, "cut"]


DIES_IN_JOB_0 = """
import os, sys
fatal = os.path.join("", "0", "tree.svg")
sys.addaudithook(lambda event, args: event == "open" and str(args[0]).endswith(fatal) and os._exit(9))
"""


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

        do_GET = do_POST = do_PUT = forward

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as front:
        front.shut = False
        threading.Thread(target=front.serve_forever).start()
        yield front
        front.shutdown()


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
