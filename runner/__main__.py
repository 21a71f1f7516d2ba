"""`python -m runner`: train one tree, or sweep over many."""

import sys

from runner.console import cli
from runner.console.imports import postpone_scipy_stats
from runner.tracking import tracker

if __name__ == "__main__":
    cli.collect_garbage_rarely()
    postpone_scipy_stats()

    def command() -> int:
        if not {"-h", "--help", "tracking=none"} & set(sys.argv):
            tracker.start_early()
        from runner.app import main

        return main(sys.argv[1:])

    cli.leave(cli.run_command(command))
