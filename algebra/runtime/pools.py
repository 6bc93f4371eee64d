"""Persistent processes, for FLINT calls that may be long and for work that holds the GIL.

FLINT holds the GIL and cannot be interrupted, so only killing a process can stop it.
"""

import atexit
import multiprocessing
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import wait
from typing import Any

lazy import loky

from algebra.errors import LimitReached
from algebra.runtime.job import Job

_POLL_SECONDS = 0.05
_IDLE_SECONDS = 300
_local = threading.local()  # a worker for each thread, so that stopping one call spares the others


def interruptibly[Outcome](
    function: Callable[..., Outcome], arguments: tuple[Any, ...], job: Job, long: bool
) -> Outcome:
    """Call `function`: in the worker if it may be `long`, otherwise here."""
    job.checkpoint()
    # A daemon, such as a cluster's worker, may have no children.
    if not long or multiprocessing.current_process().daemon:
        return function(*arguments)
    return _submit([(function, *arguments)], 1, job)[0]


def in_processes[Outcome](function: Callable[[Any], Outcome], items: Iterable[Any], job: Job) -> list[Outcome]:
    """Spread work that holds the GIL over the job's workers."""
    return _submit([(function, item) for item in items], job.workers, job)


def _submit(calls: list[tuple[Any, ...]], workers: int, job: Job) -> list[Any]:
    idle = vars(_local)
    executor = idle.pop(str(workers), None)
    if executor is None:
        executor = loky.ProcessPoolExecutor(workers, timeout=_IDLE_SECONDS)
        atexit.register(executor.shutdown)
    try:
        futures = [executor.submit(*call) for call in calls]
        while wait(futures, _POLL_SECONDS).not_done:
            job.checkpoint()
    except BaseException:
        executor.shutdown(kill_workers=True)
        raise
    if any(isinstance(future.exception(), loky.BrokenProcessPool) for future in futures):
        raise LimitReached("the worker process died, most likely for lack of memory")
    idle[str(workers)] = executor
    return [future.result() for future in futures]
