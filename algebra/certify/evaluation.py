"""Evaluates a system's polynomials at balls, with the true values of its constants."""

from collections.abc import Sequence

import flint

from algebra.rings import Coefficients, MonomialValues, Polynomial, Ring
from algebra.runtime.precision import Ball


class Evaluator:
    """The values are one product: the row of the point's monomials times a matrix of coefficients."""

    def __init__(self, ring: Ring, polynomials: Sequence[Polynomial]) -> None:
        self._coefficients = Coefficients(ring, polynomials)
        monomials = (monomial for support in self._coefficients.supports for monomial in support)
        self._monomials = MonomialValues.of(monomials, len(ring.unknowns))
        self._matrices: dict[tuple[int, bool], flint.arb_mat | flint.acb_mat] = {}

    def _matrix(self, real: bool) -> flint.arb_mat | flint.acb_mat:
        key = flint.ctx.prec, real
        if key not in self._matrices:
            rows, polynomials = self._monomials.index, self._coefficients.balls(real)
            matrix = (flint.arb_mat if real else flint.acb_mat)(len(rows), len(polynomials))
            for column, terms in enumerate(polynomials):
                for monomial, coefficient in terms.items():
                    matrix[rows[monomial], column] = coefficient
            self._matrices[key] = matrix
        return self._matrices[key]

    def __call__(self, point: Sequence[Ball]) -> list[Ball]:
        """At the current precision. A point of arbs is allowed only if the constants are real."""
        matrix = self._matrix(isinstance(point[0], flint.arb))
        row = type(matrix)(1, matrix.nrows(), self._monomials.at(point, type(point[0])(1)))
        return (row * matrix).entries()
