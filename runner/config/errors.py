"""The errors of Hydra, OmegaConf and YAML, as short messages."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

import yaml
from hydra.errors import HydraException, OverrideParseException
from omegaconf.errors import OmegaConfBaseException

from trees import InputError

EXTRAS = {"submitit": "slurm", "optuna": "optuna"}  # plugin -> the extra that installs it


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except OverrideParseException as error:
        raise InputError(f"Cannot read '{error.override}'. Try key=\"'value'\".") from error
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        check_extra(getattr(error, "missing_cfg_file", None) or "")
        cause = error.__cause__ or error
        key = getattr(cause, "full_key", None)
        text = re.split(r"\n\s*(?:full_key|Config search path|Are you sure)", str(cause))[0].strip()
        raise InputError(f"{key}: {text}" if key else text) from error


def check_extra(option: str) -> None:
    for plugin, extra in EXTRAS.items():
        if option.startswith("hydra/") and plugin in option and not find_spec(plugin):
            raise InputError(f"{option} needs the '{extra}' extra: pip install \".[{extra}]\"")
