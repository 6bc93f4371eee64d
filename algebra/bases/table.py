"""Polynomials over the coefficient field, as supports and integer coefficients."""

import math
from collections.abc import Generator, Sequence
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
from algebra.rings.system import ring
from algebra.runtime.job import Job

_SMALL_BEZOUT_NUMBER = 256


def over_field(polynomials: Sequence[Polynomial], variables: int, field: NumberField) -> list[Polynomial]:
    """Replace the constants, which follow the first `variables` variables, by one last variable: theta."""
    target = ring(variables + 1)
    *generators, theta = target.gens()

    def in_theta(element: flint.fmpq_poly) -> Polynomial:
        return sum((c * theta**k for k, c in enumerate(element.coeffs())), target.constant(0))

    images = [*generators, *map(in_theta, field.elements)]
    minimal = in_theta(field.minimal_polynomial)
    return [polynomial.compose(*images, ctx=target) % minimal for polynomial in polynomials]


class Table:
    """Polynomials whose last variable is theta, all multiplied by one integer to clear denominators."""

    def __init__(self, polynomials: Sequence[Polynomial], variables: int, field: NumberField) -> None:
        self.polynomials = list(polynomials)
        self.variables = variables
        self.field = field
        supports = []
        coordinates: list[flint.fmpq] = []
        for polynomial in polynomials:
            terms: dict[Monomial, list[flint.fmpq]] = {}
            for (*monomial, power), coefficient in polynomial.terms():
                terms.setdefault(tuple(map(int, monomial)), [flint.fmpq()] * field.degree)[power] = coefficient
            supports.append(tuple(terms))
            coordinates += [part for element in terms.values() for part in element]
        self.supports: tuple[Support, ...] = tuple(supports)
        scale = math.lcm(*{int(part.denominator) for part in coordinates})
        self.coefficients = IntegerVector([(part * scale).numerator for part in coordinates], field.degree)

    @cached_property
    def degrees(self) -> list[int]:
        return [max(map(sum, support), default=0) for support in self.supports]

    def full_run(self, job: Job, order: Order | None = None) -> F4:
        """F4 modulo a fresh random prime."""
        return self._run(order, job, self._image(job))

    def two_runs(self, job: Job, order: Order | None = None) -> Generator[F4]:
        """A run, and one to confirm it. For a large system the second starts at once, on another core."""
        large = math.prod(sorted(filter(None, self.degrees))[: self.variables]) > _SMALL_BEZOUT_NUMBER
        run, images = partial(self._run, order, job), [self._image(job) for _ in range(2)]
        yield from (job.in_threads if large else map)(run, images)

    def _run(self, order: Order | None, job: Job, image: tuple[np.ndarray, int]) -> F4:
        return F4(self.supports, *image, order or Order.grevlex(self.variables), job)

    def _image(self, job: Job) -> tuple[np.ndarray, int]:
        """The coefficients modulo a random prime that divides none, and the prime."""
        while True:
            prime, root = learning_prime(self.field.minimal_polynomial, job)
            residues = self.coefficients.modulo(prime, root)
            if residues.all():
                return residues, prime
