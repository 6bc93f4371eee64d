"""Solves a System: the choice of route, the steps in order, and what happens when a check fails."""

import contextlib
import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from algebra import errors, limits
from algebra.certify.enclosure import Encloser
from algebra.errors import InfinitelyManySolutions, InputTooLarge, LimitReached, NotNearEnough
from algebra.ideals.regular import regular_part
from algebra.quotient import planning
from algebra.quotient.memory import Memory
from algebra.quotient.representation import Representation
from algebra.results.evidence import Bound, Evidence, Proof, nearby_notes
from algebra.results.reading import Reader
from algebra.results.solutions import Solutions
from algebra.rings import NEARBY_BITS, NumberField, Polynomial, System, charts, field_of
from algebra.runtime.job import Job
from algebra.solving.stages import solve_in_stages
lazy from algebra.resultants import route
lazy from algebra.resultants.points import Undecided

_METHODS = "groebner", "sylvester", "dixon", "sympy"
_SECTIONS = 8
_NEAREST_BITS = 2000


class Solver:
    """Solves systems within one Job, by one `method`."""

    def __init__(self, job: Job, method: str = "groebner", memory: Memory | None = None) -> None:
        self.job, self.method, self.memory = job, errors.one_of("method", method, _METHODS), memory or Memory.shared

    @classmethod
    @contextlib.contextmanager
    def started(cls, method: str = "groebner", memory: Memory | None = None, **options: Any) -> Iterator[Solver]:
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
        if system.projective:
            system = charts.chart(system, charts.generic_weights(len(system.projective), self.job))
        return self._retried(functools.partial(planning.dimension, _distinct(system, system.field)[1], self.job))

    def solve(self, system: System, digits: int = 30, real_only: bool = False) -> Solutions:
        digits = errors.whole_number("digits", digits, 1)
        if digits > limits.OUTPUT_DIGITS:
            raise InputTooLarge("digits", f"the limit is {limits.OUTPUT_DIGITS}")
        system, bits = self.affine(system), NEARBY_BITS
        if self.method == "groebner":
            staged = solve_in_stages(system, digits, real_only, self.solve, self.job)
            if staged is not None:
                return staged
        while True:
            try:
                field = field_of(system.ring.constants, bits)
                return self._retried(functools.partial(self._attempt, system, field, digits, real_only))
            except NotNearEnough:
                if bits > max(_NEAREST_BITS, _bits_for(digits)):
                    raise LimitReached(
                        "the constants need a field too large to be exact, and no nearby problem has the same "
                        "solutions: the problem is singular, or depends on an identity between its constants"
                    ) from None
                bits = max(4 * bits, _bits_for(digits))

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

    def _represent(self, system: System, memory: Memory, bound: int | None) -> tuple[Representation | int, list[str]]:
        """The representation of finitely many solutions, or else their dimension; and a word on the route."""
        if self.method == "groebner":
            return planning.represent(system, self.job, memory, bound), []
        routes: dict[str, route.Finder] = {
            f"resultants ({self.method}) and back-substitution, without a Gröbner basis": functools.partial(
                route.by_resultants, self.method
            ),
            "the Gröbner-Sylvester hybrid: resultants alone were too large or inconclusive": route.by_hybrid,
        }
        for name, find in routes.items():
            with contextlib.suppress(Undecided):
                return route.represent(find, system, self.job), [f"Solved by {name}."]
        remark = "Solved by the Gröbner route, so this is no independent check: resultants need simple solutions."
        return planning.represent(system, self.job, Memory()), [remark]

    def _attempt(self, given: System, field: NumberField, digits: int, real_only: bool, memory: Memory) -> Solutions:
        system, exact = _distinct(given, field)
        # A nearby problem may have lost a term or a whole equation, so it cannot bound the true one's count.
        bounds = _bounds(given if field.replaced else exact)
        found, remarks = self._represent(exact, memory, min(bounds, default=None))
        is_square = len(system.equations) == len(system.unknowns) or bool(system.square)
        certified = is_square and not isinstance(found, int) and found.weights is None
        proof = Proof.KRAWCZYK if certified else Proof.NEARBY if field.replaced else Proof.SUBSTITUTION
        notes = (*system.notes, *remarks, *nearby_notes(field, proof))
        if isinstance(found, int):
            if found > 0:
                raise self._infinitely_many(system, found, digits, notes)
            return Solutions((), 0, 0, Evidence(self.job.seed, proof), digits, notes, system, None)
        if proof is Proof.NEARBY and field.nearby_bits < _bits_for(digits):
            raise NotNearEnough  # nothing will refine these solutions, so the nearby problem must have the digits
        encloser = Encloser(system, found, digits, self.job)
        listed, n_complex, degree = Reader(given, encloser, digits, self.job).read(real_only, found.degree)
        reached = bounds.get(found.degree) if certified and len(listed) == n_complex else None
        evidence = Evidence(self.job.seed, proof, reached)
        return Solutions(tuple(listed), n_complex, degree, evidence, digits, notes, system, found)

    def _infinitely_many(self, system: System, dimension: int, digits: int, notes: tuple[str, ...]) -> Exception:
        if system.square_roots and not any(self.sections(system, dimension)):
            return LimitReached(
                "with both signs of the square roots there are infinitely many solutions, but none was found "
                "on the principal branches; name the roots as unknowns to see them all"
            )
        regular = functools.partial(_regular_solutions, system, digits, self.job.seed, self.job.deadline.seconds)
        return InfinitelyManySolutions(dimension, notes=notes, find_regular=regular)


def _distinct(system: System, field: NumberField) -> tuple[System, System]:
    """The system without the equations that are zero or repeat another, and the same over the field."""
    system.require_numbers()
    exact, kept, images = system.over(field), [], []
    alike: dict[Any, list[Polynomial]] = {}
    for equation, image in zip(system.equations, exact.equations):
        if image:
            monic = image / image.leading_coefficient()
            others = alike.setdefault((len(monic), monic.monomial(0), monic.coefficient(len(monic) - 1)), [])
            if monic not in others:
                others.append(monic)
                kept.append(equation)
                images.append(monic)
    exact = dataclasses.replace(exact, equations=tuple(images), bound=system.bound)
    return dataclasses.replace(system, equations=tuple(kept)), exact


def _bounds(system: System) -> dict[int, Bound]:
    """The known limits on the number of isolated solutions of a square system."""
    count, equations = len(system.unknowns), [equation for equation in system.equations if equation]
    if len(equations) != count:
        return {}
    bezout = math.prod(int(max(sum(m[:count]) for m in equation.monoms())) for equation in equations)
    return ({system.bound: Bound.THEORY} if system.bound else {}) | {bezout: Bound.BEZOUT}


def _bits_for(digits: int) -> int:
    return math.ceil(digits * math.log2(10)) + 32


def _regular_solutions(system: System, digits: int, seed: int, timeout: float) -> Solutions:
    with Solver.started(seed=seed, timeout=timeout) as solver:
        return solver.solve(regular_part(system, solver.job), digits)
