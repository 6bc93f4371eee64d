"""What a limb demands of the platform once its inputs are fixed. Each is one polynomial.

`point` and `direction` are given in the platform's frame, everything else in the base's.
Directions need no unit length.
"""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import sympy

from mechanisms.frames import Frame
from mechanisms.vectors import Vector, add, cross, dot, each, scale, subtract, tidy

Convert = Callable[[Any], Any]


@dataclass(frozen=True, kw_only=True)
class Constraint:
    """In a `reversed` constraint, base and platform change roles."""

    reversed: bool = False

    def polynomial(self, frame: Frame, convert: Convert) -> Any:
        """`convert` turns this constraint's sympy numbers into whatever the frame computes with."""
        data = (each(convert, value) if isinstance(value, tuple) else convert(value) for value in self._data())
        return self._formula(frame.inverse if self.reversed else frame, *data)

    def _formula(self, frame: Frame, *data: Any) -> Any:
        raise NotImplementedError

    def _data(self) -> list[Any]:
        return [getattr(self, field.name) for field in dataclasses.fields(self) if field.name != "reversed"]

    def symbols(self) -> set[sympy.Symbol]:
        entries = (entry for value in self._data() for entry in (value if isinstance(value, tuple) else [value]))
        return set().union(*(entry.free_symbols for entry in entries))

    def substituted(self, values: Mapping[sympy.Symbol, sympy.Expr]) -> Constraint:
        def put(entry: sympy.Expr) -> sympy.Expr:
            return entry.xreplace(values)

        data = (each(put, value) if isinstance(value, tuple) else put(value) for value in self._data())
        return type(self)(*data, reversed=self.reversed)

    def flipped(self) -> Constraint:
        return dataclasses.replace(self, reversed=not self.reversed)


@dataclass(frozen=True)
class OnSphere(Constraint):
    point: Vector
    centre: Vector
    radius_squared: sympy.Expr

    def _formula(self, frame: Frame, *data: Any) -> Any:
        point, centre, radius_squared = data
        return frame.squared_distance(point, centre) - frame.weight * radius_squared


@dataclass(frozen=True)
class InPlane(Constraint):
    """normal . point = offset."""

    point: Vector
    normal: Vector
    offset: sympy.Expr

    def _formula(self, frame: Frame, *data: Any) -> Any:
        point, normal, offset = data
        return dot(frame.point(point), normal) - frame.weight * offset


@dataclass(frozen=True)
class FromLine(Constraint):
    """|(point - origin) x axis|^2 = `moment_squared`, which is the squared distance if |axis| = 1."""

    point: Vector
    origin: Vector
    axis: Vector
    moment_squared: sympy.Expr

    def _formula(self, frame: Frame, *data: Any) -> Any:
        point, origin, axis, moment_squared = data
        along = dot(frame.point(point), axis) - frame.weight * dot(origin, axis)
        across = frame.squared_distance(point, origin) * dot(axis, axis) - frame.weight * moment_squared
        return across * frame.weight - along * along


@dataclass(frozen=True)
class AtAngle(Constraint):
    """direction . axis = `product`."""

    direction: Vector
    axis: Vector
    product: sympy.Expr

    def _formula(self, frame: Frame, *data: Any) -> Any:
        direction, axis, product = data
        return dot(frame.direction(direction), axis) - frame.weight * product


@dataclass(frozen=True)
class LinesMeet(Constraint):
    """A platform line and a base line lie in one plane."""

    point: Vector
    direction: Vector
    origin: Vector
    axis: Vector

    def _formula(self, frame: Frame, *data: Any) -> Any:
        point, direction, origin, axis = data
        return dot(frame.moment(point, direction, origin), axis)


@dataclass(frozen=True)
class AtAngleToLink(Constraint):
    """Hooke's condition. A link turns about the line (origin, axis) and ends at `point`.

    With r = point - origin, the link carries the vector w = (axis, r, axis x r) . `components`,
    and direction . w = `product`.
    """

    point: Vector
    direction: Vector
    origin: Vector
    axis: Vector
    components: Vector
    product: sympy.Expr

    def _formula(self, frame: Frame, *data: Any) -> Any:
        point, direction, origin, axis, components, product = data
        arm = subtract(frame.point(point), scale(origin, frame.weight))
        carried = add(scale(arm, components[1]), scale(cross(axis, arm), components[2]))
        carried = add(carried, scale(axis, frame.weight * components[0]))
        return dot(frame.direction(direction), carried) - frame.weight * frame.weight * product


def on_circle(
    point: Vector, origin: Vector, axis: Vector, reach_squared: sympy.Expr, height: sympy.Expr
) -> list[Constraint]:
    """A circle about the line (origin, axis): |point - origin|^2 and axis . (point - origin) are given."""
    return [OnSphere(point, origin, reach_squared), InPlane(point, axis, tidy(dot(axis, origin)) + height)]
