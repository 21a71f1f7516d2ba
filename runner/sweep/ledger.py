"""The state of every job in a sweep. Workers report through their job.json, under any launcher."""

import threading
from collections import Counter
from pathlib import Path

from runner.console.progress import Progress
from runner.record import Job
from runner.tracking.tracker import Tracker


class Ledger:
    def __init__(self, tracker: Tracker, progress: Progress) -> None:
        self.tracker, self.progress = tracker, progress
        self.waiting: dict[Path, Job] = {}
        self.running: dict[Path, Job] = {}
        self.ended: dict[Path, Job] = {}
        self.earlier: set[str] = set()  # the ids of the jobs that were in the folder before this command
        self.reused = 0
        self._counts: Counter[str] = Counter()
        self._described: set[tuple[str, ...]] = set()
        self._remarks_left = 10
        self._lock = threading.RLock()

    def expect(self, job: Job) -> None:
        with self._lock:
            self.waiting[job.folder] = job

    def reuse(self, job: Job) -> None:
        with self._lock:
            self.ended[job.folder] = job
            self.reused += 1
            self.progress.done += 1
        self.tracker.catch_up(job)

    def update(self, job: Job, folder: Path) -> None:
        """`folder` is where the job was expected, which `${now:}` in a subdir can make another."""
        with self._lock:
            if folder in self.ended or (job.status == "RUNNING" and folder in self.running):
                return
            self.waiting.pop(folder, None)
            self.running.pop(folder, None)
            (self.running if job.status == "RUNNING" else self.ended)[folder] = job
            self._counts[job.status] += 1
            self.progress.done += job.status != "RUNNING"
            if job.notes and tuple(job.notes) not in self._described:
                self._described.add(tuple(job.notes))
                self.progress.say("\n".join(job.notes))
            for remark in job.remarks:
                if self._remarks_left:
                    self._remarks_left -= 1
                    more = "" if self._remarks_left else " (Any further remarks are in each job.json.)"
                    self.progress.say(f"{job.name}: {remark}{more}")
            self.tracker.record(job)

    def _read(self, folder: Path) -> Job | None:
        job = Job.read(folder)
        return None if job is None or job.id in self.earlier else job

    def poll(self) -> None:
        with self._lock:
            for folder in [*self.running, *self.waiting]:
                if job := self._read(folder):
                    self.update(job, folder)
            trouble = [f"{n} {s.lower()}" for s in ("FAILED", "SKIPPED") if (n := self._counts[s])]
            self.progress.detail = ", ".join(trouble + [job.name for job in self.running.values()][:1])
        self.progress.show()

    def fail(self, folder: Path, reason: str) -> None:
        """End a job whose worker could not say how it went, unless its folder does."""
        with self._lock:
            if job := self._read(folder):
                self.update(job, folder)
            if job := self.running.get(folder) or self.waiting.get(folder):
                self.update(job.end("FAILED", reason), folder)

    def kill_running(self) -> None:
        with self._lock:
            self.poll()
            for folder, job in list(self.running.items()):
                self.update(job.end("KILLED", "Interrupted."), folder)

    def with_status(self, status: str) -> list[Job]:
        return [job for job in self.ended.values() if job.status == status]
