"""Reduces a chain of passive joints to constraints on the platform."""

from collections.abc import Collection
from typing import NamedTuple

import sympy

import algebra
from mechanisms.chains import Chain, Freedom
from mechanisms.constraints import (
    AtAngle,
    AtAngleToLink,
    Constraint,
    FromLine,
    InPlane,
    LinesMeet,
    OnSphere,
    on_circle,
)
from mechanisms.coordinates import Motion
from mechanisms.vectors import (
    AXES,
    ORIGIN,
    Transform,
    Vector,
    cross,
    dot,
    each,
    is_null,
    perpendicular,
    square,
    subtract,
    tidy,
)


class Reduction(NamedTuple):
    """`unknown` are the joints whose symbols occur in the constraints.

    `square` may have six constraints that hold, near any solution, exactly where the others do.
    """

    constraints: list[Constraint]
    unknown: tuple[Freedom, ...] = ()
    square: tuple[Constraint, ...] = ()


def reduce_chain(chain: Chain, motion: Motion, keep: Collection[str] = ()) -> Reduction:
    """A familiar chain needs no unknowns of its own. Joints named in `keep` stay unknowns in any case."""
    chain = _without_idle_spins(chain, keep)
    if chain.freedoms and not any(freedom.name in keep for freedom in chain.freedoms):
        if (constraints := _familiar(chain, motion)) is not None:
            return Reduction(constraints)
        if (constraints := _familiar(chain.reversed(), motion)) is not None:
            return Reduction([constraint.flipped() for constraint in constraints])
    return close_loop(chain, keep)


def _without_idle_spins(chain: Chain, keep: Collection[str]) -> Chain:
    """An R joint whose axis passes through the S joint next to it adds no motion."""
    for index, (a, b) in enumerate(zip(chain.freedoms, chain.freedoms[1:])):
        if {a.kind, b.kind} == {"R", "S"}:
            b = chain.seen_from(index, index + 1)
            hinge, ball = (a, b) if a.kind == "R" else (b, a)
            if hinge.name not in keep and hinge.passes_through(ball.at):
                return _without_idle_spins(chain.fixing({hinge.name: Transform()}), keep)
    return chain


def _familiar(chain: Chain, motion: Motion) -> list[Constraint] | None:
    kinds, base, end = chain.kinds, chain.at_base, chain.at_platform
    if kinds[-1] == "S" or (motion.is_planar and kinds[-1] == "R"):
        return _guided_point(chain, end.at)
    if kinds == "RR" and motion.name == "spherical" and base.passes_through(ORIGIN) and end.passes_through(ORIGIN):
        if is_null(chain.between(-1, 2).point(ORIGIN)):
            return [AtAngle(end.axis, base.axis, tidy(dot(chain.freedoms[0].axis, chain.seen_from(0, 1).axis)))]
    elif kinds == "RRR" and chain.is_hooke(1):
        hinge, cross_axis = chain.freedoms[0], chain.seen_from(0, 1)
        if not hinge.passes_through(cross_axis.at):
            components = _components(cross_axis.axis, hinge.axis, subtract(cross_axis.at, hinge.at))
            hooke = AtAngleToLink(end.at, end.axis, base.at, base.axis, components, sympy.S.Zero)
            return [*_circle(chain, end.at), hooke]
    elif kinds == "RRRR" and chain.is_hooke(0) and chain.is_hooke(2):
        lower, upper = chain.freedoms[1], chain.seen_from(1, 2)
        leg = subtract(upper.at, lower.at)
        if is_null(cross(lower.axis, upper.axis)) and algebra.is_zero(dot(lower.axis, leg)) and not is_null(leg):
            return [OnSphere(end.at, base.at, square(leg)), LinesMeet(end.at, end.axis, base.at, base.axis)]
    return None


def _components(vector: Vector, axis: Vector, arm: Vector) -> Vector:
    """In the basis axis, arm, axis x arm."""
    normal = cross(axis, arm)
    duals = cross(arm, normal), cross(normal, axis), normal
    return tuple(tidy(dot(dual, vector)) / square(normal) for dual in duals)


def _circle(chain: Chain, point: Vector) -> list[Constraint]:
    hinge, base = chain.freedoms[0], chain.at_base
    arm = subtract(chain.seen_from(0, 1).at, hinge.at)
    return on_circle(point, base.at, base.axis, square(arm), tidy(dot(hinge.axis, arm)))


