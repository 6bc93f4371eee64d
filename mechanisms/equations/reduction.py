"""Reduces a chain of passive joints to constraints on the platform."""

from collections.abc import Collection, Mapping
from random import Random
from typing import NamedTuple

import sympy

import algebra
from mechanisms.equations.constraints import (
    AtAngle,
    AtAngleToLink,
    Coincident,
    Constraint,
    FromLine,
    InPlane,
    LinesMeet,
    OnSphere,
    Parallel,
    on_circle,
)
from mechanisms.geometry.motions import Motion
from mechanisms.geometry.vectors import (
    AXES,
    ORIGIN,
    Transform,
    Vector,
    add,
    cross,
    dot,
    each,
    is_null,
    perpendicular,
    scale,
    square,
    subtract,
    tidy,
)
from mechanisms.model.chains import Chain, Freedom, Scaled

# Directions that no drawing has. Two unit vectors that are near are equal if they agree along two of them.
_OBLIQUE = [each(sympy.Integer, row) for row in ((619, -283, 457), (-347, 773, 211), (271, 389, -701))]


class Reduction(NamedTuple):
    """`unknown` are the joints whose symbols occur in the constraints.

    `square` may have fewer constraints that hold, near any solution, exactly where the others do.
    """

    constraints: list[Constraint]
    unknown: tuple[Freedom, ...] = ()
    square: tuple[Constraint, ...] = ()
    is_familiar: bool = False


def reduce_chain(chain: Chain, motion: Motion, values: Mapping[str, Scaled], keep: Collection[str] = ()) -> Reduction:
    """The constraints, with the named joints held at these `values` and all others passive.

    A familiar chain needs no unknowns of its own. Joints named in `keep` stay unknowns in any case.
    """
    # A leg of length zero is still a leg: over the complex numbers, its sphere is a cone and not a point.
    if flat := [f for f in chain.freedoms if f.is_leg and values.get(f.name) == (0,)]:
        general = reduce_chain(chain, motion, {**values, **{leg.name: leg.symbols for leg in flat}}, keep)
        zeros = {leg.symbols[0]: sympy.S.Zero for leg in flat}
        return general._replace(constraints=[constraint.substituted(zeros) for constraint in general.constraints])
    chain = without_idle_spins(chain.holding(values), keep)
    reduction = _reduced(chain, motion, keep)
    return reduction._replace(constraints=[*reduction.constraints, *_hooke_conditions(chain)])


def _reduced(chain: Chain, motion: Motion, keep: Collection[str]) -> Reduction:
    if chain.freedoms and not any(freedom.name in keep for freedom in chain.freedoms):
        if (constraints := _familiar(chain, motion)) is not None:
            return Reduction(constraints, is_familiar=True)
        if (constraints := _familiar(chain.reversed(), motion)) is not None:
            return Reduction([constraint.flipped() for constraint in constraints], is_familiar=True)
    return close_loop(chain, keep)


def with_elbow_at_rest(chain: Chain, reduction: Reduction) -> Reduction:
    """Three parallel hinges can fold so that the outer two are in line, and the elbow then spins about them.

    This keeps every pose, but holds the first hinge at zero in just those. `folded` is 1 there and 0 elsewhere,
    where `apart` is the inverse of a random component of the offset between the two lines.
    """
    if chain.kinds != "RRR" or chain.freedoms[0] not in reduction.unknown:
        return reduction
    base, end = chain.at_base, chain.at_platform
    if not all(is_null(cross(base.axis, chain.seen_from(-1, k).axis)) for k in (1, 2)):
        return reduction
    switches = tuple(Freedom("P", ORIGIN, name=f"{base.name} {role}") for role in ("folded", "apart"))
    (folded,), (apart,), (cosine, sine) = (joint.symbols for joint in (*switches, chain.freedoms[0]))
    aside = perpendicular(base.axis)
    aside = add(scale(aside, Random(0).getrandbits(60)), scale(cross(base.axis, aside), Random(1).getrandbits(60)))
    constraints = [
        InPlane(end.at, scale(aside, factor), factor * dot(aside, base.at) + rest)
        for factor, rest in ((folded, 0), (apart, 1 - folded))
    ]
    constraints += [InPlane(end.at, ORIGIN, folded * other) for other in (apart, cosine - 1, sine)]
    return Reduction([*reduction.constraints, *constraints], (*reduction.unknown, *switches))


