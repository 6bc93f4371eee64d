"""From simple solutions modulo one prime to the exact representation, by Newton's method on p-adic digits.

This is the lifting of Giusti, Lecerf and Salvy. All solutions are corrected at once, as polynomials in t modulo f.
"""

import functools
import math
from collections.abc import Sequence

import flint
from flint import fmpz_poly as Element

from algebra import limits
from algebra.bases.table import Table
from algebra.errors import CheckFailed, LimitReached
from algebra.modular.lifting import MARGIN_BITS, common_denominator
from algebra.quotient.representation import Representation
from algebra.resultants.points import Point
from algebra.rings import MonomialValues
from algebra.runtime.job import Job

_PROBES = 3


def _modulo(a: Element, modulus: flint.fmpz) -> Element:
    return Element([c % modulus for c in a.coeffs()])


def _reversed(a: Element, length: int) -> Element:
    return Element([a[k] for k in reversed(range(length))])


class _Quotient:
    """Polynomials modulo a monic f and a power of the prime."""

    def __init__(self, f: Element, prime: int, digits: int, job: Job) -> None:
        self.modulus = flint.fmpz(prime) ** digits
        self.f, self._prime, self._digits, self._job = _modulo(f, self.modulus), prime, digits, job
        self._size = size = f.degree()
        backwards, series, length = _reversed(self.f, size + 1), Element([1]), 1
        while length < size:
            length *= 2
            correction = 2 - _modulo(backwards.mul_low(series, length), self.modulus)
            series = _modulo(series.mul_low(correction, length), self.modulus)
        self._series = series

    def reduced(self, a: Element) -> Element:
        """For a degree below 2 deg f, by Barrett's division."""
        self._job.checkpoint()
        a = _modulo(a, self.modulus)
        if (length := a.degree() + 1 - self._size) <= 0:
            return a
        quotient = _modulo(_reversed(a, a.degree() + 1).mul_low(self._series, length), self.modulus)
        return _modulo(a.truncate(self._size) - _reversed(quotient, length).mul_low(self.f, self._size), self.modulus)

    def times(self, a: Element, b: Element) -> Element:
        return self.reduced(a * b)

    def inverse(self, a: Element) -> Element:
        if self._digits > 1:
            rough = self._coarser.inverse(self._coarser.reduced(a))
            return self.times(rough, 2 - self.times(a, rough))
        common, inverse, _ = flint.nmod_poly(a, self._prime).xgcd(flint.nmod_poly(self.f, self._prime))
        if common != 1:
            raise CheckFailed("a pivot of Newton's method vanishes modulo the prime")
        return Element([int(c) for c in inverse.coeffs()])

    @functools.cached_property
    def _coarser(self) -> _Quotient:
        return _Quotient(self.f, self._prime, (self._digits + 1) // 2, self._job)

    def solved(self, rows: list[list[Element]]) -> list[Element]:
        """Gaussian elimination on an augmented matrix whose leading minors are units."""
        if not rows:
            return []
        scale = self.inverse(self.reduced(rows[0][0]))
        top = [self.times(scale, self.reduced(entry)) for entry in rows[0][1:]]
        heads = [self.reduced(row[0]) for row in rows[1:]]
        later = self.solved([[a - head * b for a, b in zip(row[1:], top)] for head, row in zip(heads, rows[1:])])
        return [self.reduced(top[-1] - sum(a * b for a, b in zip(top, later))), *later]

    def evaluated(self, table: Table, point: Sequence[Element], theta: flint.fmpz) -> list[Element]:
        monomials = MonomialValues((m for support in table.supports for m in support), table.variables)
        values = monomials.at([self.reduced(x) for x in point], Element([1]), self.times)
        degree, integers = table.field.degree, table.coefficients.integers
        scalars = (Element(integers[k : k + degree])(theta) % self.modulus for k in range(0, len(integers), degree))
        terms = ((values[monomials.index[m]] * next(scalars) for m in support) for support in table.supports)
        return [self.reduced(sum(some, Element())) for some in terms]


class Lifting:
    """The solutions for one root `theta` of the field's polynomial: x_i = point[i](t) at the roots t of f."""

    def __init__(self, equations: Table, points: Sequence[Point], form: Sequence[int], theta: int, job: Job) -> None:
        self._form, self._job, self._count = form, job, equations.variables
        self._prime, self._digits, self.theta = int(points[0].field.prime()), 1, flint.fmpz(theta)
        self._minimal = equations.field.minimal_polynomial
        # One table gives the equations and their derivatives a common scale.
        derivatives = [p.derivative(v) for p in equations.polynomials for v in range(self._count)]
        scale = math.lcm(*(int(c.denominator) for p in equations.polynomials for c in p.coeffs()))
        self._equations = Table(equations.ring, [p * scale for p in equations.polynomials])
        self._jacobian = Table(equations.ring, [p * scale for p in derivatives])
        size = sum(point.count for point in points)
        sums = [[0] * (2 * size) for _ in range(self._count + 1)]
        for point in points:
            t, power = sum(weight * point.values[v] for v, weight in enumerate(form)), point.field.one()
            for k in job.each(range(2 * size)):
                for v in range(-1, self._count if k < size else 0):
                    sums[v][k] += int((power * point.values.get(v, 1)).trace())
                power *= t
        self.f = Element([int(c) for c in flint.fmpz_mod_poly_ctx(self._prime).minpoly(sums[-1]).coeffs()])
        self.separates = self.f.degree() == size
        if self.separates:
            self._ring = ring = _Quotient(self.f, self._prime, 1, job)
            scale = ring.inverse(self.f.derivative())
            numerators = ((self.f * Element(series[:size][::-1])).right_shift(size) for series in sums[:-1])
            self.point = [ring.times(numerator, scale) for numerator in numerators]

    @property
    def modulus(self) -> flint.fmpz:
        return self._ring.modulus

    def double(self) -> None:
        """Twice the digits. The correction is a multiple of the old modulus, so it needs only the old precision."""
        rough, old, count = self._ring, self.modulus, self._count
        self._digits *= 2
        fine = _Quotient(self.f, self._prime, self._digits, self._job)
        if self._minimal.degree() > 1:
            slope = pow(self._minimal.derivative()(self.theta), -1, old)
            self.theta = (self.theta - self._minimal(self.theta) * slope) % fine.modulus
        errors = [error // old for error in fine.evaluated(self._equations, self.point, self.theta)]
        slopes = rough.evaluated(self._jacobian, self.point, self.theta)
        rows = [[*slopes[k * count : (k + 1) * count], error] for k, error in enumerate(errors)]
        # Random combinations make the system square, and its leading minors units.
        mixtures = [[self._job.random.randrange(self._prime) for _ in rows] for _ in range(count)]
        steps = rough.solved([[sum(w * e for w, e in zip(ws, column)) for column in zip(*rows)] for ws in mixtures])
        # The step moves the form's value away from t, so t is moved after it.
        value = sum(weight * (x - old * step) for weight, x, step in zip(self._form, self.point, steps))
        drift = fine.reduced(value - Element([0, 1])) // old
        moves = (step + rough.times(x.derivative(), drift) for x, step in zip(self.point, steps))
        self.point = [_modulo(x - old * move, fine.modulus) for x, move in zip(self.point, moves)]
        self.f = _modulo(self.f - old * rough.times(self.f.derivative(), drift), fine.modulus)
        self._ring = _Quotient(self.f, self._prime, self._digits, self._job)

    def residues(self) -> list[flint.fmpz]:
        """The coefficients of f and of each x_i f', highest first."""
        size, slope = self.f.degree(), self.f.derivative()
        numerators = [self._ring.times(x, slope) for x in self.point]
        return [*self.f.coeffs()[::-1], *(numerator[k] for numerator in numerators for k in reversed(range(size)))]


def exact_representation(liftings: Sequence[Lifting], equations: Table, job: Job) -> Representation:
    """`liftings` has one entry for each root of the field's polynomial."""
    field, size = equations.field, liftings[0].f.degree()
    while (integers := _reconstructed(liftings, job)) is None:
        bits = liftings[0].modulus.bit_length()
        if bits > limits.PRECISION_BITS:
            raise LimitReached("the exact answer is too large to hold in memory")
        job.checkpoint(f"lifting: {2 * bits} bits")
        for lifting in liftings:
            lifting.double()
    return Representation.from_integers(integers, field, size, size)


def _reconstructed(liftings: Sequence[Lifting], job: Job) -> list[flint.fmpz] | None:
    """The coordinates in 1, theta, ... over one denominator, if the digits suffice."""
    modulus, weights = liftings[0].modulus, []
    for lifting in liftings:
        lagrange = math.prod((Element([-x.theta, 1]) for x in liftings if x is not lifting), start=Element([1]))
        weights.append(_modulo(lagrange * pow(lagrange(lifting.theta), -1, modulus), modulus).coeffs())
    residues = flint.fmpz_mat([lifting.residues() for lifting in liftings])
    values = [value % modulus for value in (residues.transpose() * flint.fmpz_mat(weights)).entries()]
    probes = [sum(job.random.randrange(1 << 20) * value for value in values) % modulus for _ in range(_PROBES)]
    denominator = common_denominator(probes, modulus, job)
    # A probe's denominator can lack a small factor, which the numbers that stay large then supply.
    while denominator is not None and denominator < modulus:
        integers = [(value * denominator + modulus // 2) % modulus - modulus // 2 for value in values]
        large = [value for value in integers if value.bit_length() + MARGIN_BITS > modulus.bit_length()]
        if not large:
            return integers
        factor = common_denominator([value % modulus for value in large[:_PROBES]], modulus, job)
        denominator = denominator * factor if factor and factor > 1 else None
    return None
