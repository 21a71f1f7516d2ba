"""Saved views of the runs table: one for each sweep, and one of all runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mlflow.entities import Run

from runner.evaluation.metrics import LESS_IS_BETTER, metric_named
from runner.tracking import insides
from runner.tracking.links import view_key, view_link
from runner.tracking.store import Store
from trees import InputError

SCORES = ("accuracy", "roc_auc", "rmse", "r2", "n_leaves", "depth", "fit_seconds")
MOST_PARAMS = 12

Row = dict[str, str]  # of leaderboard.csv


@dataclass(frozen=True)
class Listed:
    """A sweep as `runner.ui` lists it. The links are relative."""

    title: str
    link: str
    time: int


def save_view(
    store: Store,
    experiment_id: str,
    sweep: str,
    runs: Sequence[Run],
    swept: Sequence[str],
    rows: Sequence[Row],
    axes: Mapping[str, str],
) -> str:
    ranked_by = list(dict.fromkeys(row["metric"] for row in rows if row["score"]))
    ranked_by = ranked_by or [name for name in ("accuracy", "rmse") if _logged(name, runs)]
    leaves = "n_leaves_mean" if _logged("n_leaves_mean", runs) else "n_leaves"
    others = [name for name in SCORES if name not in ("n_leaves", *ranked_by)]
    columns = [
        "tags.`verdict`",
        *_columns([], [name for name in (*ranked_by, leaves) if _logged(name, runs)]),
        *_columns(swept, [name for name in others if _logged(name, runs)]),
    ]
    order = ("attributes.start_time", True)
    if rows and not _follow_one_score(rows):
        order, columns = ("tags.`place`", True), [*columns, "tags.`place`"]
    elif ranked_by:
        order = (f"metrics.`{ranked_by[0]}`", metric_named(ranked_by[0]).sign == LESS_IS_BETTER)
    charts = {}
    for name in ranked_by:
        scored = [run for run in runs if name in run.data.metrics]
        sizes = [leaves] if all(leaves in run.data.metrics for run in scored) else []
        charts[name] = ([axes.get(key, key) for key in swept], [*sizes, name])
    started = min((run.info.start_time for run in runs), default=0)
    where = tagged("sweep", sweep)
    if store.latest(f"{where} and attributes.start_time < {started}", [experiment_id]):  # an earlier namesake
        where += f" and attributes.start_time >= {started}"
    view = insides.saved_view(title_of(sweep, swept), where, columns, order, charts, started)
    store.client.set_experiment_tag(experiment_id, insides.VIEW + view_key(sweep), view)
    return view


def save_view_of_all(store: Store, experiment_id: str) -> str:
    """Save the view of an experiment's jobs, the latest first, and give its link."""
    latest = store.client.search_runs([experiment_id], max_results=50)
    columns = _columns(["dataset", "algo", "prune"], [name for name in SCORES if _logged(name, latest)])
    view = insides.saved_view(
        "All runs", "", [*columns, "tags.`sweep`"], ("attributes.start_time", False), {}
    )
    store.client.set_experiment_tag(experiment_id, insides.VIEW + view_key(None), view)
    return view_link(experiment_id, view_key(None))


def list_sweeps(store: Store, only: str | None = None) -> list[Listed]:
    """The sweeps in a store, the latest first. One that has no view that the UI lists is given one."""
    found = []
    for experiment in store.client.search_experiments():
        experiment_id = experiment.experiment_id
        views = {
            key.removeprefix(insides.VIEW): insides.read_view(value)
            for key, value in experiment.tags.items()
            if key.startswith(insides.VIEW + (view_key(only) if only else "sweep-"))
        }
        unlisted = {where for title, _, where in views.values() if title is None}
        for where in (*unlisted, tagged("sweep", only) if only else "tags.sweep LIKE '%'"):
            for latest in store.latest(where, [experiment_id]):
                sweep = latest.data.tags["sweep"]
                if where in unlisted or view_key(sweep) not in views:
                    runs = list(store.search(experiment_id, tagged("sweep", sweep)))
                    view = save_view(store, experiment_id, sweep, runs, _guess_swept(runs), [], {})
                    views[view_key(sweep)] = insides.read_view(view)
        found += [
            Listed(title, view_link(experiment_id, key), time)
            for key, (title, time, _) in views.items()
            if title
        ]
    if only and not found:
        raise InputError(f"There is no sweep named '{only}' in {store.address}.")
    return sorted(found, key=lambda listed: listed.time, reverse=True)


def tagged(key: str, value: str) -> str:
    """A filter. MLflow's have no escapes, so a name with both kinds of quotes is matched by a pattern."""
    if "'" not in value:
        return f"tags.{key} = '{value}'"
    return (
        f'tags.{key} = "{value}"' if '"' not in value else f"""tags.{key} LIKE '{value.replace("'", "_")}'"""
    )


def varying(runs: Sequence[Run], keys: Sequence[str]) -> list[str]:
    several = [
        key for key in dict.fromkeys(keys) if len({run.data.params.get(key) for run in runs} - {None}) > 1
    ]
    return several[:MOST_PARAMS]


def title_of(sweep: str, swept: Sequence[str]) -> str:
    return sweep if all(key in sweep for key in swept) else f"{', '.join(swept)} ({sweep})"


def chart_axes(runs: Sequence[Run], swept: Sequence[str]) -> dict[str, str]:
    """The parameter to chart for each swept key: itself, or where that would hide runs, a copy as text."""
    fit = {key: insides.chart_keeps_all([run.data.params.get(key) for run in runs]) for key in swept}
    return {key: key if fit[key] else f"swept/{key}" for key in swept}


def _guess_swept(runs: Sequence[Run]) -> list[str]:
    """Without the sweep's folder: the fewest parameters, options first, that tell its runs apart."""
    chosen: list[str] = []

    def kinds(keys: Sequence[str]) -> int:
        return len({tuple(run.data.params.get(key) for key in keys) for run in runs})

    options = ["dataset", "algo", "criterion", "prune", "cv"]
    for key in varying(runs, [*options, *(key for run in runs for key in run.data.params)]):
        if kinds([*chosen, key]) > kinds(chosen):
            chosen.append(key)
    return chosen


def _follow_one_score(rows: Sequence[Row]) -> bool:
    """Whether sorting the runs by score gives the leaderboard: one board, no repeats, no tie at the top."""
    one_board = len({row["dataset"] for row in rows}) == 1
    repeats = any(" " in row["job_ids"] for row in rows)
    return one_board and not repeats and [row["rank"] for row in rows].count("1") == 1


def _logged(metric: str, runs: Sequence[Run]) -> bool:
    return any(metric in run.data.metrics for run in runs)


def _columns(params: Sequence[str], metrics: Sequence[str]) -> list[str]:
    return [f"params.`{key}`" for key in params] + [f"metrics.`{name}`" for name in metrics]
