"""What the commands share: printing, key=value options, brief errors and a prompt exit."""

import atexit
import difflib
import gc
import io
import multiprocessing
import os
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from types import FrameType
from typing import Any, NoReturn

from trees import InputError

# Control characters but tab and newline, and the marks that reverse the direction of text.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Text that a terminal shows rather than obeys: an escape character becomes `\\x1b`."""
    return UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def show(text: str) -> None:
    """Print a result."""
    print(printable(text))


def say(text: str) -> None:
    """Tell the user something that is not a result."""
    print(printable(text), file=sys.stderr, flush=True)


def without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)\S*@", "", text)


def reason(error: BaseException) -> str:
    """The cause of an error in one message."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return "Out of memory. Try fewer rows or columns, or n_jobs=1."
    return without_credentials(
        str(error) if isinstance(error, InputError | OSError) else f"{type(error).__name__}: {error}"
    )


def unknown(what: str, name: str, choices: Iterable[str]) -> InputError:
    choices = list(choices)
    close = [choice for choice in choices if choice.endswith(f".{name}")]
    close = close or difflib.get_close_matches(name, choices, n=1, cutoff=0.75)
    guess = f" Did you mean {close[0]}?" if close else ""
    if what == "key" and "." in name:
        choices = [choice.rpartition(".")[2] for choice in choices]
    return InputError(f"Unknown {what} '{name}'.{guess} Choose from: {', '.join(choices)}.")


def command_line(*words: object) -> str:
    """A command that the user can paste into their shell."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return "python -m " + join([str(word) for word in words])


def read_options(argv: Sequence[str], usage: str, **defaults: str | None) -> dict[str, Any]:
    """Options as key=value, taken literally. A word without a key is the first option's value."""
    if {"-h", "--help"} & set(argv):
        print(usage.strip())
        raise SystemExit(0)
    options = dict(defaults)
    for word in argv:
        pair = re.fullmatch(r"(?:--)?([\w.]+)=(.*)", word, re.DOTALL)
        if word.startswith("-") and not pair:
            raise InputError(f"Write options as key=value, not {word}. The keys: {', '.join(defaults)}.")
        key, value = pair.groups() if pair else (next(iter(defaults)), word)
        if key not in defaults:
            raise unknown("key", key, defaults)
        options[key] = value
    return options


def run_command(command: Callable[[], int | None]) -> int:
    """Run a command and give its exit status. What the user can mend gets a message, not a traceback."""

    heard: list[int] = []

    def interrupt(number: int, frame: FrameType | None) -> None:
        heard.append(number)
        raise KeyboardInterrupt

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    before = {number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        return command() or 0
    except BaseException as error:
        if heard:  # whatever a library has turned the interrupt into
            say("Interrupted.")
            return 128 + heard[0]
        if not isinstance(error, InputError | OSError | MemoryError):
            raise
        if not isinstance(error, BrokenPipeError):
            say(f"Error: {reason(error)}")
        return 2 if isinstance(error, InputError) else 1
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def collect_garbage_rarely() -> None:
    """Imports make half a million objects that never die, and scanning them is a fifth of start-up."""
    gc.set_threshold(1_000_000)


def leave(status: int) -> NoReturn:
    """End the process and its workers now, without waiting for threads or unloading modules."""
    for worker in multiprocessing.active_children():
        worker.terminate()
    atexit._run_exitfuncs()
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(status)
