"""Rebuild the leaderboard and comparison page of a sweep.

usage: python -m runner.compare [SWEEP] [metric=NAME]

  SWEEP    a sweep's name or folder; the latest sweep if left out
  metric   accuracy, balanced_accuracy, f1_macro, roc_auc or log_loss; for regression rmse, mae or r2;
           the sweep's own if left out
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from omegaconf import OmegaConf

from runner.compare import compare_sweep
from runner.console.cli import collect_garbage_rarely, read_options, run_command, unknown
from runner.evaluation.metrics import METRICS
from runner.record import CONFIGS, SWEEPS, jobs_in, sweep_folders
from runner.tracking import log_sweep
from trees import InputError


def find_sweep(name: str | None) -> Path:
    if name:
        for folder in (SWEEPS / name, Path(name)):
            if any(folder.glob("*/job.json")):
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
    options = read_options(argv, __doc__, sweep=None, metric=None)
    metric = options["metric"]
    if metric and metric not in METRICS:
        raise unknown("metric", metric, METRICS)
    folder = find_sweep(options["sweep"])
    finished = [job for job in jobs_in(folder) if job.status == "FINISHED"]
    if not finished:
        raise InputError(f"No job in {folder} has finished, so there is nothing to compare.")
    if metric and METRICS[metric].task not in {job.task for job in finished}:
        raise InputError(f"{metric} is for {METRICS[metric].task}, and no job in {folder} is.")

    metric = metric or OmegaConf.select(OmegaConf.load(finished[-1].folder / CONFIGS[0]), "metric")
    log_sweep(folder, compare_sweep(folder, metric))


if __name__ == "__main__":
    collect_garbage_rarely()
    sys.exit(run_command(lambda: main(sys.argv[1:])))
