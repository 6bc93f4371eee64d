"""Chooses the pose coordinates that suit a set of constraints, and builds their System."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy

import algebra
from mechanisms.constraints import Constraint, FromLine, InPlane, OnSphere
from mechanisms.frames import Frame, StudyFrame
from mechanisms.vectors import (
    ORIGIN,
    Vector,
    add,
    cross,
    dot,
    each,
    is_null,
    scale,
    square,
    subtract,
    tidy,
    transpose,
)


@dataclass(frozen=True)
class Motion:
    """How a platform can move at most. `twists` are the free components of (velocity, angular velocity)."""

    name: str
    twists: tuple[int, ...]
    shown: tuple[str, ...]

    @property
    def is_planar(self) -> bool:
        return self.name in ("planar", "planar-translation")

    @property
    def dimensions(self) -> int:
        return 2 if self.is_planar else 3


POSITION = ("x", "y", "z")
ROTATION = tuple(tuple(f"r{i}{j}" for j in (1, 2, 3)) for i in (1, 2, 3))
_ENTRIES = tuple(itertools.chain(*ROTATION))
MOTIONS = {
    motion.name: motion
    for motion in (
        Motion("spatial", (0, 1, 2, 3, 4, 5), POSITION + _ENTRIES),
        Motion("spherical", (3, 4, 5), _ENTRIES),
        Motion("translation", (0, 1, 2), POSITION),
        Motion("planar", (0, 1, 5), ("x", "y", "phi")),
        Motion("planar-translation", (0, 1), ("x", "y")),
    )
}


class Coordinates(NamedTuple):
    """`build` gives the frame and the equations that its coordinates obey. `constraints` remain to be met."""

    unknowns: Sequence[sympy.Symbol]
    build: Callable[[algebra.Scope], tuple[Frame, list[Any]]]
    constraints: Sequence[Constraint]
    is_projective: bool = False


class Passive(NamedTuple):
    """The unknowns of the loops that no constraint describes, their equations, and what they report."""

    unknowns: Sequence[sympy.Symbol] = ()
    equations: Sequence[sympy.Expr] = ()
    outputs: Mapping[str, sympy.Expr] = {}


def pose_system(constraints: Sequence[Constraint], motion: Motion, passive: Passive, divide: bool) -> algebra.System:
    coordinates = _choose(constraints, motion, set(passive.unknowns), divide)

    def build(scope: algebra.Scope) -> algebra.Model:
        frame, own = coordinates.build(scope)
        polynomials = [constraint.polynomial(frame, scope) for constraint in coordinates.constraints]
        if isinstance(frame, StudyFrame):
            # Spheres share their terms in g alone, so their differences are much shorter.
            spheres = [k for k, constraint in enumerate(coordinates.constraints) if isinstance(constraint, OnSphere)]
            for k in spheres[1:]:
                polynomials[k] -= polynomials[spheres[0]]
        size = motion.dimensions
        values = dict(zip(POSITION[:size], frame.point((0, 0, 0))))
        values |= {ROTATION[i][j]: frame.rotation[i][j] for i in range(size) for j in range(size)}
        if "phi" in motion.shown:
            values |= {"cos(phi)": values["r11"], "sin(phi)": values["r21"]}
        outputs = {name: (value, frame.weight) for name, value in values.items()}
        outputs |= {name: (scope(value), 1) for name, value in passive.outputs.items()}
        equations = [*own, *polynomials, *map(scope, passive.equations)]
        if not coordinates.is_projective:
            return algebra.Model(equations, outputs, motion.shown)
        return algebra.Model(equations, outputs, motion.shown, [frame.weight], coordinates.unknowns[:4])

    return algebra.model([*passive.unknowns, *coordinates.unknowns], build)


def _choose(constraints: Sequence[Constraint], motion: Motion, moving: set[sympy.Symbol], divide: bool) -> Coordinates:
    if motion.name in ("planar", "translation", "planar-translation"):
        return _cartesian(constraints, motion)
    fixed = [constraint for constraint in constraints if not (moving and constraint.symbols() & moving)]
    if motion.name == "spatial":
        for reverse in False, True:
            if coordinates := _three_points(constraints, fixed, reverse, divide):
                return coordinates
    return _study(constraints, fixed, motion)


def _cartesian(constraints: Sequence[Constraint], motion: Motion) -> Coordinates:
    position = sympy.symbols(POSITION[: motion.dimensions])
    turn = sympy.symbols("c s") if motion.name == "planar" else ()

    def build(scope: algebra.Scope) -> tuple[Frame, list[Any]]:
        c, s = each(scope, turn) or (1, 0)
        anchor = (*each(scope, position), 0)[:3]
        return Frame(((c, -s, 0), (s, c, 0), (0, 0, 1)), anchor), [c * c + s * s - 1]

    return Coordinates((*position, *turn), build, constraints)


def _study(constraints: Sequence[Constraint], fixed: Sequence[Constraint], motion: Motion) -> Coordinates:
    """Both frames move to the first sphere's anchors. A spherical motion keeps g = 0."""
    e, g = sympy.symbols("e:4"), sympy.symbols("g:4") if motion.name == "spatial" else ()
    origin = pivot = ORIGIN
    sphere = next((constraint for constraint in fixed if isinstance(constraint, OnSphere)), None)
    if g and sphere:
        origin, pivot = (sphere.point, sphere.centre) if sphere.reversed else (sphere.centre, sphere.point)

    def build(scope: algebra.Scope) -> tuple[Frame, list[Any]]:
        rotation, shift = each(scope, e), each(scope, g) or (0, 0, 0, 0)
        frame = StudyFrame(rotation, shift, each(scope, origin), each(scope, pivot))
        return frame, [sum(a * b for a, b in zip(rotation, shift))]

    return Coordinates((*e, *g), build, constraints, is_projective=True)


