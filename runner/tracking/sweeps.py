"""A sweep in MLflow: a run of its own for the comparison, verdicts on its jobs, and a saved view."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from mlflow.entities import Param, Run

from runner.console import markdown
from runner.record import Job, jobs_in
from runner.tracking import COMPARISON_FILES, insides
from runner.tracking.links import run_link
from runner.tracking.store import Store, as_tags, description, key_for, origin
from runner.tracking.views import Row, chart_axes, save_view, tagged, title_of, varying
from trees import replacing

LONGEST_DESCRIPTION = 7500  # MLflow cuts a tag at 8,000 characters


def log_sweep(store: Store, folder: Path, experiment_id: str) -> None:
    """Bring the store up to date with a sweep whose jobs it already holds."""
    ever = jobs_in(folder)
    jobs = [job for job in ever if job.status != "REPLACED"]
    if not jobs:
        return
    sweep = str(jobs[-1].sweep)  # the folder may have been renamed since
    runs = _runs_of(store, experiment_id, jobs)
    rows = _leaderboard(folder, runs) if any(job.status == "FINISHED" for job in jobs) else []
    swept = varying(runs, [key_for(key) for job in jobs for key in job.swept])
    title = title_of(sweep, swept)
    comparison = (
        _log_comparison(store, folder, experiment_id, runs, sweep, title, ever[0].id) if rows else None
    )

    row_of = {job_id: (place, row) for place, row in enumerate(rows, 1) for job_id in row["job_ids"].split()}
    job_of, axes = {job.id: job for job in jobs}, chart_axes(runs, swept)
    for run in runs:
        job_id, tags = run.data.tags["job_id"], {}
        if comparison and job_id in row_of:
            place, row = row_of[job_id]
            tags = {"place": str(place).zfill(len(str(len(rows)))), "verdict": _verdict(row)}
            written = run.data.tags.get(insides.DESCRIPTION, "")
            if re.fullmatch(r"(\[[\w ]+\]\(#\S+\)( · )?)*", written):  # otherwise the user has edited it
                link = f"[The comparison of this sweep]({run_link(experiment_id, comparison)})"
                tags[insides.DESCRIPTION] = f"{link} · {description(experiment_id, job_of[job_id])}"
        _amend(store, run, tags, axes)
    save_view(store, experiment_id, sweep, runs, swept, rows, axes)


def log_again(store: Store, folder: Path, jobs: Sequence[Job], joined: bool) -> None:
    """Log a rebuilt comparison beside its jobs' runs. Joined sweeps keep their verdicts and views."""
    for run in store.latest(tagged("sweep", str(jobs[-1].sweep))):
        experiment_id, name = run.info.experiment_id, folder.resolve().name
        if joined:
            runs = _runs_of(store, experiment_id, jobs)
            _log_comparison(store, folder, experiment_id, runs, name, name, f"joined {jobs[0].id}")
        else:
            log_sweep(store, folder, experiment_id)


def _runs_of(store: Store, experiment_id: str, jobs: Sequence[Job]) -> list[Run]:
    """Another folder, or another person, may have used a sweep's name too."""
    ids, sweeps = {job.id for job in jobs}, {str(job.sweep) for job in jobs}
    named = (run for sweep in sweeps for run in store.search(experiment_id, tagged("sweep", sweep)))
    return [run for run in named if run.data.tags.get("job_id") in ids]


