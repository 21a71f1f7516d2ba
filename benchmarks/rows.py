"""Run a workload and set its results out as rows of a Markdown table."""

import json
import shutil
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.sides import PEERS, Bench, Result
from benchmarks.workloads import RUN, CommandRace, Data, Growth, Race, Work, Workload

Rows = Iterator[list[str]]
FAILED = "FAILED: "
SCALED_FROM = 5000  # --scale leaves smaller tables alone
RACE = ["Workload", "Peer", "Ours", "Theirs", "Ratio", "Runs", "Leaves", "Accuracy or RMSE", "Peak MB"]
HEADERS = {
    Race: RACE,
    CommandRace: RACE,
    Growth: ["Workload", "Through", "Full size", "A tenth", "In full", "Growth", "Leaves", "Peak MB"],
}
QUERY = "runner dataset=sql dataset.uri=sqlite:///{database} 'dataset.query=SELECT * FROM train'"


def rows_for(name: str, workload: Workload, options: Namespace) -> Rows:
    with TemporaryDirectory(prefix="gaintree-benchmark-") as folder:
        bench = Bench(Path(folder), options)
        if isinstance(workload, Growth):
            yield from _growth(name, workload, bench)
            return
        ours = _side("gaintree", workload, bench)
        peers = [peer for peer in peers_of(workload) if peer in options.peers]
        for peer in peers:
            yield race_row(name, peer, ours, _side(peer, workload, bench))
        if not peers:
            yield race_row(name, "", ours, Result())


def peers_of(workload: Workload) -> list[str]:
    if isinstance(workload, Race):
        return [*workload.peers, "earlier"]
    if isinstance(workload, CommandRace):
        runs = {"plain": workload.plain is not None, "earlier": workload.earlier}
        return [peer for peer in runs if runs[peer]]
    return []


def _side(side: str, race: Race | CommandRace, bench: Bench) -> Result:
    if isinstance(race, Race):
        return bench.library(side, replace(race.work, data=_scaled(race.work.data, bench)))
    line = str(race.plain) if side == "plain" else race.command
    data = race.data and _scaled(race.data, bench)
    if race.before:
        bench.once(side, race.before, data)
    if not race.cold:
        bench.warm_up(side, line, data)
    return bench.command(side, line, data, cold=race.cold, fails=race.fails)


def _scaled(data: Data, bench: Bench) -> Data:
    return data.scaled(bench.options.scale) if data.rows >= SCALED_FROM else data


def race_row(name: str, peer: str, ours: Result, theirs: Result) -> list[str]:
    both = [
        (_cell(side.runs, "d"), _cell(side.leaves, ",.0f"), _cell(side.score, ".4f"), _megabytes(side))
        for side in (ours, theirs)
    ]
    pairs = [" / ".join(filter(None, pair)) for pair in zip(*both, strict=True)]
    return [name, PEERS.get(peer, ""), _time(ours), _time(theirs), _ratio(theirs, ours), *pairs]


def _growth(name: str, growth: Growth, bench: Bench) -> Rows:
    factors = (bench.options.scale / 10, bench.options.scale)
    works = [replace(growth.work, data=growth.work.data.scaled(factor, growth.sizes)) for factor in factors]
    jobs = [max(2, round(growth.jobs * factor)) if growth.jobs else 0 for factor in factors]
    data = works[1].data
    size = f"{data.rows:,} x {data.columns:,}" + (f", {jobs[1]} jobs" if growth.jobs else "")
    for through in growth.through:
        if through not in bench.options.through:
            continue
        if through == "library":
            small, large = (bench.library("gaintree", work) for work in works)
        else:
            bench.warm_up("gaintree", _run_of(growth, works[0], jobs[0]), works[0].data)
            small, large = (_command(growth, work, n, bench) for work, n in zip(works, jobs, strict=True))
        memory = _megabytes(large)
        if name.startswith("memory") and large.peak:
            memory += f", {large.peak / (8 * data.rows * data.columns):.2f}x the table"
        times = [_time(small), _time(large), _ratio(large, small)]
        yield [name, through, size, *times, _cell(large.leaves, ",.0f"), memory]


def _command(growth: Growth, work: Work, jobs: int, bench: Bench) -> Result:
    line = _run_of(growth, work, jobs)
    if growth.then:
        shutil.rmtree(bench.folder / "gaintree" / "run", ignore_errors=True)
        bench.once("gaintree", line, work.data)
    return bench.command("gaintree", growth.then or line, work.data)


def _run_of(growth: Growth, work: Work, jobs: int) -> str:
    """The command that does `work`."""
    settings = {"algo": work.algo, "criterion": work.criterion, "prune": work.prune, "cv": "holdout"}
    if work.data.weighted:
        settings["dataset.weight"] = "weight"
    for key, value in work.parameters().items():
        settings[f"algo.{key}"] = json.dumps(value, separators=(",", ":")).replace('"', "")
    if jobs:
        settings["algo.min_samples_leaf"] = f"range(1,{jobs + 1}) -m"
    if growth.then:
        settings["hydra.sweep.dir" if jobs else "hydra.run.dir"] = "{run}"
    settings |= dict(override.split("=") for override in growth.overrides.split())
    start = QUERY if work.action == "query" else RUN
    return " ".join([start, *(f"{key}={value}" for key, value in settings.items())])


def _ratio(slow: Result, fast: Result) -> str:
    return f"{slow.seconds / fast.seconds:.1f}x" if slow.seconds and fast.seconds else ""


def _time(result: Result) -> str:
    seconds = result.seconds
    if result.error:
        refused = "InputError" in result.error
        return ("refused: " if refused else FAILED) + result.error.split("InputError: ")[-1].replace(
            "|", "/"
        )[:160]
    if seconds is None:
        return ""
    unit, factor = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("us", 1e6)
    return f"{float(f'{seconds * factor:.3g}'):g} {unit}"


def _megabytes(result: Result) -> str:
    return _cell(result.peak and result.peak / 1e6, ",.0f")


def _cell(value: float | None, spec: str) -> str:
    return "" if value is None else format(value, spec)