def _plane_of(constraints: Sequence[Constraint]) -> tuple[Constraint, Vector, sympy.Expr] | None:
    """Of constraints on one point: one that a plane can replace, and the plane's normal and offset."""
    for plane in constraints:
        if isinstance(plane, InPlane):
            return plane, plane.normal, plane.offset
    for a, b in itertools.combinations([c for c in constraints if isinstance(c, OnSphere)], 2):
        if not is_null(normal := subtract(b.centre, a.centre)):
            return b, normal, (square(b.centre) - square(a.centre) + a.radius_squared - b.radius_squared) / 2
    return None


def _three_points(
    constraints: Sequence[Constraint], fixed: Sequence[Constraint], reverse: bool, divide: bool
) -> Coordinates | None:
    """The positions of three platform points, each within its plane if it has one; or None if unsuited.

    These need no chart and have no parasitic solutions. With `reverse`, the points are the base's.
    """
    groups: dict[Vector, list[Constraint]] = {}
    for constraint in fixed:
        if isinstance(constraint, OnSphere | InPlane | FromLine) and constraint.reversed == reverse:
            groups.setdefault(constraint.point, []).append(constraint)
        elif isinstance(constraint, OnSphere):
            sphere = OnSphere(constraint.centre, constraint.point, constraint.radius_squared, reversed=reverse)
            constraints = [sphere if c is constraint else c for c in constraints]
            groups.setdefault(sphere.point, []).append(sphere)
    anchors = sorted(groups, key=lambda point: -len(groups[point]))[:3]
    planes = [_plane_of(groups[anchor]) for anchor in anchors]
    if len(anchors) < 3 or not (all(planes) or sum(len(groups[a]) for a in anchors) == len(constraints)):
        return None
    u, v = subtract(anchors[1], anchors[0]), subtract(anchors[2], anchors[0])
    normal = each(tidy, cross(u, v))
    divisors = [*normal, *(entry for plane in planes if plane for entry in plane[1])]
    if is_null(normal) or (not divide and any(entry.free_symbols for entry in divisors)):
        return None
    unknowns: list[sympy.Symbol] = []
    points = []
    for number, plane in enumerate(planes, 1):
        point = list(sympy.symbols([f"{axis}{number}" for axis in POSITION]))
        if plane:
            replaced, across, offset = plane
            solved = min(
                (k for k in range(3) if not algebra.is_zero(across[k])),
                key=lambda k: not across[k].is_Rational,
            )
            point[solved] = sympy.S.Zero
            point[solved] = (offset - dot(across, tuple(point))) / across[solved]
            constraints = [constraint for constraint in constraints if constraint is not replaced]
        unknowns += [entry for k, entry in enumerate(point) if not plane or k != solved]
        points.append(tuple(point))
    # The rows of the inverse of the matrix with columns u, v, u x v.
    dual = [scale(row, 1 / square(normal)) for row in (cross(v, normal), cross(normal, u), normal)]

    def build(scope: algebra.Scope) -> tuple[Frame, list[Any]]:
        p = [each(scope, point) for point in points]
        images = subtract(p[1], p[0]), subtract(p[2], p[0])
        columns = []
        for weights in transpose(tuple(each(scope, row) for row in dual)):
            in_plane = add(scale(images[0], weights[0]), scale(images[1], weights[1]))
            columns.append(add(in_plane, scale(cross(*images), weights[2])))
        frame = Frame(transpose(tuple(columns)), p[0], each(scope, anchors[0]))
        frame.known_points = {each(scope, anchor): point for anchor, point in zip(anchors, p)}
        sides = [
            frame.squared_distance(each(scope, anchors[i]), p[j]) - scope(square(subtract(anchors[i], anchors[j])))
            for i, j in itertools.combinations(range(3), 2)
        ]
        return frame.inverse if reverse else frame, sides

    return Coordinates(unknowns, build, constraints)
