"""The independent check: the equations as given, evaluated by mpmath at a solution's digits.

It shares no arithmetic with the certificates: neither balls nor the coefficient field.
"""

import functools
import math
import operator
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import mpmath
import numpy as np
import sympy
from mpmath import libmp

from algebra.rings import MonomialValues, System, height_bits, plain
from algebra.runtime.precision import precision

type Number = mpmath.mpf | mpmath.mpc
_LOG_OF_ZERO = -1e15


@functools.lru_cache(maxsize=256)
def _value(constant: sympy.Expr, bits: int) -> Number:
    with precision(bits):  # sympy sets mpmath's process-wide precision, so it takes the same turn
        return plain(constant).evalf(bits // 3, maxn=bits + height_bits([constant]))._to_mpmath(bits, allow_ints=False)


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
        self._bits, count = math.ceil(digits * math.log2(10)) + 64, len(system.unknowns)
        constants = [_value(constant, self._bits) for constant in system.ring.constants]
        equations = [[(tuple(map(int, m)), c) for m, c in zip(f.monoms(), f.coeffs())] for f in system.equations if f]
        self._monomials = MonomialValues.of((m[:count] for terms in equations for m, _ in terms), count)
        self._exponents = np.array(list(self._monomials.index), dtype=np.float64)
        factors = MonomialValues.of((m[count:] for terms in equations for m, _ in terms), len(constants))
        self._shift, values = self._fixed(factors, constants)
        sizes = (np.array(list(factors.index), dtype=np.float64) @ [*map(_log_size, constants)]).tolist()
        self._equations = []
        for terms in equations:
            scale = math.lcm(*(int(c.denominator) for _, c in terms))
            # For each monomial in the unknowns: its coefficient's parts, and the size of its largest term.
            sums: list[dict[int, int]] = [defaultdict(int) for _ in values]
            largest: dict[int, float] = {}
            for monomial, c in terms:
                place, factor, whole = (
                    self._monomials.index[monomial[:count]],
                    factors.index[monomial[count:]],
                    int(c * scale),
                )
                largest[place] = max(largest.get(place, -math.inf), math.log2(abs(whole)) + sizes[factor])
                for total, part in zip(sums, values):
                    total[place] += whole * part[factor]
            self._equations.append(([[*total.values()] for total in sums], [*largest], np.array([*largest.values()])))

    def residual(self, point: Sequence[Number]) -> mpmath.mpf:
        """Infinite if a coordinate is not a finite number."""
        if not all(map(mpmath.isfinite, point)):
            return mpmath.inf
        sizes = self._exponents @ [_log_size(x) for x in point]
        shift, values = self._fixed(self._monomials, point)
        worst = -math.inf
        for coefficients, places, coefficient_sizes in self._equations:
            total = [0, 0]
            for i, part in enumerate(values):
                chosen = [*map(part.__getitem__, places)]
                for j, integers in enumerate(coefficients):
                    total[(i + j) % 2] += (-1) ** (i * j) * sum(map(operator.mul, integers, chosen))
            if size := abs(total[0]) + abs(total[1]):
                worst = max(worst, math.log2(size) - shift - self._shift - (sizes[places] + coefficient_sizes).max())
        return mpmath.mpf(0) if worst == -math.inf else mpmath.ldexp(2.0 ** (worst % 1), math.floor(worst))

    def _fixed(self, monomials: MonomialValues, numbers: Sequence[Number]) -> tuple[int, list[list[int]]]:
        """The monomials' parts as integers times 2^-shift. Sums of those are exact, so only products are rounded."""
        parts = self._monomial_parts(monomials, numbers)
        shift = -min(exponent for part in parts for _, _, exponent, _ in part)
        return shift, [[libmp.to_fixed(value, shift) for value in part] for part in parts]

    def _monomial_parts(self, monomials: MonomialValues, numbers: Sequence[Number]) -> Sequence[Sequence[Any]]:
        """The monomials' real parts and, unless all numbers are real, their imaginary parts."""
        bits = self._bits
        if all(isinstance(x, mpmath.mpf) for x in numbers):
            return [monomials.at([x._mpf_ for x in numbers], libmp.fone, lambda a, b: libmp.mpf_mul(a, b, bits))]
        pairs = [x._mpc_ if isinstance(x, mpmath.mpc) else (x._mpf_, libmp.fzero) for x in numbers]
        one = libmp.fone, libmp.fzero
        return list(zip(*monomials.at(pairs, one, lambda a, b: libmp.mpc_mul(a, b, bits))))
