"""One call's seed, deadline, threads, progress display and route of elimination."""

import math
import os
import random
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from numbers import Integral, Real
from typing import Any, Self

lazy from tqdm import tqdm

from algebra.errors import CheckFailed, InputError, LimitReached, TimeLimitReached

Progress = bool | Callable[[str], None]

_ATTEMPTS = 4


class _Thread(threading.local):
    """In a thread of a Job's own, `unwanted` is set once nobody waits for its results."""

    unwanted: threading.Event | None = None


_thread = _Thread()


def whole_number(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(name, f"expected a whole number of at least {least}, found {value!r}")
    return int(value)


def retried[Outcome](attempt: Callable[[bool], Outcome]) -> Outcome:
    """Run `attempt` until no check fails. It is told whether it may use remembered traces."""
    for number in range(_ATTEMPTS):
        try:
            return attempt(number == 0)
        except CheckFailed as failure:
            reason = str(failure)
    raise LimitReached(f"no answer passed its checks in {_ATTEMPTS} attempts: {reason}")


class Job:
    """Long loops call `checkpoint`, which is where a timeout takes effect."""

    def __init__(
        self,
        seed: int | None = None,
        timeout: float | None = None,
        progress: Progress = False,
        workers: int | None = None,
        method: str = "groebner",
    ) -> None:
        self.method = method
        self.remarks: list[str] = []
        if timeout is not None and not (isinstance(timeout, Real) and timeout > 0):
            raise InputError("timeout", f"expected a positive number of seconds, found {timeout!r}")
        self.seed = secrets.randbits(32) if seed is None else whole_number("seed", seed, 0)
        self.random = random.Random(self.seed)
        self.workers = (os.process_cpu_count() or 1) if workers is None else whole_number("workers", workers, 1)
        self.timeout: float | None = timeout
        self._deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        self._stage = "reading the equations"
        self._report = progress if callable(progress) else None
        self._display: Any = None
        if progress is True:
            self._display = tqdm(delay=1, leave=False, miniters=0, bar_format="[{elapsed}] {desc}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._display is not None:
            self._display.close()

    @property
    def remaining(self) -> float | None:
        """The seconds left, for a Job inside this one."""
        self.checkpoint()
        return None if self.timeout is None else max(self._deadline - time.monotonic(), 1e-3)

    def checkpoint(self, stage: str | None = None) -> None:
        if _thread.unwanted is not None and _thread.unwanted.is_set():
            raise CancelledError
        if stage is not None:
            self._stage = stage
            if self._report:
                self._report(stage)
        if self._display is not None:
            self._display.set_description_str(self._stage, refresh=False)
            self._display.update(0)
        if time.monotonic() > self._deadline:
            raise TimeLimitReached(f"the time limit of {self.timeout:g} s ran out ({self._stage})")

    def silence(self) -> None:
        """Report no more progress."""
        self._report = self._display = None

    def in_threads[Item, Outcome](
        self, function: Callable[[Item], Outcome], items: Iterable[Item]
    ) -> Generator[Outcome]:
        """As `map`, for compiled kernels. The threads keep ahead of the caller; if it stops early, or is
        interrupted, they stop at their next checkpoint."""
        if self.workers == 1:
            yield from map(function, items)
            return
        unwanted = threading.Event()
        futures: deque[Future[Outcome]] = deque()
        pool = ThreadPoolExecutor(self.workers, initializer=setattr, initargs=(_thread, "unwanted", unwanted))
        try:
            for item in items:
                futures.append(pool.submit(function, item))
                if len(futures) > self.workers:
                    yield futures.popleft().result()
            pool.shutdown(wait=False)
            while futures:
                yield futures.popleft().result()
        finally:
            unwanted.set()
            pool.shutdown(cancel_futures=True)
