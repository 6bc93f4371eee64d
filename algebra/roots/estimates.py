"""A first estimate of the solution at a root, for Krawczyk's test to prove or reject. Nothing here is trusted.

The representation's polynomials are evaluated together, one to a lane.
Division by t^2 - s t + q, whose roots are x and its conjugate, takes real arithmetic only (Goertzel): with
b_k = a_k + s b_(k+1) - q b_(k+2), the value is b_0 - b_1 conj(x). The b_k cancel heavily, so they are long numbers in
fixed point, while s and q are short. A number is its digits in base 2^24, lowest first, and the place of the lowest.
"""

import math
import operator
from collections.abc import Sequence
from typing import Any

import flint
import numpy as np

from algebra.modular.lanes import WIDTH, empty_lanes, load, multiply_add, nearest_integer, spread, store
from algebra.quotient.representation import Representation
from algebra.roots.isolation import Root
from algebra.roots.newton import sharpened
from algebra.runtime.compiling import kernel, subroutine
from algebra.runtime.job import Job
from algebra.runtime.precision import Ball, magnitude, precision

# s and q then have at most 32 digits each, and 64 products of balanced digits add up exactly.
MOST_BITS = 700
_DIGIT_BITS = 24
_BASE = 1 << _DIGIT_BITS
_GUARD_DIGITS = 2
# Below this degree python-flint's own evaluation is as fast.
SMALLEST_DEGREE = 200
_SPARE_BITS = 40
_NEARLY_REAL = 2.0**-12


@subroutine
def _product_digit(short: Any, long: Any, place: int) -> Any:
    """That digit of the product, before any carry."""
    total = spread(0.0)
    for k in range(max(place - len(long) + 1, 0), min(place + 1, len(short))):
        total = multiply_add(spread(short[k]), load(long, place - k), total)
    return total


@kernel
def _divide(
    coefficients: Any, coefficient_places: Any, s: Any, s_place: int, q: Any, q_place: int, places: Any, b: Any
) -> None:
    """b[k % 3] holds b_k, from places[k] upwards. `q` comes negated."""
    for k in range(len(coefficients) - 1, -1, -1):
        a, current, last, before = coefficients[k], b[k % 3], b[(k + 1) % 3], b[(k + 2) % 3]
        carry = spread(0.0)
        for digit in range(len(current)):
            place = places[k] + digit
            total = _product_digit(s, last, place - s_place - places[k + 1])
            total = total + _product_digit(q, before, place - q_place - places[k + 2])
            if 0 <= place - coefficient_places[k] < len(a):
                total = total + load(a, place - coefficient_places[k])
            total = total + carry
            carry = nearest_integer(total * spread(1.0 / _BASE))
            store(current, digit, multiply_add(carry, spread(-float(_BASE)), total))


def _in_units(number: flint.arb, place: int) -> int:
    mantissa, exponent = map(int, number.mid().man_exp())
    shift = exponent - _DIGIT_BITS * place
    return mantissa << shift if shift > 0 else mantissa >> -shift


def _digits(integers: Sequence[int], count: int) -> np.ndarray:
    """Balanced, a row for each integer. Adding half the base to every digit makes them those of a positive number."""
    offset = (_BASE**count - 1) // (_BASE - 1) * (_BASE // 2)
    packed = b"".join([(integer + offset).to_bytes(3 * count, "little") for integer in integers])
    octets = np.frombuffer(packed, dtype=np.uint8).reshape(len(integers), count, 3)
    return (octets @ np.array([1, 1 << 8, 1 << 16], dtype=np.float32)) - _BASE // 2


