"""Proves that a box holds exactly one solution of a square system, and that it is simple."""

from collections.abc import Sequence
from functools import cached_property

import flint

from algebra.certify.evaluation import Evaluator
from algebra.rings import Polynomial, Ring
from algebra.roots.isolation import box
from algebra.runtime.precision import Ball, precision

_JACOBIAN_BITS = 128


class Krawczyk:
    def __init__(self, ring: Ring, equations: Sequence[Polynomial]) -> None:
        size = self._size = len(equations)
        self.values = Evaluator(ring, equations)
        self._ring, self._equations, self._identity = ring, equations, flint.arb_mat(size, size, 1)

    @cached_property
    def _jacobian(self) -> Evaluator:
        return Evaluator(self._ring, [f.derivative(v) for f in self._equations for v in range(self._size)])

    def _linearised(self, region: Sequence[Ball]) -> tuple[flint.arb_mat, flint.arb_mat]:
        """J(region), and any approximate inverse of it."""
        matrix = flint.arb_mat if isinstance(region[0], flint.arb) else flint.acb_mat
        jacobian = matrix(self._size, self._size, self._jacobian(region))
        return jacobian, jacobian.solve(matrix(self._identity), nonstop=True, algorithm="approx").mid()

    def newton_step(self, point: Sequence[Ball]) -> list[Ball]:
        _, inverse = self._linearised(point)
        return (inverse * type(inverse)(self._size, 1, self.values(point))).entries()

    def enclose_near(self, point: Sequence[Ball], radius: flint.arb) -> list[Ball] | None:
        """As `enclose`, about the point to which Newton's method leads from this one."""
        for _ in range(flint.ctx.prec.bit_length()):
            point = [coordinate.mid() for coordinate in point]
            step = self.newton_step(point)
            point = [coordinate - change for coordinate, change in zip(point, step)]
            if all(change.contains(0) or abs(change) * abs(change) < radius * 2.0**-80 for change in step):
                break
        return self.enclose(point, radius)

    def enclose(self, point: Sequence[Ball], radius: flint.arb) -> list[Ball] | None:
        """A tight enclosure of the only solution within `radius` of the point, or None if unproved.

        With x the centre of the box X and Y any matrix, let K = x - Y F(x) + (I - Y J(X)) (X - x).
        If K lies in the interior of X, then F has exactly one zero in X, and K contains it.
        A real box proves a real solution.
        """
        centre = [coordinate.mid() for coordinate in point]
        offset = box(type(centre[0])(0), radius)
        values = self.values(centre)
        # Only F(x) needs all the digits, unless the Jacobian is badly conditioned.
        for bits in sorted({min(_JACOBIAN_BITS, flint.ctx.prec), flint.ctx.prec}):
            with precision(bits):
                jacobian, inverse = self._linearised([x + offset for x in centre])
                offsets, column = (type(inverse)(self._size, 1, entries) for entries in ([offset] * self._size, values))
                shifts = ((self._identity - inverse * jacobian) * offsets - inverse * column).entries()
            # Every comparison with a NaN ball is False, so a NaN proves nothing.
            if all(abs(shift.real) < radius and abs(shift.imag) < radius for shift in shifts):
                return [x + shift for x, shift in zip(centre, shifts)]
        return None
