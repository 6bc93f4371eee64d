"""Takes constants apart into exponentials and logarithms.

A cosine is a sum of exponentials, and a root is the exponential of a fraction of a logarithm. By the theorems of
Lindemann and Weierstrass, and beyond them by Schanuel's conjecture, every identity between such constants comes from
the algebra of their arguments and from linear relations between the exponents.
"""

import functools
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction

import flint
import sympy

from algebra.errors import LimitReached
from algebra.rings.constants import ball, is_real, text_of
from algebra.runtime.precision import precision

# A rational coefficient for each term.
type Exponent = Mapping[sympy.Expr, Fraction]

HALF_TURN = sympy.I * sympy.pi
CIRCULAR = sympy.cos, sympy.sin, sympy.tan, sympy.cot
INVERSE_CIRCULAR = sympy.acos, sympy.asin, sympy.atan
_SMALL_FACTOR_BITS = 24


def _fraction(number: sympy.Rational) -> Fraction:
    return Fraction(number.p, number.q)


def logarithm_of(base: sympy.Expr) -> Exponent:
    """A rational's logarithm splits over its primes, as far as they are found quickly."""
    if not base.is_Rational:
        return {sympy.log(base, evaluate=False): Fraction(1)}
    terms = {HALF_TURN: Fraction(1)} if base < 0 else {}
    for sign, whole in (1, abs(base.p)), (-1, base.q):
        for factor, power in flint.fmpz(whole).factor_smooth(_SMALL_FACTOR_BITS):
            terms[sympy.log(int(factor), evaluate=False)] = Fraction(sign * int(power))
    return terms


def _over_primes(logarithm: sympy.Expr) -> sympy.Expr:
    return sympy.Add(*(int(share) * term for term, share in logarithm_of(logarithm.args[0]).items()))


@functools.lru_cache(maxsize=4096)
def exponent_of(constant: sympy.Expr) -> Exponent | None:
    """The z for which the constant is exp(z) or, for a cosine and its kin, is made of that. None for any other."""
    if constant.is_Pow and constant.exp.is_Rational:
        fraction = _fraction(constant.exp)
        return None if fraction.denominator == 1 else {k: c * fraction for k, c in logarithm_of(constant.base).items()}
    if isinstance(constant, CIRCULAR):
        exponent = sympy.I * constant.args[0]
    elif constant is sympy.E or constant.is_Pow or isinstance(constant, sympy.exp):
        base, power = constant.as_base_exp()
        exponent = power * sympy.log(base)
    else:
        return None
    terms: dict[sympy.Expr, Fraction] = defaultdict(Fraction)
    expanded = exponent.xreplace({x: _over_primes(x) for x in exponent.atoms(sympy.log)}).expand(
        power_base=False, power_exp=False, log=False
    )
    for coefficient, term in (summand.as_coeff_Mul() for summand in sympy.Add.make_args(expanded)):
        for part, share in (logarithm_of(term.args[0]) if isinstance(term, sympy.log) else {term: 1}).items():
            terms[part] += _fraction(coefficient) * share
    return {term: coefficient for term, coefficient in terms.items() if coefficient}


@functools.lru_cache(maxsize=1024)
def known_exponential(term: sympy.Expr) -> sympy.Expr | None:
    """exp(term) in simpler constants, if the term is a logarithm, or i times an inverse circular function."""
    if isinstance(term, sympy.log):
        return term.args[0]
    if not isinstance(angle := term / sympy.I, INVERSE_CIRCULAR):
        return None
    x, fitting = angle.args[0], list[sympy.Expr]()
    for sign in 1, -1:  # on a branch cut, the textbook's formula may have the other root
        root = sign * sympy.sqrt(1 + x**2 if isinstance(angle, sympy.atan) else 1 - x**2)
        if isinstance(angle, sympy.atan):
            value = (1 + sympy.I * x) / root
        else:
            value = x + sympy.I * root if isinstance(angle, sympy.acos) else root + sympy.I * x
        with precision(4096):
            fitting += [value] * ball(value).overlaps(ball(term).exp())
    return fitting[0] if len(fitting) == 1 else None


class Parts:
    """What some constants are made of. A logarithm comes after all that its argument needs."""

    def __init__(self, constants: Iterable[sympy.Expr]) -> None:
        self.turns: dict[Fraction, None] = {}
        # For each logarithm, the index of the root that is taken of its argument.
        self.logarithms: dict[sympy.Expr, int] = {}
        # For any other term of an exponent, the fraction of which all its coefficients are whole multiples.
        self.units: dict[sympy.Expr, Fraction] = {}
        # Pi and the logarithms that occur outside exponents.
        self.bare: set[sympy.Expr] = set()
        self._seen: set[sympy.Expr] = set()
        for constant in constants:
            self._visit(constant)

    def _visit(self, constant: sympy.Expr) -> None:
        if constant.is_Rational or constant in self._seen:
            return
        self._seen.add(constant)
        if (exponent := exponent_of(constant)) is not None:
            for term, coefficient in exponent.items():
                self._add(term, coefficient)
        elif constant is sympy.pi or isinstance(constant, (sympy.log, *INVERSE_CIRCULAR)):
            for term in bare_terms(constant):
                self.bare.add(term)
                self._add(term, Fraction(term != HALF_TURN))
        else:
            for argument in constant.args:
                self._visit(argument)

    def _add(self, term: sympy.Expr, coefficient: Fraction) -> None:
        if term == HALF_TURN:
            self.turns[coefficient / 2] = None
        elif (argument := known_exponential(term)) is not None:
            self._visit(argument)
            self.logarithms[term] = math.lcm(self.logarithms.get(term, 1), coefficient.denominator)
        else:
            unit = self.units.get(term, coefficient)
            numerator = math.gcd(unit.numerator, coefficient.numerator)
            self.units[term] = Fraction(numerator, math.lcm(unit.denominator, coefficient.denominator))


def bare_terms(constant: sympy.Expr) -> Exponent:
    """Those of a logarithm, or of i times pi or an inverse circular function."""
    return logarithm_of(constant.args[0]) if isinstance(constant, sympy.log) else {sympy.I * constant: Fraction(1)}


def conjugate(constant: sympy.Expr) -> sympy.Expr:
    if is_real(constant):
        return constant
    if constant is sympy.I:
        return -constant
    first = constant.args[0]
    mirrored = constant.func(*map(conjugate, constant.args))
    candidates = [mirrored]
    # On a branch cut, the conjugate is the limit from the other side.
    if constant.is_Pow:
        candidates.append(mirrored * sympy.exp(-2 * HALF_TURN * conjugate(constant.exp)))
    elif isinstance(constant, sympy.log):
        candidates.append(mirrored - 2 * HALF_TURN)
    elif isinstance(constant, INVERSE_CIRCULAR) and is_real(first):
        candidates += [k * sympy.pi - mirrored for k in range(-1, 3)]
    with precision(4096):
        fitting = {c for c in candidates if ball(c).overlaps(ball(constant).conjugate())}
    if len(fitting) != 1:
        raise LimitReached(f"it cannot be decided on which side of a branch cut {text_of(constant)[:80]} lies")
    return fitting.pop()
