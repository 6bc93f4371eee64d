"""Finds the dimension of a system and, if it is finite, its representation."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterator
from contextlib import ExitStack, closing

from algebra.bases.f4 import F4
from algebra.bases.staircase import dimension_of, standard_monomials
from algebra.bases.table import Table
from algebra.errors import CheckFailed, OverBudget, TooManySolutions, retried
from algebra.modular.primes import random_block
from algebra.quotient.memory import Memory
from algebra.quotient.multiplication import Multiplication, MultiplicationTrace
from algebra.quotient.plan import LARGEST_WEIGHT, Extension, Plan
from algebra.quotient.representation import LaneRepresentation, Representation
from algebra.rings import System
from algebra.runtime.job import Job

type _Found = tuple[Plan, Table, LaneRepresentation]

_PLANS_FOR_A_SHAPE = 4
_LARGEST_REMEMBERED = 1 << 20
# Measured: a Stewart platform with 15 decimals, or a Gröbner matrix of katsura 8, is about where paths become quicker.
QUICK_ENTRIES, _QUICK_ANSWER_BITS, _ALWAYS_QUICK = 100_000, 250_000, 12


def dimension(system: System, job: Job, memory: Memory) -> int:
    """Of a system over its field; -1 if it has no solution."""
    with closing(_Planner(system, job, memory)) as planner:
        return planner.dimension()


def represent(
    system: System, job: Job, memory: Memory, bound: int | None = None, if_quick: bool = False
) -> Representation | int:
    """The representation of a finite, non-empty set of solutions; otherwise its dimension.

    `bound` is a known limit on the number of isolated solutions. With `if_quick`, raises OverBudget as soon as
    the work is seen to take more than about a fifth of a second.
    """
    with closing(_Planner(system, job, memory, if_quick)) as planner:
        return planner.represent(bound)


def represent_finite(system: System, job: Job) -> Representation:
    """For a system that is known to have solutions, and finitely many."""

    def attempt() -> Representation:
        if isinstance(found := represent(system, job, Memory()), int):
            raise CheckFailed(f"the solutions have the dimension {found}")
        return found

    return retried(attempt)


class _Planner:
    """It keeps asking for runs and images of the latest table and plan, so it must be closed."""

    def __init__(self, system: System, job: Job, memory: Memory, if_quick: bool = False) -> None:
        self._system, self._job, self._if_quick = system, job, if_quick
        self._table = functools.cache(lambda extension: extension.apply(system))
        self._equations, self._nonzero = self._table(Extension()), Table(system.ring, system.nonzero)
        self._lessons = memory.about((self._equations.supports, self._nonzero.supports, self._equations.variables))
        self._running, self._replaying = ExitStack(), ExitStack()
        self._second_runs: dict[Table, Iterator[F4]] = {}
        self._images: Iterator[LaneRepresentation] = iter(())

    def close(self) -> None:
        self._replaying.close()
        self._running.close()

    def dimension(self) -> int:
        if self._known_contradiction():
            return -1
        extension = Extension(saturated=bool(self._nonzero.polynomials))
        table = self._table(extension)
        return self._confirmed_dimension(extension, table, self._first_run(table))

    def represent(self, bound: int | None) -> Representation | int:
        if self._known_contradiction():
            return -1
        found = self._recall() or self._learn()
        if isinstance(found, int):
            return found
        plan, table, probe = found
        if plan.distinct != bound and self._second_run(table).leading_monomials != plan.multiplication.leads:
            raise CheckFailed("two primes disagree on the Gröbner basis")
        input_bits = max(map(int.bit_length, table.coefficients.integers))
        images = itertools.chain([probe], self._images)
        representation = plan.lift(table, images, self._job, int(self._lessons.growth * input_bits))
        self._lessons.growth = 1.01 * representation.polynomial.bits / input_bits
        if plan.functional is not None and plan.multiplication.trace.size < _LARGEST_REMEMBERED:
            others = (other for other in self._lessons.plans if other is not plan)
            self._lessons.plans = (plan, *others)[:_PLANS_FOR_A_SHAPE]
        return representation

    @functools.cached_property
    def _quick_count(self) -> float:
        """The answer's length, and with it the time, grows as the input's length times the square of the count."""
        if not self._if_quick:
            return math.inf
        table = self._equations
        bits = max((c.height_bits() for f in table.polynomials for c in f.coeffs()), default=0) * table.field.degree
        return max(math.sqrt(_QUICK_ANSWER_BITS / (bits + 8)), _ALWAYS_QUICK)

    def _require_quick(self, run: F4, table: Table) -> None:
        try:
            if self._if_quick:
                standard_monomials(run.leading_monomials, table.variables, int(self._quick_count))
        except TooManySolutions:
            raise OverBudget(count=True) from None

    def _first_run(self, table: Table) -> F4:
        self.close()
        runs = table.runs(self._job, most_entries=QUICK_ENTRIES if self._if_quick else math.inf)
        self._second_runs = {table: self._running.enter_context(closing(runs))}
        return next(self._second_runs[table])

    def _second_run(self, table: Table) -> F4:
        return next(self._second_runs.pop(table) if table in self._second_runs else table.runs(self._job, count=1))

    def _first_image(self, plan: Plan, table: Table) -> LaneRepresentation:
        self._job.checkpoint(f"representing {plan.distinct} solutions")
        self._replaying.close()
        self._images = self._replaying.enter_context(closing(plan.images(table, self._job)))
        return next(self._images)

    def _known_contradiction(self) -> bool:
        """Whether a remembered trace derives the equation 1 = 0, modulo a block of primes."""
        if self._lessons.contradiction is None:
            return False
        extension, trace = self._lessons.contradiction
        block = random_block(self._system.field.minimal_polynomial, self._job)
        trace.replay(self._table(extension).coefficients.in_lanes(block), block, self._job)
        return block.alive.mean() > 0.5

    def _confirmed_dimension(self, extension: Extension, table: Table, run: F4) -> int:
        leads = run.leading_monomials
        dimension = dimension_of(leads, table.variables, self._job)
        if dimension < 0:
            self._lessons.contradiction = extension, run.trace(run.rewriting_rules(leads))
            confirmed = self._known_contradiction()
        else:
            confirmed = self._second_run(table).leading_monomials == leads
        if not confirmed:
            raise CheckFailed("two primes disagree on the dimension")
        return dimension

    def _recall(self) -> _Found | None:
        """A trace that replays bounds the number of solutions, so if that many check out, they are all."""
        for plan in self._lessons.plans:
            table = self._table(plan.extension)
            if plan.distinct > self._quick_count:
                continue
            lanes = self._first_image(plan, table)
            if lanes.ring.degree == plan.distinct and self._solves(lanes) and not self._has_parasites(lanes):
                return plan, table, lanes
        return None

    def _solves(self, lanes: LaneRepresentation) -> bool:
        values = lanes.evaluate(self._equations)
        alive = lanes.ring.block.alive
        return alive.mean() > 0.5 and not any(value[:, alive].any() for value in values)

    def _has_parasites(self, lanes: LaneRepresentation) -> bool:
        return bool(self._nonzero.polynomials) and any(map(lanes.ring.common_roots, lanes.evaluate(self._nonzero)))

    def _learn(self) -> _Found | int:
        """Try without removing the parasitic solutions first: it is cheaper, and often there are none."""
        extension = Extension()
        while True:
            may_saturate = bool(self._nonzero.polynomials) and not extension.saturated
            table = self._table(extension)
            run = self._first_run(table)
            dimension = dimension_of(run.leading_monomials, table.variables, self._job)
            if dimension < 0 or (dimension > 0 and not may_saturate):
                return self._confirmed_dimension(extension, table, run)
            if dimension == 0:
                self._require_quick(run, table)
                try:
                    plan, table, lanes = self._separate(extension, table, run)
                except TooManySolutions:
                    if not may_saturate:
                        raise
                else:
                    if not self._solves(lanes):
                        raise CheckFailed("the representation does not solve the equations")
                    if not (may_saturate and self._has_parasites(lanes)):
                        return plan, table, lanes
            extension = Extension(saturated=True)

    def _separate(self, extension: Extension, table: Table, run: F4) -> _Found:
        """A plan whose variable t separates the solutions: the last unknown, or else a linear form."""
        unknowns = extension.unknowns(self._system)
        original = extension, table, run
        for attempt in range(3):
            plan = Plan.for_simple_solutions(extension, run, unknowns, table.variables, self._job)
            size = plan.distinct
            lanes = self._checked_image(plan, table)
            if lanes.ring.common_roots(lanes.ring.derivative):
                break
            if lanes.ring.degree == size:
                return plan, table, lanes
            if attempt < 2:
                extension = dataclasses.replace(extension, form=self._random_form(size**attempt))
                table = self._table(extension)
                run = self._first_run(table)
                if dimension_of(run.leading_monomials, table.variables, self._job) != 0:
                    raise CheckFailed("two primes disagree on the dimension")
        return self._separate_multiple(*original, unknowns)

    def _separate_multiple(self, extension: Extension, table: Table, run: F4, unknowns: range) -> _Found:
        multiplication = MultiplicationTrace(run, table.variables, range(table.variables))
        block = random_block(self._system.field.minimal_polynomial, self._job)
        distinct = Multiplication(multiplication, table.coefficients.in_lanes(block), block, self._job).hermite_rank()
        form = {unknowns[-1]: 1}
        for attempt in range(math.ceil(math.log(LARGEST_WEIGHT, 4))):
            plan = Plan(extension, multiplication, unknowns, form, max(distinct, 1), None)
            lanes = self._checked_image(plan, table)
            if lanes.ring.degree == distinct:
                return plan, table, lanes
            form = dict(zip(unknowns, self._random_form(4**attempt)))
        raise CheckFailed("no linear form separates the solutions")

    def _checked_image(self, plan: Plan, table: Table) -> LaneRepresentation:
        lanes = self._first_image(plan, table)
        if lanes.ring.block.alive.mean() <= 0.5:
            raise CheckFailed("the trace does not fit other primes")
        return lanes

    def _random_form(self, spread: int) -> tuple[int, ...]:
        """Small weights keep the coefficients short, so they are tried first."""
        count = self._equations.variables
        weights = self._job.random.sample(range(1, min((4 * count + 4) * spread, LARGEST_WEIGHT)), count)
        return tuple(self._job.random.choice((-1, 1)) * weight for weight in weights)
