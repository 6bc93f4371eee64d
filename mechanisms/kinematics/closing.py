"""A chain's joint values from the pose of its end, in closed form and in balls.

The first joint is found from something that all later ones preserve: a point, a direction or a plane (Paden and
Kahan's subproblems). Everything here runs inside `algebra.precision`.
"""

import functools
import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from flint import arb, arb_mat

import algebra
from mechanisms.geometry.vectors import IDENTITY, Transform, Vector, add, cross, dot, scale, subtract, turning
from mechanisms.model.chains import Chain

# A slide, an angle's (cos, sin), or an S joint's 4 x 4 rotation about the origin.
type Value = Any


def balls(vector: Vector) -> Vector:
    return tuple(algebra.ball(entry).real for entry in vector)


def homogeneous(rotation: Sequence[Vector] = IDENTITY, translation: Vector = (0, 0, 0)) -> arb_mat:
    return arb_mat([*([*row, t] for row, t in zip(rotation, translation)), [0, 0, 0, 1]])


def pose_of(transform: Transform) -> arb_mat:
    return homogeneous([*map(balls, transform.rotation)], balls(transform.translation))


def moved(pose: arb_mat, vector: Vector, weight: int = 1) -> Vector:
    """A point or, with the weight 0, a direction."""
    return tuple((pose * arb_mat(4, 1, [*vector, weight])).entries()[:3])


def inverse(pose: arb_mat) -> arb_mat:
    back = [tuple(pose[j, i] for j in range(3)) for i in range(3)]
    return homogeneous(back, tuple(-dot(row, tuple(pose[k, 3] for k in range(3))) for row in back))


def _is_null(vector: Vector) -> bool:
    return all(arb(entry).contains(0) for entry in vector)


def _unit(vector: Vector) -> Vector:
    return scale(vector, 1 / dot(vector, vector).sqrt())


def _across(axis: Vector) -> Vector:
    return _unit(cross(axis, IDENTITY[min(range(3), key=lambda k: abs(float(axis[k])))]))


def _turn(axis: Vector, cosine: arb, sine: arb) -> arb_mat:
    return homogeneous(turning(axis, cosine, sine, 1))


def shortest_turn(start: Vector, end: Vector) -> arb_mat:
    """Of all the rotations between two directions, the one without spin."""
    if _is_null(start) or _is_null(end):
        return homogeneous()
    start, end = _unit(start), _unit(end)
    normal = cross(start, end)
    axis = _across(start) if dot(normal, normal).contains(0) else _unit(normal)
    return _turn(axis, dot(start, end), dot(axis, normal))


class Axis(NamedTuple):
    """A Freedom in balls, with a unit direction."""

    name: str
    kind: str
    at: Vector
    direction: Vector

    def motion(self, value: Value) -> arb_mat:
        if self.kind == "P":
            return homogeneous(translation=scale(self.direction, value))
        turn = value if self.kind == "S" else _turn(self.direction, *value)
        return homogeneous(translation=subtract(self.at, moved(turn, self.at))) * turn

    def seen_through(self, pose: arb_mat) -> Axis:
        return self._replace(at=moved(pose, self.at), direction=moved(pose, self.direction, 0))

    def fixes(self, point: Vector) -> bool:
        arm = subtract(point, self.at)
        return self.kind != "P" and _is_null(arm if self.kind == "S" else cross(arm, self.direction))

    def angle(self, start: Vector, end: Vector) -> Value:
        start, end = cross(self.direction, start), cross(self.direction, end)
        if dot(end, end).contains(0):
            return arb(1), arb(0)
        start, end = _unit(start), _unit(end)
        return dot(start, end), dot(self.direction, cross(start, end))


