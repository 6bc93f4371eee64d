"""Evaluates a system's polynomials at balls, with the true values of its constants."""

import operator
from collections.abc import Sequence
from typing import Any

import flint

from algebra.rings import Coefficients, MonomialValues, Polynomial, Ring
from algebra.runtime.precision import Ball

_SPARSE = 12


class Evaluator:
    """The values are one product: the row of the point's monomials times a matrix of coefficients. If that matrix is
    nearly empty, they are summed term by term."""

    def __init__(self, ring: Ring, polynomials: Sequence[Polynomial]) -> None:
        self._coefficients = Coefficients(ring, polynomials)
        monomials = (monomial for support in self._coefficients.supports for monomial in support)
        self._monomials = MonomialValues.of(monomials, len(ring.unknowns))
        supports = self._coefficients.supports
        self._is_sparse = _SPARSE * sum(map(len, supports)) < len(supports) * len(self._monomials.index)
        self._matrices: dict[tuple[int, bool], Any] = {}

    def _matrix(self, real: bool) -> Any:
        key = flint.ctx.prec, real
        if key not in self._matrices:
            rows, polynomials = self._monomials.index, self._coefficients.balls(real)
            columns = [([*map(rows.__getitem__, terms)], [*terms.values()]) for terms in polynomials]
            self._matrices[key] = columns if self._is_sparse else _dense(columns, len(rows), real)
        return self._matrices[key]

    def __call__(self, point: Sequence[Ball]) -> list[Ball]:
        """At the current precision. A point of arbs is allowed only if the constants are real."""
        matrix = self._matrix(isinstance(point[0], flint.arb))
        values = self._monomials.at(point, one := type(point[0])(1))
        if self._is_sparse:
            zero = 0 * one
            return [sum(map(operator.mul, map(values.__getitem__, rows), numbers), zero) for rows, numbers in matrix]
        return (type(matrix)(1, len(values), values) * matrix).entries()


def _dense(columns: Sequence[tuple[list[int], list[Ball]]], height: int, real: bool) -> flint.arb_mat | flint.acb_mat:
    matrix = (flint.arb_mat if real else flint.acb_mat)(height, len(columns))
    for column, (rows, numbers) in enumerate(columns):
        for row, number in zip(rows, numbers):
            matrix[row, column] = number
    return matrix
