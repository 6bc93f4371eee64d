"""Evaluates a system's polynomials at balls, with the true values of its constants."""

from collections.abc import Sequence

import flint

from algebra.rings.constants import ball
from algebra.rings.monomials import MonomialValues
from algebra.rings.polynomials import Polynomial
from algebra.rings.variables import Ring
from algebra.runtime.precision import Ball


class Evaluator:
    """The values are one product: the row of the point's monomials times a matrix of coefficients."""

    def __init__(self, ring: Ring, polynomials: Sequence[Polynomial]) -> None:
        unknowns, self._constants = len(ring.unknowns), ring.constants
        self._columns = len(polynomials)
        terms = [
            (tuple(map(int, monomial)), column, coefficient)
            for column, polynomial in enumerate(polynomials)
            for monomial, coefficient in polynomial.terms()
        ]
        self._monomials = MonomialValues.of((term[0][:unknowns] for term in terms), unknowns)
        self._factors = MonomialValues.of((term[0][unknowns:] for term in terms), len(ring.constants))
        self._terms = [
            (
                self._monomials.index[monomial[:unknowns]],
                column,
                self._factors.index[monomial[unknowns:]],
                coefficient,
            )
            for monomial, column, coefficient in terms
        ]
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
