"""Complex numbers in lanes, as doubles or as double-doubles. Kernels are written once for both.

An array of doubles has the shape (n, 2, WIDTH): real, then imaginary. An array of double-doubles has the
shape (n, 2, 2, WIDTH): the leading pair, then the trailing pair. Values are tuples of two or four Lanes.

Every operation's error is at most UNIT times the sum of the absolute values of what it adds up.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from algebra.modular.lanes import WIDTH, Lanes, empty_lanes, fused_multiply_add, load, multiply_add, spread, store
from algebra.runtime.compiling import subroutine

type Value = tuple[Lanes, ...]
type Array = np.ndarray
DOUBLE, DOUBLE_DOUBLE = (2,), (2, 2)
UNIT = {DOUBLE: 2.0**-50, DOUBLE_DOUBLE: 2.0**-100}


def zeros(count: int, kind: tuple[int, ...]) -> np.ndarray:
    array = empty_lanes(count * int(np.prod(kind)), np.float64)
    array[:] = 0
    return array.reshape(count, *kind, WIDTH)


def _either(double: Callable[..., Any], double_double: Callable[..., Any]) -> Callable[..., Any]:
    """For kernels: the one of two functions that suits the first argument."""

    def chosen(*arguments: Any) -> Any:
        raise TypeError("only kernels can call this")

    @overload(chosen, strict=False, jit_options={"forceinline": True})
    def _(*arguments: Any) -> Callable[..., Any]:
        first = arguments[0]
        return double if (first.ndim == 3 if isinstance(first, types.Array) else len(first) == 2) else double_double

    return chosen


@subroutine
def _sum(a: Lanes, a_low: Lanes, b: Lanes, b_low: Lanes) -> tuple[Lanes, Lanes]:
    """Knuth's two-sum of the leading parts, and then of that sum and all the errors."""
    high = a + b
    part = high - a
    low = ((a - (high - part)) + (b - part)) + (a_low + b_low)
    total = high + low
    part = total - high
    return total, (high - (total - part)) + (low - part)


@subroutine
def _product(a: Lanes, a_low: Lanes, b: Lanes, b_low: Lanes) -> tuple[Lanes, Lanes]:
    high = a * b
    return high, multiply_add(a, b_low, multiply_add(a_low, b, fused_multiply_add(a, b, spread(0.0) - high)))


def _put(array: Any, i: int, a: Value) -> None:
    store(array, 2 * i, a[0])
    store(array, 2 * i + 1, a[1])


def _put_long(array: Any, i: int, a: Value) -> None:
    for part in range(4):
        store(array, 4 * i + part, a[part])


def _add_long(a: Value, b: Value) -> Value:
    real, imaginary = _sum(a[0], a[2], b[0], b[2]), _sum(a[1], a[3], b[1], b[3])
    return real[0], imaginary[0], real[1], imaginary[1]


def _scale_add_long(a: Value, factor: Lanes, factor_low: Lanes, c: Value) -> Value:
    real, imaginary = _product(a[0], a[2], factor, factor_low), _product(a[1], a[3], factor, factor_low)
    return add(c, (real[0], imaginary[0], real[1], imaginary[1]))


def _times_i_long(a: Value) -> Value:
    return spread(0.0) - a[1], a[0], spread(0.0) - a[3], a[2]


get = _either(
    lambda array, i: (load(array, 2 * i), load(array, 2 * i + 1)),
    lambda array, i: (load(array, 4 * i), load(array, 4 * i + 1), load(array, 4 * i + 2), load(array, 4 * i + 3)),
)
put = _either(_put, _put_long)
real_like = _either(lambda array, x: (x, spread(0.0)), lambda array, x: (x, spread(0.0), spread(0.0), spread(0.0)))
add = _either(lambda a, b: (a[0] + b[0], a[1] + b[1]), _add_long)
times_i = _either(lambda a: (spread(0.0) - a[1], a[0]), _times_i_long)
conjugate = _either(
    lambda a: (a[0], spread(0.0) - a[1]), lambda a: (a[0], spread(0.0) - a[1], a[2], spread(0.0) - a[3])
)
negative = _either(
    lambda a: (spread(0.0) - a[0], spread(0.0) - a[1]),
    lambda a: (spread(0.0) - a[0], spread(0.0) - a[1], spread(0.0) - a[2], spread(0.0) - a[3]),
)
# a * (factor + factor_low) + c, for a real factor.
scale_add = _either(
    lambda a, factor, factor_low, c: (multiply_add(a[0], factor, c[0]), multiply_add(a[1], factor, c[1])),
    _scale_add_long,
)
_trailing = _either(lambda a: (spread(0.0), spread(0.0)), lambda a: (a[2], a[3]))


@subroutine
def product_add(a: Value, b: Value, c: Value) -> Value:
    """a * b + c."""
    low = _trailing(b)
    return scale_add(times_i(a), b[1], low[1], scale_add(a, b[0], low[0], c))


@subroutine
def squared_size(a: Value) -> Lanes:
    return multiply_add(a[0], a[0], a[1] * a[1])


def _reciprocal(a: Value) -> Value:
    scale = spread(1.0) / squared_size(a)
    return a[0] * scale, spread(0.0) - a[1] * scale


def _reciprocal_long(a: Value) -> Value:
    rough = reciprocal((a[0], a[1]))
    guess = rough[0], rough[1], spread(0.0), spread(0.0)
    return product_add(guess, product_add(negative(a), guess, real_like(a, spread(1.0))), guess)


reciprocal = _either(_reciprocal, _reciprocal_long)
