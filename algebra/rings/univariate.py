"""Polynomials in one variable over Z[theta]."""

from collections.abc import Sequence
from typing import Any

import flint

from algebra.rings.constants import ball
from algebra.rings.number_field import NumberField


class FieldPolynomial:
    """`parts[k]` is the integer polynomial that multiplies theta^k."""

    def __init__(self, parts: Sequence[flint.fmpz_poly], field: NumberField) -> None:
        self.parts = tuple(parts)
        self.field = field

    @classmethod
    def from_integers(cls, integers: Sequence[Any], field: NumberField) -> FieldPolynomial:
        """Coefficients from the highest power down, laid out as in an IntegerVector."""
        return cls([flint.fmpz_poly(list(integers[k :: field.degree][::-1])) for k in range(field.degree)], field)

    def integers(self, length: int) -> list[flint.fmpz]:
        return [part[power] for power in reversed(range(length)) for part in self.parts]

    @property
    def degree(self) -> int:
        return max(part.degree() for part in self.parts)

    @property
    def is_real(self) -> bool:
        return self.field.is_real

    @property
    def bits(self) -> int:
        return max(part.height_bits() for part in self.parts)

    def __add__(self, other: FieldPolynomial) -> FieldPolynomial:
        return FieldPolynomial([a + b for a, b in zip(self.parts, other.parts)], self.field)

    def __mul__(self, other: FieldPolynomial) -> FieldPolynomial:
        degree = self.field.degree
        product = [flint.fmpz_poly()] * (2 * degree - 1)
        for i, a in enumerate(self.parts):
            for j, b in enumerate(other.parts):
                if a and b:
                    product[i + j] = product[i + j] + a * b
        for top in reversed(range(degree, len(product))):
            for k in range(degree if product[top] else 0):
                product[top - degree + k] = product[top - degree + k] - product[top] * self.field.minimal_polynomial[k]
        return FieldPolynomial(product[:degree], self.field)

    def derivative(self) -> FieldPolynomial:
        return FieldPolynomial([part.derivative() for part in self.parts], self.field)

    def norm_and_cofactor(self) -> tuple[flint.fmpz_poly, FieldPolynomial]:
        """An integer multiple of self, its norm up to sign, and the quotient (Faddeev and LeVerrier)."""
        degree, minimal = self.field.degree, self.field.minimal_polynomial
        traces = [flint.fmpz(degree)]
        for k in range(1, degree):
            traces.append(-k * minimal[degree - k] - sum(minimal[degree - i] * traces[k - i] for i in range(1, k)))
        cofactor = FieldPolynomial.from_integers([1] + [0] * (degree - 1), self.field)
        for k in range(1, degree):
            parts = (self * cofactor).parts
            trace = sum(part * weight for part, weight in zip(parts, traces))
            cofactor = FieldPolynomial([parts[0] - trace // k, *parts[1:]], self.field)
        return (self * cofactor).parts[0], cofactor

    def balls(self) -> flint.arb_poly | flint.acb_poly:
        """At the current precision; real balls over a real field."""
        kind, theta = flint.acb_poly, ball(self.field.theta)
        if self.field.is_real:
            kind, theta = flint.arb_poly, theta.real
        total = kind(self.parts[-1])
        for part in self.parts[-2::-1]:
            total = total * theta + kind(part)
        return total
