"""Polynomials over the coefficient field, as supports and integer coefficients."""

import math
from collections.abc import Generator, Iterable
from functools import cached_property, partial

import flint
import numpy as np

from algebra.bases.f4 import F4, Support
from algebra.bases.monomials import Order
from algebra.modular.primes import learning_prime
from algebra.modular.residues import IntegerVector
from algebra.rings.monomials import Monomial
from algebra.rings.number_field import NumberField
from algebra.rings.polynomials import Polynomial
from algebra.rings.variables import Ring
from algebra.runtime.job import Job, Work

_SMALL_BEZOUT_NUMBER = 256


class Table:
    """Polynomials of a ring over a field, all multiplied by one integer to clear denominators."""

    def __init__(self, ring: Ring, polynomials: Iterable[Polynomial]) -> None:
        self.ring, self.polynomials = ring, list(polynomials)
        self.variables = len(ring.names) - 1
        self.field = field = ring.field
        supports = []
        coordinates: list[flint.fmpq] = []
        for polynomial in self.polynomials:
            terms: dict[Monomial, list[flint.fmpq]] = {}
            for (*monomial, power), coefficient in polynomial.terms():
                terms.setdefault(tuple(map(int, monomial)), [flint.fmpq()] * field.degree)[power] = coefficient
            supports.append(tuple(terms))
            coordinates += [part for element in terms.values() for part in element]
        self.supports: tuple[Support, ...] = tuple(supports)
        scale = math.lcm(*{int(part.denominator) for part in coordinates})
        self.coefficients = IntegerVector([(part * scale).numerator for part in coordinates], field.degree)

    @classmethod
    def of(cls, ring: Ring, polynomials: Iterable[Polynomial], field: NumberField) -> Table:
        """From a ring that still has its constants."""
        target = ring.over(field)
        return cls(target, map(target.taking(ring.names), polynomials))

    @cached_property
    def degrees(self) -> list[int]:
        return [max(map(sum, support), default=0) for support in self.supports]

    def full_run(self, job: Job, order: Order | None = None) -> F4:
        """F4 modulo a fresh random prime."""
        return self._run(order, job, self._image(job))

    def two_runs(self, job: Job, order: Order | None = None) -> Generator[F4]:
        """A run, and one to confirm it. For a large system the second is begun without waiting for the first."""
        large = math.prod(sorted(filter(None, self.degrees))[: self.variables]) > _SMALL_BEZOUT_NUMBER
        run, images = partial(self._run, order, job), [self._image(job) for _ in range(2)]
        yield from job.map(run, images, Work.KERNELS) if large else map(run, images)

    def _run(self, order: Order | None, job: Job, image: tuple[np.ndarray, int]) -> F4:
        return F4(self.supports, *image, order or Order.grevlex(self.variables), job)

    def _image(self, job: Job) -> tuple[np.ndarray, int]:
        """The coefficients modulo a random prime that divides none, and the prime."""
        while True:
            prime, root = learning_prime(self.field.minimal_polynomial, job)
            residues = self.coefficients.modulo(prime, root)
            if residues.all():
                return residues, prime
