"""Every use of what Hydra and its plugins do not promise to keep. A test fails if one changes.

`@hydra.main` would need none of it, but it composes each job of a sweep twice from the files (100 ms each),
prints tracebacks for typing mistakes, and cannot take values as they were typed.
"""

import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks as Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl as ConfigLoaderImpl
from hydra._internal.config_loader_impl import get_overrides_dirname as get_overrides_dirname
from hydra._internal.hydra import Hydra as Hydra
from hydra._internal.utils import _locate, create_config_search_path
from hydra.core.config_search_path import ConfigSearchPath, SearchPathQuery
from hydra.core.utils import JobReturn, JobStatus


def search_path(main: Path, before: Sequence[Path]) -> ConfigSearchPath:
    """Hydra's own search path. It would put a user's folders last, where their files replace none of ours."""
    path = create_config_search_path(str(main))
    for folder in before:
        path.prepend("command-line", f"file://{folder}", SearchPathQuery("main"))
    return path


def locate(target: str) -> Any:
    """What a `_target_` names. The public `get_object` also logs its errors."""
    return _locate(target)


def completed(value: Any) -> JobReturn:
    """What a launcher gives the sweeper for a job, here for one that need not be run."""
    return JobReturn(status=JobStatus.COMPLETED, _return_value=value)


def outcome_of(returned: JobReturn) -> Any:
    """A job's result or exception. The public property prints the exception and raises it."""
    return returned._return_value


def launcher_of(sweeper: Any) -> Any:
    return _implementation(sweeper).launcher


def replace_launcher(sweeper: Any, launcher: Any) -> None:
    """Stand between a sweeper and its jobs, to skip those that are done. `launcher` validates them."""
    _implementation(sweeper).launcher = launcher
    _implementation(sweeper).validate_batch_is_legal = lambda batch: None


def _implementation(sweeper: Any) -> Any:
    return getattr(sweeper, "sweeper", sweeper)  # Optuna's plugin keeps it one level down


def set_joblib_options(launcher: Any, **options: Any) -> None:
    """Give joblib.Parallel options that the plugin's config has no key for."""
    launcher.joblib |= options


def submitted_jobs(error: Exception) -> list[Any]:
    """The jobs that the submitit plugin stopped waiting for when one of them died or timed out."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if "submitit_launcher" in frame.f_globals["__name__"] and "jobs" in frame.f_locals:
            return frame.f_locals["jobs"]
    return []
