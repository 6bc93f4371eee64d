"""Polynomials of a ring over a field, as users get them: with one fixed scale, and as sympy's `Poly`."""

import math
from collections.abc import Sequence

import flint
import sympy

from algebra.rings.constants import keep_printable
from algebra.rings.polynomials import Polynomial, coefficients, collected, variables_of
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
    polynomial = polynomial % ring.minimal_polynomial
    variables, theta = [ring.position[name] for name in names], ring.position[ring.field.theta]
    used = variables_of(polynomial)
    others = sorted(used - {*variables, theta})
    ground = ring.field.domain if theta in used else sympy.QQ
    domain = ground.poly_ring(*(ring.names[v] for v in others)) if others else ground
    terms = {}
    for monomial, coefficient in collected(polynomial, variables).items():
        inner: dict[tuple[int, ...], object] = {}
        for power, part in collected(coefficient, [theta]).items():
            unit = ground([1, *[0] * power[0]]) if theta in used else None
            for exponents, c in zip(part.monoms(), part.coeffs()):
                keep_printable(c)
                key, number = tuple(int(exponents[v]) for v in others), sympy.QQ(c.numerator, c.denominator)
                inner[key] = number if unit is None else unit * ground([number]) + inner.get(key, ground.zero)
        terms[monomial] = domain.ring.dtype(inner) if others else inner[()]
    return sympy.Poly.from_dict(terms, *names, domain=domain)
