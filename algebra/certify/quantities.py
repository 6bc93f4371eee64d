"""The rational functions that a solution reports, and exact questions about their values."""

from collections.abc import Sequence

import flint

from algebra.bases.table import Table
from algebra.certify.evaluation import Evaluator
from algebra.quotient.representation import Representation
from algebra.rings import FieldPolynomial, Ratio, System, field_of
from algebra.roots.isolation import Roots
from algebra.runtime.job import Job
from algebra.runtime.precision import Ball

_LONG_GCD_BITS = 20_000_000


class Quantities:
    """The unknowns, then the other outputs, then the squares of the unknowns that are square roots."""

    def __init__(self, system: System, representation: Representation, job: Job) -> None:
        self._system, self._representation, self._job = system, representation, job
        count, one = len(system.unknowns), system.ring.constant(1)
        self.ratios = list(system.unknowns_as_outputs().values())
        self.outputs = {name: _place(ratio, self.ratios) for name, ratio in system.outputs.items()}
        roots = ((system.ring.position[root], system.ring[root]) for root in system.square_roots)
        self.squares = {place: _place(Ratio(root**2, one), self.ratios) for place, root in roots}
        polynomials = [one]
        self._fractions = [[_place(part, polynomials) for part in ratio] for ratio in self.ratios[count:]]
        self._nonzero = [_place(polynomial, polynomials) for polynomial in system.nonzero]
        self._evaluate = Evaluator(system.ring, polynomials) if len(polynomials) > 1 else None
        self._zeros: dict[int, int] = {}
        self._roots: dict[int, Roots] = {}

    def at(self, point: list[Ball]) -> list[Ball] | None:
        """None unless the balls show that no `nonzero` polynomial vanishes."""
        if self._evaluate is None:
            return point + [type(point[0])(1)] * len(self._fractions)
        values = self._evaluate(point)
        if any(values[place].contains(0) for place in self._nonzero):
            return None
        return point + [values[top] / values[bottom] if bottom else values[top] for top, bottom in self._fractions]

    def zeros(self, quantities: Sequence[int]) -> list[int]:
        """At how many solutions each quantity is exactly zero."""
        new = [quantity for quantity in quantities if quantity not in self._zeros]
        if new:
            table = Table.of(self._system.ring, [self.ratios[q].numerator for q in new], self._representation.field)
            self._zeros.update(zip(new, self._representation.count_zeros(table, self._job)))
        return [self._zeros[quantity] for quantity in quantities]

    def is_real(self, quantity: int, value: Ball) -> bool | None:
        """Finds the value among the roots of its integer polynomial. None if its ball is too wide."""
        if value.imag.is_zero() or not value.imag.contains(0):
            return value.imag.is_zero()
        if quantity not in self._roots:
            table = Table.of(self._system.ring, self.ratios[quantity], self._representation.field)
            eliminant = self._representation.eliminant(table, self._job)
            long = eliminant.bits * eliminant.degree * eliminant.field.degree**2 > _LONG_GCD_BITS
            squarefree = self._job.call(_squarefree_norm, eliminant, long=long)
            self._roots[quantity] = Roots(FieldPolynomial([squarefree], field_of(())), self._job)
        images = value, value.conjugate()
        kinds = {not root.mirrored for root in self._roots[quantity].all if any(map(root.region.overlaps, images))}
        return kinds.pop() if len(kinds) == 1 else None


def _squarefree_norm(polynomial: FieldPolynomial) -> flint.fmpz_poly:
    norm, _ = polynomial.norm_and_cofactor()
    return norm // norm.gcd(norm.derivative())


def _place(item: object, items: list) -> int:
    if item not in items:
        items.append(item)
    return items.index(item)
