"""A persistent process for FLINT calls that may be long.

FLINT holds the GIL and cannot be interrupted, so only killing a process can stop it.
"""

import threading
from collections.abc import Callable
from concurrent.futures import wait
from typing import Any, TypeVar

from algebra.errors import LimitReached
from algebra.runtime.job import Job

Outcome = TypeVar("Outcome")

_POLL_SECONDS = 0.05
_IDLE_SECONDS = 300
_local = threading.local()  # a worker for each thread, so that stopping one call spares the others


def interruptibly(function: Callable[..., Outcome], arguments: tuple[Any, ...], job: Job, long: bool) -> Outcome:
    """Call `function`: in the worker if it may be `long`, otherwise here."""
    job.checkpoint()
    if not long:
        return function(*arguments)
    import loky

    executor = getattr(_local, "executor", None) or loky.ProcessPoolExecutor(1, timeout=_IDLE_SECONDS)
    _local.executor = None
    try:
        future = executor.submit(function, *arguments)
        while not wait([future], _POLL_SECONDS).done:
            job.checkpoint()
    except BaseException:
        executor.shutdown(kill_workers=True)
        raise
    if isinstance(future.exception(), loky.BrokenProcessPool):
        raise LimitReached("the worker process died, most likely for lack of memory")
    _local.executor = executor
    return future.result()
