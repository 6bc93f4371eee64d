"""Ball arithmetic at a chosen precision, which python-flint keeps in one process-wide setting."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import flint
import mpmath
from mpmath import libmp

from algebra import limits
from algebra.errors import LimitReached

Ball: TypeAlias = flint.arb | flint.acb

_LOCK = threading.RLock()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Hold the precision at `bits`; other threads wait their turn."""
    if bits > limits.PRECISION_BITS:
        raise LimitReached(f"the answer needs more than {limits.PRECISION_BITS} bits of working precision")
    with _LOCK, flint.ctx.workprec(bits):
        yield


def magnitude(exact: flint.arb) -> float:
    """The least e with |exact| < 2^e, or minus infinity for zero."""
    mantissa, exponent = exact.man_exp()
    return int(exponent) + mantissa.bit_length() if mantissa else float("-inf")


def raw_float(exact: flint.arb) -> tuple[Any, ...]:
    mantissa, exponent = exact.man_exp()
    return libmp.from_man_exp(int(mantissa), int(exponent))


def midpoint(ball: Ball) -> mpmath.mpf | mpmath.mpc:
    """The midpoint with all its bits, whatever mpmath's precision is. Real if its imaginary part is 0."""
    real, imaginary = raw_float(ball.real.mid()), raw_float(ball.imag.mid())
    return mpmath.mp.make_mpf(real) if imaginary == libmp.fzero else mpmath.mp.make_mpc((real, imaginary))
