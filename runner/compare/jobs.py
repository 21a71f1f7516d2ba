"""Read the jobs in a sweep's folder, and sort them into sets that can be compared."""

import json
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Job:
    folder: Path
    record: dict[str, Any]  # job.json

    @cached_property
    def metrics(self) -> dict[str, Any]:
        return json.loads((self.folder / "metrics.json").read_text(encoding="utf-8"))

    @cached_property
    def folds(self) -> pd.DataFrame:
        return pd.read_csv(self.folder / "folds.csv", encoding="utf-8-sig")

    @property
    def source(self) -> str:
        """Where the data came from. Variants of one table, such as with a column dropped, share it."""
        return f"{self.record['dataset']} {self.value('path')}"

    def value(self, key: str) -> str | None:
        """A parameter as it would be typed; None where the job has no such parameter."""
        params = self.record["params"]
        if key not in params:
            return None
        return "null" if params[key] is None else str(params[key])

    def label(self, keys: Iterable[str]) -> str:
        return " ".join(f"{key}={self.value(key)}" for key in keys if self.value(key) is not None)


def read_jobs(folder: Path) -> list[Job]:
    """The jobs in the order of their folders (2 before 10), less those that a resumed sweep replaced."""
    paths = sorted(folder.glob("*/job.json"), key=lambda path: (len(path.parent.name), path))
    jobs = [Job(path.parent, json.loads(path.read_text(encoding="utf-8"))) for path in paths]
    return [job for job in jobs if job.record["status"] != "REPLACED"]


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def varying(jobs: Sequence[Job], keys: Iterable[str]) -> list[str]:
    return [key for key in keys if len({job.value(key) for job in jobs}) > 1]


def swept_keys(jobs: Sequence[Job]) -> list[str]:
    """The parameters given several values. One that merely comes with a swept option is not among them."""
    named = dict.fromkeys(key for job in jobs for key in job.record["swept"])
    return [key for key in named if len({job.value(key) for job in jobs} - {None}) > 1]


def model_keys(jobs: Sequence[Job]) -> list[str]:
    """The swept parameters that name a configuration: those that vary on the same data and folds."""
    keys = [key for key in swept_keys(jobs) if key != "seed"]
    on_same_folds = grouped(jobs, lambda job: job.record["folds_digest"])
    found = {key for group in on_same_folds for key in varying(group, keys)}
    return [key for key in keys if key in found]


def contests(jobs: Sequence[Job]) -> dict[str, list[Job]]:
    """Jobs on the same data and kind of folds, by title. Other seeds are repeats of the same contest."""
    keys = swept_keys(jobs)
    configuration = model_keys(jobs)
    setting = [key for key in keys if key not in configuration and key != "seed"]
    found: dict[str, list[Job]] = {}
    for namesakes in grouped(jobs, lambda job: job.record["dataset"]):
        groups = grouped(namesakes, lambda job: (job.record["digest"], job.label(setting)))
        firsts = [group[0] for group in groups]
        telling = varying(firsts, setting)
        if len({job.label(telling) for job in firsts}) < len(groups):
            telling += varying(firsts, ["seed"])
        for first, group in zip(firsts, groups, strict=True):
            title = f"{first.record['dataset']} {first.label(telling)}".strip()
            found[f"{title} ({first.record['digest'][:8]})" if title in found else title] = group
    return found
