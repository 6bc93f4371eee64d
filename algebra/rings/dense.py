"""sympy polynomials from their terms, several times as fast as `Poly.from_dict`."""

from collections.abc import Mapping, Sequence
from typing import Any

import sympy
from sympy.polys.polyclasses import DMP


def dense_polynomial(terms: Mapping[tuple[int, ...], Any], symbols: Sequence[Any], domain: Any) -> sympy.Poly:
    """The coefficients must be elements of the domain already.

    A Poly is a list, from the highest power of the first symbol down, of the same in the other symbols.
    """
    level = {monomial: terms[monomial] for monomial in sorted(terms, reverse=True) if terms[monomial]}
    zero = domain.zero
    for depth in range(len(symbols)):
        parents: dict[tuple[int, ...], Any] = {}
        for monomial, value in level.items():
            if (row := parents.get(monomial[:-1])) is None:
                row = parents[monomial[:-1]] = [zero] * (monomial[-1] + 1)
            row[-1 - monomial[-1]] = value
        level, zero = parents, [zero] if depth else []
    return sympy.Poly.new(DMP(level.get((), zero), domain, len(symbols) - 1), *symbols)