def _guided_point(chain: Chain, point: Vector) -> list[Constraint] | None:
    """The chain ends in a joint that turns freely, so all it does is guide one platform point."""
    guide, base, last = chain.kinds[:-1], chain.at_base, len(chain.kinds) - 1

    def planes(*normals: Vector) -> list[Constraint]:
        start = chain.seen_from(-1, last).at
        return [InPlane(point, each(tidy, normal), tidy(dot(normal, start))) for normal in normals]

    if guide == "":
        return planes(*AXES)
    if guide == "P":
        across = perpendicular(base.axis)
        return planes(across, cross(base.axis, across))
    inner = chain.freedoms[last - 1]
    arm = subtract(chain.seen_from(last - 1, last).at, inner.at)
    if guide == "S" or (guide == "RR" and chain.is_hooke(0) and algebra.is_zero(dot(inner.axis, arm))):
        return planes(*AXES) if is_null(arm) else [OnSphere(point, base.at, square(arm))]
    if guide == "R":
        return planes(*AXES) if is_null(cross(arm, inner.axis)) else _circle(chain, point)
    if guide in ("PP", "RP", "PR"):
        normal = cross(base.axis, chain.seen_from(-1, 1).axis)
        if guide == "PP" and not is_null(normal):
            return planes(normal)
        if guide != "PP" and is_null(normal):
            index = guide.index("R")
            hinge, line = chain.freedoms[index], chain.seen_from(-1, index)
            arm = subtract(chain.seen_from(index, last).at, hinge.at)
            return [FromLine(point, line.at, line.axis, square(cross(arm, hinge.axis)))]
    return None


def close_loop(chain: Chain, keep: Collection[str] = ()) -> Reduction:
    """Cut the loop at the joint that removes most unknowns, and ask both sides to meet there."""
    count = len(chain.freedoms)
    balls = [index for index, kind in enumerate(chain.kinds) if kind == "S"]
    free = [i for i in sorted(range(count), key=lambda i: abs(2 * i + 1 - count)) if chain.freedoms[i].name not in keep]
    hookes = [[i, i + 1] for i in free if i + 1 in free and chain.is_hooke(i)]
    hinges = [[i] for i in free if chain.kinds[i] == "R"]
    cut = balls or next(iter(hookes + hinges), [])
    if len(balls) > 2:
        return Reduction([])
    unknown = tuple(freedom for index, freedom in enumerate(chain.freedoms) if index not in cut)
    if not cut:
        half = (count + 1) // 2
        left = _moved(Chain(chain.links[: half + 1], chain.freedoms[:half]), unknown).links[0]
        right = Chain((Transform(), *chain.links[half + 1 :]), chain.freedoms[half:])
        back = _moved(right.reversed(), unknown).links[0]
        aligned = [c for axis in AXES for c in _aligned(back.direction(axis), left.direction(axis))]
        meeting = _coincident(back.translation, left.translation)
        # Only finitely many rotations have these three entries zero, and the identity is one.
        across = [AtAngle(back.direction(AXES[k]), left.direction(AXES[k - 1]), sympy.S.Zero) for k in range(3)]
        return Reduction([*meeting, *aligned], unknown, (*meeting, *across))
    rest = _moved(chain, unknown)
    base, end = rest.at_base, _moved(chain.reversed(), unknown).at_base.opposed()
    if len(balls) == 2:
        span = subtract(rest.seen_from(0, 1).at, rest.freedoms[0].at)
        return Reduction([OnSphere(end.at, base.at, dot(span, span))], unknown)
    constraints = _coincident(end.at, base.at)
    if not balls:
        constraints += [AtAngle(end.axis, base.axis, sympy.S.Zero)] if len(cut) == 2 else _aligned(end.axis, base.axis)
    return Reduction(constraints, unknown)


def _moved(chain: Chain, unknown: tuple[Freedom, ...]) -> Chain:
    names = {freedom.name for freedom in unknown}
    return chain.fixing({f.name: f.motion(f.symbols) for f in chain.freedoms if f.name in names})


def _coincident(point: Vector, target: Vector) -> list[Constraint]:
    return [InPlane(point, axis, coordinate) for axis, coordinate in zip(AXES, target)]


def _aligned(direction: Vector, target: Vector) -> list[Constraint]:
    return [AtAngle(direction, axis, coordinate) for axis, coordinate in zip(AXES, target)]
