"""One line of progress: a live bar on a terminal, an occasional line in a log."""

import time

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

import trees
from runner.console.cli import printable

LOG_SECONDS = 10


class Progress:
    """Any thread may set the fields; `show` draws them."""

    def __init__(self) -> None:
        self.stage, self.detail, self.done, self.total = "Starting", "", 0, 0
        self._console = Console(stderr=True)
        self._live = Live(console=self._console, auto_refresh=False, transient=True, redirect_stdout=False)
        self._began = self._logged = time.monotonic()

    def __enter__(self) -> "Progress":
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._live.stop()

    def say(self, text: str) -> None:
        self._console.print(Text(printable(text)), soft_wrap=True)

    def mention_compiling(self) -> None:
        if not trees.is_compiled():
            self.say("First run: compiling the tree kernels. It takes some seconds, once.")

    def show(self) -> None:
        now = time.monotonic()
        count = f"{self.done}/{self.total}" if self.total else ""
        words = "  ".join(filter(None, [count, f"{now - self._began:.0f} s", printable(self.detail)]))
        if self._console.is_terminal:
            line = Table.grid(padding=(0, 1))
            bar = ProgressBar(self.total or None, self.done, width=24)
            line.add_row(self.stage, bar, Text(words, no_wrap=True, overflow="ellipsis"))
            self._live.update(line, refresh=True)
        elif now - self._logged >= LOG_SECONDS:
            self._logged = now
            self.say(f"{self.stage}  {words}")
