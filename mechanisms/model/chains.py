"""A serial chain of one-freedom joints, S joints and the rigid links between them."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import sympy

import algebra
from mechanisms.geometry.vectors import (
    AXES,
    Matrix,
    Transform,
    Vector,
    Z,
    cross,
    dot,
    each,
    is_null,
    length,
    rotate,
    scale,
    square,
    subtract,
    turning,
)

# A joint's value without the surd that its axis's length brings: (cos, sin / |axis|) or (slide / |axis|,).
Scaled = tuple[Any, ...]


@dataclass(frozen=True)
class Freedom:
    """`kind` is R, P or S. A leg is a P joint whose value is a length, and so is not negative.

    An S with `cross_axes` stands for a Hooke joint before a hinge: one axis is in the frame of the link before it,
    and the other has components along the hinge, along the link between them, and across both.
    """

    kind: str
    at: Vector
    axis: Vector = Z
    name: str = ""
    driven: bool = False
    is_leg: bool = False
    limits: tuple[float, float] | None = None
    cross_axes: tuple[Vector, Vector] | None = None

    def seen_through(self, transform: Transform) -> Freedom:
        return dataclasses.replace(self, at=transform.point(self.at), axis=transform.direction(self.axis))

    def opposed(self) -> Freedom:
        return dataclasses.replace(self, axis=scale(self.axis, -1))

    def passes_through(self, point: Vector) -> bool:
        return is_null(cross(subtract(point, self.at), self.axis))

    def scaled(self, value: sympy.Expr) -> Scaled:
        if self.kind == "P":
            return (value / length(self.axis),)
        cosine, sine = algebra.cos(value), algebra.sin(value)
        if (multiple := value.as_coeff_Mul())[0] in (2, -2) and isinstance(multiple[1], sympy.atan):
            # Twice an arctangent is how people write an angle whose cosine and sine are rational.
            tangent = multiple[1].args[0] * multiple[0] / 2
            cosine, sine = (1 - tangent**2) / (1 + tangent**2), 2 * tangent / (1 + tangent**2)
        return cosine, sine / length(self.axis)

    def motion(self, scaled: Scaled, convert: Callable[[Any], Any] | None = None) -> Transform:
        """If the value is not in sympy's terms, `convert` turns this joint's numbers into the same terms."""
        at, axis = (each(convert, vector) if convert else vector for vector in (self.at, self.axis))
        if self.kind == "P":
            return Transform(translation=scale(axis, scaled[0]))
        rotation = turning(axis, scaled[0], scaled[1], convert(1 / square(self.axis)) if convert else None)
        return Transform(rotation, subtract(at, rotate(rotation, at)))

    @cached_property
    def symbols(self) -> Scaled:
        """Stand for the scaled value where it is unknown."""
        return tuple(sympy.Symbol(f"{prefix}_{self.name}") for prefix in ("cs" if self.kind == "R" else "d"))

    @property
    def relations(self) -> list[sympy.Expr]:
        return [self.symbols[0] ** 2 + square(self.axis) * self.symbols[1] ** 2 - 1] if self.kind == "R" else []

    @property
    def outputs(self) -> dict[str, sympy.Expr]:
        """The true value, or its cosine and sine, in terms of the symbols."""
        *cosine, rest = self.symbols
        names = (f"cos({self.name})", f"sin({self.name})") if cosine else (self.name,)
        return dict(zip(names, (*cosine, rest * length(self.axis))))

    @cached_property
    def axis_length(self) -> float:
        return float(np.linalg.norm(np.array(self.axis, dtype=float)))

    def numbers(self, value: Any) -> dict[sympy.Symbol, Any]:
        """The symbols' floating-point values at a joint value, or at an array of them."""
        if self.kind == "P":
            return {self.symbols[0]: value / self.axis_length}
        return dict(zip(self.symbols, (np.cos(value), np.sin(value) / self.axis_length)))

    def value_in(self, solution: algebra.Solution) -> float:
        """The real part of the joint value, from a solution that reports the symbols."""
        return float(self.value_of([complex(solution[symbol]).real for symbol in self.symbols]))

    def value_of(self, scaled: Sequence[Any]) -> Any:
        """The inverse of `numbers`."""
        value = scaled[-1] * self.axis_length
        return value if self.kind == "P" else np.arctan2(value, scaled[0])


