"""Loops with more equations than unknowns, which rounded numbers keep from closing."""

import math
from collections.abc import Callable, Mapping
from random import Random
from typing import NamedTuple

import algebra
from mechanisms.equations.formulation import Formulation

_COMBINATIONS = 3
_MOST_DEPENDENT = 2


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


def least_gap_of_a_motion(
    formulation: Formulation, centre: Mapping[str, float], size: float, solver: algebra.Solver
) -> tuple[int, float]:
    """For as many equations as freedoms, but no solution. Then they depend on one another, as an architecturally
    singular platform's do, and fewer of them leave a motion. Returns its dimension, and the least gap seen along it."""
    for dimension in range(1, min(formulation.groups[0].freedoms, _MOST_DEPENDENT + 1)):
        system, lengths = formulation.relaxed(size, Random(0), dimension)
        if solver.dimension(system) == dimension:
            sections = solver.sections(
                system, dimension, {n: x for n, x in centre.items() if n in system.outputs}, size
            )
            gaps = (widest_gap(solution, lengths) for section in sections for solution in section.real)
            return dimension, min(gaps, default=math.inf)
    return 0, math.inf


def nearly_closing(
    formulation: Formulation,
    size: float,
    tolerance: float,
    solve: Callable[[algebra.System], algebra.Solutions],
) -> Nearness:
    """One set of combinations may be nearly singular at a solution, so the best of a few is taken.

    Their seeds are fixed, so that the same question gets the same answer.
    """
    tries = []
    for seed in range(_COMBINATIONS):
        system, lengths = formulation.relaxed(size, Random(seed))
        solutions = solve(system)
        tries.append(Nearness.of(solutions, [widest_gap(solution, lengths) for solution in solutions.real], tolerance))
    return min(tries, key=lambda attempt: attempt.rank)