def _log_comparison(
    store: Store, folder: Path, experiment_id: str, runs: Sequence[Run], name: str, title: str, first_job: str
) -> str:
    """Put a comparison's files in a run of their own, and give its id. Its description is the leaderboard.

    MLflow shows HTML in a frame that no link can leave, so the links to the runs are in Markdown.
    """
    client, rows = store.client, _leaderboard(folder, runs)
    earlier = next(
        store.search(experiment_id, f"{tagged('comparison', name)} and {tagged('first_job', first_job)}"),
        None,
    )
    tags = {"comparison": name, "first_job": first_job} | origin("", "python -m runner.compare")
    run_id = (earlier or client.create_run(experiment_id, None, tags, f"Comparison: {title}")).info.run_id
    files = [path for pattern in COMPARISON_FILES for path in sorted(folder.glob(pattern))]
    for path in files:
        client.log_artifact(run_id, str(path))

    links = {"Trees and plots": "comparison.html", "Whole leaderboard": "leaderboard.md"}
    head = " · ".join(f"[{words}]({run_link(experiment_id, run_id, file)})" for words, file in links.items())
    table = _linked_leaderboard(rows, runs)
    client.log_text(run_id, table, "leaderboard.md")
    table = table.replace(" |", "&emsp;|")  # a description's cells have no padding
    client.set_tag(
        run_id, insides.DESCRIPTION, f"{head}\n\n{table}"[:LONGEST_DESCRIPTION].rpartition("\n")[0]
    )
    client.set_terminated(run_id)
    return run_id


def _leaderboard(folder: Path, runs: Sequence[Run]) -> list[Row]:
    """The rows of leaderboard.csv, into which this fills the runs that were logged after it was written."""
    path = folder / "leaderboard.csv"
    if not path.is_file():
        return []
    content = path.read_bytes().decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(content, newline="")))
    for row in rows:  # gaintree 0.1.0 named only the first job's folder
        if "job_ids" not in row:
            row["job_ids"] = job.id if (job := Job.read(folder / row["folder"])) else row["folder"]
    run_of = {run.data.tags["job_id"]: run.info.run_id for run in runs}
    filled = [row | {"run_id": run_of.get(row["job_ids"].split()[0], row["run_id"])} for row in rows]
    if filled != rows:
        draft = io.StringIO()
        csv.writer(draft, lineterminator="\n").writerows([list(rows[0]), *(row.values() for row in filled)])
        with replacing(path) as file:
            file.write(draft.getvalue().encode("utf-8" if content.isascii() else "utf-8-sig"))
    return filled


def _verdict(row: Row) -> str:
    columns = {"best": "best", "smallest": "smallest_not_worse"}
    return ", ".join(word for word, column in columns.items() if row[column] == "True")


def _linked_leaderboard(rows: Sequence[Row], runs: Sequence[Run]) -> str:
    link_of = {run.info.run_id: run_link(run.info.experiment_id, run.info.run_id) for run in runs}
    parts = []
    for dataset in dict.fromkeys(row["dataset"] for row in rows):
        board, lines = [row for row in rows if row["dataset"] == dataset], []
        for row in board:
            name = markdown.escaped(row["configuration"])
            numbers = [row[key] and f"{float(row[key]):.4g}" for key in ("score", "n_leaves", "p_holm")]
            linked = f"[{name}]({link_of[row['run_id']]})" if row["run_id"] in link_of else name
            lines.append([linked, *numbers, _verdict(row)])
        header = ["configuration", markdown.escaped(board[0]["metric"]), "leaves", "p", "verdict"]
        parts.append(f"**{markdown.escaped(dataset)}**\n\n{markdown.table(header, lines)}")
    return "\n".join(parts)


def _amend(store: Store, run: Run, tags: Mapping[str, str], axes: Mapping[str, str]) -> None:
    """Set the tags that have a value, remove those that no longer do, and add the chart's parameters."""
    has = run.data
    changed = {key: value for key, value in tags.items() if value and has.tags.get(key) != value}
    copies = [
        Param(axis, _as_text(has.params[key]) if key in has.params else "unused")
        for key, axis in axes.items()
        if axis != key and axis not in has.params
    ]
    if changed or copies:
        store.client.log_batch(run.info.run_id, params=copies, tags=as_tags(changed))
    for key in ("place", "verdict"):
        if key in has.tags and not tags.get(key):
            store.client.delete_tag(run.info.run_id, key)


def _as_text(value: str) -> str:
    """No number to the chart, which sorts text by its characters; the padding keeps 2 before 10."""
    return "=" + re.sub(r"^\d+", lambda whole: whole[0].rjust(6), value)
