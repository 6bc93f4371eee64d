"""The coefficient field of a problem."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import flint
import sympy

from algebra import limits
from algebra.rings.constants import ball, is_real, plain
from algebra.rings.nearby import replacements
from algebra.rings.tower import OutsideField, Tower
from algebra.runtime.precision import precision

EXACT_DEGREE = 8
NEARBY_BITS = 46
_ZERO_TEST_BITS = 8192


@dataclass(frozen=True, eq=False)
class NumberField:
    """Q(theta) inside the complex numbers, and the problem's `constants` as `elements`: polynomials in theta.

    If anything was `replaced`, the elements are those of a nearby problem, good to `nearby_bits`.
    """

    minimal_polynomial: flint.fmpz_poly
    theta: sympy.Expr
    constants: tuple[sympy.Expr, ...]
    elements: tuple[flint.fmpq_poly, ...]
    is_real: bool
    replaced: tuple[sympy.Expr, ...] = ()
    nearby_bits: int = 0

    @property
    def degree(self) -> int:
        return self.minimal_polynomial.degree()

    def is_same(self, other: NumberField) -> bool:
        """A field that was read from a file may spell its numbers differently."""
        keys = "minimal_polynomial", "elements", "is_real", "nearby_bits"
        pairs = zip((self.theta, *self.replaced), (other.theta, *other.replaced))
        alike = all(getattr(self, key) == getattr(other, key) for key in keys)
        return alike and len(self.replaced) == len(other.replaced) and all(is_zero(a - b) for a, b in pairs)

    @property
    @lru_cache(maxsize=16)  # noqa: B019  # not kept in the field, which could then not be pickled
    def domain(self) -> sympy.polys.domains.Domain:
        minimal = sympy.Poly([int(c) for c in self.minimal_polynomial.coeffs()[::-1]], sympy.Dummy())
        return sympy.QQ.algebraic_field((minimal, plain(self.theta)))


@lru_cache(maxsize=256)
def field_of(constants: tuple[sympy.Expr, ...], nearby_bits: int = NEARBY_BITS) -> NumberField:
    """Exact up to EXACT_DEGREE. Beyond it, angles and transcendental numbers give way to nearby ones."""
    for replaced, max_degree in _attempts(constants, nearby_bits):
        with contextlib.suppress(OutsideField):
            tower = Tower(max_degree)
            elements = tower.elements(tuple(constant.xreplace(replaced) for constant in constants))
            break
    real = all(map(is_real, (*constants, tower.theta)))
    minimal = tower.minimal_polynomial.numer()
    bits = nearby_bits if replaced else 0
    return NumberField(minimal, tower.theta, constants, tuple(elements), real, tuple(replaced), bits)


def _attempts(constants: tuple[sympy.Expr, ...], bits: int) -> Iterator[tuple[dict[sympy.Expr, sympy.Expr], int]]:
    """What to replace, and the degree then allowed. The last attempt needs Q(sqrt 2, sqrt 3, i) at most."""
    yield {}, EXACT_DEGREE
    angles = replacements(constants, bits, surds=False)
    yield angles, EXACT_DEGREE if angles else limits.FIELD_DEGREE
    yield replacements(constants, bits, surds=True), EXACT_DEGREE


def is_zero(expression: sympy.Expr) -> bool:
    """Whether a constant is zero, or a rational function of symbols is zero identically.

    Exact for algebraic numbers of moderate degree; other constants are compared to 8192 bits.
    """
    if expression.is_Rational:
        return expression == 0
    if expression.free_symbols:
        numerator = sympy.expand(sympy.numer(sympy.together(expression)))
        terms = numerator.as_coefficients_dict(*expression.free_symbols)
        return all(not coefficient.free_symbols and is_zero(coefficient) for coefficient in terms.values())
    for bits in 64, _ZERO_TEST_BITS:
        with precision(bits):
            if not ball(expression).contains(0):
                return False
    try:
        return Tower(limits.FIELD_DEGREE).elements((expression,))[0] == 0
    except OutsideField:
        return True
