"""`dataset.path='tables/*.csv'`: a sweep over the files that match."""

import glob
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from omegaconf import MISSING, DictConfig, OmegaConf

from runner.config.compose import expose
from runner.config.errors import explained
from runner.config.overrides import key_of, parsed, quoted
from trees import InputError

KEY = "dataset.path"


def files_matching(master: DictConfig, overrides: Sequence[str]) -> str | None:
    """The files as an override, if the path that is typed, or else the dataset's own, is a pattern."""
    written: Any = OmegaConf.to_container(master.dataset)
    typed = [override for override in overrides if key_of(override) == KEY]
    line = typed[-1] if typed else f"{KEY}={quoted(KEY, written['path'] or '')}"
    if not re.search(r"[*?]", line.replace(MISSING, "")):
        return None
    expose(master)
    return None if expanded(line) == line else expanded(line)


def expanded(line: str) -> str:
    """An override in Hydra's grammar, with the matching files in place of each pattern."""
    if key_of(line) != KEY or not re.search(r"[*?]", line):
        return line
    (override,) = parsed([line])
    values = list(override.sweep_iterator()) if override.is_sweep_override() else [override.value()]
    with explained():
        paths = list(OmegaConf.create([getattr(value, "text", str(value)) for value in values]))
    files = [file for path in paths for file in _matching(path)]
    return line if files == paths else f"{KEY}={','.join(quoted(KEY, file) for file in files)}"


def _matching(path: str) -> list[str]:
    if not re.search(r"[*?]", path) or "://" in path or Path(path).expanduser().exists():
        return [path]
    pattern = str(Path(path).expanduser()).replace("[", "[[]")
    files = sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207 (Path.glob takes no absolute pattern)
    if not files:
        raise InputError(f"No file matches dataset.path={path}.")
    return files
