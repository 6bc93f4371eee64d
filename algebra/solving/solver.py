"""Solves a System: its chart, its stages, and what happens when a check fails."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from algebra import errors, limits
from algebra.errors import InfinitelyManySolutions, InputTooLarge, LimitReached
from algebra.ideals.regular import regular_part
from algebra.quotient import planning
from algebra.quotient.census import Census
from algebra.quotient.memory import Memory
from algebra.results.solutions import Solutions
from algebra.rings import System, charts
from algebra.runtime.job import Job
from algebra.solving.attempt import Attempt, Distinct
from algebra.solving.stages import solve_in_stages

_METHODS = "auto", "groebner", "continuation", "sylvester", "dixon", "sympy"
_SECTIONS = 8


class Solver:
    """Solves systems within one Job, by one `method`."""

    def __init__(self, job: Job, method: str = "auto", memory: Memory | None = None) -> None:
        self.job, self.method, self.memory = job, errors.one_of("method", method, _METHODS), memory or Memory.shared

    @classmethod
    @contextlib.contextmanager
    def started(cls, method: str = "auto", memory: Memory | None = None, **options: Any) -> Iterator[Solver]:
        """With a Job of its own, from the keywords of a public call."""
        with Job(**options) as job:
            yield cls(job, method, memory)

    def affine(self, system: System) -> System:
        """For a projective system, a chart that misses no solution; if there are infinitely many, no component."""
        if not system.projective:
            return system
        for weights in charts.chart_weights(len(system.projective), self.job):
            missed = -1 if system.parameters else self.dimension(charts.missed_by(system, weights))
            if missed < 0:
                return charts.chart(system, weights)
            if missed > 0 or self.dimension(charts.chart(system, weights)) > 0:
                return charts.chart(system, charts.generic_weights(len(system.projective), self.job))
        raise LimitReached("every chart that was tried misses a solution")

    def dimension(self, system: System) -> int:
        """Of the solutions on the principal branches of any square roots."""
        if system.projective:
            system = charts.chart(system, charts.generic_weights(len(system.projective), self.job))
        kept, simplest = Distinct.of(system)
        if system.ring.has_exact_field:
            dimension = self._retried(functools.partial(planning.dimension, simplest, self.job))
        else:
            dimension = errors.retried(lambda: Census(kept.saturated(), self.job).confirmed_dimension())
        if dimension < 0 or not system.square_roots:
            return dimension
        if dimension > 0:
            self._require_principal_branch(system, dimension)
        return dimension or self.solve(system, 15).dimension

    def solve(self, system: System, digits: int = 30, real_only: bool = False) -> Solutions:
        digits, system = checked_digits(digits), self.affine(system)
        if self.method in ("auto", "groebner"):
            staged = solve_in_stages(system, digits, real_only, self.solve, self.job)
            if staged is not None:
                return staged
        outcome = self._retried(lambda memory: Attempt(system, digits, real_only, self.job, memory).by(self.method))
        if isinstance(outcome, Solutions):
            return outcome
        self._require_principal_branch(system, outcome)
        regular = functools.partial(_regular_solutions, system, digits, self.job.seed, self.job.deadline.seconds)
        raise InfinitelyManySolutions(outcome, notes=system.notes, find_regular=regular)

    def solve_near(
        self, system: System, starts: Any, are_all: bool, digits: int = 30, real_only: bool = False
    ) -> Solutions | None:
        """The simple solutions near these rows of complex values of the unknowns; None if the proofs fail.

        The system must be square, or have a `square`. The starts `are_all` if it is known to have no more solutions.
        """
        with contextlib.suppress(errors.CheckFailed):
            return Attempt(system, checked_digits(digits), real_only, self.job, self.memory).from_starts(
                starts, are_all
            )
        return None

    def sections(self, system: System, dimension: int, centre: Mapping = {}, size: float = 1.0) -> Iterator[Solutions]:
        """The solutions on a few random real subspaces that cut a set of this dimension to points.

        The subspaces pass within about `size` of `centre`, and every second one involves only the
        outputs that it names. The other outputs count as of size 1.
        """
        random = self.job.random
        for attempt in range(_SECTIONS):
            cuts = []
            for _ in range(dimension):
                names = centre if centre and attempt % 2 == 0 else system.outputs
                weights = {name: random.uniform(-1, 1) / (size if name in centre else 1) for name in names}
                offset = sum(weights[name] * value for name, value in centre.items())
                offset += random.uniform(-1, 1) * 2.0 ** (attempt - 4)
                scale = 1000 / max(map(abs, weights.values()))
                top, bottom = system.combination({name: round(weight * scale) for name, weight in weights.items()})
                cuts.append(1009 * top - round(1009 * offset * scale) * bottom)
            with contextlib.suppress(InfinitelyManySolutions):
                yield self.solve(system.with_equations(*cuts), digits=15)

    def _retried[Outcome](self, attempt: Callable[[Memory], Outcome]) -> Outcome:
        """After a failed check, what was remembered is not used."""
        memories = itertools.chain([self.memory], iter(Memory, None))
        return errors.retried(lambda: attempt(next(memories)))

    def _require_principal_branch(self, system: System, dimension: int) -> None:
        if system.square_roots and not any(self.sections(system, dimension)):
            raise LimitReached(
                "with both signs of the square roots there are infinitely many solutions, but none was found "
                "on the principal branches; name the roots as unknowns to see them all"
            )


def checked_digits(digits: Any) -> int:
    if errors.whole_number("digits", digits, 1) > limits.OUTPUT_DIGITS:
        raise InputTooLarge("digits", f"the limit is {limits.OUTPUT_DIGITS}")
    return int(digits)


def _regular_solutions(system: System, digits: int, seed: int, timeout: float) -> Solutions:
    with Solver.started(seed=seed, timeout=timeout) as solver:
        return solver.solve(regular_part(system, solver.job), digits)