def _short(number: flint.arb, bits: int) -> tuple[np.ndarray, int]:
    if number.mid().is_zero():
        return np.zeros(0), 0
    size = int(magnitude(number.mid()))
    place = (size - bits) // _DIGIT_BITS
    return _digits([_in_units(number, place)], (size + 1) // _DIGIT_BITS + 1 - place)[0].astype(np.float64), place


class Remainders:
    """Keeps about `bits` bits of the largest coefficient of each power."""

    def __init__(self, polynomials: Sequence[flint.arb_poly], bits: int, job: Job) -> None:
        count, length = len(polynomials), max(map(len, polynomials))
        rows = [[polynomial[k] for polynomial in polynomials] for k in range(length)]
        self._sizes = np.array([max(magnitude(a.mid()) for a in row) for row in rows])
        digits, groups = bits // _DIGIT_BITS + 2, -(-count // WIDTH)
        self._places = (np.nan_to_num(self._sizes, neginf=0).astype(np.int64) + 1) // _DIGIT_BITS + 1 - digits
        table = np.zeros((length, groups * WIDTH, digits), dtype=np.float32)
        for row, place, lanes in job.each(zip(rows, self._places.tolist(), table)):
            lanes[:count] = _digits([_in_units(a, place) for a in row], digits)
        self._tables = np.ascontiguousarray(table.reshape(length, groups, WIDTH, digits).transpose(1, 0, 3, 2))

    def at(self, x: Ball, bits: int, error_bits: float, count: int) -> list[Ball]:
        """The first `count` values, all times one factor, at a point that agrees with x to `bits` bits.

        Before that factor, their error is about 2^error_bits. x must not be zero.
        """
        real = isinstance(x, flint.arb)
        s, q = (x, flint.arb()) if real else (2 * x.real, x.real**2 + x.imag**2)
        length = len(self._sizes)
        growth = np.arange(length + 2) * (float(abs(x).log()) / math.log(2))
        places = ((error_bits - growth) // _DIGIT_BITS).astype(np.int64) - _GUARD_DIGITS
        largest = (self._sizes + growth[:length]).max() + 2 * math.log2(length)
        digits = int(max(largest - error_bits, 0)) // _DIGIT_BITS + 2 * _GUARD_DIGITS
        factors = *_short(s, bits), *_short(-q, bits)
        b = empty_lanes(3 * digits * -(-count // WIDTH), np.float64).reshape(-1, 3, digits, WIDTH)
        b[:] = 0
        for table, registers in zip(self._tables, b):
            _divide(table, self._places, *factors, places, registers)
        first = _integers(b[:, 0], count)
        if real:
            return list(map(flint.arb, first))
        factor = x.conjugate() * -flint.arb((1, _DIGIT_BITS * int(places[1] - places[0])))
        return [factor * b1 + b0 for b0, b1 in zip(first, _integers(b[:, 1], count))]


def _integers(digits: np.ndarray, count: int) -> np.ndarray:
    """From digits[group, place, lane], the first lanes' integers."""
    rows = digits.transpose(0, 2, 1).reshape(-1, digits.shape[1])[:count].astype(np.int64)
    used = np.flatnonzero(rows.any(axis=0)).max(initial=0) + 1
    return rows[:, :used].astype(object) @ np.array([1 << _DIGIT_BITS * k for k in range(used)], dtype=object)


class Estimates:
    """For a real field and simple roots. `bits` is the precision that isolating them took."""

    def __init__(self, representation: Representation, bits: int, job: Job) -> None:
        self._job = job
        f, self._count = representation.polynomial, 2 + len(representation.numerators)
        with precision(bits):
            polynomials = f, f.derivative(), *representation.numerators
            self._remainders = Remainders([polynomial.balls() for polynomial in polynomials], bits, job)

    def point(self, root: Root, accuracy: int) -> list[Ball] | None:
        """To `accuracy` bits, absolutely and relative to its largest coordinate. None where that is in doubt."""
        x, wanted = root.estimate, accuracy + _SPARE_BITS
        if wanted > MOST_BITS or x.is_zero() or (root.mirrored and abs(x.imag) < abs(x) * _NEARLY_REAL):
            return None
        scale = root.slope_bits + min(magnitude(x.abs_upper()), 0)

        def step(x: Ball, bits: int) -> Ball:
            return operator.truediv(*self._remainders.at(x, bits, scale - bits, 2))

        with precision(wanted + _SPARE_BITS):
            if root.estimate_bits < accuracy + _SPARE_BITS // 2:
                x = sharpened(x, root.estimate_bits, wanted, step, self._job)
            if not x.is_finite() or x.is_zero():
                return None
            _, slope, *numerators = self._remainders.at(x, wanted, scale - wanted, self._count)
            point = [(numerator / slope).mid() for numerator in numerators]
            return point if any(abs(coordinate) > 2.0 ** -(_SPARE_BITS // 2) for coordinate in point) else None
