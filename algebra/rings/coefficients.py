"""Polynomials as sums of monomials in their variables, with coefficients that are made of the constants."""

from collections.abc import Iterable, Sequence
from typing import Any

import flint

from algebra.rings.constants import ball
from algebra.rings.monomials import Monomial, MonomialValues
from algebra.rings.polynomials import Polynomial
from algebra.rings.variables import Ring


class Coefficients:
    """`supports` has each polynomial's monomials. A coefficient may be zero by an identity between constants."""

    def __init__(self, ring: Ring, polynomials: Iterable[Polynomial]) -> None:
        self._constants = ring.constants
        self.variables = count = len(ring.names) - len(ring.constants)
        self._terms: list[dict[Monomial, list[tuple[Monomial, flint.fmpq]]]] = []
        for polynomial in polynomials:
            self._terms.append({})
            for exponents, number in zip(polynomial.monoms(), polynomial.coeffs()):
                monomial = tuple(map(int, exponents))
                self._terms[-1].setdefault(monomial[:count], []).append((monomial[count:], number))
        self.supports = [tuple(terms) for terms in self._terms]
        factors = (factor for terms in self._terms for parts in terms.values() for factor, _ in parts)
        self._factors = MonomialValues.of(factors, len(ring.constants))

    def at(self, constants: Sequence[Any], one: Any) -> list[dict[Monomial, Any]]:
        """With these values for the constants, in any arithmetic that takes rationals."""
        factors = dict(zip(self._factors.index, self._factors.at(constants, one)))
        return [
            {monomial: sum(factors[factor] * number for factor, number in parts) for monomial, parts in terms.items()}
            for terms in self._terms
        ]

    def balls(self, real: bool) -> list[dict[Monomial, Any]]:
        """At the current precision: arbs if the constants are `real`, or else acbs."""
        values = [ball(constant).real if real else ball(constant) for constant in self._constants]
        return self.at(values, flint.arb(1) if real else flint.acb(1))
