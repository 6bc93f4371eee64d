"""Questions about FLINT's multivariate polynomials, whose variables are numbered."""

import math
from collections.abc import Sequence
from typing import Any

import flint
import sympy

from algebra.rings.constants import sympy_rational
from algebra.rings.monomials import Monomial

type Polynomial = flint.fmpq_mpoly


def degree(polynomial: Any, variable: int) -> int:
    return int(polynomial.degrees()[variable])


def variables_of(polynomial: Any) -> set[int]:
    return {v for v, power in enumerate(polynomial.degrees()) if power > 0}


def coefficients(polynomial: Any, variable: int) -> list[Any]:
    """From the highest power of the variable down."""
    generator, found = polynomial.context().gen(variable), []
    while polynomial != 0:
        found.append(polynomial.subs({variable: 0}))
        polynomial = (polynomial - found[-1]) / generator
    return found[::-1]


def collected(polynomial: Any, variables: Sequence[int]) -> dict[Monomial, Any]:
    """The nonzero coefficient of each monomial in these variables."""
    terms: dict[Monomial, Any] = {(): polynomial} if polynomial != 0 else {}
    for variable in variables:
        parts = ((monomial, coefficients(whole, variable)[::-1]) for monomial, whole in terms.items())
        terms = {(*monomial, k): part for monomial, row in parts for k, part in enumerate(row) if part != 0}
    return terms


def primitive(polynomial: Polynomial) -> Polynomial:
    """With coprime integer coefficients, the first of them positive."""
    if polynomial == 0:
        return polynomial
    monic = polynomial / polynomial.leading_coefficient()
    return monic * math.lcm(*{int(c.denominator) for c in monic.coeffs()})


def as_expression(polynomial: Polynomial, symbols: Sequence[sympy.Expr]) -> sympy.Expr:
    terms = ((sympy_rational(c), *(s ** int(e) for s, e in zip(symbols, m) if e)) for m, c in polynomial.terms())
    return sympy.Add(*(sympy.Mul(*factors) for factors in terms))


def determinant(matrix: Sequence[Sequence[Polynomial]]) -> Polynomial:
    """Bareiss's fraction-free elimination, with the shortest pivot at each step."""
    rows = [list(row) for row in matrix]
    sign, previous = 1, rows[0][0] ** 0
    while len(rows) > 1:
        candidates = [i for i, row in enumerate(rows) if row[0] != 0]
        if not candidates:
            return rows[0][0]
        index = min(candidates, key=lambda i: len(rows[i][0]))
        pivot, *rest = rows.pop(index)
        rows = [[(pivot * entry - row[0] * above) / previous for entry, above in zip(row[1:], rest)] for row in rows]
        sign, previous = sign * (-1) ** index, pivot
    return sign * rows[0][0]
