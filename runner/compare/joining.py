"""Make the jobs of several sweeps into one: name what differs between them, and find the folds that agree."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from runner.compare.contests import grouped, swept_keys
from runner.compare.results import Result


def join(sweeps: Sequence[Sequence[Result]]) -> list[Result]:
    jobs = _agree_on_folds([job for sweep in sweeps for job in sweep])
    keys = list(dict.fromkeys([*(key for job in jobs for key in job.swept), *_differing(sweeps)]))
    jobs = [replace(job, swept={key: job.params[key] for key in keys if key in job.params}) for job in jobs]
    named = [*swept_keys(jobs), "seed"]
    twins = grouped(jobs, lambda job: (job.label(named), job.folds_digest))
    if any(
        len({_outcome(job) for job in same}) > 1 for same in twins
    ):  # as after the data or gaintree changed
        return [
            replace(job, params=job.params | {"sweep": job.sweep}, swept=job.swept | {"sweep": job.sweep})
            for job in jobs
        ]
    return jobs


def _differing(sweeps: Sequence[Sequence[Result]]) -> list[str]:
    """The parameters that each sweep holds fixed, but not all at the same value."""
    found = []
    for key in dict.fromkeys(key for sweep in sweeps for job in sweep for key in job.params):
        values = [{job.value(key) for job in sweep} - {None} for sweep in sweeps]
        if max(map(len, values)) == 1 and len(set().union(*values)) > 1:
            found.append(key)
    return [key for key in found if key not in ("task", "path")]


def _agree_on_folds(jobs: Sequence[Result]) -> list[Result]:
    """A job's digest includes its file's path, which is of no account if rows, answers and folds agree."""
    first: dict[str, Result] = {}
    digests: dict[str, str] = {}
    tables: dict[str, Result] = {}
    for job, *_ in grouped(jobs, lambda job: job.folds_digest):
        twin = job if job.folds.empty else first.setdefault(_content(job), job)
        digests[job.folds_digest] = twin.folds_digest
        if twin.source != job.source:
            tables[job.source] = twin
    agreed = []
    for job in jobs:
        table = tables.get(job.source, job)
        agreed.append(
            replace(job, folds_digest=digests[job.folds_digest], source=table.source, dataset=table.dataset)
        )
    return agreed


def _content(job: Result) -> str:
    rows = job.predictions("row", "repeat", "fold", "actual", "weight")
    hashes = pd.util.hash_pandas_object(rows, index=False).to_numpy()
    return hashlib.sha256(hashes.tobytes() + job.folds["n_train"].to_numpy().tobytes()).hexdigest()


def _outcome(job: Result) -> tuple[float | None, ...]:
    return tuple(job.scores.get(name) for name in ("accuracy", "log_loss", "rmse", "n_leaves"))
