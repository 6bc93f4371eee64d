"""Vectors and rigid transforms whose entries may be sympy expressions, ring elements or arrays."""

from collections.abc import Callable
from typing import Any, NamedTuple

import sympy

import algebra

Vector = tuple[Any, ...]
Matrix = tuple[Vector, ...]

_0, _1 = sympy.S.Zero, sympy.S.One
ORIGIN: Vector = (_0, _0, _0)
AXES: Matrix = ((_1, _0, _0), (_0, _1, _0), (_0, _0, _1))
X, Y, Z = AXES
IDENTITY: Matrix = ((1, 0, 0), (0, 1, 0), (0, 0, 1))


def add(a: Vector, b: Vector) -> Vector:
    return a if b is ORIGIN else b if a is ORIGIN else (a[0] + b[0], a[1] + b[1], a[2] + b[2])


def subtract(a: Vector, b: Vector) -> Vector:
    return a if b is ORIGIN else (a[0] - b[0], a[1] - b[1], a[2] - b[2])


def scale(a: Vector, factor: Any) -> Vector:
    return tuple(x if x is _0 else x * factor for x in a)


def dot(a: Vector, b: Vector) -> Any:
    # sympy is slow to multiply by zero, since it first asks whether the other factor is finite.
    terms = [x * y for x, y in zip(a, b) if x is not _0 and y is not _0]
    return sum(terms[1:], terms[0]) if terms else _0


def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def each(function: Callable[[Any], Any], a: Vector) -> Vector:
    return tuple(map(function, a))


def rotate(matrix: Matrix, a: Vector) -> Vector:
    return a if matrix is AXES else tuple(dot(row, a) for row in matrix)


def transpose(matrix: Matrix) -> Matrix:
    return matrix if matrix is AXES else tuple(zip(*matrix))


def tidy(value: sympy.Expr) -> sympy.Expr:
    """Multiplied out, so that surds which cancel do not extend the field."""
    if value.is_Rational:
        return value
    value = sympy.expand(value)
    squares = {
        power: 1 - algebra.cos(power.base.args[0]) ** 2 for power in value.atoms(sympy.Pow) if _is_sine_squared(power)
    }
    return sympy.expand(value.xreplace(squares)) if squares else value


def _is_sine_squared(power: sympy.Pow) -> bool:
    return power.exp == 2 and isinstance(power.base, sympy.sin)


def square(a: Vector) -> sympy.Expr:
    return tidy(dot(a, a))


def length(a: Vector) -> sympy.Expr:
    squared = square(a)
    return sympy.sqrt(squared) if squared.is_Rational or not algebra.is_zero(squared - 1) else _1


def is_null(a: Vector) -> bool:
    return all(map(algebra.is_zero, a))


def perpendicular(axis: Vector, towards: Vector = ORIGIN) -> Vector:
    """A vector at right angles to `axis`: the one nearest to `towards`, if that is defined."""
    candidates = (each(tidy, cross(axis, cross(guess, axis))) for guess in (towards, X, Y))
    return next(candidate for candidate in candidates if not is_null(candidate))


def turning(axis: Vector, cosine: Any, scaled_sine: Any, inverse_square: Any = None) -> Matrix:
    """Rodrigues' rotation about an axis of any length. `scaled_sine` is the sine over that length.

    Entries that are not sympy's need `inverse_square`, which is 1 over the squared length.
    """
    units, factor = (AXES, 1 / square(axis)) if inverse_square is None else (IDENTITY, inverse_square)
    along = scale(axis, (1 - cosine) * factor)
    columns = (
        add(add(scale(e, cosine), scale(cross(axis, e), scaled_sine)), scale(along, u)) for e, u in zip(units, axis)
    )
    return transpose(tuple(columns))


class Transform(NamedTuple):
    rotation: Matrix = AXES
    translation: Vector = ORIGIN

    def point(self, a: Vector) -> Vector:
        return add(rotate(self.rotation, a), self.translation)

    def direction(self, a: Vector) -> Vector:
        return rotate(self.rotation, a)

    def after(self, inner: Transform) -> Transform:
        rotation = self.rotation
        if inner.rotation is not AXES:
            rotation = transpose(tuple(map(self.direction, transpose(inner.rotation))))
        return Transform(rotation, self.point(inner.translation))

    def inverse(self) -> Transform:
        back = transpose(self.rotation)
        return Transform(back, subtract(ORIGIN, rotate(back, self.translation)))
