"""A job as an MLflow run: its parameters, scores, files and logged model."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from csv import DictReader
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
from mlflow import MlflowClient
from mlflow.entities import (
    Dataset,
    DatasetInput,
    InputTag,
    LoggedModel,
    LoggedModelOutput,
    Metric,
    Param,
    Run,
    RunTag,
)
from mlflow.exceptions import MlflowException

from runner.record import CONFIGS, RECORD, RESULTS, Job, current_user, text
from runner.tracking import insides
from runner.tracking.address import Address
from runner.tracking.links import run_link
from runner.tracking.model import model_folder

LOGGED_FOLDS = 200
TABLE_ROWS = 1000  # the UI loads a table whole
GAIN_TABLE = "gain_table.json"
LINKED = {"Report": "report.html", "Tree": "tree.svg", "Gain table": GAIN_TABLE}  # from the description
# By default one call to a server that is down blocks for four minutes. The first call's, then the rest's.
PATIENCE = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": ("0", "2"), "MLFLOW_HTTP_REQUEST_TIMEOUT": ("4", "30")}


class Store:
    """Get one from `connection.open_store`."""

    def __init__(self, address: Address, experiment: str) -> None:
        self.address, self.experiment = address, experiment
        self.runs: dict[str, str] = {}  # job id -> run id
        self.running: set[str] = set()
        self.resumed: set[str] = set()  # runs that an earlier command left unfinished
        if login := re.match(
            r"https?://([^:]*):?(.*)@", address.uri
        ):  # MLflow would copy these into messages
            os.environ["MLFLOW_TRACKING_USERNAME"] = unquote(login[1])
            os.environ["MLFLOW_TRACKING_PASSWORD"] = unquote(login[2])
        self.uri = str(address) if address.is_server else address.uri
        self.client = MlflowClient(self.uri, self.uri)
        unset = {name: values for name, values in PATIENCE.items() if name not in os.environ}
        os.environ.update({name: first for name, (first, _) in unset.items()})
        try:
            self.client.get_experiment_by_name(experiment or "Default")
        finally:
            os.environ.update({name: later for name, (_, later) in unset.items()})

    @cached_property
    def experiment_id(self) -> str:
        """A deleted experiment keeps its name, so its successors are numbered."""
        number = 1
        while True:
            name = self.experiment if number == 1 else f"{self.experiment}-{number}"
            found = self.client.get_experiment_by_name(name)
            if found is None:
                artifacts = self.address.artifacts.as_uri() if self.address.is_database else None
                try:
                    kind = {"mlflow.experimentKind": "custom_model_development"}
                    return self.client.create_experiment(name, artifacts, kind)
                except MlflowException:  # another process may have been quicker
                    if (found := self.client.get_experiment_by_name(name)) is None:
                        raise
            if found.lifecycle_stage == "active":
                return found.experiment_id
            number += 1

    def search(self, experiment_id: str, where: str) -> Iterator[Run]:
        """Every run that passes a filter, the latest first."""
        page = self.client.search_runs([experiment_id], where)
        yield from page
        while page.token:
            page = self.client.search_runs([experiment_id], where, page_token=page.token)
            yield from page

    def latest(self, where: str = "", experiments: Sequence[str] = ()) -> list[Run]:
        """The latest of our jobs' runs that passes a filter, if any does; by default in any experiment."""
        experiments = experiments or [found.experiment_id for found in self.client.search_experiments()]
        ours = " and ".join(filter(None, ["tags.job_id LIKE '%'", where]))
        return self.client.search_runs(list(experiments), ours, max_results=1)

    def record(self, job: Job) -> None:
        """Bring a job's run up to date. It is marked FINISHED last, so a finished run is whole."""
        if job.status == "SKIPPED":
            return
        if job.id not in self.runs:
            tags = {"job_id": job.id} | origin(job.user, "python -m runner")
            run = self.client.create_run(self.experiment_id, milliseconds(job.started), tags, job.name)
            self.runs[job.id] = run.info.run_id
            self.running.add(run.info.run_id)
            self._log_settings(job)
        run_id = self.runs[job.id]
        if job.status == "RUNNING":
            return
        if job.status == "FINISHED":
            logged = replace(job, run_id=run_id, tracking_uri=str(self.address), experiment=self.experiment)
            self._log_results(logged.save())
        else:
            self.client.set_tag(run_id, "reason", job.reason[:5000])
        self.client.set_terminated(run_id, job.status, milliseconds(job.ended or job.started))
        self.running.discard(run_id)

    def catch_up(self, job: Job) -> bool:
        """Record a job of an earlier command, unless that was done. Say whether there was anything to do."""
        run = next(self.search(self.experiment_id, f"tags.job_id = '{job.id}'"), None)
        if job.status == "REPLACED":
            if run:
                self._retire(run)
            return False
        if job.status in ("SKIPPED", "RUNNING"):
            return False
        if run:
            self.runs[job.id] = run.info.run_id
            if run.info.run_name != job.name and job.sweep:  # a resumed sweep may vary more keys
                self.client.update_run(run.info.run_id, name=job.name)
            if run.info.status == job.status and run.data.params:
                return False
            self._log_settings(replace(job, params=job.params | run.data.params))
            self.resumed.add(run.info.run_id)
        self.record(job)
        return True

    def discard(self, job: Job) -> None:
        self.running.discard(self.runs[job.id])
        self.client.delete_run(self.runs[job.id])

    def abandon(self) -> None:
        for run_id in self.running:
            self.client.set_terminated(run_id, "KILLED")

    def _retire(self, run: Run) -> None:
        run_id, tags = run.info.run_id, run.data.tags
        if "sweep" in tags:
            self.client.set_tag(run_id, "replaced_in_sweep", tags["sweep"])
        for name in tags.keys() & {"sweep", "verdict", "place"}:
            self.client.delete_tag(run_id, name)
        if run.info.status == "RUNNING":
            self.client.set_terminated(run_id, "KILLED")

    def _log_settings(self, job: Job) -> None:
        run_id = self.runs[job.id]
        tags = {f"version.{library}": version for library, version in job.versions.items()}
        tags |= {"sweep": job.sweep} if job.sweep else {}
        params = [Param(key, value) for key, value in _params(job).items()]
        self.client.log_batch(run_id, params=params, tags=as_tags(tags))
        if job.digest:
            dataset = Dataset(job.dataset[:500], job.digest[:36], "local", json.dumps({"uri": job.source}))
            used = DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])
            self.client.log_inputs(run_id, [used])

    def _log_results(self, job: Job) -> None:
        run_id, now = str(job.run_id), milliseconds(job.ended or job.started)
        for name in (*RESULTS, *CONFIGS, RECORD):
            if (job.folder / name).is_file():
                self.client.log_artifact(run_id, str(job.folder / name), name.rpartition("/")[0] or None)
        tags = {insides.DESCRIPTION: description(self.experiment_id, job)}
        if (job.folder / "gain_table.csv").is_file():
            self.client.log_text(run_id, _as_table(job.folder / "gain_table.csv"), GAIN_TABLE)
            tags |= insides.table_tag(GAIN_TABLE)
        model_id = self._log_model(job) if (job.folder / "model.json").is_file() else None
        scores = {name: value for name, value in job.metrics().items() if isinstance(value, int | float)}
        metrics = [Metric(key_for(name), value, now, 0, model_id) for name, value in scores.items()]
        if (job.folder / "folds.csv").is_file():
            with (job.folder / "folds.csv").open(encoding="utf-8-sig", newline="") as file:
                for step, fold in enumerate(islice(DictReader(file), LOGGED_FOLDS)):
                    kept = {name: cell for name, cell in fold.items() if name in scores and cell}
                    metrics += [Metric(f"fold/{name}", float(cell), now, step) for name, cell in kept.items()]
        self.client.log_batch(run_id, metrics, tags=as_tags(tags))

    def _log_model(self, job: Job) -> str | None:
        run_id, model_id = str(job.run_id), None
        try:
            model_id = self._logged_model_for(job)
        except MlflowException as error:  # a server older than MLflow 3 keeps models among a run's files
            if error.error_code != "ENDPOINT_NOT_FOUND":
                raise
        folder = str(model_folder(job.folder / "model.json", run_id, model_id))
        if model_id:
            self.client.log_model_artifacts(model_id, folder)
            self.client.finalize_logged_model(model_id, "READY")
        else:
            self.client.log_artifacts(run_id, folder, "model")
        return model_id

    def _logged_model_for(self, job: Job) -> str:
        run_id, outputs = str(job.run_id), None
        models: Sequence[LoggedModel] = []
        if run_id in self.resumed:
            models = self.client.search_logged_models([self.experiment_id], f"source_run_id = '{run_id}'")
            outputs = self.client.get_run(run_id).outputs
        model = (
            models[0]
            if models
            else self.client.create_logged_model(
                self.experiment_id, "model", run_id, origin(job.user, "python -m runner"), _params(job)
            )
        )
        if not (outputs and outputs.model_outputs):
            self.client.log_outputs(run_id, [LoggedModelOutput(model.model_id, 0)])
        return model.model_id


