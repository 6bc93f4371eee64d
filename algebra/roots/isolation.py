"""Isolates and refines the roots of a squarefree polynomial in python-flint's ball arithmetic.

A disc of radius n |f(z) / f'(z)| about any z holds a root of f, of degree n. So n disjoint discs hold one
each, and if f is real, a disc centred on the real axis holds a real root.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import flint

from algebra.errors import NeedsPrecision
from algebra.roots.approximation import approximate_roots
from algebra.roots.disjointness import meeting_boxes
from algebra.roots.newton import converged, sharpened
from algebra.runtime.job import Job
from algebra.runtime.precision import Ball, magnitude, precision

_CLEARLY_NOT_REAL = 2.0**-30


class Approximable(Protocol):
    """A polynomial whose coefficients can be had as `balls` at any precision."""

    @property
    def degree(self) -> int: ...

    @property
    def is_real(self) -> bool: ...

    def balls(self) -> flint.arb_poly | flint.acb_poly: ...

    def derivative(self) -> Approximable: ...


@dataclass
class Root:
    """`region` holds this root and no other; `ball` is the best enclosure so far, an arb if it is real.

    The conjugate of a `mirrored` root is a root too, and is not listed. `estimate` should be good to
    `estimate_bits` bits, and the derivative there is about 2^slope_bits.
    """

    region: flint.acb
    ball: Ball
    mirrored: bool
    estimate: Ball
    estimate_bits: int
    slope_bits: float


class _Disc(NamedTuple):
    centre: Ball
    radius: flint.arb
    step: Ball
    slope: Ball


class BallPolynomial:
    """Rounds the coefficients once for each precision."""

    def __init__(self, exact: Approximable) -> None:
        self._exact = exact
        self._rounded: dict[tuple[int, bool], flint.arb_poly | flint.acb_poly] = {}

    def __call__(self, x: Ball) -> Ball:
        key = flint.ctx.prec, isinstance(x, flint.arb)
        if key not in self._rounded:
            self._rounded[key] = self._exact.balls() if key[1] else flint.acb_poly(self._exact.balls())
        return self._rounded[key](x)


def box(centre: Ball, radius: flint.arb) -> Ball:
    error = flint.arb(0, radius)
    return centre + (error if isinstance(centre, flint.arb) else flint.acb(error, error))


class Roots:
    """All roots of a squarefree polynomial. `bits` is the precision that isolating them took."""

    def __init__(self, polynomial: Approximable, job: Job, bits: int = 192) -> None:
        self._job = job
        self._degree = polynomial.degree
        self._real = polynomial.is_real
        self._polynomial = BallPolynomial(polynomial)
        self.derivative = BallPolynomial(polynomial.derivative())
        self.bits = max(bits, 64 * (self._degree // 32 + 2))
        while True:
            job.checkpoint(f"isolating {self._degree} roots at {self.bits} bits")
            try:
                with precision(self.bits):
                    guesses = approximate_roots(flint.acb_poly(polynomial.balls()), self._degree, job)
                    try:
                        self.all = self._isolate(guesses, 1)
                    except NeedsPrecision:
                        self.all = self._isolate(guesses, 4)
                return
            except NeedsPrecision:
                self.bits *= 2

    def _isolate(self, guesses: list[flint.acb], steps: int) -> list[Root]:
        if self._real and steps == 1:
            guesses = [guess for guess in guesses if not guess.imag < -abs(guess) * _CLEARLY_NOT_REAL]
        roots = [root for root in self._job.map(lambda guess: self._root(guess, steps), guesses) if root]
        regions = [root.region for root in roots] + [root.region.conjugate() for root in roots if root.mirrored]
        if len(regions) != self._degree or meeting_boxes([[region] for region in regions]):
            raise NeedsPrecision
        return roots

    def _root(self, guess: flint.acb, steps: int) -> Root | None:
        """None for the mirror image of a listed root."""
        centre, radius, step, slope = self._newton(guess, steps)
        if self._real and abs(centre.imag) <= radius:
            centre, radius, step, slope = self._newton(centre.real, 1)
        elif self._real and centre.imag < 0:
            return None
        mirrored, ball = self._real and isinstance(centre, flint.acb), box(centre, radius)
        better = centre - step
        bits = max(min(2 * ball.rel_accuracy_bits(), better.rel_accuracy_bits(), self.bits), 8)
        with precision(bits + 32):
            estimate = (+better).mid()
        # The margin lets later, smaller discs be seen to lie inside.
        return Root(box(flint.acb(centre), 4 * radius), ball, mirrored, estimate, bits, magnitude(slope.abs_upper()))

    def _newton(self, x: Ball, steps: int) -> _Disc:
        """A disc with a root in it, after at most `steps` evaluations."""
        x, step, slope = converged(x, self._polynomial, self.derivative, steps, self._job)
        if not step.is_finite():
            raise NeedsPrecision
        return _Disc(x, (step.abs_upper() * self._degree).upper(), step, slope)

    def estimate(self, root: Root, bits: int) -> Ball:
        """A point that should be good to `bits` bits."""
        f, derivative = self._polynomial, self.derivative
        return sharpened(root.estimate, root.estimate_bits, bits, lambda x, _: f(x) / derivative(x), self._job)

    def refine(self, root: Root) -> Ball:
        """The root, as accurately as the current precision allows."""
        if root.ball.is_exact():
            return root.ball
        centre, radius, *_ = self._newton(root.ball.mid(), flint.ctx.prec.bit_length() + 4)
        if radius < root.ball.rad() and root.region.contains(box(flint.acb(centre), radius)):
            root.ball = box(centre, radius)
        return root.ball
