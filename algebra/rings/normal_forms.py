"""Polynomials of a ring over a field, as users get them: with one fixed scale, and as sympy's `Poly`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import flint
import sympy
from sympy.polys.polyclasses import DMP

from algebra.rings.constants import keep_printable, sympy_rational
from algebra.rings.monomials import Monomial
from algebra.rings.number_field import NumberField
from algebra.rings.polynomials import Polynomial, coefficients
from algebra.rings.variables import Name, Ring


def normalised(ring: Ring, polynomial: Polynomial) -> Polynomial:
    """The multiple with coprime integer coefficients whose leading one, in the order of `as_poly`, is positive."""
    lead, theta = polynomial, ring.position[ring.field.theta]
    for variable in range(theta):
        lead = coefficients(lead, variable)[0]
    element = flint.fmpq_poly([c.leading_coefficient() if c else 0 for c in coefficients(lead, theta)][::-1])
    _, inverse, _ = element.xgcd(flint.fmpq_poly(ring.field.minimal_polynomial))
    monic = ring.reduced(polynomial * ring.element(inverse))
    return monic * math.lcm(*{int(c.denominator) for c in monic.coeffs()})


def as_poly(ring: Ring, polynomial: Polynomial, names: Sequence[Name]) -> sympy.Poly:
    """In these variables, with the others in the coefficients."""
    polynomial, field = polynomial % ring.minimal_polynomial, ring.field
    used = ring.occurring([polynomial])
    others = [name for name in ring.names[:-1] if name in used and name not in names]
    outer, inner = ([ring.position[name] for name in group] for group in (names, others))
    terms: dict[Monomial, dict[Monomial, list[Any]]] = {}
    for exponents, coefficient in zip(polynomial.monoms(), polynomial.coeffs()):
        within = terms.setdefault(tuple([int(exponents[v]) for v in outer]), {})
        within.setdefault(tuple([int(exponents[v]) for v in inner]), [0] * field.degree)[exponents[-1]] = coefficient
    ground = field.domain if field.theta in used else sympy.QQ
    domain = ground.poly_ring(*others) if others else ground
    elements = ({m: _element(ground, parts) for m, parts in within.items()} for within in terms.values())
    values = (domain.ring.dtype(element) if others else element[()] for element in elements)
    return dense_polynomial(dict(zip(terms, values)), names, domain)


def poly_over(field: NumberField, terms: Mapping[Any, list[flint.fmpq]], names: Sequence[Name]) -> sympy.Poly:
    """From each monomial's coordinates in the basis 1, theta, ... Over QQ where that suffices."""
    ground = field.domain if any(any(parts[1:]) for parts in terms.values()) else sympy.QQ
    return dense_polynomial({monomial: _element(ground, parts) for monomial, parts in terms.items()}, names, ground)


def _element(ground: Any, parts: Sequence[Any]) -> Any:
    if ground is not sympy.QQ:
        return ground([sympy_rational(part) for part in parts[::-1]])
    keep_printable(number := parts[0])
    # sympy's rationals are FLINT's own, unless it has been told to use others.
    return number if ground.of_type(number) else ground(int(number.numerator), int(number.denominator))


def dense_polynomial(terms: Mapping[tuple[int, ...], Any], symbols: Sequence[Any], domain: Any) -> sympy.Poly:
    """Several times as fast as `Poly.from_dict`. The coefficients must be elements of the domain already.

    A Poly is a list, from the highest power of the first symbol down, of the same in the other symbols.
    """
    level = {monomial: terms[monomial] for monomial in sorted(terms, reverse=True) if terms[monomial]}
    zero = domain.zero
    for depth in range(len(symbols)):
        parents: dict[tuple[int, ...], Any] = {}
        for monomial, value in level.items():
            if (row := parents.get(monomial[:-1])) is None:
                row = parents[monomial[:-1]] = [zero] * (monomial[-1] + 1)
            row[-1 - monomial[-1]] = value
        level, zero = parents, [zero] if depth else []
    return sympy.Poly.new(DMP(level.get((), zero), domain, len(symbols) - 1), *symbols)
