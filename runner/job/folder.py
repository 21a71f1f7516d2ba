"""Write a run's folder so that an earlier run in it stays until the new one is complete."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import yaml

from runner.config.settings import Settings
from runner.record import CONFIGS, DRAFT, RECORD, RESULTS, Job, holds_results, remove_files
from trees import replacing


def write_configs(folder: Path, settings: Settings) -> None:
    for name, content in zip(CONFIGS, (settings.saved(), settings.overrides), strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(folder / name) as file:
            yaml.dump(content, file, _Dumper, encoding="utf-8", sort_keys=False, allow_unicode=True)


class _Dumper(yaml.SafeDumper):
    """OmegaConf reads more as numbers than YAML does, so text such as 1e3 needs quotes too."""


_Dumper.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[-+]?[\d._]+[eE][-+]?\d+$"), None)


@contextmanager
def drafting(job: Job) -> Iterator[Path]:
    """A folder for the job's results, which is gone afterwards."""
    draft = job.folder / f"{DRAFT}{job.id}"
    draft.mkdir(parents=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def publish(draft: Path, job: Job, settings: Settings) -> None:
    """Put a finished job's results in the place of any earlier ones."""
    written = [path.name for path in draft.iterdir()]
    if holds_results(job.folder):
        write_configs(job.folder, settings)
        remove_files(job.folder, tuple(name for name in RESULTS if name not in written))
    for name in written:
        (draft / name).replace(job.folder / name)
    job.save()


def withdraw(job: Job) -> None:
    """Leave no trace of a job that was refused after it had started."""
    if (there := Job.read(job.folder)) and there.id == job.id:
        remove_files(job.folder, (*CONFIGS, RECORD))
        with suppress(OSError):
            (job.folder / CONFIGS[0]).parent.rmdir()
            job.folder.rmdir()
