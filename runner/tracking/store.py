"""The one module that talks to MLflow."""

import atexit
import json
import logging
import os
import re
import shutil
import tempfile
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from csv import DictReader
from dataclasses import replace
from functools import cache, cached_property
from importlib import metadata
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

import mlflow.pyfunc
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, Run, RunTag
from mlflow.exceptions import MlflowException

from runner.console.cli import reason
from runner.record import CONFIGS, RECORD, RESULTS, Job, jobs_in, text
from runner.tracking import address
from runner.tracking.view import view_state
from trees import InputError, replacing

LOGGED_FOLDS = 200
COMPARISON = "comparison"
DESCRIPTION = "mlflow.note.content"
LINKED = {"Report": "report.html", "Tree": "tree.svg", "Gain table": "gain_table.csv"}  # from the description
PATIENCE = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": ("0", "2"), "MLFLOW_HTTP_REQUEST_TIMEOUT": ("4", "30")}
_OURS_TO_SET = [name for name in PATIENCE if name not in os.environ]


@contextmanager
def failures(uri: str) -> Iterator[None]:
    """MLflow, its database drivers and its HTTP client each have their own errors; give them one form."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = reason(error).removeprefix("MlflowException: ").strip().splitlines()[0]
        if network := re.search(r"\[(?:Errno|WinError) -?\d+\] ([^'\")]+)|(\w+ timed out)", cause):
            cause = network[1] or network[2]
        raise InputError(f"MLflow at {uri} failed: {textwrap.shorten(cause, 300).rstrip('.')}.") from error


def _be_patient(patient: bool) -> None:
    """By default one call to a server that is down blocks for four minutes."""
    os.environ.update({name: PATIENCE[name][patient] for name in _OURS_TO_SET})


class Store:
    def __init__(self, uri: str, experiment: str = "", create: bool = True) -> None:
        for library in ("mlflow", "alembic"):
            logging.getLogger(library).setLevel(logging.ERROR)
        self.uri, self.experiment = address.conceal(uri), experiment
        self.file = address.store_file(uri)
        self.runs: dict[str, str] = {}  # job id -> run id
        self.running: set[str] = set()
        if not create:
            address.require_store(uri)
        if self.file and not self.file.is_file():
            self._create_file(self.file)
        if login := re.match(r"https?://([^:]*):?(.*)@", uri):  # MLflow would copy these into messages
            os.environ["MLFLOW_TRACKING_USERNAME"], os.environ["MLFLOW_TRACKING_PASSWORD"] = map(
                unquote, login.groups()
            )
        self.client = MlflowClient(self.uri if address.is_server(uri) else uri)
        _be_patient(False)
        self.client.get_experiment_by_name(experiment or "Default")
        _be_patient(True)

    @staticmethod
    def _create_file(file: Path) -> None:
        """Build the database aside, so that a rival or a killed process never leaves half of one."""
        file.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{file}.lock"), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            if not file.is_file():
                draft = Path(scratch, file.name)
                MlflowClient(address.SQLITE + draft.as_posix())
                with replacing(file) as new:
                    new.write(draft.read_bytes())

    @cached_property
    def experiment_id(self) -> str:
        """A deleted experiment keeps its name, so its successors are numbered."""
        number = 1
        while True:
            name = self.experiment if number == 1 else f"{self.experiment}-{number}"
            found = self.client.get_experiment_by_name(name)
            if found is None:
                artifacts = (self.file.parent / "mlartifacts").as_uri() if self.file else None
                try:
                    kind = {"mlflow.experimentKind": "custom_model_development"}
                    return self.client.create_experiment(name, artifacts, kind)
                except MlflowException:  # another process may have been quicker
                    if (found := self.client.get_experiment_by_name(name)) is None:
                        raise
            if found.lifecycle_stage == "active":
                return found.experiment_id
            number += 1

    def record(self, job: Job) -> None:
        """Bring a job's run up to date. It is marked FINISHED last, so a finished run is whole."""
        if job.status == "SKIPPED":
            return
        if job.id not in self.runs:
            self._begin(job)
        run_id = self.runs[job.id]
        if job.status == "RUNNING":
            return
        if job.status == "FINISHED":
            self._log_results(
                replace(job, run_id=run_id, tracking_uri=self.uri, experiment=self.experiment).save()
            )
        else:
            self.client.set_tag(run_id, "reason", job.reason[:5000])
        self.client.set_terminated(run_id, job.status, _milliseconds(job.ended or job.started))
        self.running.discard(run_id)

    def catch_up(self, job: Job) -> bool:
        """Record a job of an earlier command, unless that was done. Say whether there was anything to do."""
        run = self._find(job)
        if job.status == "REPLACED":
            if run and "sweep" in run.data.tags:
                self.client.set_tag(run.info.run_id, "replaced_in_sweep", run.data.tags["sweep"])
                self.client.delete_tag(run.info.run_id, "sweep")
            if run and run.info.status == "RUNNING":
                self.client.set_terminated(run.info.run_id, "KILLED")
            return False
        if job.status in ("SKIPPED", "RUNNING") or (run and run.info.status == job.status):
            return False
        self.record(job)
        return True

    def _find(self, job: Job) -> Run | None:
        for run in self.client.search_runs([self.experiment_id], f"tags.job_id = '{job.id}'", max_results=1):
            self.runs[job.id] = run.info.run_id
            return run
        return None

    def discard(self, job: Job) -> None:
        self.running.discard(self.runs[job.id])
        self.client.delete_run(self.runs[job.id])

    def abandon(self) -> None:
        for run_id in self.running:
            self.client.set_terminated(run_id, "KILLED")

    def _begin(self, job: Job) -> None:
        tags = {"job_id": job.id, "mlflow.source.name": "python -m runner", "mlflow.source.type": "LOCAL"}
        tags |= {"sweep": job.sweep} if job.sweep else {}
        run = self.client.create_run(self.experiment_id, _milliseconds(job.started), tags, job.name)
        self.runs[job.id] = run_id = run.info.run_id
        self.running.add(run_id)
        self.client.log_batch(run_id, params=[Param(k, text(v)[:6000]) for k, v in job.params.items()])
        if job.digest:
            dataset = Dataset(job.dataset[:500], job.digest[:36], "local", json.dumps({"uri": job.source}))
            self.client.log_inputs(
                run_id, [DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])]
            )

    def _log_results(self, job: Job) -> None:
        run_id, now = str(job.run_id), _milliseconds(job.ended or job.started)
        scores = job.metrics()
        metrics = [Metric(name, value, now, 0) for name, value in scores.items()]
        if (job.folder / "folds.csv").is_file():
            with (job.folder / "folds.csv").open(encoding="utf-8-sig", newline="") as file:
                for step, fold in enumerate(islice(DictReader(file), LOGGED_FOLDS)):
                    kept = {name: cell for name, cell in fold.items() if name in scores and cell}
                    metrics += [Metric(f"fold/{name}", float(cell), now, step) for name, cell in kept.items()]
        self.client.log_batch(run_id, metrics, tags=[RunTag(DESCRIPTION, _links(self.experiment_id, run_id))])
        for name in (*RESULTS, *CONFIGS, RECORD):
            if (job.folder / name).is_file():
                self.client.log_artifact(run_id, str(job.folder / name), name.rpartition("/")[0] or None)
        if not (job.folder / "model.json").is_file():
            return
        with tempfile.TemporaryDirectory() as scratch:
            mlflow.pyfunc.save_model(
                scratch,
                loader_module="runner.pyfunc",
                data_path=str(job.folder / "model.json"),
                pip_requirements=_requirements(),
            )
            self.client.log_artifacts(run_id, scratch, "model")

    def log_sweep(self, folder: Path) -> None:
        self.save_view(folder.name)
        if (folder / "comparison.html").is_file() and any(job.run_id for job in jobs_in(folder)):
            self.attach_comparison(
                folder, [p for p in folder.iterdir() if p.suffix in (".csv", ".html", ".svg")]
            )

    def attach_comparison(self, folder: Path, files: Sequence[Path]) -> None:
        """The files go with the sweep's first run, and every run's description links to them."""
        runs = [job.run_id for job in jobs_in(folder) if job.status == "FINISHED" and job.run_id]
        for file in files:
            self.client.log_artifact(runs[0], str(file), COMPARISON)
        experiment_id = self.client.get_run(runs[0]).info.experiment_id
        page = _link("The comparison of this sweep", experiment_id, runs[0], f"{COMPARISON}/comparison.html")
        for run_id in runs:
            self.client.set_tag(run_id, DESCRIPTION, f"{page} · {_links(experiment_id, run_id)}")

    def download(self, run_id: str, name: str) -> Path:
        scratch = tempfile.mkdtemp()
        atexit.register(shutil.rmtree, scratch, ignore_errors=True)
        return Path(self.client.download_artifacts(run_id, name, scratch))

    def save_view(self, sweep: str | None, experiment_id: str | None = None) -> None:
        experiment_id = experiment_id or self.experiment_id
        runs = [run.data for run in self.client.search_runs([experiment_id], address.sweep_filter(sweep))]
        state = view_state(
            sweep, [run.params for run in runs], {name for run in runs for name in run.metrics}
        )
        self.client.set_experiment_tag(
            experiment_id, f"mlflow.sharedViewState.{address.view_key(sweep)}", state
        )

    def newest(self, where: str) -> Run | None:
        """The latest run in any experiment that passes a filter."""
        experiments = [experiment.experiment_id for experiment in self.client.search_experiments()]
        return next(iter(self.client.search_runs(experiments, where, max_results=1)), None)


def _link(words: str, experiment_id: str, run_id: str, artifact: str) -> str:
    return f"[{words}]({address.run_link('', experiment_id, run_id, artifact).lstrip('/')})"


def _links(experiment_id: str, run_id: str) -> str:
    return " · ".join(_link(words, experiment_id, run_id, name) for words, name in LINKED.items())


def _milliseconds(seconds: float) -> int:
    return int(seconds * 1000)


@cache
def _requirements() -> list[str]:
    """gaintree by where it was installed from. Its bare name would ask the package index for a stranger's."""
    for installed in metadata.distributions(name="gaintree"):
        if origin := json.loads(installed.read_text("direct_url.json") or "{}"):
            url, vcs = address.conceal(origin["url"]), origin.get("vcs_info")
            return ["mlflow", "gaintree @ " + (f"{vcs['vcs']}+{url}@{vcs['commit_id']}" if vcs else url)]
    return ["mlflow"]
