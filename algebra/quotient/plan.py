"""A recipe for the representation of a finite system modulo any block of primes."""

import functools
from collections.abc import Generator, Iterator
from dataclasses import dataclass

import numpy as np
import sympy

from algebra.bases.f4 import F4
from algebra.bases.table import Table
from algebra.modular.images import images_of
from algebra.modular.lanes import ALL_LANES, WIDTH
from algebra.modular.lifting import lift_images
from algebra.modular.primes import Block
from algebra.modular.univariate import QuotientRing, shortest_recurrence
from algebra.quotient.multiplication import Multiplication, MultiplicationTrace
from algebra.quotient.representation import LaneRepresentation, Representation
from algebra.rings import Role, System
from algebra.runtime.job import Job

LARGEST_WEIGHT = 1 << 21
_FORM = sympy.Dummy("form")


@dataclass(frozen=True)
class Extension:
    """Variables added to a system: first an inverse for each `nonzero` polynomial, if it is `saturated`,
    and last the value of the linear `form` in the unknowns, if there is one."""

    saturated: bool = False
    form: tuple[int, ...] = ()

    def unknowns(self, system: System) -> range:
        """Where the system's own unknowns stand afterwards."""
        first = len(system.nonzero) if self.saturated else 0
        return range(first, first + len(system.unknowns))

    def apply(self, system: System) -> Table:
        """To a system over its field."""
        extended = system.saturated() if self.saturated else system
        if self.form:
            extended = extended.with_role([_FORM], Role.UNKNOWN)
            value = sum(weight * extended.ring[x] for weight, x in zip(self.form, system.unknowns))
            extended = extended.with_equations(extended.ring[_FORM] - value)
        return Table(extended.ring, extended.equations)


@dataclass(frozen=True)
class Plan:
    """The representation follows from the values of one functional on t^k and on x_i t^k.

    A random functional does if all solutions are simple. Otherwise it is the trace, whose sequence
    sees each distinct solution once, weighted by its multiplicity.
    """

    extension: Extension
    multiplication: MultiplicationTrace
    unknowns: range
    form: dict[int, int]
    distinct: int
    functional: np.ndarray | None

    @classmethod
    def for_simple_solutions(cls, extension: Extension, run: F4, unknowns: range, variables: int, job: Job) -> Plan:
        """With the last variable as t."""
        multiplication = MultiplicationTrace(run, variables, [variables - 1])
        functional = np.array([job.random.randrange(1, LARGEST_WEIGHT) for _ in range(multiplication.size)])
        return cls(extension, multiplication, unknowns, {variables - 1: 1}, multiplication.size, functional)

    @property
    def work(self) -> int:
        """Multiply-adds for each prime, roughly."""
        krylov = self.distinct * self.multiplication.entries // 2
        return self.multiplication.trace.work + krylov + 3 * len(self.unknowns) * self.distinct**2

    def image(self, table: Table, block: Block, job: Job) -> LaneRepresentation:
        """Its f has a lower degree than `distinct` if t does not separate the solutions."""
        multiplication = Multiplication(self.multiplication, table.coefficients.in_lanes(block), block, job)
        if self.functional is None:
            functional, mixtures = multiplication.trace_functional(), []
        else:
            functional, mixtures = self.functional[:, None].repeat(WIDTH, axis=1), [*self.multiplication.mixtures]
        wanted = [0, *self.multiplication.variables[self.unknowns].tolist()]
        # One sequence determines f after 2 D terms, and k random ones after D + D / k.
        more = self.distinct // len(mixtures) + 2 if mixtures else self.distinct
        values = multiplication.krylov(functional, self.form, wanted + mixtures, self.distinct + more)
        first, *others = values[: len(wanted)]
        monic, _ = shortest_recurrence(values[len(wanted) :] if mixtures else first, block)
        if len(monic) == 1:
            block.dropped = ALL_LANES
            monic = np.ones((2, WIDTH))
        quotient = QuotientRing(monic, block, job)
        weights, numerators = quotient.numerator(first), [quotient.numerator(other) for other in others]
        scale = quotient.multiply(quotient.derivative, quotient.inverse(weights))
        numerators = [quotient.multiply(numerator, scale) for numerator in numerators]
        return LaneRepresentation(quotient, numerators, weights if self.functional is None else quotient.derivative)

    def images(self, table: Table, job: Job) -> Generator[LaneRepresentation]:
        return images_of(functools.partial(self.image, table, job=job), table.field.minimal_polynomial, self.work, job)

    def lift(self, table: Table, images: Iterator[LaneRepresentation], job: Job, expected_bits: int) -> Representation:
        size, field = self.distinct, table.field
        multiple = size < self.multiplication.size
        length = (len(self.unknowns) + multiple + 1) * size + 1

        def stacked(lanes: LaneRepresentation) -> tuple[Block, np.ndarray]:
            if lanes.ring.degree != size:
                lanes.ring.block.dropped = ALL_LANES
                return lanes.ring.block, np.zeros((length, WIDTH))
            return lanes.ring.block, np.vstack([lanes.ring.monic, *lanes.numerators, *[lanes.weights] * multiple])

        (lifted,) = lift_images(map(stacked, images), [length], field.degree, self.work, job, expected_bits)
        return Representation.from_integers(lifted.numerators, field, size, self.multiplication.size)
