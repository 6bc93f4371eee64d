"""Evaluates a system's polynomials at balls, with the true values of its constants."""

from collections.abc import Sequence

import flint

from algebra.rings import MonomialValues, Polynomial, Ring, ball
from algebra.runtime.precision import Ball


class Evaluator:
    """The values are one product: the row of the point's monomials times a matrix of coefficients."""

    def __init__(self, ring: Ring, polynomials: Sequence[Polynomial]) -> None:
        unknowns, self._constants = len(ring.unknowns), ring.constants
        self._columns = len(polynomials)
        terms = [(tuple(map(int, m)), column, c) for column, p in enumerate(polynomials) for m, c in p.terms()]
        self._monomials = MonomialValues.of((term[0][:unknowns] for term in terms), unknowns)
        self._factors = MonomialValues.of((term[0][unknowns:] for term in terms), len(ring.constants))
        rows, factors = self._monomials.index, self._factors.index
        self._terms = [(rows[m[:unknowns]], column, factors[m[unknowns:]], c) for m, column, c in terms]
        self._matrices: dict[tuple[int, bool], flint.arb_mat | flint.acb_mat] = {}

    def _matrix(self, real: bool) -> flint.arb_mat | flint.acb_mat:
        key = flint.ctx.prec, real
        if key not in self._matrices:
            constants = [ball(constant).real if real else ball(constant) for constant in self._constants]
            factors = self._factors.at(constants, flint.arb(1))
            matrix = (flint.arb_mat if real else flint.acb_mat)(len(self._monomials.index), self._columns)
            for row, column, factor, coefficient in self._terms:
                matrix[row, column] += factors[factor] * coefficient
            self._matrices[key] = matrix
        return self._matrices[key]

    def __call__(self, point: Sequence[Ball]) -> list[Ball]:
        """At the current precision. A point of arbs is allowed only if the constants are real."""
        matrix = self._matrix(isinstance(point[0], flint.arb))
        row = type(matrix)(1, matrix.nrows(), self._monomials.at(point, type(point[0])(1)))
        return (row * matrix).entries()
