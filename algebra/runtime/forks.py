"""Shares work that holds the GIL, such as python-flint's, among forked copies of this process.

A copy starts in milliseconds and already has the data. It is only ever a shortcut: if one fails or falls silent, as
it would on a lock that another thread held at the fork, this process does the rest itself.
"""

import contextlib
import gc
import itertools
import operator
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from algebra.runtime.job import Job

_SECONDS_FOR_A_COPY = 0.025
_BATCH_SECONDS = 0.01
_POLL_SECONDS = 0.05
_PATIENCE_SECONDS = 2.0
_PATIENCE_FACTOR = 20
_MOST_SHARES = 8


def in_forks[Item, Outcome](function: Callable[[Item], Outcome], items: Iterable[Item], job: Job) -> Generator[Outcome]:
    """As `map`, for a function with no effect but its result. The first items show whether copies are worth it."""
    remaining, spent = iter(items), 0.0
    count, endless = min(job.workers, _MOST_SHARES), not isinstance(items, Sized)
    for done, item in enumerate(remaining, 1):
        start = time.perf_counter()
        outcome = function(item)
        spent += time.perf_counter() - start
        yield outcome
        left = operator.length_hint(remaining, done)
        count = count if endless else min(count, left)
        if count > 1 and spent / done * left > count * _SECONDS_FOR_A_COPY and _can_fork():
            break
    else:
        return
    patience = _PATIENCE_SECONDS + _PATIENCE_FACTOR * spent / done
    with contextlib.ExitStack() as copies:
        shares = []
        for first, all_items in enumerate(itertools.tee(remaining, count)):
            mine = itertools.islice(all_items, first, None, count)
            # The caller of an endless supply has work of its own, which would hold the others up.
            forked = copies.enter_context(_copy(map(function, mine), job)) if first or endless else None
            shares.append(_share(function, mine, forked, patience, job))
        yield from map(next, itertools.cycle(shares))  # in turn, until one runs out


def _can_fork() -> bool:
    """Not on macOS, whose libraries forbid it, nor beside a thread that may be at work. Jupyter's are daemons."""
    others = (thread for thread in threading.enumerate() if thread is not threading.current_thread())
    return sys.platform == "linux" and all(thread.daemon for thread in others)


def _share[Item, Outcome](
    function: Callable[[Item], Outcome], items: Iterator[Item], copy: Connection | None, patience: float, job: Job
) -> Iterator[Outcome]:
    """What the copy delivers, and then whatever it left."""
    delivered, asked = 0, time.monotonic()
    while copy is not None and time.monotonic() < asked + patience:
        job.checkpoint()
        try:
            batch = copy.recv() if copy.poll(_POLL_SECONDS) else []
        except EOFError, OSError:
            break
        if batch:
            yield from batch
            delivered, asked = delivered + len(batch), time.monotonic()
    yield from map(function, itertools.islice(items, delivered, None))


@contextlib.contextmanager
def _copy(outcomes: Iterator[Any], job: Job) -> Iterator[Connection]:
    """A process that sends the outcomes, as far ahead as the pipe holds. If the system refuses one, none arrive."""
    ours, theirs = Pipe()
    original, process = os.getpid(), None
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning), contextlib.suppress(OSError):
            process = os.fork()
        if process == 0:
            # Signals and garbage are the original's to deal with.
            signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
            gc.freeze()
            ours.close()
            job.silence()
            _send(outcomes, theirs)
        else:
            theirs.close()
            yield ours
    finally:
        if os.getpid() != original:
            os._exit(0)
        ours.close()
        if process:
            with contextlib.suppress(ProcessLookupError, ChildProcessError):  # if the program ignores SIGCHLD
                os.kill(process, signal.SIGKILL)
                os.waitpid(process, 0)


def _send(outcomes: Iterator[Any], pipe: Connection) -> None:
    batch, sent = [], time.monotonic()
    for outcome in outcomes:
        batch.append(outcome)
        if time.monotonic() > sent + _BATCH_SECONDS:
            pipe.send(batch)
            batch, sent = [], time.monotonic()
    pipe.send(batch)
