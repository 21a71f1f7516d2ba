"""Start each side of a workload in a scratch folder and collect its result."""

import json
import shlex
import shutil
import subprocess
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean, median

from benchmarks.process import ROOT, Finished, run
from benchmarks.workloads import Data, Work

SCRIPTS = Path(__file__).parent / "peers"
WARM_UP_ROWS = 2000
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
    "earlier": "earlier release",
}


@dataclass(frozen=True)
class Result:
    seconds: float | None = None  # the median
    leaves: float | None = None
    score: float | None = None
    peak: int | None = None
    error: str = ""
    runs: int | None = None


def installed(peer: str, options: Namespace) -> bool:
    if peer in R_PACKAGES:
        command = [options.rscript, "-e", f"library({R_PACKAGES[peer]})"]
        return (
            bool(shutil.which(options.rscript))
            and not subprocess.run(command, capture_output=True).returncode
        )
    if peer == "j48":
        return bool(shutil.which("java")) and options.weka.is_file()
    return peer in ("plain", "earlier") or find_spec(peer) is not None


@dataclass(frozen=True)
class Bench:
    """A scratch folder for one workload, and the options of this benchmark run."""

    folder: Path
    options: Namespace

    def library(self, side: str, work: Work) -> Result:
        """Time `work` inside a process, leaving out its start-up and warm-up."""
        options, repeats = self.options, str(self.options.repeats)
        if side in (*R_PACKAGES, "j48") or work.action in ("read", "query"):
            self.table(work.data, "db" if work.action == "query" else "csv")
        if side in R_PACKAGES:
            command = [options.rscript, str(SCRIPTS / "learners.R"), side, work.prune, repeats]
        elif side == "j48":
            command = ["java", "-cp", str(options.weka), str(SCRIPTS / "TimeJ48.java"), repeats]
        else:
            command = self._worker(side, work)
        finished = self._run(side, command, self._folder_of(work.data))
        if finished.status:
            return _failure(finished)
        found = json.loads(finished.output.splitlines()[-1])
        seconds = found["seconds"]
        return Result(
            median(seconds), found.get("leaves"), found.get("score"), finished.peak, "", len(seconds)
        )

    def warm_up(self, side: str, line: str, data: Data | None) -> None:
        """Run a command on a few rows, so that its kernels are compiled and its store exists."""
        self.once(side, line, data and replace(data, rows=min(data.rows, WARM_UP_ROWS)))

    def command(
        self, side: str, line: str, data: Data | None, *, cold: bool = False, fails: bool = False
    ) -> Result:
        """Time a whole command, `--repeats` times or until it has taken `--enough` seconds."""
        seconds: list[float] = []
        while len(seconds) < self.options.repeats and sum(seconds) < self.options.enough:
            earlier_jobs = self._jobs()
            finished = self.once(side, line, data, fresh=f"cold-{len(seconds)}" if cold else "")
            if bool(finished.status) != fails:
                return _failure(finished)
            seconds.append(finished.seconds)
        return Result(median(seconds), *_means(self._jobs() - earlier_jobs), finished.peak, runs=len(seconds))

    def once(self, side: str, line: str, data: Data | None, fresh: str = "") -> Finished:
        """Run a command in the side's own folder, or in a `fresh` one with nothing compiled."""
        places = {"{run}": self.folder / side / "run"}
        for name, kind in (("{table}", "csv"), ("{database}", "db")):
            if data and name in line:
                places[name] = self.table(data, kind)
        if "{table}" in places:
            places["{test}"] = places["{table}"].with_stem("test")
        words = shlex.split(line)
        for name, path in places.items():
            words = [word.replace(name, path.as_posix()) for word in words]
        if side == "plain" or words[0] == "runner":
            words.append(f"seed={self.options.seed}")
        folder = self.folder / side / fresh
        folder.mkdir(parents=True, exist_ok=True)
        command = [self._python(side), str(SCRIPTS / "plain.py") if side == "plain" else "-m", *words]
        return self._run(
            side, command, folder, **({"NUMBA_CACHE_DIR": str(folder / "numba")} if fresh else {})
        )

    def table(self, data: Data, kind: str) -> Path:
        """Write the training rows once, as `csv` or as a SQLite `db`."""
        path = self._folder_of(data) / f"train.{kind}"
        if not path.exists():
            written = self._run("gaintree", self._worker(kind, Work(data)), path.parent)
            if written.status:
                raise RuntimeError(written.errors)
        return path

    def _folder_of(self, data: Data) -> Path:
        folder = self.folder / f"{data.rows}x{data.columns}-{data.levels}"
        folder.mkdir(exist_ok=True)
        return folder

    def _python(self, side: str) -> str:
        return str(self.options.earlier) if side == "earlier" else sys.executable

    def _run(self, side: str, command: Sequence[str], folder: Path, **variables: str) -> Finished:
        """An earlier release gets a copy of the benchmarks, so that it cannot import this checkout."""
        path = ROOT
        if side == "earlier":
            path = self.folder / "copy"
            shutil.copytree(SCRIPTS.parent, path / "benchmarks", dirs_exist_ok=True)
        return run(command, folder, self.options.timeout, PYTHONPATH=str(path), **variables)

    def _worker(self, side: str, work: Work) -> list[str]:
        options = self.options
        request = {"side": side, "work": asdict(work), "folder": str(options.data)}
        request |= {"seed": options.seed, "repeats": options.repeats, "enough": options.enough}
        return [self._python(side), "-m", "benchmarks.worker", json.dumps(request)]

    def _jobs(self) -> set[Path]:
        return set(self.folder.rglob("metrics.json"))


def _means(metrics: set[Path]) -> tuple[float | None, float | None]:
    """The mean leaves and score of some jobs."""
    jobs = [json.loads(path.read_text(encoding="utf-8")) for path in metrics]
    leaves = [job["n_leaves"] for job in jobs if "n_leaves" in job]
    scores = [job[name] for job in jobs for name in ("accuracy", "rmse") if name in job]
    return fmean(leaves) if leaves else None, fmean(scores) if scores else None


def _failure(finished: Finished) -> Result:
    lines = (finished.errors or finished.output).strip().splitlines()
    return Result(error=lines[-1] if lines else f"exit status {finished.status}")
