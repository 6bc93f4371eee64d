"""Polynomial arithmetic that refuses a result past the limits before computing it."""

import math

from algebra import limits
from algebra.errors import InputTooLarge
from algebra.rings import Polynomial

_NUMBER_BITS = math.ceil(limits.NUMBER_DIGITS * math.log2(10))
_MULTIPLICATIONS = 200_000_000


def _bits(polynomial: Polynomial) -> float:
    """log2 of a bound on the coefficients, their denominators and their sum."""
    coefficients = polynomial.coeffs()
    if len(coefficients) == 1:
        return math.log2(max(abs(int(coefficients[0].numerator)), int(coefficients[0].denominator)))
    return max((c.height_bits() for c in coefficients), default=0) + math.log2(len(coefficients) or 1)


def _check(place: str, degrees: list[int], total_degree: int, terms: float, bits: float) -> None:
    if total_degree > limits.EXPONENT:
        raise InputTooLarge(place, f"the degree exceeds the limit of {limits.EXPONENT}")
    if bits > _NUMBER_BITS:
        raise InputTooLarge(place, f"a number has more than {limits.NUMBER_DIGITS} digits")
    if terms > 1:
        variables = sum(degree > 0 for degree in degrees)
        box = math.prod(degree + 1 for degree in degrees)
        terms = min(terms, box, math.comb(total_degree + variables, variables))
    if terms > limits.TERMS or terms * bits > limits.EXPANDED_BITS:
        raise InputTooLarge(place, f"expanding this gives more than {limits.TERMS} terms, or too many digits")


def product(a: Polynomial, b: Polynomial, place: str) -> Polynomial:
    if a.is_one() or b.is_one() or not a or not b:
        return a * b
    terms, bits = len(a) * len(b), _bits(a) + _bits(b)
    degrees = [int(x + y) for x, y in zip(a.degrees(), b.degrees())] if terms > 1 else []
    _check(place, degrees, int(a.total_degree() + b.total_degree()), terms, bits)
    if terms * (1 + bits // 256) > _MULTIPLICATIONS:
        raise InputTooLarge(place, f"expanding this takes more than {_MULTIPLICATIONS} multiplications")
    return a * b


def power(base: Polynomial, exponent: int, place: str) -> Polynomial:
    if exponent <= 1 or base.is_one():
        return base ** min(exponent, 1)
    if exponent > (_NUMBER_BITS if base.is_constant() else limits.EXPONENT):
        raise InputTooLarge(place, f"the exponent exceeds the limit of {limits.EXPONENT}")
    if base:
        terms = math.comb(exponent + len(base) - 1, exponent)
        degrees = [int(degree) * exponent for degree in base.degrees()]
        _check(place, degrees, int(base.total_degree()) * exponent, terms, _bits(base) * exponent)
        if len(base) > 100:
            half = power(base, exponent // 2, place)
            return product(product(half, half, place), power(base, exponent % 2, place), place)
    return base**exponent
