"""The one use of submitit's insides, which test_sweep.py checks, and tests/slurm.sh on a real Slurm.

submitit learns from `sacct` that a job was cancelled or killed. On a Slurm without accounting, as one
machine's usually is, it would wait for such a job for ever.
"""

import subprocess
from shutil import which

from submitit.slurm.slurm import SlurmInfoWatcher, SlurmJob

POLL_SECONDS = 10  # squeue lists a job for five minutes after its end


class QueueWatcher(SlurmInfoWatcher):
    def _make_command(self) -> list[str]:
        return ["squeue", "--me", "--array", "--states=all", "--noheader", "--format=%i|%T"]

    def read_info(self, string: bytes | str) -> dict[str, dict[str, str]]:
        text = string.decode() if isinstance(string, bytes) else string
        return super().read_info(f"JobID|State\n{text}")


def watch_queue_without_accounting() -> None:
    if which("sacct") and subprocess.run(["sacct", "--jobs=1"], capture_output=True).returncode:
        SlurmJob.watcher = QueueWatcher(POLL_SECONDS)
