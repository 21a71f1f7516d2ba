"""job.json: the record of one job, which the progress display, MLflow, resume and the comparison read."""

import getpass
import json
import shutil
import time
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from trees import replacing

SWEEPS = Path("outputs/sweeps")
RECORD = "job.json"
SWEEP_RECORD = "sweep.json"
WITH_RESULTS = ("FINISHED", "REPLACED")
DRAFT = ".draft-"  # and a job's id: the folder that its results are written in first
CONFIGS = (".hydra/config.yaml", ".hydra/overrides.yaml")
RESULTS = (
    "gain_table.csv",
    "pruning_path.csv",
    "folds.csv",
    "predictions.csv",
    "test_predictions.csv",
    "segments.csv",
    "drift.csv",
    "start.yaml",
    "tree.txt",
    "tree.dot",
    "tree.svg",
    "tree.png",
    "rules.txt",
    "working.txt",
    "report.html",
    "report.xlsx",
    "model.json",
    "metrics.json",
)


def current_user() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):  # a container's user may have no name
        return ""


@dataclass(frozen=True)
class Job:
    folder: Path
    name: str
    params: dict[str, Any]
    status: str = "RUNNING"  # then FINISHED, FAILED, SKIPPED or KILLED; REPLACED by a later sweep
    reason: str = ""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    started: float = field(default_factory=time.time)
    ended: float | None = None
    dataset: str = ""
    source: str = ""
    digest: str = ""
    task: str = ""
    cv: str = ""
    folds_digest: str = ""  # equal for the same rows, target and folds, whatever the columns
    fingerprint: str = ""  # equal for the same data, folds, settings and version
    notes: list[str] = field(default_factory=list)  # how the table was read and divided
    remarks: list[str] = field(default_factory=list)  # of the fitted model, such as why it is one leaf
    sweep: str | None = None
    swept: dict[str, Any] = field(default_factory=dict)
    tracking_uri: str | None = None
    experiment: str | None = None
    run_id: str | None = None
    metric: str | None = None
    user: str = field(default_factory=current_user)
    versions: dict[str, str] = field(default_factory=dict)  # of Python, gaintree and the main libraries

    @classmethod
    def read(cls, folder: Path) -> "Job | None":
        """The job in a folder, if there is a whole record of one."""
        try:
            record = json.loads((folder / RECORD).read_text(encoding="utf-8"))
            known = {f.name: record[f.name] for f in fields(cls)[1:] if f.name in record}
            return cls(folder, **known | {"id": record["id"], "user": record.get("user", "")})
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def save(self) -> "Job":
        """Write the record, unless it has no results and would take the place of one that has."""
        if self.status not in WITH_RESULTS and holds_results(self.folder):
            return self
        record = asdict(self)
        del record["folder"]
        write_json(self.folder / RECORD, record)
        return self

    def end(self, status: str, reason: str = "") -> "Job":
        """Record that the job gave no result, and leave no part of one.

        On a full disk only the returned record says so.
        """
        ended = replace(self, status=status, reason=reason, ended=self.ended or time.time())
        with suppress(OSError):
            self.folder.mkdir(exist_ok=True)
            shutil.rmtree(self.folder / f"{DRAFT}{self.id}", ignore_errors=True)
            ended.save()
        return ended

    def metrics(self) -> dict[str, float]:
        return json.loads((self.folder / "metrics.json").read_text(encoding="utf-8"))


def text(value: Any) -> str:
    """A parameter as it would be typed."""
    return value if isinstance(value, str) else json.dumps(value)


def holds_results(folder: Path) -> bool:
    job = Job.read(folder)
    return job is not None and job.status in WITH_RESULTS


def write_json(path: Path, content: Any) -> None:
    with replacing(path) as file:
        file.write(f"{json.dumps(content, indent=2, ensure_ascii=False)}\n".encode(errors="backslashreplace"))


def remove_files(folder: Path, names: tuple[str, ...]) -> None:
    for name in names:
        with suppress(OSError):
            (folder / name).unlink()


def jobs_in(folder: Path) -> list[Job]:
    """The job in a run's folder or the jobs in a sweep's, oldest first."""
    found = (Job.read(path.parent) for path in folder.rglob(RECORD))
    return sorted((job for job in found if job), key=lambda job: job.started)


def sweep_folders() -> list[Path]:
    """The sweeps under outputs/, the most recently started first."""
    records = sorted(SWEEPS.glob(f"*/{SWEEP_RECORD}"), key=lambda path: path.stat().st_mtime, reverse=True)
    return [path.parent for path in records]
