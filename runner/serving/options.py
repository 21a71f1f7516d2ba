"""The options that the commands for a saved model share: which model, and how to read its input."""

from collections.abc import Mapping, Sequence
from typing import Any

from runner.config.dataset import DatasetConfig
from runner.console import cli
from trees import InputError

READER_HELP = """
If the input is misread, set dataset.format, .encoding, .separator, .sheet, .skip_rows, .header,
.header_rows, .names, .missing, .decimal, .day_first or .date_format, as for training.
"""
TEXTS = ("format", "encoding", "separator", "sheet", "decimal", "date_format")
COUNTS, FLAGS, LISTS = ("skip_rows", "header_rows"), ("header", "day_first"), ("names", "missing")


def read_options(argv: Sequence[str], usage: str, *own: str) -> tuple[dict[str, Any], DatasetConfig]:
    """All the options as text, and those for the input. `own` are the keys of this command alone."""
    reader = [f"dataset.{key}" for key in (*TEXTS, *COUNTS, *FLAGS, *LISTS)]
    keys = ["model", "input", "output", *own, "uri", *reader]
    options = cli.read_options(argv, usage + READER_HELP, **dict.fromkeys(keys))
    if not options["model"] or not options["input"]:
        raise InputError("Give model=MODEL and input=FILE. See --help.")
    return options, DatasetConfig(path=options["input"], **_reader_keys(options))


def _reader_keys(options: Mapping[str, str | None]) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for name, text in options.items():
        group, _, key = name.partition(".")
        if group != "dataset" or text is None:
            continue
        if key in LISTS:
            given[key] = [
                entry.strip(" '\"") for entry in text.removeprefix("[").removesuffix("]").split(",")
            ]
        elif key in COUNTS and not text.isdecimal():
            raise InputError(f"{name}={text} must be a whole number.")
        else:
            given[key] = int(text) if key in COUNTS else flag(name, text) if key in FLAGS else text
    return given


def flag(name: str, text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise InputError(f"{name}={text} must be true or false.")
    return text.lower() == "true"
