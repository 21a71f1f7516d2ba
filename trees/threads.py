"""Run work on several threads, and stop it promptly."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_local = threading.local()


@cache
def _cores() -> int:
    from joblib import cpu_count  # knows about affinity and container quotas

    return int(cpu_count())


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process, since a forked child inherits no threads."""
    return ThreadPoolExecutor(256, thread_name_prefix="trees")


def thread_count(n_jobs: int | None) -> int:
    """None and -1 mean every core, -2 all but one."""
    n_jobs = -1 if n_jobs is None else n_jobs
    return n_jobs if n_jobs > 0 else max(1, _cores() + 1 + n_jobs)


def checkpoint() -> None:
    """Give up if a map that this thread works for has failed or been interrupted."""
    if any(getattr(_local, "failures", ())):
        raise CancelledError


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None
) -> list[Result]:
    """Map in order, with the calling thread as one of the workers. The first error stops them all."""
    todo = list(items)
    workers = min(thread_count(n_jobs), len(todo))
    if workers <= 1:
        return [function(item) for item in todo]
    results: list[Any] = [None] * len(todo)
    turns = iter(range(len(todo)))
    failed: list[BaseException] = []
    outer = getattr(_local, "failures", ())

    def work() -> None:
        before, _local.failures = getattr(_local, "failures", ()), (*outer, failed)
        try:
            for turn in turns:
                checkpoint()
                results[turn] = function(todo[turn])
        except BaseException as error:
            failed.append(error)
        finally:
            _local.failures = before

    helpers = [_pool(os.getpid()).submit(work) for _ in range(workers - 1)]
    try:
        work()
        wait([helper for helper in helpers if not helper.cancel()])
    except BaseException as error:
        failed.append(error)
        raise
    if failed:
        raise next((error for error in failed if not isinstance(error, Exception)), failed[0])
    return results
