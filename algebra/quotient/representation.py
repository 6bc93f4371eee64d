"""The rational univariate representation: each solution is g_i(t) / f'(t) at a root t of f."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import flint
import numpy as np

from algebra.bases.table import Table
from algebra.errors import CheckFailed
from algebra.modular.lanes import WIDTH
from algebra.modular.lifting import lift
from algebra.modular.primes import Block, random_block
from algebra.modular.residues import IntegerVector
from algebra.modular.univariate import QuotientRing, reciprocals, shortest_recurrence, with_power_sums
from algebra.rings import FieldPolynomial, MonomialValues, NumberField
from algebra.runtime.job import Job

# So many products of residues add up exactly.
_AT_ONCE = 64


@dataclass(frozen=True)
class LaneRepresentation:
    """Modulo a block of primes. The multiplicity at a root is weights(t) / f'(t)."""

    ring: QuotientRing
    numerators: list[np.ndarray]
    weights: np.ndarray

    @cached_property
    def point(self) -> list[np.ndarray]:
        scale = self.ring.inverse(self.ring.derivative)
        return [self.ring.multiply(numerator, scale) for numerator in self.numerators]

    def evaluate(self, table: Table) -> np.ndarray:
        """Each polynomial of the table, as a function on the solutions."""
        block = self.ring.block
        monomials = MonomialValues.of((m for support in table.supports for m in support), table.variables)
        coefficients = np.zeros((len(monomials.index), len(table.supports), WIDTH))
        places = [(monomials.index[m], k) for k, support in enumerate(table.supports) for m in support]
        coefficients[*np.reshape(places, (-1, 2)).astype(int).T] = table.coefficients.in_lanes(block)
        totals = np.zeros((len(table.supports), self.ring.degree, WIDTH))
        values = monomials.in_turn(self.point, self.ring.one, self.ring.multiply)
        for start, some in zip(itertools.count(0, _AT_ONCE), itertools.batched(values, _AT_ONCE)):
            totals = block.balanced(totals + np.einsum("mkw,mdw->kdw", coefficients[start : start + _AT_ONCE], some))
        return totals

    def ratio(self, table: Table) -> np.ndarray:
        numerator, denominator = self.evaluate(table)
        return self.ring.multiply(numerator, self.ring.inverse(denominator))