class BallChain(NamedTuple):
    links: list[arb_mat]
    axes: list[Axis]

    @classmethod
    def of(cls, chain: Chain, known: Mapping[str, Value] = {}) -> BallChain:
        """The `known` joints become part of the links."""
        links, axes = [pose_of(chain.links[0])], []
        for freedom, link in zip(chain.freedoms, chain.links[1:]):
            axis = Axis(freedom.name, freedom.kind, balls(freedom.at), _unit(balls(freedom.axis)))
            if axis.name in known:
                links[-1] *= axis.motion(known[axis.name]) * pose_of(link)
            else:
                axes.append(axis)
                links.append(pose_of(link))
        return cls(links, axes)

    def pose(self, values: Mapping[str, Value]) -> arb_mat:
        steps = (axis.motion(values[axis.name]) * link for axis, link in zip(self.axes, self.links[1:]))
        return functools.reduce(operator.mul, steps, self.links[0])

    def values_at(self, target: arb_mat) -> dict[str, Value]:
        """An idle spin stays at zero. Of two ways to close, the first joint takes the one that turns it less."""

        def miss(values: Mapping[str, Value]) -> float:
            return max(float(entry.abs_lower()) for entry in (self.pose(values) - target).entries())

        if ways := list(self._ways(target)):
            return ways[0] if len(ways) == 1 else min(ways, key=miss)
        raise algebra.InputError(self.axes[0].name, "the pose leaves this joint free, so it has no one value")

    def _ways(self, target: arb_mat, may_reverse: bool = True) -> Iterator[dict[str, Value]]:
        if not self.axes:
            yield {}
            return
        first, rest, carried = self.axes[0], [], self.links[1]
        for axis, link in zip(self.axes[1:], self.links[2:]):
            rest.append(axis.seen_through(carried))
            carried *= link
        local = inverse(self.links[0]) * target
        values = _first_values(first, rest, local * inverse(carried))
        for value in values:
            for later in BallChain(self.links[1:], self.axes[1:])._ways(inverse(first.motion(value)) * local):
                yield {first.name: value} | later
        if may_reverse and not values:
            axes = [axis._replace(direction=scale(axis.direction, -1)) for axis in reversed(self.axes)]
            for way in BallChain([*map(inverse, reversed(self.links))], axes)._ways(inverse(target), False):
                yield {name: inverse(x) if isinstance(x, arb_mat) else x for name, x in way.items()}


def _pivot(axes: Sequence[Axis]) -> Vector | None:
    return next((axis.at for axis in axes if all(other.fixes(axis.at) for other in axes)), None)


def _first_values(first: Axis, rest: list[Axis], motion: arb_mat) -> list[Value]:
    """`motion` is that of all the joints together. The list is empty if no rule applies."""
    if not rest and first.kind == "S":
        return [homogeneous([tuple(motion[i, j] for j in range(3)) for i in range(3)])]
    if point := _pivot(rest) if rest else add(first.at, _across(first.direction)):
        start, end = subtract(point, first.at), subtract(moved(motion, point), first.at)
        if first.kind != "R":
            return [shortest_turn(start, end) if first.kind == "S" else dot(first.direction, subtract(end, start))]
        if not first.fixes(point):
            return [first.angle(start, end)]
    if first.kind == "R" and rest[0].kind == "S" and first.fixes(rest[0].at):
        return [(arb(1), arb(0))]
    turning = [axis for axis in rest if axis.kind != "P"]
    kept = turning[0].direction if turning else _across(first.direction)
    preserved = all(axis.kind == "R" and _is_null(cross(axis.direction, kept)) for axis in turning)
    if first.kind == "R" and preserved and not _is_null(cross(first.direction, kept)):
        return [first.angle(kept, moved(motion, kept, 0))]
    if first.kind != "S" and rest[0].kind != "S" and (point := _pivot(rest[1:])):
        return _into_plane(first, rest[0], point, moved(motion, point))
    return []


def _into_plane(first: Axis, second: Axis, start: Vector, end: Vector) -> list[Value]:
    """The second joint keeps a point in a plane, which the first must bring to where the point is."""
    normal = second.direction
    if second.kind == "P":
        in_plane = cross(first.direction, normal) if first.kind == "P" else subtract(start, first.at)
        normal = cross(normal, in_plane)
    if first.kind == "P":
        slope = dot(normal, first.direction)
        return [] if slope.contains(0) else [dot(normal, subtract(end, start)) / slope]
    arm, axis = subtract(end, first.at), first.direction
    level = dot(normal, axis) * dot(axis, arm)
    a, b, c = dot(normal, arm) - level, dot(cross(axis, normal), arm), dot(normal, subtract(start, first.at)) - level
    if (norm := a * a + b * b).contains(0):
        return [(arb(1), arb(0))]
    root = (norm - c * c).nonnegative_part().sqrt()
    angles = [((a * c - b * r) / norm, (b * c + a * r) / norm) for r in (root, -root)]
    return sorted(angles, key=lambda angle: -float(angle[0]))
