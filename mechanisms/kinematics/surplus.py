"""Loops with more equations than unknowns, which rounded numbers keep from closing."""

import math
from collections.abc import Callable, Mapping
from random import Random
from typing import NamedTuple

import algebra
from mechanisms.equations.formulation import Formulation

_COMBINATIONS = 3


class Nearness(NamedTuple):
    """`kept` are the real solutions within the tolerance, each with its miss. `least` is the least miss of all."""

    solutions: algebra.Solutions
    kept: list[tuple[algebra.Solution, float]]
    least: float

    @classmethod
    def of(cls, solutions: algebra.Solutions, misses: list[float], tolerance: float) -> Nearness:
        kept = [(solution, miss) for solution, miss in zip(solutions.real, misses) if miss <= tolerance]
        return cls(solutions, kept, min(misses, default=math.inf))

    @property
    def rank(self) -> tuple[int, float]:
        """The best of several tries keeps most, and comes nearest."""
        return -len(self.kept), self.least


def widest_gap(solution: algebra.Solution, lengths: Mapping[str, float]) -> float:
    return max(float(abs(solution[name])) * factor for name, factor in lengths.items())


def nearly_closing(
    formulation: Formulation,
    size: float,
    tolerance: float,
    solve: Callable[[algebra.System], algebra.Solutions],
    miss: Callable[[algebra.Solution, Mapping[str, float]], float] = widest_gap,
) -> Nearness:
    """One set of combinations may be nearly singular at a solution, so the best of a few is taken.

    Their seeds are fixed, so that the same question gets the same answer.
    """
    tries = []
    for seed in range(_COMBINATIONS):
        system, lengths = formulation.relaxed(size, Random(seed))
        solutions = solve(system)
        tries.append(Nearness.of(solutions, [miss(solution, lengths) for solution in solutions.real], tolerance))
    return min(tries, key=lambda attempt: attempt.rank)
