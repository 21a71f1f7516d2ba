"""job.json: the record of one job, which the progress display, MLflow, resume and the comparison read."""

import json
import time
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

SWEEPS = Path("outputs/sweeps")
RECORD = "job.json"
SWEEP_RECORD = "sweep.json"
CONFIGS = (".hydra/config.yaml", ".hydra/overrides.yaml")
RESULTS = (
    "gain_table.csv",
    "pruning_path.csv",
    "folds.csv",
    "predictions.csv",
    "tree.txt",
    "tree.dot",
    "tree.svg",
    "tree.png",
    "rules.txt",
    "working.txt",
    "report.html",
    "model.json",
    "metrics.json",
)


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
    sweep: str | None = None
    swept: dict[str, Any] = field(default_factory=dict)
    tracking_uri: str | None = None
    experiment: str | None = None
    run_id: str | None = None

    @classmethod
    def read(cls, folder: Path) -> "Job | None":
        """The job in a folder, if there is a whole record of one."""
        try:
            record = json.loads((folder / RECORD).read_text(encoding="utf-8"))
            return cls(folder, **{f.name: record[f.name] for f in fields(cls)[1:]})
        except (OSError, ValueError, KeyError):
            return None

    def save(self) -> "Job":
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
            remove_files(self.folder, RESULTS)
            ended.save()
        return ended

    def metrics(self) -> dict[str, float]:
        return json.loads((self.folder / "metrics.json").read_text(encoding="utf-8"))


def text(value: Any) -> str:
    """A parameter as it would be typed."""
    return value if isinstance(value, str) else json.dumps(value)


def write_json(path: Path, content: Any) -> None:
    """Readers see the old file or the new one, never a part."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        draft.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
        for _ in range(20):  # Windows refuses while another process is reading the file
            with suppress(PermissionError):
                draft.replace(path)
                return
            time.sleep(0.01)
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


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
