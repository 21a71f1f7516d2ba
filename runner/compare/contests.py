"""Sort jobs into contests: sets of configurations that were scored on exactly the same folds."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from runner.compare.results import Result

T = TypeVar("T")


@dataclass(frozen=True)
class Contest:
    title: str
    configurations: list[list[Result]]  # each with a job for each seed
    partial: bool  # it lacks some of the seeds that its rivals have


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def varying(jobs: Sequence[Result], keys: Iterable[str]) -> list[str]:
    return [key for key in keys if len({job.value(key) for job in jobs}) > 1]


def swept_keys(jobs: Sequence[Result]) -> list[str]:
    """The parameters given several values, but not the seed or one that merely comes with an option."""
    named = dict.fromkeys(key for job in jobs for key in job.swept if key != "seed")
    return [key for key in named if len({job.value(key) for job in jobs} - {None}) > 1]


def model_keys(jobs: Sequence[Result]) -> list[str]:
    """The swept parameters that name a configuration: those that vary on the same data and folds.

    Two values of a splitter's key can give the same folds, and still name no configuration.
    """
    of_splitters = {"cv"}
    for same in grouped(jobs, lambda job: job.cv):
        of_splitters |= {name for key in same[0].config.get("cv", {}) for name in (key, f"cv_{key}")}
    keys = [key for key in swept_keys(jobs) if key not in of_splitters]
    on_same_folds = grouped(jobs, lambda job: job.folds_digest)
    found = {key for group in on_same_folds for key in varying(group, keys)}
    return [key for key in keys if key in found]


def contests(jobs: Sequence[Result]) -> list[Contest]:
    """Seeds are repeats of a configuration. A job that was run twice counts once."""
    swept, configuration = swept_keys(jobs), model_keys(jobs)
    setting = [key for key in swept if key not in configuration]
    found = []
    for namesakes in grouped(jobs, lambda job: job.dataset):
        repeats = grouped(namesakes, lambda job: (job.problem, job.label(swept)))
        groups = [[job for seeds in same for job in seeds] for same in grouped(repeats, _folds)]
        for title, group in zip(_titles(groups, varying(namesakes, setting)), groups, strict=True):
            distinct = grouped(group, lambda job: (job.label([*configuration, "seed"]), job.folds_digest))
            rivals = grouped((same[0] for same in distinct), lambda job: job.label(configuration))
            found.append(Contest(title, rivals, any(_folds(group) < _folds(other) for other in groups)))
    return found


def _folds(jobs: Sequence[Result]) -> frozenset[str]:
    return frozenset(job.folds_digest for job in jobs)


def _titles(groups: Sequence[Sequence[Result]], keys: Sequence[str]) -> list[str]:
    """The dataset and its settings, then as much more as tells the groups apart."""
    titles = [" ".join([group[0].dataset, *_values(group, keys)]) for group in groups]
    for more in (
        [f"({group[0].source})" for group in groups],
        [" ".join(_values(group, ["seed"])) for group in groups],
        [f"(folds {number})" for number, _ in enumerate(groups, 1)],
    ):
        kinds = Counter(title for title, _ in set(zip(titles, more, strict=True)))
        titles = [f"{old} {new}" if kinds[old] > 1 else old for old, new in zip(titles, more, strict=True)]
    return titles


def _values(jobs: Sequence[Result], keys: Iterable[str]) -> list[str]:
    taken = {key: dict.fromkeys(str(job.value(key)) for job in jobs if key in job.params) for key in keys}
    return [f"{key}={','.join(values)}" for key, values in taken.items() if values]
