"""What a limb demands of the platform once its inputs are fixed. Each is one polynomial.

`point` and `direction` are given in the platform's frame, everything else in the base's.
Directions need no unit length.
"""

import dataclasses
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import sympy

from mechanisms.geometry.frames import RESTING, Frame
from mechanisms.geometry.vectors import Vector, add, cross, dot, each, scale, subtract, tidy

Convert = Callable[[Any], Any]


def _length(vector: Vector) -> float:
    """1 if it depends on a passive joint, as only the unit axes' images and the joints' own axes do."""
    return 1.0 if any(x.free_symbols for x in vector) else math.hypot(*map(float, vector))


@dataclass(frozen=True, kw_only=True)
class Constraint:
    """In a `reversed` constraint, base and platform change roles."""

    reversed: bool = False
    # The fields that move with the base.
    _places: ClassVar[tuple[str, ...]] = ()
    _directions: ClassVar[tuple[str, ...]] = ()

    def polynomial(self, frame: Frame, convert: Convert) -> Any:
        """`convert` turns this constraint's sympy numbers into whatever the frame computes with."""
        data = (each(convert, value) if isinstance(value, tuple) else convert(value) for value in self._data())
        return self._formula(frame.inverse if self.reversed else frame, *data)

    def between(self, base: Frame | None, frame: Frame | None, convert: Convert) -> Any:
        """The polynomial if both bodies may move. None is the ground. Two frames must have the weight 1."""
        if base is None or frame is None:
            return (self if base is None else self.flipped()).polynomial(frame or base or RESTING, convert)
        base, frame = (frame, base) if self.reversed else (base, frame)
        data = {name: each(convert, x) if isinstance(x, tuple) else convert(x) for name, x in self._fields().items()}
        return self._formula(frame, *self._carried(base, data).values())

    def _carried(self, base: Frame, data: dict[str, Any]) -> dict[str, Any]:
        places = {name: base.point(data[name]) for name in self._places}
        return data | places | {name: base.direction(data[name]) for name in self._directions}

    def rate(self, size: float) -> float:
        """How fast the polynomial grows with the distance from meeting it. An angle counts as its arc at `size`."""
        return math.prod(_length(getattr(self, name)) for name in self._directions)

    def _formula(self, frame: Frame, *data: Any) -> Any:
        raise NotImplementedError

    def _fields(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "reversed"}

    def _data(self) -> list[Any]:
        return list(self._fields().values())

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
    _places = ("centre",)

    def rate(self, size: float) -> float:
        return 2 * (size if self.radius_squared.free_symbols else math.sqrt(abs(self.radius_squared)) or size)

    def _formula(self, frame: Frame, *data: Any) -> Any:
        point, centre, radius_squared = data
        return frame.squared_distance(point, centre) - frame.weight * radius_squared


@dataclass(frozen=True)
class InPlane(Constraint):
    """normal . point = offset."""

    point: Vector
    normal: Vector
    offset: sympy.Expr
    _directions: ClassVar[tuple[str, ...]] = ("normal",)

    def _carried(self, base: Frame, data: dict[str, Any]) -> dict[str, Any]:
        data = super()._carried(base, data)
        return data | {"offset": data["offset"] + dot(data["normal"], base.point((0, 0, 0)))}

    def _formula(self, frame: Frame, *data: Any) -> Any:
        point, normal, offset = data[:3]
        return dot(frame.point(point), normal) - frame.weight * offset


@dataclass(frozen=True)
class Coincident(InPlane):
    """One of three that put the point on `target`. The normal stays the ground's axis, which keeps degrees low."""

    target: Vector

    def _carried(self, base: Frame, data: dict[str, Any]) -> dict[str, Any]:
        return data | {"offset": dot(base.point(data["target"]), data["normal"])}


@dataclass(frozen=True)
class FromLine(Constraint):
    """|(point - origin) x axis|^2 = `moment_squared`, which is the squared distance if |axis| = 1."""

    point: Vector
    origin: Vector
    axis: Vector
    moment_squared: sympy.Expr
    _places, _directions = ("origin",), ("axis",)

    def rate(self, size: float) -> float:
        return 2 * size * super().rate(size) ** 2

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
    _directions: ClassVar[tuple[str, ...]] = ("axis",)

    def rate(self, size: float) -> float:
        return super().rate(size) * _length(self.direction) / size

    def _formula(self, frame: Frame, *data: Any) -> Any:
        direction, axis, product = data[:3]
        return dot(frame.direction(direction), axis) - frame.weight * product


@dataclass(frozen=True)
class Parallel(AtAngle):
    """One of three that make the direction equal to `target`; the axis stays the ground's."""

    target: Vector

    def _carried(self, base: Frame, data: dict[str, Any]) -> dict[str, Any]:
        return data | {"product": dot(base.direction(data["target"]), data["axis"])}


@dataclass(frozen=True)
class LinesMeet(Constraint):
    """A platform line and a base line lie in one plane."""

    point: Vector
    direction: Vector
    origin: Vector
    axis: Vector
    _places, _directions = ("origin",), ("axis",)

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
    _places, _directions = ("origin",), ("axis",)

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
