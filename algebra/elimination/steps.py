"""The record of a derivation: its steps, the factors dropped, and the formulas that lead back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import sympy

from algebra.resultants.matrices import Rows
from algebra.rings import Polynomial, Ring, Role, as_poly, coefficients, degree


@dataclass(frozen=True, eq=False)
class Named:
    """A polynomial that the derivation calls f<number>. `poly` converts it, which takes time if it is large."""

    ring: Ring
    exact: Polynomial
    number: int = 0

    @cached_property
    def poly(self) -> sympy.Poly:
        """In the unknowns that occur; if there are none, in the parameters."""
        ring, used = self.ring, self.ring.occurring([self.exact])
        choices = ring.unknowns, ring.having(Role.PARAMETER, Role.ABBREVIATION)
        names = next(filter(None, ([name for name in group if name in used] for group in choices)), ring.names[:1])
        return as_poly(ring, self.exact, names)


class Dropped(NamedTuple):
    named: Named
    power: int
    reason: str

    @property
    def factor(self) -> sympy.Poly:
        return self.named.poly


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    """One determinant. It removes `variables` from the polynomials numbered `sources`.

    `degrees` are the determinant's in each unknown, before any factor is dropped. `kept` has the true factors.
    The hybrid also has the monomials of its `columns`, and the `pattern` of its entries' degrees (-1 for zero).
    """

    ring: Ring
    kind: str
    variables: tuple[sympy.Expr, ...]
    sources: tuple[int, ...]
    size: int
    rows: Callable[[], Rows]
    degrees: dict[sympy.Expr, int]
    kept: tuple[Named, ...]
    dropped: tuple[Dropped, ...]
    pattern: Sequence[Sequence[int]] = ()
    columns: Sequence[sympy.Expr] = ()

    @property
    def degree(self) -> int:
        """The highest of `degrees`."""
        return max(self.degrees.values(), default=0)

    @property
    def factors(self) -> list[sympy.Poly]:
        return [named.poly for named in self.kept]

    @cached_property
    def matrix(self) -> sympy.Matrix:
        return sympy.Matrix([[self.ring.expression(entry) for entry in row] for row in self.rows()])

    def __repr__(self) -> str:
        removed = ", ".join(map(str, self.variables))
        return f"<{self.kind} step: {self.size} x {self.size} matrix removes {removed}, degree {self.degree}>"


@dataclass(frozen=True, eq=False, repr=False)
class Formula:
    """`unknown` is a root of `polynomial`, in which the other unknowns are known by now.

    Where solutions share those other values, its degree is above 1, and the constraints say which roots to take.
    """

    variable: int
    named: Named

    @property
    def unknown(self) -> sympy.Expr:
        return self.named.ring.unknowns[self.variable]

    @property
    def degree(self) -> int:
        return degree(self.named.exact, self.variable)

    @cached_property
    def polynomial(self) -> sympy.Poly:
        return as_poly(self.named.ring, self.named.exact, [self.unknown])

    @cached_property
    def expression(self) -> sympy.Expr | None:
        """The unknown's value, if the polynomial is linear."""
        if self.degree > 1:
            return None
        slope, offset = map(self.named.ring.expression, coefficients(self.named.exact, self.variable))
        return -offset / slope

    def __repr__(self) -> str:
        return f"<{self.unknown} from a polynomial of degree {self.degree} with {len(self.named.exact)} terms>"
