"""One call's seed, deadline and cores. `Job.map` is the only door to threads and processes."""

import enum
import functools
import math
import operator
import os
import random
import secrets
import time
from collections.abc import Callable, Generator, Iterable
from numbers import Real
from typing import Any, Self

lazy from tqdm import tqdm

from algebra.errors import InputError, TimeLimitReached, whole_number
from algebra.runtime import forks, pools

type Progress = bool | Callable[[str], None]


class Work(enum.Enum):
    """What a mapped function spends its time on. From that, `Job.map` chooses where it runs."""

    PYTHON = "Python and short calls of python-flint, with no effect but the result"
    TASKS = "the same, in tasks that are long and can be pickled"
    KERNELS = "compiled kernels, with checkpoints between them"
    UNSTOPPABLE = "a library call that may be long and has no checkpoint"


class Deadline:
    """A `timeout` that began to run when it was made. Given as the timeout of several Jobs, it is theirs together."""

    def __init__(self, seconds: float | None) -> None:
        if seconds is not None and not (isinstance(seconds, Real) and seconds > 0):
            raise InputError("timeout", f"expected a positive number of seconds, found {seconds!r}")
        self.seconds = math.inf if seconds is None else float(seconds)
        self.end = time.monotonic() + self.seconds

    @classmethod
    def of(cls, timeout: float | Deadline | None) -> Deadline:
        return timeout if isinstance(timeout, Deadline) else cls(timeout)


class Job:
    """Long loops call `checkpoint`, which is where a timeout takes effect."""

    def __init__(self, seed: Any = None, timeout: Any = None, progress: Progress = False, workers: Any = None) -> None:
        self.deadline = Deadline.of(timeout)
        self.seed = secrets.randbits(32) if seed is None else whole_number("seed", seed, 0)
        self.random = random.Random(self.seed)
        self.workers = (os.process_cpu_count() or 1) if workers is None else whole_number("workers", workers, 1)
        self._stage, self._process = "reading the equations", os.getpid()
        self._report = progress if callable(progress) else None
        self._display: Any = None
        if progress is True:
            self._display = tqdm(delay=1, leave=False, miniters=0, bar_format="[{elapsed}] {desc}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._display is not None:
            self._display.close()

    def checkpoint(self, stage: str | None = None) -> None:
        pools.stop_if_unwanted()
        self._stage = stage or self._stage
        # A forked copy leaves the reporting to its original.
        if stage and self._report and self._process == os.getpid():
            self._report(stage)
        if self._display is not None and self._process == os.getpid():
            self._display.set_description_str(self._stage, refresh=False)
            self._display.update(0)
        if time.monotonic() > self.deadline.end:
            raise TimeLimitReached(f"the time limit of {self.deadline.seconds:g} s ran out ({self._stage})")

    def each[Item](self, items: Iterable[Item]) -> Generator[Item]:
        """The items, with a checkpoint before each."""
        for item in items:
            self.checkpoint()
            yield item

    def map[A, B](self, function: Callable[[A], B], items: Iterable[A], work: Work = Work.PYTHON) -> Generator[B]:
        """As the built-in `map`, on all of the job's cores. They run ahead of the caller until it closes the
        generator, so `items` may be endless."""
        if work is Work.UNSTOPPABLE and forks.AVAILABLE:
            return (forks.isolated(function, item, self.checkpoint) for item in items)
        if work is Work.UNSTOPPABLE:
            return pools.in_processes(function, items, 1, self.checkpoint)
        if work is Work.KERNELS and self.workers > 1:
            return pools.in_threads(function, items, self.workers)
        if work is Work.TASKS and self.workers > 1 and not forks.can_share():
            return pools.in_processes(function, items, self.workers, self.checkpoint)
        shares = self.workers if work is Work.TASKS else min(self.workers, forks.MOST_BRIEF_SHARES)
        return forks.shared(function, items, shares, self.checkpoint)

    def call[T](self, function: Callable[..., T], *arguments: Any, long: bool, memory: int | None = None) -> T:
        """One call without checkpoints. If it may be `long`, the deadline still holds, and so does a limit on the
        bytes of `memory` that it may take."""
        self.checkpoint()
        if not long:
            return function(*arguments)
        call = functools.partial(function, *arguments)
        caller = functools.partial(forks.capped, memory) if memory else operator.call
        (outcome,) = self.map(caller, [call], Work.UNSTOPPABLE)
        return outcome
