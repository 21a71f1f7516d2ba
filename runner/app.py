"""From the command line to one run, a sweep, or an answer about the config."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

import yaml
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from runner.config.compose import Loader, expose
from runner.config.credentials import conceal_override
from runner.config.errors import explained
from runner.config.hydra_insides import Hydra
from runner.config.overrides import as_typed, key_of
from runner.config.patterns import files_matching
from runner.console.cli import show
from trees import InputError

IMPLIED_SOURCES = {"dataset.path": "file", "dataset.uri": "sql"}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. Settings are written key=value; see --help.")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Hydra's flags. Its own parser is not used because it fails on Python 3.14."""
    parser = Parser(add_help=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--help", "-h", "--hydra-help", action="store_true")
    parser.add_argument("--multirun", "-m", action="store_true")
    parser.add_argument("--run", "-r", action="store_true")
    parser.add_argument("--config-dir", "-cd")
    parser.add_argument("--config-path", "-cp")
    parser.add_argument("--config-name", "-cn", default="config")
    parser.add_argument("--cfg", "-c", choices=["job", "hydra", "all"])
    parser.add_argument("--package", "-p")
    parser.add_argument("--resolve", action="store_true")
    parser.add_argument("--shell-completion", "-sc", action="store_true")
    topics = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]
    parser.add_argument("--info", "-i", nargs="?", const="all", choices=topics)
    return parser.parse_intermixed_args(argv)


def main(argv: Sequence[str]) -> int:
    args = parse(argv)
    if args.shell_completion:
        from runner.config.completion import completion

        print(completion(args.overrides))
        return 0
    loader = Loader(*filter(None, [args.config_path, args.config_dir]), config_name=args.config_name)
    if args.help:
        from runner.config.help import help_text

        show(help_text(loader))
        return 0

    words = [conceal_override(word) for word in args.overrides]
    overrides = [as_typed(word, sweeping=True) for word in words]
    master = loader.master(overrides)
    files = None if args.cfg or args.info else files_matching(master, overrides)
    sweeping = args.multirun or master.hydra.mode == RunMode.MULTIRUN or bool(files)
    if files:
        overrides = [files, *(override for override in overrides if key_of(override) != "dataset.path")]
    elif not sweeping:
        overrides = [as_typed(word, sweeping=False) for word in words]
    keys = {key_of(override) for override in overrides}
    for key, source in IMPLIED_SOURCES.items():
        if key in keys and "dataset" not in keys and master.dataset.source != source:
            overrides.insert(0, f"dataset={source}")

    if args.cfg:
        show_config(loader.job(overrides), args)
        return 0
    if args.info:
        with explained():
            Hydra(task_name="runner", config_loader=loader).show_info(args.info, args.config_name, overrides)
        return 0
    if sweeping:
        from runner.sweep.command import run_sweep

        return run_sweep(loader, master, overrides)
    from runner.job.single import run_single

    return run_single(loader, overrides)


def show_config(config: DictConfig, args: argparse.Namespace) -> None:
    """--cfg. Hydra's own drops the job's keys first, so it cannot resolve a folder named after one."""
    expose(config)
    config.hydra.job.num = 0  # so that a sweep's subdir resolves, as the first job's
    with explained():
        values: Any = OmegaConf.to_container(config, resolve=args.resolve, enum_to_str=True)
    hydra = {"hydra": {key: value for key, value in values.pop("hydra").items() if not key.endswith("help")}}
    shown = {"job": values, "hydra": hydra, "all": hydra | values}[args.cfg]
    for name in [] if args.package in (None, "_global_") else args.package.split("."):
        if not isinstance(shown, dict) or name not in shown:
            raise InputError(f"There is no {args.package} in the config.")
        shown = shown[name]
    show(yaml.safe_dump(shown, sort_keys=False, allow_unicode=True).removesuffix("...\n").rstrip())
