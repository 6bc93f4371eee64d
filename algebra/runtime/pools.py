"""Pools of threads, for kernels, which release the GIL; and of fresh processes, for where a fork is not possible."""

import atexit
import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait

lazy import loky

from algebra.runtime import forks

_IDLE_SECONDS = 300


class _Thread(threading.local):
    """In a pool's thread, `unwanted` is set once nobody waits for its results.

    Each thread has its own idle `processes`, by their owner and number, so that stopping one call spares the others.
    """

    def __init__(self) -> None:
        self.unwanted: threading.Event | None = None
        self.processes: dict[tuple[int, int], loky.ProcessPoolExecutor] = {}


_thread = _Thread()


def stop_if_unwanted() -> None:
    if _thread.unwanted is not None and _thread.unwanted.is_set():
        raise CancelledError


def _submitted(pool: Executor, function: Callable, items: Iterable, ahead: int, last: Callable) -> Iterator[Future]:
    """Only a few items are under way at a time. `last` is called when all are."""
    futures: deque[Future] = deque()
    for item in items:
        futures.append(pool.submit(function, item))
        if len(futures) > ahead:
            yield futures.popleft()
    last()
    yield from futures


def in_threads[A, B](function: Callable[[A], B], items: Iterable[A], workers: int) -> Generator[B]:
    """If the caller stops early, or is interrupted, the threads stop at their next checkpoint."""
    unwanted = threading.Event()
    pool = ThreadPoolExecutor(workers, initializer=setattr, initargs=(_thread, "unwanted", unwanted))
    try:
        # Idle threads end at once, since they would stand in the way of forks.
        yield from map(Future.result, _submitted(pool, function, items, workers, lambda: pool.shutdown(wait=False)))
    finally:
        unwanted.set()
        pool.shutdown(cancel_futures=True)


def in_processes(function: Callable, items: Iterable, workers: int, checkpoint: forks.Checkpoint) -> Generator:
    """They take a second to start, so they are kept for the next call, unless they had to be killed."""
    if multiprocessing.current_process().daemon:  # such as a worker of another pool, which may have no children
        yield from map(function, items)
        return
    key = os.getpid(), workers
    if (pool := _thread.processes.pop(key, None)) is None:
        pool = loky.ProcessPoolExecutor(workers, timeout=_IDLE_SECONDS, initializer=forks.end_with, initargs=key[:1])
        atexit.register(pool.shutdown)
    try:
        for future in _submitted(pool, function, items, 2 * workers, checkpoint):
            while wait([future], forks.POLL_SECONDS).not_done:
                checkpoint()
            yield future.result()
    except loky.BrokenProcessPool:
        raise forks.WorkerDied from None
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
    _thread.processes[key] = pool
