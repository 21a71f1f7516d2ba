"""Rebuild the leaderboard and comparison page of a sweep, or join several sweeps in one.

usage: python -m runner.compare [SWEEP ...] [metric=NAME] [output=FOLDER]

  SWEEP    a sweep's name or folder; the latest sweep if left out
  metric   any that a run takes, scikit-learn's scorers included; the sweep's own if left out
  output   where several sweeps are joined; outputs/comparisons/A+B if left out
"""

import re
import sys
import zlib
from collections.abc import Sequence
from pathlib import Path

from runner.console.cli import collect_garbage_rarely, leave, read_options, run_command, say, unknown
from runner.console.imports import postpone_scipy_stats
from runner.record import SWEEP_RECORD, SWEEPS, Job, jobs_in, sweep_folders
from runner.tracking.address import Address
from runner.tracking.connection import failures, open_store
from trees import InputError

JOINED = Path("outputs/comparisons")
LONGEST_NAME = 60  # characters, of up to four bytes each


def find_sweep(name: str | None) -> Path:
    if name:
        for folder in (SWEEPS / name, Path(name)):
            if (folder / SWEEP_RECORD).is_file() or any(folder.glob("*/job.json")):
                return folder
    folders = sweep_folders()
    if not folders:
        raise InputError(
            f"There is no sweep in {SWEEPS}. Run one with: python -m runner -m algo=id3,c45,cart"
        )
    if name:
        raise unknown("sweep", name, [folder.name for folder in folders[:10]])
    return folders[0]


def main(argv: Sequence[str]) -> None:
    keyed = [word for word in argv if re.match(r"-|(?!sweep=)\w+=", word)]
    options = read_options(keyed, __doc__, sweep=None, metric=None, output=None)
    names = [word.removeprefix("sweep=") for word in argv if word not in keyed] or [options["sweep"]]
    sweeps = list({folder.resolve(): folder for folder in map(find_sweep, names)}.values())

    from runner.compare.comparison import write_comparison
    from runner.compare.results import read_results
    from runner.evaluation.metrics import metric_named

    finished = []
    for folder in sweeps:
        if not (results := read_results(jobs_in(folder))):
            raise InputError(f"No job in {folder} has finished, so there is nothing to compare.")
        finished += results
    metric = options["metric"]
    if metric and (task := metric_named(metric).task) not in {job.task for job in finished}:
        raise InputError(f"{metric} is for {task}, and no job in {' or '.join(map(str, sweeps))} is.")
    own = (job.config.get("metric", "null") for job in (finished[0], finished[-1]))
    metric = metric or next((name for name in own if name != "null"), None)

    folder = _output(sweeps, options["output"])
    write_comparison(sweeps, folder, metric)
    _log(folder, finished, joined=folder not in sweeps)


def _output(sweeps: Sequence[Path], given: str | None) -> Path:
    if given and any(Path(given).expanduser().glob("**/job.json")):
        raise InputError(f"output={given} holds runs, whose own comparison would be lost. Name a new folder.")
    if given:
        return Path(given).expanduser()
    if len(sweeps) == 1:
        return sweeps[0]
    name = "+".join(folder.resolve().name for folder in sweeps)
    return JOINED / (
        name if len(name) <= LONGEST_NAME else f"{name[:LONGEST_NAME]}-{zlib.crc32(name.encode()):08x}"
    )


def _log(folder: Path, jobs: Sequence[Job], joined: bool) -> None:
    """Add the comparison to the store that holds the runs, if one does."""
    tracked = [job for job in jobs if job.run_id]
    if not tracked:
        return
    address = Address.holding(tracked[-1])
    if address.file and not address.file.is_file():
        say(f"The comparison is not in MLflow: {address.file} is gone. See runner.upload.")
        return
    store = open_store(address)
    from runner.tracking.sweeps import log_again

    with failures(address):
        log_again(store, folder, tracked, joined)


if __name__ == "__main__":
    collect_garbage_rarely()
    postpone_scipy_stats()
    leave(run_command(lambda: main(sys.argv[1:])))
