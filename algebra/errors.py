"""The ways in which a computation ends without a finite list of solutions, or starts again."""

from collections.abc import Callable, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any

_ATTEMPTS = 4


class InputError(ValueError):
    """Bad input. The message names the place and the cause."""

    def __init__(self, place: str, cause: str) -> None:
        super().__init__(place, cause)
        self.place = place
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


class LimitReached(Exception):
    """The work was stopped or refused, so nothing is known about the solutions."""


class TimeLimitReached(LimitReached, TimeoutError):
    """The time given by `timeout` ran out."""


class TooManySolutions(LimitReached):
    """There are finitely many solutions, but more than the stated limit."""


class InputTooLarge(InputError, LimitReached):
    """The input is past a stated limit, and was refused before the work began."""


class InfinitelyManySolutions(Exception):
    """The solutions form a set whose complex `dimension` is positive."""

    def __init__(self, dimension: int, message: str = "", notes: tuple = (), find_regular: Any = None) -> None:
        super().__init__(dimension, message, notes, find_regular)
        self.dimension, self.notes, self._find_regular = dimension, notes, find_regular
        plain = f"There are infinitely many solutions: they form a set of complex dimension {dimension}."
        self.message = message or plain

    def __str__(self) -> str:
        return " ".join((self.message, *self.notes))

    def report(self) -> str:
        """As the command prints it."""
        return str(self)

    def as_json(self) -> dict[str, Any]:
        counts = dict.fromkeys(("degree", "n_complex", "n_real"))
        notes = [self.message, *self.notes]
        return {"format": 1, "dimension": self.dimension, **counts, "notes": notes, "solutions": []}

    @cached_property
    def regular(self) -> Any:
        """The isolated solutions at which the Jacobian has full rank. Computed on first use."""
        return self._find_regular() if self._find_regular else None


class CheckFailed(Exception):
    """An intermediate answer failed a check. The caller starts again with other primes."""


class NeedsPrecision(Exception):
    """Balls were too wide to decide something. The caller starts again with more bits."""


class OverBudget(Exception):
    """A route would take longer than it was allowed. The caller tries another.

    `count` is the census of the solutions if one was taken, or else whether it would be quick.
    """

    def __init__(self, count: Any = False) -> None:
        super().__init__()
        self.count = count


def retried[Outcome](attempt: Callable[[], Outcome]) -> Outcome:
    """Run `attempt` until no check fails."""
    for _ in range(_ATTEMPTS):
        try:
            return attempt()
        except CheckFailed as failure:
            reason = str(failure)
    raise LimitReached(f"no answer passed its checks in {_ATTEMPTS} attempts: {reason}")


def whole_number(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(name, f"expected a whole number of at least {least}, found {value!r}")
    return int(value)


def one_of(name: str, value: Any, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(name, f"choose from {', '.join(choices)}; found {value!r:.40}")
    return value
