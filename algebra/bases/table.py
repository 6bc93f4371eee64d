"""Polynomials over the coefficient field, as supports and integer coefficients."""

import math
from collections.abc import Generator, Iterable
from functools import cached_property

import flint
import numpy as np

from algebra.bases.f4 import F4, Support
from algebra.bases.monomials import Order
from algebra.modular.primes import learning_prime
from algebra.modular.residues import IntegerVector
from algebra.rings import Monomial, NumberField, Polynomial, Ring
from algebra.runtime.job import Job, Work

_SMALL_BEZOUT_NUMBER = 256


def is_large(supports: Iterable[Support], variables: int) -> bool:
    """Whether a run of F4 may be worth a thread."""
    degrees = (max(map(sum, support), default=0) for support in supports)
    return math.prod(sorted(filter(None, degrees))[:variables]) > _SMALL_BEZOUT_NUMBER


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

    def runs(
        self, job: Job, order: Order | None = None, count: int = 2, most_entries: float = math.inf
    ) -> Generator[F4]:
        """F4 modulo fresh random primes: a run, and one to confirm it. For a large system they begin at once."""
        images = [self._image(job) for _ in range(count)]

        def run(image: tuple[np.ndarray, int]) -> F4:
            return F4(self.supports, *image, order or Order.grevlex(self.variables), job, most_entries)

        yield from (
            job.map(run, images, Work.KERNELS)
            if is_large(self.supports, self.variables) and count > 1
            else map(run, images)
        )

    def _image(self, job: Job) -> tuple[np.ndarray, int]:
        """The coefficients modulo a random prime that divides none, and the prime."""
        while True:
            prime, root = learning_prime(self.field.minimal_polynomial, job)
            residues = self.coefficients.modulo(prime, root)
            if residues.all():
                return residues, prime
