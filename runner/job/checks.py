"""What is wrong with a job whatever its data. Nothing heavy loads for these checks."""

from pathlib import Path

from runner.config.settings import Settings
from trees import InputError


def check(settings: Settings) -> None:
    config = settings.config
    if not 0 <= config.seed < 2**32:
        raise InputError(f"seed must be from 0 to {2**32 - 1}, not {config.seed}.")
    grid = config.tune.grid
    if grid is not None and not (isinstance(grid, dict) and [] not in grid.values()):
        raise InputError("Write tune.grid as {max_depth:[2,3,5]}, with at least one value for each key.")
    if config.tune.folds < 2:
        raise InputError(f"tune.folds must be at least 2, not {config.tune.folds}.")
    if config.metric is not None:
        from runner.evaluation.metrics import metric_named

        metric_named(config.metric)
    settings.splitter()
    settings.estimator(None, config.dataset.positive)


def refuse_to_overwrite(settings: Settings, folder: Path, names: tuple[str, ...]) -> None:
    """Refuse an input that is one of the files about to be written in a folder. Names may be patterns."""
    inputs = {
        f"dataset.{key}": getattr(settings.config.dataset, key) for key in ("path", "test", "validation")
    }
    for key, given in (inputs | {"algo.start": settings.start_file}).items():
        if given and (source := Path(settings.cwd, Path(given).expanduser())).exists():
            for path in (folder, *(path for name in names for path in folder.glob(name))):
                if path.exists() and path.samefile(source):
                    raise InputError(
                        f"{key}={given} would be overwritten by the results in {folder}. "
                        "Move it, or choose another folder."
                    )
