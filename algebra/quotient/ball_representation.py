"""The univariate representation with balls for coefficients, computed again whenever more digits are asked of it."""

from dataclasses import dataclass
from typing import Any

import flint
import numpy as np

from algebra.errors import NeedsPrecision
from algebra.quotient.census import Census
from algebra.runtime.job import Job
from algebra.runtime.precision import magnitude

_WEIGHT_BITS = 30


class BallRepresentation:
    """At a root t of `polynomial`, the multiplicity is weights(t) / f'(t), and an unknown is its numerator over
    weights(t). `weights` is None if it is f'. The census's last `unknowns` are represented."""

    def __init__(self, census: Census, unknowns: int, job: Job) -> None:
        self._census, self._job, self._recipe = census, job, census.quotient.multiplication
        self.system = census.system
        self.degree, self.is_real, self._distinct = census.degree, census.system.ring.is_real, census.distinct
        # The constant term keeps the roots away from zero, where balls have no digits.
        self._form = [
            flint.fmpq(job.random.getrandbits(_WEIGHT_BITS) + 1, 1 << _WEIGHT_BITS) for _ in range(unknowns + 1)
        ]
        self._polynomials: list[Any] = []
        self._good_bits, self._lost_bits = 0, 128 + 48 * self._distinct
        self.polynomial = _Part(self, 0, self._distinct)
        weights, *self.numerators = (_Part(self, place, self._distinct - 1) for place in range(1, unknowns + 2))
        self.weights = weights if self._distinct < self.degree else None

    def at_precision(self) -> list[Any]:
        """f, the weights and the numerators, good to the current precision against their largest coefficients."""
        while self._good_bits < (wanted := flint.ctx.prec):
            start = 3 * wanted // 2 + self._lost_bits
            self._polynomials, bits = self._census.in_balls(self._recipe.trace, self._from_rules, start)
            coefficients = [c for polynomial in self._polynomials for c in polynomial.coeffs()]
            size, error = max(abs(c.mid()).mid() for c in coefficients), max(c.rad() for c in coefficients)
            self._good_bits = int(min(magnitude(size) - magnitude(error), bits))
            self._lost_bits = bits - self._good_bits
        return self._polynomials

    def _from_rules(self, rules: np.ndarray) -> list[Any]:
        """By the traces of t^k and of x t^k, whose shortest recurrence is f."""
        matrix, polynomial = (flint.arb_mat, flint.arb_poly) if self.is_real else (flint.acb_mat, flint.acb_poly)
        recipe, count, (offset, *weights) = self._recipe, self._distinct, self._form
        forms = recipe.normal_forms(rules)
        products = [matrix(forms[rows].tolist()) for rows in recipe.products.values()]
        by_t = sum(
            (m * w for m, w in zip(products[-len(weights) :], weights)), matrix(recipe.size, recipe.size, offset)
        )
        watched = matrix(forms[[0, *recipe.variables[-len(weights) :]]].tolist())
        functional, traces = self._trace_functional(products), []
        for _ in self._job.each(range(2 * count)):
            traces.append((watched * functional).entries())
            functional = by_t * functional
        sequences = list(zip(*traces))
        hankel = matrix([list(sequences[0][k : k + count]) for k in range(count)])
        tail = hankel.solve(matrix(count, 1, sequences[0][count:]), nonstop=True).entries()
        if not all(c.is_finite() for c in tail):
            raise NeedsPrecision
        f = polynomial([*(-c for c in tail), 1])
        return [f, *((f * polynomial(list(sequence[:count][::-1]))).right_shift(count) for sequence in sequences)]

    def _trace_functional(self, products: list[Any]) -> Any:
        """As `Multiplication.trace_functional`."""
        matrix, size = type(products[0]), self._recipe.size
        partial = [matrix(size, 1, [int(k == monomial) for k in range(size)]) for monomial in range(size)]
        for child, parent, variable in self._job.each(reversed(self._recipe.tree())):
            partial[parent] += products[variable] * partial[child]
        return partial[0]


@dataclass(frozen=True)
class _Part:
    whole: BallRepresentation
    place: int
    degree: int
    is_derivative: bool = False

    @property
    def is_real(self) -> bool:
        return self.whole.is_real

    def balls(self) -> flint.arb_poly | flint.acb_poly:
        polynomial = self.whole.at_precision()[self.place]
        return polynomial.derivative() if self.is_derivative else polynomial

    def derivative(self) -> _Part:
        return _Part(self.whole, self.place, self.degree - 1, is_derivative=True)
