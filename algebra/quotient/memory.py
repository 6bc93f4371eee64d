"""What earlier solves taught about systems of the same shape. Everything is checked before it is used."""

import functools
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, ClassVar

from algebra.bases.trace import Trace
from algebra.quotient.plan import Extension, Plan

_SHAPES = 32


@dataclass
class Lessons:
    """The `plans` that worked, a trace that led to 1 = 0, and how many times longer the answer was than the input.

    `member` is a system of this shape whose solutions paths can start from.
    """

    plans: tuple[Plan, ...] = ()
    contradiction: tuple[Extension, Trace] | None = None
    growth: float = 0.0
    member: Any = None


class Memory:
    """It changes how long a solve takes, and never its answer. A solve that is given none uses `Memory.shared`."""

    shared: ClassVar[Memory]

    def __init__(self) -> None:
        self.about: Callable[[Hashable], Lessons] = functools.lru_cache(_SHAPES)(lambda _: Lessons())


Memory.shared = Memory()