@dataclass(frozen=True)
class Chain:
    """The pose is links[0] . freedoms[0] . links[1] ... links[-1].

    `first` and `last` are the end freedoms in the base's and the platform's own frame. They are kept
    as given, since carrying them through the links would bring in surds that only cancel later.
    """

    links: tuple[Transform, ...]
    freedoms: tuple[Freedom, ...]
    first: Freedom | None = None
    last: Freedom | None = None

    @classmethod
    def mounted(
        cls, freedoms: Sequence[Freedom], at: Vector, rotation: Matrix = AXES, axis: Vector | None = None
    ) -> Chain:
        """The freedoms are in the first frame. In the last one, which has this `rotation` while all values are
        zero, the last freedom has the place `at` and, if given, this `axis`."""
        end = freedoms[-1]
        mount = Transform(rotation, subtract(end.at, rotate(rotation, at)))
        last = dataclasses.replace(end, at=at, axis=axis or Transform(rotation).inverse().direction(end.axis))
        return cls((*[Transform()] * len(freedoms), mount), tuple(freedoms), freedoms[0], last)

    def then(self, other: Chain) -> Chain:
        links = (*self.links[:-1], self.links[-1].after(other.links[0]), *other.links[1:])
        first = self.first if self.freedoms else other.first and other.first.seen_through(self.links[0])
        last = other.last if other.freedoms else self.last and self.last.seen_through(other.links[0].inverse())
        return Chain(links, (*self.freedoms, *other.freedoms), first, last)

    def holding(self, values: Mapping[str, Scaled]) -> Chain:
        """With these values for the freedoms that they name."""
        motions = {f.name: f.motion(values[f.name]) for f in self.freedoms if f.name in values}
        return self.fixing(motions) if motions else self

    def idle_hinges(self) -> list[Freedom]:
        """An R joint whose axis passes through the S joint next to it adds no motion."""
        idle = []
        for index, (a, b) in enumerate(zip(self.freedoms, self.freedoms[1:])):
            if {a.kind, b.kind} == {"R", "S"}:
                b = self.seen_from(index, index + 1)
                hinge, ball = (a, b) if a.kind == "R" else (b, a)
                idle += [hinge] * (not ball.cross_axes and hinge.passes_through(ball.at))
        return idle

    @property
    def kinds(self) -> str:
        return "".join(freedom.kind for freedom in self.freedoms)

    @property
    def at_base(self) -> Freedom:
        return self.first or self.freedoms[0].seen_through(self.links[0])

    @property
    def at_platform(self) -> Freedom:
        return self.last or self.freedoms[-1].seen_through(self.links[-1].inverse())

    def between(self, start: int, end: int) -> Transform:
        """From just after freedom `start` (-1 is the base) to freedom `end`, with those between at zero."""
        transform = self.links[start + 1]
        for link in self.links[start + 2 : end + 1]:
            transform = transform.after(link)
        return transform

    def seen_from(self, start: int, index: int) -> Freedom:
        return self.freedoms[index].seen_through(self.between(start, index))

    def fixing(self, motions: Mapping[str, Transform]) -> Chain:
        """The named freedoms become part of the links."""
        links, freedoms = [self.links[0]], []
        for freedom, link in zip(self.freedoms, self.links[1:]):
            if freedom.name in motions:
                links[-1] = links[-1].after(motions[freedom.name]).after(link)
            else:
                freedoms.append(freedom)
                links.append(link)
        first, last = (end if end and end.name not in motions else None for end in (self.first, self.last))
        return Chain(tuple(links), tuple(freedoms), first, last)

    def reversed(self) -> Chain:
        """From the platform to the base. Joint values keep their signs."""
        links = tuple(link.inverse() for link in reversed(self.links))
        freedoms = tuple(freedom.opposed() for freedom in reversed(self.freedoms))
        return Chain(links, freedoms, self.last and self.last.opposed(), self.first and self.first.opposed())

    def is_hooke(self, index: int) -> bool:
        """Whether this freedom and the next turn about one point, at right angles."""
        if self.kinds[index : index + 2] != "RR":
            return False
        first, second = self.freedoms[index], self.seen_from(index, index + 1)
        return is_null(subtract(first.at, second.at)) and algebra.is_zero(dot(first.axis, second.axis))
