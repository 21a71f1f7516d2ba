"""Run a workload and set its results out as rows of a Markdown table."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.sides import PEERS, PLAIN, RUNNER, Bench, Result
from benchmarks.workloads import CommandRace, Growth, Race, Wait, Work, Workload

Rows = Iterator[list[str]]
FAILED = "FAILED: "
SCALED_FROM = 5000  # --scale leaves smaller tables alone
RACE = ["Workload", "Peer", "Ours", "Theirs", "Ratio", "Target", "Leaves", "Accuracy or RMSE", "Peak MB"]
HEADERS = {
    Race: RACE,
    CommandRace: RACE,
    Wait: ["Workload", "Time", "Limit", "Peak MB"],
    Growth: ["Workload", "Through", "Full size", "A tenth", "In full", "Growth", "Leaves", "Peak MB"],
}


def rows_for(name: str, workload: Workload, options: Namespace) -> Rows:
    if isinstance(workload, Growth):
        yield from _growth(name, workload, options)
        return
    with _bench(options) as bench:
        if isinstance(workload, Race):
            yield from _race(name, workload, bench)
        elif isinstance(workload, CommandRace):
            yield _command_race(name, workload, bench)
        else:
            result = bench.command(
                [*RUNNER, *workload.arguments.split()], cold=workload.cold, fails=workload.fails
            )
            met = result.seconds is not None and result.seconds <= workload.seconds
            yield [name, _time(result), _judged(f"{workload.seconds:g} s", met), _megabytes(result)]


@contextmanager
def _bench(options: Namespace) -> Iterator[Bench]:
    with TemporaryDirectory(prefix="gaintree-benchmark-") as folder:
        yield Bench(Path(folder), options)


def _race(name: str, race: Race, bench: Bench) -> Rows:
    work, options = race.work, bench.options
    if work.data.rows >= SCALED_FROM:
        work = replace(work, data=work.data.scaled(options.scale))
    ours = bench.library("gaintree", work)
    peers = [peer for peer in race.targets if peer in options.peers]
    for peer in peers:
        yield race_row(name, peer, ours, bench.library(peer, work), race.targets[peer])
    if not peers:
        yield race_row(name, "", ours, Result(), 0)


def _command_race(name: str, race: CommandRace, bench: Bench) -> list[str]:
    table = bench.table(Work(race.data.scaled(bench.options.scale))) if race.data else ""
    seed = f"seed={bench.options.seed}"
    ours = bench.command([*RUNNER, *race.ours.format(table=table).split(), seed])
    if "plain" not in bench.options.peers:
        return race_row(name, "", ours, Result(), 0)
    theirs = bench.command([*PLAIN, *race.plain.format(table=table).split(), seed])
    return race_row(name, "plain", ours, theirs, race.target)


def race_row(name: str, peer: str, ours: Result, theirs: Result, target: float) -> list[str]:
    verdict = ["", ""]
    if ours.seconds and theirs.seconds:
        ratio = theirs.seconds / ours.seconds
        verdict = [f"{ratio:.1f}x", _judged(f"{target:g}x", ratio >= target)]
    both = [
        (_cell(side.leaves, ",.0f"), _cell(side.score, ".4f"), _megabytes(side)) for side in (ours, theirs)
    ]
    pairs = [" / ".join(filter(None, pair)) for pair in zip(*both, strict=True)]
    return [name, PEERS.get(peer, ""), _time(ours), _time(theirs), *verdict, *pairs]


def _growth(name: str, growth: Growth, options: Namespace) -> Rows:
    results: dict[str, list[Result]] = {}
    for factor in (options.scale / 10, options.scale):
        work = replace(growth.work, data=growth.work.data.scaled(factor, growth.sizes))
        with _bench(options) as bench:
            if "library" in options.through:
                results.setdefault("library", []).append(bench.library("gaintree", work))
            if "command" in options.through and growth.command is not None:
                command = [*RUNNER, *_overrides(work, bench.table(work), growth.command)]
                results.setdefault("command", []).append(bench.command(command))
    for through, (small, large) in results.items():
        ratio = f"{large.seconds / small.seconds:.1f}x" if small.seconds and large.seconds else ""
        memory = _megabytes(large)
        if growth.memory_limit and large.peak:
            share = large.peak / (8 * work.data.rows * work.data.columns)
            memory += f", {share:.2f}x the table; " + _judged(
                f"{growth.memory_limit}x", share <= growth.memory_limit
            )
        size = f"{work.data.rows:,} x {work.data.columns:,}"
        yield [name, through, size, _time(small), _time(large), ratio, _cell(large.leaves, ",.0f"), memory]


def _overrides(work: Work, table: str, extra: list[str]) -> list[str]:
    settings = {
        "dataset": "file",
        "dataset.path": table,
        "dataset.weight": "weight" if work.data.weighted else "null",
        "algo": work.algo,
        "algo.max_depth": work.max_depth or "null",
        "criterion": work.criterion,
        "prune": work.prune,
        "cv": "holdout",
    } | dict(override.split("=") for override in extra)
    return [f"{key}={value}" for key, value in settings.items()]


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


def _judged(target: str, met: bool) -> str:
    return f"{target} met" if met else f"{target} **missed**"


def _megabytes(result: Result) -> str:
    return _cell(result.peak and result.peak / 1e6, ",.0f")


def _cell(value: float | None, spec: str) -> str:
    return "" if value is None else format(value, spec)
