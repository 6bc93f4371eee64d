"""The independent check: the equations as given, evaluated by mpmath at a solution's digits.

It shares no arithmetic with the certificates: neither balls nor the coefficient field.
"""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

import mpmath
import numpy as np
import sympy
from mpmath import libmp

from algebra.rings import MonomialValues, System, plain
from algebra.runtime.precision import precision

type Number = mpmath.mpf | mpmath.mpc
_LOG_OF_ZERO = -1e15


@functools.lru_cache(maxsize=256)
def _value(constant: sympy.Expr, bits: int) -> Number:
    with precision(bits):  # sympy sets mpmath's process-wide precision, so it takes the same turn
        return plain(constant)._to_mpmath(bits, allow_ints=False)


def _log_size(x: Number) -> float:
    """log2 |x|. The binary exponent alone would not do: a term's degree multiplies its error."""
    parts = x._mpc_ if isinstance(x, mpmath.mpc) else [x._mpf_]
    *others, largest = sorted(math.log2(int(top)) + shift if top else _LOG_OF_ZERO for _, top, shift, _ in parts)
    return largest + math.log2(1 + sum(4.0 ** (other - largest) for other in others)) / 2


def allowed_residual(system: System, digits: int) -> mpmath.mpf:
    """What rounding each coordinate to so many digits can cause."""
    worst = max((len(equation) * (int(equation.total_degree()) + 1) for equation in system.equations), default=0)
    return worst * mpmath.mpf(10) ** -digits


class Verifier:
    """A residual is the largest of |equation| / |its largest term|, so it does not depend on scale."""

    def __init__(self, system: System, digits: int) -> None:
        equations = [equation for equation in system.equations if equation]
        self._bits = math.ceil(digits * math.log2(10)) + 64
        self._constants = [_value(constant, self._bits) for constant in system.ring.constants]
        supports = [[tuple(map(int, monomial)) for monomial in f.monoms()] for f in equations]
        self._monomials = MonomialValues.of((m for support in supports for m in support), len(system.ring.names))
        self._exponents = np.array(list(self._monomials.index), dtype=np.float64)
        self._equations = []
        for equation, support in zip(equations, supports):
            scale = math.lcm(*(int(c.denominator) for c in equation.coeffs()))
            integers = [int(c * scale) for c in equation.coeffs()]
            places = [self._monomials.index[monomial] for monomial in support]
            self._equations.append((integers, places, np.array([math.log2(abs(c)) for c in integers])))

    def residual(self, point: Sequence[Number]) -> mpmath.mpf:
        """Infinite if a coordinate is not a finite number."""
        numbers = [*point, *self._constants]
        if not all(map(mpmath.isfinite, numbers)):
            return mpmath.inf
        sizes = self._exponents @ [_log_size(x) for x in numbers]
        parts = self._monomial_parts(numbers)
        # The sums are exact, in fixed point, so only the products are rounded.
        shift = -min(exponent for part in parts for _, _, exponent, _ in part)
        fixed = [[libmp.to_fixed(value, shift) for value in part] for part in parts]
        worst = -math.inf
        for integers, places, coefficient_sizes in self._equations:
            total = sum(abs(sum(map(operator.mul, integers, map(part.__getitem__, places)))) for part in fixed)
            if total:
                worst = max(worst, math.log2(total) - shift - (sizes[places] + coefficient_sizes).max())
        return mpmath.mpf(0) if worst == -math.inf else mpmath.ldexp(2.0 ** (worst % 1), math.floor(worst))

    def _monomial_parts(self, numbers: list[Number]) -> Sequence[Sequence[Any]]:
        """The monomials' real parts and, unless all numbers are real, their imaginary parts."""
        bits = self._bits
        if all(isinstance(x, mpmath.mpf) for x in numbers):
            return [self._monomials.at([x._mpf_ for x in numbers], libmp.fone, lambda a, b: libmp.mpf_mul(a, b, bits))]
        pairs = [x._mpc_ if isinstance(x, mpmath.mpc) else (x._mpf_, libmp.fzero) for x in numbers]
        one = libmp.fone, libmp.fzero
        return list(zip(*self._monomials.at(pairs, one, lambda a, b: libmp.mpc_mul(a, b, bits))))
