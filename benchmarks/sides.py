"""Start each side of a workload in a scratch folder and collect its result."""

import json
import shutil
import subprocess
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean, median

from benchmarks.process import Finished, run
from benchmarks.workloads import Work

SCRIPTS = Path(__file__).parent / "peers"
RUNNER = [sys.executable, "-m", "runner"]
PLAIN = [sys.executable, str(SCRIPTS / "plain.py")]
R_PACKAGES = {"rpart": "rpart", "c50": "C50"}
PEERS = {
    "sklearn": "scikit-learn",
    "ydf": "YDF",
    "lightgbm": "LightGBM",
    "xgboost": "XGBoost",
    "rpart": "rpart",
    "c50": "C5.0",
    "j48": "J48",
    "plain": "plain script",
}


@dataclass(frozen=True)
class Result:
    seconds: float | None = None  # the median
    leaves: float | None = None
    score: float | None = None
    peak: int | None = None
    error: str = ""


def installed(peer: str, options: Namespace) -> bool:
    if peer in R_PACKAGES:
        command = [options.rscript, "-e", f"library({R_PACKAGES[peer]})"]
        return (
            bool(shutil.which(options.rscript))
            and not subprocess.run(command, capture_output=True).returncode
        )
    if peer == "j48":
        return bool(shutil.which("java")) and options.weka.is_file()
    return peer == "plain" or find_spec(peer) is not None


@dataclass(frozen=True)
class Bench:
    """A scratch folder for one table, and the options of this benchmark run."""

    folder: Path
    options: Namespace

    def library(self, side: str, work: Work) -> Result:
        """Time `work` inside a process, leaving out its start-up and warm-up."""
        options, repeats = self.options, str(self.options.repeats)
        if side in (*R_PACKAGES, "j48") or work.action == "read":
            self.table(work)
        if side in R_PACKAGES:
            command = [options.rscript, str(SCRIPTS / "learners.R"), side, work.prune, repeats]
        elif side == "j48":
            command = ["java", "-cp", str(options.weka), str(SCRIPTS / "TimeJ48.java"), repeats]
        else:
            command = self._worker(side, work)
        finished = run(command, self.folder, options.timeout)
        if finished.status:
            return _failure(finished)
        found = json.loads(finished.output.splitlines()[-1])
        return Result(median(found["seconds"]), found.get("leaves"), found.get("score"), finished.peak)

    def command(self, command: Sequence[str], *, cold: bool = False, fails: bool = False) -> Result:
        """Time a whole command, after one untimed run unless it is to start `cold`."""
        runs = []
        for repeat in range(self.options.repeats + (not cold)):
            folder = self.folder / f"cold-{repeat}" if cold else self.folder
            folder.mkdir(exist_ok=True)
            variables = {"NUMBA_CACHE_DIR": str(folder / "numba")} if cold else {}
            runs.append(run(command, folder, self.options.timeout, **variables))
            if bool(runs[-1].status) != fails:
                return _failure(runs[-1])
        timed = runs[-self.options.repeats :]
        return Result(median(one.seconds for one in timed), *self._take_metrics(), timed[-1].peak)

    def table(self, work: Work) -> str:
        """Write the training rows as CSV, once, and give the file's name."""
        if not (self.folder / "train.csv").exists():
            written = run(self._worker("csv", work), self.folder, self.options.timeout)
            if written.status:
                raise RuntimeError(written.errors)
        return "train.csv"

    def _worker(self, side: str, work: Work) -> list[str]:
        request = {"side": side, "work": asdict(work), "folder": str(self.options.data)}
        request |= {"seed": self.options.seed, "repeats": self.options.repeats}
        return [sys.executable, "-m", "benchmarks.worker", json.dumps(request)]

    def _take_metrics(self) -> tuple[float | None, float | None]:
        """Mean leaves and accuracy of the jobs run here. Their files go, so the next side's stand alone."""
        jobs = []
        for path in self.folder.rglob("metrics.json"):
            jobs.append(json.loads(path.read_text(encoding="utf-8")))
            path.unlink()
        leaves, accuracy = ([job[name] for job in jobs if name in job] for name in ("n_leaves", "accuracy"))
        return fmean(leaves) if leaves else None, fmean(accuracy) if accuracy else None


def _failure(finished: Finished) -> Result:
    lines = (finished.errors or finished.output).strip().splitlines()
    return Result(error=lines[-1] if lines else f"exit status {finished.status}")
