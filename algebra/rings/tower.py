"""Builds one number field, with one primitive element, by adjoining constants one at a time."""

import itertools
import math

import flint
import sympy

from algebra.rings.constants import ball, rational, sympy_rational
from algebra.runtime.precision import precision

_CONTEXT = flint.fmpq_mpoly_ctx.get(("y", "theta"), "lex")
# An extension is built in the full tensor product before it is cut down to a field.
_LARGEST_PRODUCT = 128


class OutsideField(Exception):
    """A constant is transcendental, or needs a field of too high a degree."""


class Tower:
    """Q(theta), where theta is an algebraic integer. Elements are polynomials in theta."""

    def __init__(self, max_degree: int) -> None:
        self.max_degree = max_degree
        self.minimal_polynomial = flint.fmpq_poly([0, 1])
        self.theta: sympy.Expr = sympy.S.Zero
        self._generators: dict[sympy.Expr, flint.fmpq_poly] = {}

    def elements(self, constants: tuple[sympy.Expr, ...]) -> list[flint.fmpq_poly]:
        """Extend the field as far as the constants need, and express them in it."""
        for constant in constants:
            self._include(constant)
        return [self._element(constant) for constant in constants]

    def _include(self, constant: sympy.Expr) -> None:
        if constant.is_Add or constant.is_Mul or constant.is_Pow:
            for argument in constant.args:
                self._include(argument)
        self._element(constant)

    def _element(self, constant: sympy.Expr) -> flint.fmpq_poly:
        """Adjoining changes theta, so the result is right only if the parts were included before."""
        if constant.is_Rational:
            return flint.fmpq_poly([rational(constant)])
        if constant.is_Add or constant.is_Mul:
            parts = [self._element(argument) for argument in constant.args]
            return sum(parts) if constant.is_Add else math.prod(parts) % self.minimal_polynomial
        if constant is sympy.I:
            return self._generator(constant, [1, 0, 1])
        if constant.is_Pow and constant.exp.is_Rational:
            return self._power(constant.base, constant.exp.p, constant.exp.q)
        if isinstance(constant, sympy.cos | sympy.sin):
            quarter = sympy.Rational(1, 4) if isinstance(constant, sympy.sin) else 0
            return self._cosine(constant.args[0] / (2 * sympy.pi) - quarter)
        raise OutsideField

    def _power(self, base: sympy.Expr, power: int, root: int) -> flint.fmpq_poly:
        if root > _LARGEST_PRODUCT:
            raise OutsideField
        element = self._element(base)
        if root > 1 and element != 0:
            radical = sympy.Pow(base, sympy.Rational(1, root), evaluate=False)
            element = self._generator(radical, [-element, *[0] * (root - 1), 1])
        if power < 0:
            if element == 0:
                raise ZeroDivisionError
            element = element.xgcd(self.minimal_polynomial)[1]
        return element ** abs(power) % self.minimal_polynomial

    def _cosine(self, turns: sympy.Expr) -> flint.fmpq_poly:
        if not turns.is_Rational or turns.q > 8 * self.max_degree**2 + 4:
            raise OutsideField
        minimal = flint.fmpz_poly.cos_minpoly(turns.q)
        if minimal.degree() > self.max_degree:
            raise OutsideField
        doubled = self._generator(2 * sympy.cos(2 * sympy.pi / turns.q, evaluate=False), minimal.coeffs())
        chebyshev = flint.fmpq_poly(flint.fmpz_poly.chebyshev_t(turns.p % turns.q))
        return chebyshev(doubled / 2) % self.minimal_polynomial

    def _generator(self, value: sympy.Expr, coefficients: list) -> flint.fmpq_poly:
        """The element for `value`, a simple root of the monic polynomial with these coefficients."""
        if len(coefficients) == 2:
            return -flint.fmpq_poly(coefficients[0])
        if value not in self._generators:
            self._adjoin(value, [flint.fmpq_poly(coefficient) for coefficient in coefficients])
        return self._generators[value]

    def _adjoin(self, value: sympy.Expr, coefficients: list[flint.fmpq_poly]) -> None:
        degree, extension = self.minimal_polynomial.degree(), len(coefficients) - 1
        if degree * extension > _LARGEST_PRODUCT:
            raise OutsideField
        y, theta = _CONTEXT.gens()
        relations = _bivariate(coefficients), _bivariate([self.minimal_polynomial])

        def columns(elements: list[flint.fmpq_mpoly]) -> flint.fmpq_mat:
            monomials = list(itertools.product(range(extension), range(degree)))
            return flint.fmpq_mat([[element[monomial] for element in elements] for monomial in monomials])

        for weight in itertools.count(1):
            powers = [_CONTEXT.constant(1)]
            for _ in range(degree * extension):
                powers.append(powers[-1] * (theta + weight * y) % relations[0] % relations[1])
            basis = columns(powers[:-1])
            if basis.det() != 0:
                break
        solved = basis.solve(columns([powers[-1], theta % relations[1], y])).transpose().tolist()
        top, old_theta, new_generator = map(flint.fmpq_poly, solved)
        primitive = self.theta + weight * value
        minimal = _vanishing_factor(flint.fmpq_poly([0, 1]) ** (degree * extension) - top, primitive)
        if minimal.degree() > self.max_degree:
            raise OutsideField
        scale = minimal.leading_coefficient()
        unscaled = flint.fmpq_poly([0, 1]) / scale
        self.theta = sympy_rational(scale) * primitive
        self.minimal_polynomial = minimal(unscaled) * scale ** (minimal.degree() - 1)
        elements = {key: element(old_theta % minimal) for key, element in self._generators.items()}
        elements[value] = new_generator
        self._generators = {key: (element % minimal)(unscaled) for key, element in elements.items()}


def _bivariate(coefficients: list[flint.fmpq_poly]) -> flint.fmpq_mpoly:
    terms = {(i, j): c for i, element in enumerate(coefficients) for j, c in enumerate(element.coeffs())}
    return _CONTEXT.from_dict(terms)


def _vanishing_factor(polynomial: flint.fmpq_poly, root: sympy.Expr) -> flint.fmpq_poly:
    """The primitive irreducible factor that vanishes at `root`."""
    factors = [factor for factor, _ in polynomial.numer().factor()[1]]
    bits = 64
    while len(factors) > 1:
        with precision(bits):
            value = ball(root)
            factors = [factor for factor in factors if factor(value).contains(0)]
        bits *= 2
    return flint.fmpq_poly(factors[0])