@dataclass(frozen=True)
class Representation:
    """`polynomial` is f: squarefree, with an integer leading coefficient. `weights` is None if all roots
    are simple. `degree` counts the solutions with multiplicity."""

    polynomial: FieldPolynomial
    numerators: tuple[FieldPolynomial, ...]
    weights: FieldPolynomial | None
    degree: int

    @classmethod
    def from_integers(cls, integers: Sequence[Any], field: NumberField, distinct: int, degree: int) -> Representation:
        """Those of f, of the numerators and, unless all solutions are distinct, of the weights."""
        ends = range(field.degree * (distinct + 1), len(integers) + 1, field.degree * distinct)
        f, *parts = (FieldPolynomial.from_integers(integers[a:b], field) for a, b in zip([0, *ends], ends))
        weights = parts.pop() if distinct < degree else None
        return cls(f, tuple(parts), weights, degree)

    @property
    def field(self) -> NumberField:
        return self.polynomial.field

    @cached_property
    def _integers(self) -> IntegerVector:
        size = self.polynomial.degree
        others = *self.numerators, self.weights or self.polynomial.derivative()
        integers = self.polynomial.integers(size + 1) + [c for other in others for c in other.integers(size)]
        return IntegerVector(integers, self.field.degree)

    def in_lanes(self, block: Block, job: Job) -> LaneRepresentation:
        residues = self._integers.in_lanes(block)
        residues = block.balanced(residues * reciprocals(residues[:1], block))
        size = self.polynomial.degree
        *numerators, weights = residues[size + 1 :].reshape(-1, size, WIDTH)
        return LaneRepresentation(QuotientRing(residues[: size + 1], block, job), numerators, weights)

    def count_zeros(self, table: Table, job: Job) -> list[int]:
        """At how many distinct solutions each polynomial vanishes, modulo random primes."""
        block = random_block(self.field.minimal_polynomial, job)
        lanes = self.in_lanes(block, job)
        counts = [lanes.ring.common_roots(value) for value in lanes.evaluate(table)]
        if block.all_dropped:
            raise CheckFailed("the representation has a repeated root")
        return counts

    def count_values(self, ratio: Table, job: Job) -> int:
        """How many distinct values a ratio takes on the solutions, modulo random primes."""
        block = random_block(self.field.minimal_polynomial, job)
        lanes = self.in_lanes(block, job)
        sums = lanes.ring.power_sums(lanes.ratio(ratio), lanes.weights, 2 * lanes.ring.degree)
        return len(shortest_recurrence(np.vstack([lanes.weights[:1], sums]), block)[0]) - 1

    def fingerprint(self, ratio: Table, block: Block, job: Job) -> np.ndarray:
        """The sum of a ratio over the solutions, with multiplicity, in each lane."""
        lanes = self.in_lanes(block, job)
        return block.balanced(lanes.ring.power_sums(lanes.ratio(ratio), lanes.weights, 1))[0]

    def eliminant(self, ratio: Table, job: Job) -> FieldPolynomial:
        """The product of T - value over the solutions, with multiplicity, times an integer.

        `ratio` holds the value's numerator and denominator.
        """

        def image(block: Block) -> np.ndarray:
            lanes = self.in_lanes(block, job)
            return with_power_sums(lanes.ring.power_sums(lanes.ratio(ratio), lanes.weights, self.degree), block)

        work = 2 * self.degree * self.polynomial.degree**2
        (lifted,) = lift(image, [self.degree + 1], self.field.minimal_polynomial, work, job)
        return FieldPolynomial.from_integers(lifted.numerators, self.field)

    def multiple_part(self, job: Job) -> Representation:
        """That of the multiple solutions alone, which is often far shorter. Over a number field, it has them all."""
        if self.weights is None or self.field.degree > 1:
            return self
        (f,), (weights,) = self.polynomial.parts, self.weights.parts
        simple = f.gcd(weights - f.derivative())
        integers = f // simple, simple, *(g.parts[0] for g in self.numerators)
        size = integers[0].degree()

        def image(block: Block) -> np.ndarray:
            """The partial fractions of g / f that have the multiple roots as their poles."""
            lanes = np.zeros((WIDTH, (len(integers) - 1) * size + 1))
            for lane, prime in enumerate(map(int, block.primes[0])):
                multiple, other, *numerators = (flint.nmod_poly(polynomial, prime) for polynomial in integers)
                common, inverse, _ = other.xgcd(multiple)
                if multiple.degree() < size or common != 1:
                    block.dropped |= 1 << lane
                    continue
                parts = [multiple, *(g * inverse % multiple for g in numerators)]
                listed = (part[k] for part in parts for k in reversed(range(size + (part is multiple))))
                lanes[lane] = [int(c / multiple[size]) for c in listed]
            return block.balanced(lanes.T)

        (lifted,) = lift(image, [(len(integers) - 1) * size + 1], self.field.minimal_polynomial, size**2, job)
        part = Representation.from_integers(lifted.numerators, self.field, size, size)
        # Exactly: g / f minus the partial fraction has no pole at a multiple root.
        (multiple,), whole = part.polynomial.parts, integers[0]
        gaps = (g * multiple[size] - a.parts[0] * simple * whole[size] for g, a in zip(integers[2:], part.numerators))
        if multiple * whole[size] != whole * multiple[size] or any(
            gap % (whole // whole.content()) != 0 for gap in gaps
        ):
            raise CheckFailed("the multiple solutions were lifted wrongly")
        return part

    def satisfies(self, equations: Table) -> bool:
        """Exact substitution: whether every root of f gives a solution."""
        field = self.field
        pairs = zip(equations.supports, equations.degrees)
        supports = [[(*monomial, degree - sum(monomial)) for monomial in support] for support, degree in pairs]
        monomials = MonomialValues.of((m for support in supports for m in support), equations.variables + 1)
        one = FieldPolynomial.from_integers([1] + [0] * (field.degree - 1), field)
        values = monomials.at([*self.numerators, self.polynomial.derivative()], one)
        norm, cofactor = self.polynomial.norm_and_cofactor()
        norm = norm // norm.content()
        integers = iter(equations.coefficients.integers)
        for support in supports:
            total = FieldPolynomial([flint.fmpz_poly()] * field.degree, field)
            for monomial in support:
                coefficient = FieldPolynomial.from_integers([next(integers) for _ in range(field.degree)], field)
                total += coefficient * values[monomials.index[monomial]]
            if any(part % norm != 0 for part in (total * cofactor).parts):
                return False
        return True
