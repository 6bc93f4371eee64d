"""Keeps a symbolic job within the stated limits of size, memory and time."""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any

import flint

from algebra import limits
from algebra.errors import LimitReached, TimeLimitReached
from algebra.runtime.job import Job

SECONDS = 60
POSSIBLE_TERMS = 10**10
MEMORY_BYTES = 2 << 30
ADVICE = "Give numbers to more symbols, place the frames so that more coordinates are 0, or keep another unknown."
_QUICK_TERMS = 200_000
_QUICK_WORK = 5_000_000


class TooLarge(LimitReached):
    """A symbolic result is past a stated limit."""

    def __str__(self) -> str:
        return f"{self.args[0]}. {ADVICE}"


@contextlib.contextmanager
def symbolic_job(options: dict[str, Any]) -> Iterator[Job]:
    """A Job that has a time limit even if the caller sets none."""
    options = options | ({"timeout": SECONDS} if options.get("timeout") is None else {})
    try:
        with Job(**options) as job:
            yield job
    except TimeLimitReached as late:
        raise TimeLimitReached(f"{late}. {ADVICE} A longer timeout may also do.") from None


def bounded[T](function: Callable[..., T], arguments: tuple, terms: int, job: Job, long: bool = False) -> T:
    """Call a function whose result has at most so many `terms`, within the limits of time and memory."""
    if terms > POSSIBLE_TERMS:
        raise TooLarge(f"the next step may have more than the limit of {POSSIBLE_TERMS:,} terms")
    if terms <= _QUICK_TERMS and terms * _weight(arguments) <= _QUICK_WORK and not long:
        return job.call(function, *arguments, long=False)
    try:
        return job.call(function, *arguments, long=True, memory=MEMORY_BYTES)
    except TimeLimitReached, TooLarge:
        raise
    except LimitReached, MemoryError:
        raise TooLarge(f"a step needs more than the limit of {MEMORY_BYTES >> 30} GB") from None


def _weight(arguments: tuple[Any, ...]) -> int:
    """A term costs the more, the higher the operands' degrees are and the longer their coefficients."""
    operands = [argument for argument in arguments if isinstance(argument, flint.fmpq_mpoly) and argument != 0]
    words = max((c.height_bits() for operand in operands for c in operand.coeffs()), default=0) // 64 + 1
    return words * math.prod(int(operand.total_degree()) + 1 for operand in operands)


def checked(polynomial: Any) -> Any:
    if len(polynomial) > limits.TERMS:
        raise TooLarge(f"a polynomial has {len(polynomial)} terms, and the limit is {limits.TERMS}")
    return polynomial
