"""Read the jobs in a sweep's folder, and sort them into sets that can be compared."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import pandas as pd

import runner.record

T = TypeVar("T")


class Job(runner.record.Job):
    @cached_property
    def folds(self) -> pd.DataFrame:
        return pd.read_csv(self.folder / "folds.csv", encoding="utf-8-sig")

    @property
    def problem(self) -> str:
        """What is predicted, from which table. Variants, such as with a column dropped, share it."""
        return f"{self.source} {self.value('target')}"

    def value(self, key: str) -> str | None:
        """A parameter as it would be typed; None where the job has no such parameter."""
        return runner.record.text(self.params[key]) if key in self.params else None

    def label(self, keys: Iterable[str]) -> str:
        return " ".join(f"{key}={self.value(key)}" for key in keys if self.value(key) is not None)


def rounded(label: str) -> str:
    """A label for display, without the many digits of a number that a search drew."""
    return re.sub(r"(?<==)\d+\.\d{8,}(e-\d+)?", lambda number: f"{float(number[0]):.4g}", label)


def read_jobs(folder: Path) -> list[Job]:
    """The jobs in the order of their folders (2 before 10), less those that a resumed sweep replaced."""
    jobs = [Job(**vars(job)) for job in runner.record.jobs_in(folder) if job.status != "REPLACED"]
    return sorted(jobs, key=lambda job: (len(str(job.folder)), job.folder))


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def varying(jobs: Sequence[Job], keys: Iterable[str]) -> list[str]:
    return [key for key in keys if len({job.value(key) for job in jobs}) > 1]


def swept_keys(jobs: Sequence[Job]) -> list[str]:
    """The parameters given several values. One that merely comes with a swept option is not among them."""
    named = dict.fromkeys(key for job in jobs for key in job.swept)
    return [key for key in named if len({job.value(key) for job in jobs} - {None}) > 1]


def model_keys(jobs: Sequence[Job]) -> list[str]:
    """The swept parameters that name a configuration: those that vary on the same data and folds."""
    keys = [key for key in swept_keys(jobs) if key != "seed"]
    on_same_folds = grouped(jobs, lambda job: job.folds_digest)
    found = {key for group in on_same_folds for key in varying(group, keys)}
    return [key for key in keys if key in found]


def contests(jobs: Sequence[Job]) -> dict[str, list[Job]]:
    """Jobs on the same data and kind of folds, by title. Other seeds are repeats of the same contest."""
    keys = swept_keys(jobs)
    configuration = model_keys(jobs)
    setting = [key for key in keys if key not in configuration and key != "seed"]
    found: dict[str, list[Job]] = {}
    for namesakes in grouped(jobs, lambda job: job.dataset):
        telling = varying(namesakes, setting)
        for group in grouped(namesakes, lambda job: (job.source, job.label(setting))):
            title = f"{group[0].dataset} {group[0].label(telling)}".strip()
            found[f"{title} ({group[0].source})" if title in found else title] = group
    return found
