"""From the command line to one run, a sweep, or an answer about the config."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

from hydra._internal.hydra import Hydra
from hydra.types import RunMode

from runner.config.compose import Loader, explained
from runner.config.overrides import as_typed, key_of
from runner.tracking.address import conceal_override
from trees import InputError


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. Settings are written key=value; see --help.")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Hydra's flags. Its own parser is not used because it fails on Python 3.14."""
    parser = Parser(add_help=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--help", "-h", action="store_true")
    parser.add_argument("--multirun", "-m", action="store_true")
    parser.add_argument("--config-dir", "-cd")
    parser.add_argument("--cfg", "-c", choices=["job", "hydra", "all"])
    parser.add_argument("--package", "-p")
    parser.add_argument("--resolve", action="store_true")
    topics = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]
    parser.add_argument("--info", "-i", nargs="?", const="all", choices=topics)
    return parser.parse_intermixed_args(argv)


def main(argv: Sequence[str]) -> int:
    args = parse(argv)
    loader = Loader(args.config_dir)
    if args.help:
        from runner.config.help import help_text

        print(help_text(loader))
        return 0

    words = [conceal_override(word) for word in args.overrides]
    overrides = [as_typed(word, sweeping=True) for word in words]
    master = loader.master(overrides)
    sweeping = args.multirun or master.hydra.mode == RunMode.MULTIRUN
    if not sweeping:
        overrides = [as_typed(word, sweeping=False) for word in words]
    keys = {key_of(override) for override in overrides}
    if "dataset.path" in keys and "dataset" not in keys and master.dataset.source != "file":
        overrides.insert(0, "dataset=file")

    hydra = Hydra(task_name="runner", config_loader=loader)
    if args.cfg or args.info:
        with explained():
            if args.cfg:
                hydra.show_cfg("config", overrides, args.cfg, args.package, args.resolve)
            else:
                hydra.show_info(args.info, "config", overrides)
        return 0
    if sweeping:
        from runner.sweep.command import run_sweep

        return run_sweep(loader, master, overrides)
    from runner.job.single import run_single

    return run_single(loader, overrides)
