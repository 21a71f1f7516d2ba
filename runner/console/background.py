"""Keep the main thread free for Ctrl-C and progress while another does the work.

Python hears a signal only between calls, and one call that reads a file or compiles can take many seconds.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
TICK_SECONDS = 0.1

_stopping = threading.Event()
_finishing = threading.Lock()


def check() -> None:
    """End work that has been abandoned, before it writes anything more."""
    if _stopping.is_set():
        raise KeyboardInterrupt


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A short step that is done whole or not at all: an interrupt waits for it."""
    with _finishing:
        check()
        yield


def run(work: Callable[[], T], tick: Callable[[], None]) -> T:
    """Call `tick` until `work` is done. An interrupt is raised at once, without waiting for the work."""
    outcome: Future[T] = Future()

    def guarded() -> None:
        if hasattr(signal, "pthread_sigmask"):  # worker processes inherit this, so Ctrl-C is ours alone
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    _stopping.clear()
    threading.Thread(target=guarded, daemon=True).start()
    try:
        while not wait([outcome], TICK_SECONDS).done:
            tick()
    except BaseException:
        with _finishing:
            _stopping.set()
        raise
    return outcome.result()