def origin(user: str, command: str) -> dict[str, str]:
    """The tags that say who made a run, and how."""
    return {
        "mlflow.user": user or current_user() or "unknown",
        "mlflow.source.name": command,
        "mlflow.source.type": "LOCAL",
    }


def description(experiment_id: str, job: Job) -> str:
    """Links to the files that people open first."""
    present = {words: name for words, name in LINKED.items() if any(job.folder.glob(f"{Path(name).stem}.*"))}
    return " · ".join(
        f"[{words}]({run_link(experiment_id, str(job.run_id), name)})" for words, name in present.items()
    )


def as_tags(tags: Mapping[str, str]) -> list[RunTag]:
    return [RunTag(key, value) for key, value in tags.items()]


def key_for(name: str) -> str:
    """One key that MLflow refuses would lose its whole batch."""
    return re.sub(r"[^\w.\- ]", "_", name)[:240]


def milliseconds(seconds: float) -> int:
    return int(seconds * 1000)


def _params(job: Job) -> dict[str, str]:
    return {key_for(key): text(value)[:6000] for key, value in job.params.items()}


def _as_table(path: Path) -> str:
    words = {"feature": str, "split": str}
    table = pd.read_csv(path, nrows=TABLE_ROWS, dtype=words, keep_default_na=False, na_values=[""])
    return table.to_json(orient="split", index=False, force_ascii=False, double_precision=15)
