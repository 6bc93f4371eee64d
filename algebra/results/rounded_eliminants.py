"""An eliminant over a field too large to compute in: its degree is the true one, and its coefficients are floats."""

from collections.abc import Sequence

import flint
import sympy

from algebra.errors import InputError
from algebra.results.reading import centred
from algebra.results.solution import Solution
from algebra.runtime.precision import midpoint, precision


def rounded_eliminant(solutions: Sequence[Solution], name: str, symbol: sympy.Symbol, digits: int) -> sympy.Poly:
    """`name` is an output's, or tan(a/2) for an angle a."""
    bits = 4 * digits + 2 * len(solutions) + 64
    with precision(bits):
        roots = [value for solution in solutions for value in [_value(solution, name)] * solution.multiplicity]
        coefficients = [midpoint(centred(c)) for c in flint.acb_poly.from_roots(roots).coeffs()[::-1]]
    numbers = [sympy.Float(c.real, digits) + sympy.I * sympy.Float(c.imag, digits) for c in coefficients]
    field = sympy.ComplexField if any(c.imag for c in coefficients) else sympy.RealField
    return sympy.Poly(numbers, symbol, domain=field(dps=digits))


def _value(solution: Solution, name: str) -> flint.acb:
    balls = {key.replace(" ", ""): ball for key, ball in solution.balls.items()}
    if name in balls:
        return balls[name]
    angle = name.removeprefix("tan(").removesuffix("/2)")
    if (divisor := 1 + balls[f"cos({angle})"]).contains(0):
        raise InputError("eliminant", f"{name} is infinite at a half turn; use the cosine or the sine")
    return balls[f"sin({angle})"] / divisor