def _hooke_conditions(chain: Chain) -> list[Constraint]:
    if not any(freedom.cross_axes for freedom in chain.freedoms):
        return []
    if not (axes := chain.freedoms[0].cross_axes):
        raise algebra.InputError("hooke", "the Hooke conditions cannot be met for general crank angles")
    middle, hinge = chain.at_base.at, chain.at_platform
    on_crank = chain.links[0].direction(axes[0])
    return [AtAngleToLink(middle, on_crank, hinge.at, hinge.axis, axes[1], sympy.S.Zero, reversed=True)]


def without_idle_spins(chain: Chain, keep: Collection[str] = ()) -> Chain:
    while idle := [hinge for hinge in chain.idle_hinges() if hinge.name not in keep]:
        chain = chain.fixing({idle[0].name: Transform()})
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
        return _coincident(point, each(tidy, base.at))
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
        across = [_component(back.direction(axis), left.direction(axis), w) for axis, w in zip(AXES, _OBLIQUE)]
        return Reduction([*meeting, *aligned], unknown, (*meeting, *across))
    rest = _moved(chain, unknown)
    base, end = rest.at_base, _moved(chain.reversed(), unknown).at_base.opposed()
    if len(balls) == 2:
        span = subtract(rest.seen_from(0, 1).at, rest.freedoms[0].at)
        return Reduction([OnSphere(end.at, base.at, dot(span, span))], unknown)
    constraints = _coincident(end.at, base.at)
    if balls:
        return Reduction(constraints, unknown)
    if len(cut) == 2:
        return Reduction([*constraints, AtAngle(end.axis, base.axis, sympy.S.Zero)], unknown)
    across = [_component(end.axis, base.axis, weights) for weights in _OBLIQUE[:2]]
    return Reduction([*constraints, *_aligned(end.axis, base.axis)], unknown, (*constraints, *across))


def with_slack(reduction: Reduction, name: str) -> Reduction:
    """Without surplus constraints, for following a motion: a `square` is singular at some poses that are not.

    Directions of one length are equal if one is a multiple of the other near 1, so that factor becomes an unknown. Of a
    whole frame, the second direction may also gain a multiple of the first, and the third is not needed.
    """
    aligned = [c for c in reduction.constraints if isinstance(c, Parallel)][::3][:2]
    slacks = [Freedom("P", ORIGIN, name=f"{name} slack {k}") for k in range(2 * len(aligned) - 1)]
    factors = [joint.symbols[0] for joint in slacks]
    targets = [scale(c.target, 1 + factor) for c, factor in zip(aligned, factors)]
    targets[1:] = [add(target, scale(aligned[0].target, factors[2])) for target in targets[1:]]
    others = [c for c in reduction.constraints if not isinstance(c, Parallel)]
    parallels = [part for c, target in zip(aligned, targets) for part in _aligned(c.direction, target)]
    return Reduction([*others, *parallels], (*reduction.unknown, *slacks))


def _moved(chain: Chain, unknown: tuple[Freedom, ...]) -> Chain:
    names = {freedom.name for freedom in unknown}
    return chain.fixing({f.name: f.motion(f.symbols) for f in chain.freedoms if f.name in names})


def _coincident(point: Vector, target: Vector) -> list[Constraint]:
    return [Coincident(point, axis, coordinate, target) for axis, coordinate in zip(AXES, target)]


def _aligned(direction: Vector, target: Vector) -> list[Constraint]:
    return [_component(direction, target, axis) for axis in AXES]


def _component(direction: Vector, target: Vector, along: Vector) -> Constraint:
    return Parallel(direction, along, dot(along, target), target)
