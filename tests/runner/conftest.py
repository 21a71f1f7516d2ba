"""Ways to run the commands: in this process, which is quick, or in their own, as a user does."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

ROOT = Path(__file__).resolve().parents[2]


def read_jobs(folder):
    """Every job.json outside the MLflow store, oldest first, each with its folder and metrics."""
    jobs = []
    for path in Path(folder).rglob("job.json"):
        if "mlartifacts" not in path.parts:
            job = json.loads(path.read_text(encoding="utf-8")) | {"folder": path.parent}
            with suppress(FileNotFoundError):
                job["metrics"] = json.loads(path.with_name("metrics.json").read_text(encoding="utf-8"))
            jobs.append(job)
    return sorted(jobs, key=lambda job: job["started"])


@dataclass
class Done:
    status: int
    out: str
    err: str
    folder: Path

    @property
    def jobs(self):
        return read_jobs(self.folder)

    @property
    def job(self):
        assert self.status == 0, self.err
        return self.jobs[-1]


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    from runner.app import main
    from runner.console.cli import run_command

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setenv("GAINTREE_ADDRESSES", "{}")
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def run(*argv, main=main):
        status = run_command(lambda: main(argv))
        return Done(status, *capsys.readouterr(), tmp_path)

    return run


@pytest.fixture
def uncompared(monkeypatch):
    """Most of a small sweep's time goes on the comparison's plots, which have tests of their own."""
    monkeypatch.setattr("runner.compare.compare_sweep", lambda folder, metric: [])


@pytest.fixture
def write(tmp_path):
    """Writes files, given by name, where `command` runs."""

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")

    return write


class Shell:
    """Starts `python -m ...` in a folder."""

    jobs = staticmethod(read_jobs)

    def __init__(self):
        self.started = []

    def start(self, folder, *argv, **variables):
        environment = {key: value for key, value in os.environ.items() if not key.startswith("MLFLOW_")}
        paths = filter(None, [variables.pop("PYTHONPATH", None), str(ROOT)])
        environment |= {"PYTHONPATH": os.pathsep.join(paths), "PYTHONUTF8": "1", **variables}
        process = subprocess.Popen(
            [sys.executable, "-m", *map(str, argv)],
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        process.folder = folder
        self.started.append(process)
        return process

    def finish(self, process):
        out, err = process.communicate(timeout=600)
        return Done(process.returncode, out, err, process.folder)

    def run(self, folder, *argv, **variables):
        return self.finish(self.start(folder, *argv, **variables))

    @staticmethod
    def until(condition):
        """Wait for something another process does. The limit only keeps a failure from hanging."""
        deadline = time.monotonic() + 180
        while not (found := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return found


@pytest.fixture(scope="session")
def shell():
    shell = Shell()
    yield shell
    for process in shell.started:
        if process.poll() is None:
            process.terminate()
            process.communicate()


@pytest.fixture(scope="session")
def stored_runs():
    """The jobs' runs in a folder's default store, or on a server, oldest first."""
    from mlflow import MlflowClient

    def search(where, experiment="gaintree"):
        uri = where if isinstance(where, str) else f"sqlite:///{(where / 'outputs/mlflow.db').as_posix()}"
        client = MlflowClient(uri)
        found = client.get_experiment_by_name(experiment)
        runs = client.search_runs([found.experiment_id], order_by=["start_time"]) if found else []
        return [run for run in runs if "job_id" in run.data.tags]

    return search


@pytest.fixture(scope="session")
def mlflow_server(tmp_path_factory):
    """The address of a real tracking server on this machine."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    arguments = f"-m mlflow server --host 127.0.0.1 --port {port} --workers 1"
    server = subprocess.Popen(
        [sys.executable, *arguments.split(), "--backend-store-uri", "sqlite:///server.db"],
        cwd=tmp_path_factory.mktemp("server"),
        env=os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )

    def answers():
        assert server.poll() is None
        with suppress(OSError), build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/health"):
            return True

    try:
        Shell.until(answers)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()
