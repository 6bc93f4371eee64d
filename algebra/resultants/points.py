"""Solutions over a finite field and its extensions, and the ways to extend and test them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import flint

from algebra.rings import coefficients, variables_of


class Undecided(Exception):
    """Resultants cannot settle this system at a reasonable cost."""


def field_with(prime: int, degree: int) -> flint.fq_default_ctx:
    return flint.fq_default_ctx(prime, degree, fq_type="FQ_NMOD")


@dataclass(frozen=True)
class Point:
    """Stands for its conjugates too, which are as many as the field's degree.

    The `free` variables were drawn at random: the point is then a general one of a curve or surface.
    If it is `loose`, special points above that curve may have been passed over.
    """

    field: flint.fq_default_ctx
    values: Mapping[int, Any]
    free: frozenset[int] = frozenset()
    loose: bool = False

    @property
    def count(self) -> int:
        return int(self.field.degree())

    def value(self, polynomial: flint.nmod_mpoly) -> Any:
        """By Horner's rule."""
        if polynomial.is_constant():
            return self.field(int(polynomial.leading_coefficient()) if polynomial != 0 else 0)
        variable, total = min(variables_of(polynomial)), self.field.zero()
        for coefficient in coefficients(polynomial, variable):
            total = total * self.values[variable] + self.value(coefficient)
        return total

    def with_values(self, values: Mapping[int, Any]) -> Point:
        return Point(self.field, {**self.values, **values}, self.free, self.loose)

    def solves(self, polynomial: flint.nmod_mpoly) -> bool:
        return self.value(polynomial).is_zero()

    def restricted(self, polynomial: flint.nmod_mpoly, variable: int) -> flint.fq_default_poly:
        """The polynomial in the one variable that has no value yet."""
        parts = coefficients(polynomial, variable)[::-1]
        return flint.fq_default_poly_ctx(self.field)([self.value(part) for part in parts])

    def with_roots(self, variable: int, polynomial: flint.fq_default_poly) -> list[Point]:
        """One point for each irreducible factor, in a field large enough to hold a root of it."""
        points = []
        for factor, _ in polynomial.factor()[1]:
            field, values = self.field, list(self.values.values())
            if factor.degree() == 1:
                root = -factor[0]
            else:
                field, values, root = self._enlarged(factor, values)
            points.append(Point(field, {**dict(zip(self.values, values)), variable: root}, self.free, self.loose))
        return points

    def _enlarged(self, factor: flint.fq_default_poly, values: list[Any]) -> tuple[Any, list[Any], Any]:
        prime = int(self.field.prime())
        if self.count == 1:
            modulus = flint.fmpz_mod_poly_ctx(prime)([int(c.to_list()[0]) for c in factor.coeffs()])
            field = flint.fq_default_ctx(modulus=modulus, fq_type="FQ_NMOD")
            return field, [field(int(value.to_list()[0])) for value in values], field.gen()
        field = field_with(prime, self.count * factor.degree())
        polynomials = flint.fq_default_poly_ctx(field)
        image = polynomials([int(c) for c in self.field.modulus().coeffs()]).roots()[0][0]

        def embedded(elements: list[Any]) -> list[Any]:
            return [polynomials([int(c) for c in element.to_list()])(image) for element in elements]

        return field, embedded(values), polynomials(embedded(factor.coeffs())).roots()[0][0]

    def is_simple(self, equations: Sequence[flint.nmod_mpoly]) -> bool:
        """Whether the Jacobian has full rank."""
        jacobian = [[self.value(equation.derivative(v)) for v in self.values] for equation in equations]
        return len(echelon(jacobian)) == len(self.values)


def echelon(rows: Iterable[Sequence[Any]]) -> dict[int, list[Any]]:
    """The reduced echelon form over a finite field: each pivot's column, with its row."""
    reduced: dict[int, list[Any]] = {}
    for given in rows:
        row = list(given)
        for column, above in reduced.items():
            row = [entry - row[column] * other for entry, other in zip(row, above)]
        pivot = next((column for column, entry in enumerate(row) if not entry.is_zero()), None)
        if pivot is not None:
            scale = row[pivot].inverse()
            row = [entry * scale for entry in row]
            reduced = {c: [a - old[pivot] * b for a, b in zip(old, row)] for c, old in reduced.items()} | {pivot: row}
    return reduced


def count_values(points: Sequence[Point], variable: int) -> int:
    """How many distinct values the variable takes."""
    if not points:
        return 0
    polynomials = flint.fmpz_mod_poly_ctx(points[0].field.prime())
    sequences = ([(p.values[variable] ** k).trace() for k in range(2 * p.count)] for p in points)
    return int(math.prod(map(polynomials.minpoly, sequences)).radical().degree())  # type: ignore[union-attr]
