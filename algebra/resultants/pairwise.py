"""Three ways to remove one variable from two polynomials, and a bound on the size of what comes out."""

import math
from collections.abc import Callable
from typing import Any

import flint
import sympy

from algebra.resultants.matrices import dixon_rows
from algebra.rings import degree, determinant, rational

Resultant = Callable[[Any, Any, int], Any]


def by_sylvester(f: Any, g: Any, variable: int) -> Any:
    return f.resultant(g, variable)


def by_bezout(f: Any, g: Any, variable: int) -> Any:
    """The resultant times a power of a leading coefficient."""
    rows, _ = dixon_rows([f, g], [variable])
    size = max(degree(f, variable), degree(g, variable))
    return determinant(rows) if len(rows) == size == len(rows[0]) else f * 0


def by_sympy(f: Any, g: Any, variable: int) -> Any:
    context = f.context()
    symbols = sympy.symbols(f"v:{context.nvars() + 1}")  # the spare one keeps the resultant a Poly
    modular = isinstance(f, flint.nmod_mpoly)
    number = (lambda c: sympy.QQ(int(c))) if modular else (lambda c: sympy.QQ(c.numerator, c.denominator))

    def converted(polynomial: Any) -> sympy.Poly:
        terms = {(m[variable], *m[:variable], 0, *m[variable + 1 :]): number(c) for m, c in polynomial.terms()}
        return sympy.Poly.from_dict({tuple(map(int, m)): c for m, c in terms.items()}, *symbols, domain=sympy.QQ)

    a, b = converted(f), converted(g)
    terms = a.resultant(b).as_dict()
    back = (lambda c: int(c) % context.modulus()) if modular else rational
    return context.from_dict({monomial: back(c) for monomial, c in terms.items()})


RESULTANTS: dict[str, Resultant] = {"sylvester": by_sylvester, "dixon": by_bezout, "sympy": by_sympy}


def dense_terms(degrees: list[int], total: int) -> int:
    """How many monomials have at most these degrees and this total degree."""
    used = [power for power in degrees if power > 0]
    return min(math.prod(power + 1 for power in used), math.comb(max(total, 0) + len(used), len(used)))


def most_terms(f: Any, g: Any, variable: int) -> int:
    """A bound for the resultant, each of whose terms is a product of deg g terms of f and deg f terms of g."""
    m, n = degree(f, variable), degree(g, variable)
    degrees = [int(n * a + m * b) * (v != variable) for v, (a, b) in enumerate(zip(f.degrees(), g.degrees()))]
    total = int(n * f.total_degree() + m * g.total_degree()) - m * n
    return min(dense_terms(degrees, total), math.comb(len(f) + n - 1, n) * math.comb(len(g) + m - 1, m))
