"""Writes a system as an input file for msolve or PHCpack."""

import math
import re
from collections.abc import Sequence

import flint

from algebra.bases.table import over_field
from algebra.errors import InputError
from algebra.rings.constants import ball
from algebra.rings.polynomials import Polynomial
from algebra.rings.system import System, ring
from algebra.runtime.precision import precision


def export(system: System, style: str, conjugates: bool = False) -> str:
    """`style` is "msolve" or "phcpack". Each `nonzero` polynomial gets an unknown for its inverse.

    Neither solver can pick a square root's sign. With `conjugates` the file may have the other signs'
    solutions too. PHCpack gets irrational coefficients as decimals.
    """
    if style not in ("msolve", "phcpack"):
        raise InputError("style", f'expected "msolve" or "phcpack", found {style!r}')
    if system.parameters:
        raise InputError("parameters", f"{', '.join(map(str, system.parameters))} need values")
    field, count = system.field, len(system.unknowns)
    adjoined = style == "msolve" and field.degree > 1
    if (adjoined or system.square_roots) and not conjugates:
        raise InputError("export", f"{style} cannot pick the signs of square roots; allow conjugates to export anyway")
    extra = len(system.nonzero)
    target = ring(extra + count + 1)
    images = target.gens()[extra:]
    equations, nonzero = (
        [polynomial.compose(*images, ctx=target) for polynomial in over_field(group, count, field)]
        for group in (system.equations, system.nonzero)
    )
    equations += [inverse * polynomial - 1 for inverse, polynomial in zip(target.gens(), nonzero)]
    names = _safe_names([*(f"inverse{k + 1}" for k in range(extra)), *map(str, system.unknowns), "primitive"], style)
    if adjoined:
        equations.append(sum(c * images[-1] ** k for k, c in enumerate(field.minimal_polynomial.coeffs())))
    equations = [equation for equation in equations if equation]
    if style == "msolve":
        lines = [_integer_text(equation, names) for equation in equations]
        return f"{','.join(names if adjoined else names[:-1])}\n0\n" + ",\n".join(lines or ["0"]) + "\n"
    with precision(256):
        theta = ball(field.theta)
        lines = [_integer_text(e, names) if e.degrees()[-1] < 1 else _decimal_text(e, names, theta) for e in equations]
    used = sum(any(equation.degrees()[v] > 0 for equation in equations) for v in range(extra + count))
    if used < extra + count:
        raise InputError("export", "PHCpack's format cannot hold an unknown that occurs in no equation")
    return f"{len(lines)}{'' if len(lines) == used else f' {used}'}\n" + "".join(f" {line};\n" for line in lines)


def _safe_names(names: Sequence[str], style: str) -> list[str]:
    """ASCII, and for PHCpack nothing that it would take for an exponent or the imaginary unit."""
    safe: list[str] = []
    for name in names:
        name = re.sub(r"[^A-Za-z0-9_]+", "_", name).strip("_")
        if not name[:1].isalpha() or (style == "phcpack" and (name[0] in "eE" or name in "iI")):
            name = f"v{name}"
        while name in safe:
            name += "_"
        safe.append(name)
    return safe


def _monomial_text(monomial: Sequence[int], names: Sequence[str]) -> list[str]:
    return [name if exponent == 1 else f"{name}^{exponent}" for name, exponent in zip(names, monomial) if exponent]


def _integer_text(polynomial: Polynomial, names: Sequence[str]) -> str:
    """Expanded with integer coefficients, which is all that msolve reads rightly."""
    scale = math.lcm(*(int(coefficient.denominator) for coefficient in polynomial.coeffs()))
    terms = ["*".join([str(c * scale), *_monomial_text(monomial, names)]) for monomial, c in polynomial.terms()]
    return "+".join(terms).replace("+-", "-")


def _decimal_text(polynomial: Polynomial, names: Sequence[str], theta: flint.acb) -> str:
    values: dict[tuple[int, ...], flint.acb] = {}
    for (*monomial, power), coefficient in polynomial.terms():
        values[tuple(monomial)] = values.get(tuple(monomial), 0) + theta**power * coefficient
    terms = []
    for monomial, value in values.items():
        real, imaginary = ("0" if part.contains(0) else part.str(32, radius=False) for part in (value.real, value.imag))
        terms.append(
            "*".join([real if imaginary == "0" else f"({real}+{imaginary}*i)", *_monomial_text(monomial, names)])
        )
    return "+".join(terms).replace("+-", "-")
