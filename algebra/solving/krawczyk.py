"""Proves that a box holds exactly one solution of a square system, and that it is simple."""

from collections.abc import Sequence

import flint
import sympy

from algebra.runtime.precision import Ball
from algebra.solving.evaluation import Evaluator
from algebra.solving.roots import box
from algebra.system import Polynomial


class Krawczyk:
    def __init__(self, equations: Sequence[Polynomial], constants: Sequence[sympy.Expr]) -> None:
        size = self._size = len(equations)
        self.values = Evaluator(equations, size, constants)
        self._jacobian = Evaluator([f.derivative(v) for f in equations for v in range(size)], size, constants)
        self._identity = flint.arb_mat(size, size, 1)

    def _linearised(self, centre: Sequence[Ball], region: Sequence[Ball]) -> tuple[flint.arb_mat, ...]:
        """F(centre), J(region), and any approximate inverse of the latter."""
        matrix = flint.arb_mat if isinstance(centre[0], flint.arb) else flint.acb_mat
        jacobian = matrix(self._size, self._size, self._jacobian(region))
        inverse = jacobian.solve(matrix(self._identity), nonstop=True, algorithm="approx").mid()
        return matrix(self._size, 1, self.values(centre)), jacobian, inverse

    def newton_step(self, point: Sequence[Ball]) -> list[Ball]:
        values, _, inverse = self._linearised(point, point)
        return (inverse * values).entries()

    def enclose(self, point: Sequence[Ball], radius: flint.arb) -> list[Ball] | None:
        """A tight enclosure of the only solution within `radius` of the point, or None if unproved.

        With x the centre of the box X and Y any matrix, let K = x - Y F(x) + (I - Y J(X)) (X - x).
        If K lies in the interior of X, then F has exactly one zero in X, and K contains it.
        A real box proves a real solution.
        """
        centre = [coordinate.mid() for coordinate in point]
        offset = box(type(centre[0])(0), radius)
        values, jacobian, inverse = self._linearised(centre, [x + offset for x in centre])
        offsets = type(values)(self._size, 1, [offset] * self._size)
        shifts = ((self._identity - inverse * jacobian) * offsets - inverse * values).entries()
        # Every comparison with a NaN ball is False, so a NaN proves nothing.
        if all(abs(shift.real) < radius and abs(shift.imag) < radius for shift in shifts):
            return [x + shift for x, shift in zip(centre, shifts)]
        return None
