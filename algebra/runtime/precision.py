"""Ball arithmetic at a chosen precision, which python-flint keeps in one process-wide setting."""

import os
import threading
from typing import Any

import flint
import mpmath
from mpmath import libmp

from algebra import limits
from algebra.errors import LimitReached

type Ball = flint.arb | flint.acb


class precision:
    """A context that holds the precision at `bits`; other threads wait their turn."""

    turns = threading.RLock()

    def __init__(self, bits: int) -> None:
        if bits > limits.PRECISION_BITS:
            raise LimitReached(f"the answer needs more than {limits.PRECISION_BITS} bits of working precision")
        self._bits = bits

    def __enter__(self) -> None:
        self._turn = precision.turns
        self._turn.acquire()
        self._before, flint.ctx.prec = flint.ctx.prec, self._bits

    def __exit__(self, *_: object) -> None:
        flint.ctx.prec = self._before
        self._turn.release()


if hasattr(os, "register_at_fork"):
    # The thread whose turn it was at a fork does not exist in the child.
    os.register_at_fork(after_in_child=lambda: setattr(precision, "turns", threading.RLock()))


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
