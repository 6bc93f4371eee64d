"""Forked copies of this process, for work that holds the GIL, such as python-flint's.

A copy starts in milliseconds and already has the data. What it changes is lost, unless it is sent back.
"""

import contextlib
import ctypes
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
from pathlib import Path
from typing import Any
lazy import resource

from algebra.errors import LimitReached

type Checkpoint = Callable[[], None]

AVAILABLE = sys.platform == "linux"  # the libraries of macOS forbid it
MOST_BRIEF_SHARES = 8
POLL_SECONDS = 0.05
_SECONDS_FOR_A_COPY = 0.025
_BATCH_SECONDS = 0.01
_PATIENCE_SECONDS = 2.0
_PATIENCE_FACTOR = 20
_PR_SET_PDEATHSIG = 1


class WorkerDied(LimitReached):
    def __str__(self) -> str:
        return "a worker process died, most likely for lack of memory"


def can_share() -> bool:
    """Not beside a thread that may be at work, and so may hold a lock. Jupyter's threads are daemons."""
    others = (thread for thread in threading.enumerate() if thread is not threading.current_thread())
    return AVAILABLE and all(thread.daemon for thread in others)


def shared[A, B](function: Callable[[A], B], items: Iterable[A], count: int, checkpoint: Checkpoint) -> Generator[B]:
    """As `map`, in up to `count` shares. The first items show whether copies are worth it.

    They are only a shortcut: if one fails or falls silent, this process does the rest of its share.
    """
    remaining, spent, endless = iter(items), 0.0, not isinstance(items, Sized)
    for done, item in enumerate(remaining, 1):
        start = time.perf_counter()
        outcome = function(item)
        spent += time.perf_counter() - start
        yield outcome
        left = operator.length_hint(remaining, done)
        count = count if endless else min(count, left)
        if count > 1 and spent / done * left > count * _SECONDS_FOR_A_COPY and can_share():
            break
    else:
        return
    patience = _PATIENCE_SECONDS + _PATIENCE_FACTOR * spent / done
    with contextlib.ExitStack() as copies:
        shares = []
        for first, all_items in enumerate(itertools.tee(remaining, count)):
            mine = itertools.islice(all_items, first, None, count)
            # The caller of an endless supply has work of its own, which would hold the others up.
            forked = copies.enter_context(_copy(map(function, mine))) if first or endless else None
            shares.append(_completed(_received(forked, patience, checkpoint), function, mine))
        yield from map(next, itertools.cycle(shares))  # in turn, until one runs out


def _completed(delivery: Iterator[Any], function: Callable[[Any], Any], items: Iterator[Any]) -> Iterator[Any]:
    """What a copy delivers, and then whatever it left."""
    for outcome in delivery:
        next(items)
        yield outcome
    yield from map(function, items)


def isolated[Item, Outcome](function: Callable[[Item], Outcome], item: Item, checkpoint: Checkpoint) -> Outcome:
    """One call in a copy, which is killed if a checkpoint raises. Nothing else can stop FLINT."""

    def attempted(item: Item) -> tuple[Any, Exception | None]:
        try:
            return function(item), None
        except Exception as error:
            return None, error

    with _copy(map(attempted, [item])) as copy:
        if copy is None:
            return function(item)
        for outcome, error in _received(copy, float("inf"), checkpoint):
            if error:
                raise error
            return outcome
    raise WorkerDied


def capped[Outcome](memory: int, call: Callable[[], Outcome]) -> Outcome:
    """On Linux, the call may take only so many more bytes."""
    if not AVAILABLE:
        return call()
    mapped = int(Path("/proc/self/statm").read_bytes().split()[0]) * os.sysconf("SC_PAGE_SIZE")
    before = resource.getrlimit(resource.RLIMIT_AS)
    cap = min([mapped + memory, *(limit for limit in before if limit != resource.RLIM_INFINITY)])
    resource.setrlimit(resource.RLIMIT_AS, (cap, before[1]))
    try:
        return call()
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def end_with(parent: int) -> None:
    """Have Linux kill this process when its parent ends, however that happens."""
    if AVAILABLE:
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() != parent:
            os._exit(0)


def _received(copy: Connection | None, patience: float, checkpoint: Checkpoint) -> Iterator[Any]:
    """Until the copy ends, or is silent for `patience` seconds."""
    asked = time.monotonic()
    while copy is not None and time.monotonic() < asked + patience:
        checkpoint()
        try:
            batch = copy.recv() if copy.poll(POLL_SECONDS) else []
        except EOFError, OSError:
            return
        if batch:
            yield from batch
            asked = time.monotonic()


@contextlib.contextmanager
def _copy(outcomes: Iterator[Any]) -> Iterator[Connection | None]:
    """A process that sends the outcomes, as far ahead as the pipe holds. None if the system refuses one."""
    ours, theirs = Pipe()
    original, process = os.getpid(), None
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning), contextlib.suppress(OSError):
            process = os.fork()
        if process == 0:
            # Signals and garbage are the original's to deal with.
            signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
            gc.freeze()
            end_with(original)
            ours.close()
            _send(outcomes, theirs)
        else:
            theirs.close()
            yield ours if process else None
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
