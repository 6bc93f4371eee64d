"""One call's seed, deadline, threads, progress display and route of elimination."""

import math
import os
import random
import secrets
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral, Real
from typing import Any, Self, TypeVar

from algebra.errors import CheckFailed, InputError, LimitReached, TimeLimitReached

Progress = bool | Callable[[str], None]
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_ATTEMPTS = 4


def whole_number(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(name, f"expected a whole number of at least {least}, found {value!r}")
    return int(value)


def retried(attempt: Callable[[bool], Outcome]) -> Outcome:
    """Run `attempt` until no check fails. It is told whether it may use remembered traces."""
    for number in range(_ATTEMPTS):
        try:
            return attempt(number == 0)
        except CheckFailed as failure:
            reason = str(failure)
    raise LimitReached(f"no answer passed its checks in {_ATTEMPTS} attempts: {reason}")


def _all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
        self.workers = _all_cores() if workers is None else whole_number("workers", workers, 1)
        self.timeout: float | None = timeout
        self._deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        self._stage = "reading the equations"
        self._report = progress if callable(progress) else None
        self._display: Any = None
        if progress is True:
            from tqdm import tqdm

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
        if stage is not None:
            self._stage = stage
            if self._report:
                self._report(stage)
        if self._display is not None:
            self._display.set_description_str(self._stage, refresh=False)
            self._display.update(0)
        if time.monotonic() > self._deadline:
            raise TimeLimitReached(f"the time limit of {self.timeout:g} s ran out ({self._stage})")

    def map(self, function: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        """Spread compiled kernels over threads. `function` must reach a checkpoint regularly."""
        if self.workers == 1 or len(items) == 1:
            return [function(item) for item in items]
        with ThreadPoolExecutor(self.workers) as pool:
            try:
                return list(pool.map(function, items))
            except KeyboardInterrupt:
                # Only this thread gets the signal; the others stop at their next checkpoint.
                self.timeout, self._deadline = 0, -math.inf
                raise
