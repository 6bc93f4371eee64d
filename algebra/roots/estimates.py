"""A first estimate of the solution at a root, for Krawczyk's test to prove or reject."""

import operator

from algebra.quotient.representation import Representation
from algebra.roots.isolation import Root
from algebra.roots.newton import sharpened
from algebra.roots.remainders import MOST_BITS, Remainders
from algebra.runtime.job import Job
from algebra.runtime.precision import Ball, magnitude, precision

# Below this degree python-flint's own evaluation is as fast.
SMALLEST_DEGREE = 200
_SPARE_BITS = 40
_NEARLY_REAL = 2.0**-12


class Estimates:
    """For a real field and simple roots. `bits` is the precision that isolating them took."""

    def __init__(self, representation: Representation, bits: int, job: Job) -> None:
        self._job = job
        f, self._count = representation.polynomial, 2 + len(representation.numerators)
        with precision(bits):
            self._remainders = Remainders(
                [p.balls() for p in (f, f.derivative(), *representation.numerators)], bits, job
            )

    def point(self, root: Root, accuracy: int) -> list[Ball] | None:
        """To `accuracy` bits, absolutely and relative to its largest coordinate. None where that is in doubt."""
        x, wanted = root.estimate, accuracy + _SPARE_BITS
        if wanted > MOST_BITS or x.is_zero() or (root.mirrored and abs(x.imag) < abs(x) * _NEARLY_REAL):
            return None
        scale = root.slope_bits + min(magnitude(x.abs_upper()), 0)

        def step(x: Ball, bits: int) -> Ball:
            return operator.truediv(*self._remainders.at(x, bits, scale - bits, 2))

        with precision(wanted + _SPARE_BITS):
            if root.estimate_bits < accuracy + _SPARE_BITS // 2:
                x = sharpened(x, root.estimate_bits, wanted, step, self._job)
            if not x.is_finite() or x.is_zero():
                return None
            _, slope, *numerators = self._remainders.at(x, wanted, scale - wanted, self._count)
            point = [(numerator / slope).mid() for numerator in numerators]
            return point if any(abs(coordinate) > 2.0 ** -(_SPARE_BITS // 2) for coordinate in point) else None
