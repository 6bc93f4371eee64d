"""From a robot's tree in floating point to the exact Linkage or Chain.

Fixed and locked joints vanish into their bodies. A loop whose axes are parallel within the tolerance is made exactly
planar, since its closure has more equations than freedoms and would otherwise never hold.
"""

import dataclasses
import itertools
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from algebra import InputError, InputTooLarge
from mechanisms.geometry.motions import MOTIONS
from mechanisms.geometry.vectors import ORIGIN, Transform, Vector, Z, add, dot, scale, subtract
from mechanisms.kinematics.float_chain import matrix_of
from mechanisms.model.chains import Chain, Freedom
from mechanisms.model.linkage import GROUND, Body, Connection, Linkage
from mechanisms.robots import rational
from mechanisms.robots.tree import Loop, Tree, TreeJoint, shift

_MOST_MOVING = 100


class Mount(NamedTuple):
    """A frame's place on a body."""

    body: str
    pose: np.ndarray


class Plane(NamedTuple):
    """A planar loop's `normal` in the root's frame, and how far its axes are from that."""

    normal: np.ndarray
    tilt: float


def is_one_to_one(joint: TreeJoint, tree: Tree) -> bool:
    """Whether it follows a joint of its own type at the same rate or the opposite one."""
    terms = joint.polynomial.coef
    return len(terms) == 2 and abs(terms[1]) == 1 and tree.joints[joint.follows].kind == joint.kind


class Translation:
    """Of the joints that are `named`; the first one's parent is the ground. `lock` has the values of those that are
    held for good, and `size` is a typical length."""

    def __init__(self, tree: Tree, named: Sequence[str], lock: Mapping[str, float], size: float) -> None:
        self._tree, self._size, self._directions = tree, size, rational.Directions()
        self.moving = {name: tree.joints[name] for name in named if tree.joints[name].kind and name not in lock}
        if len(self.moving) > _MOST_MOVING:
            raise InputTooLarge("joints", f"the limit is {_MOST_MOVING} joints that move; lock the others")
        self.mounts = {tree.joints[named[0]].parent: Mount(GROUND, np.eye(4))}
        # Each joint's frame in its parent's body, while the value of its Freedom is zero.
        self._rests: dict[str, np.ndarray] = {}
        for name in named:
            joint = tree.joints[name]
            body, pose = self.mounts[joint.parent]
            if name in self.moving:
                offset = joint.polynomial.coef[0] if self._shares_a_value(joint) else 0.0
                self._rests[name] = pose @ joint.pose(offset) @ shift(joint.at)
                self.mounts[joint.child] = Mount(joint.child + "'" * (joint.child == GROUND), np.eye(4))
            else:
                self.mounts[joint.child] = Mount(body, pose @ joint.pose(lock.get(name, 0.0)))

    def _shares_a_value(self, joint: TreeJoint) -> bool:
        return joint.follows in self.moving and is_one_to_one(joint, self._tree)

    def _connection(self, name: str, driven: Collection[str], plane: Plane | None, turn: np.ndarray) -> Connection:
        """`turn` is the child's rotation in the root's frame."""
        joint = self.moving[name]
        parent, child = (self.mounts[frame].body for frame in (joint.parent, joint.child))
        axis = kept = rational.direction(joint.axis)
        if plane and joint.kind == "P":
            kept = rational.direction(plane.normal @ turn)
            axis = subtract(axis, scale(kept, dot(axis, kept)))
        within = rational.NOISE + (2.5 * plane.tilt if plane else 0)
        rotation = self._directions.link(parent, child, self._rests[name][:3, :3], kept, within)
        links = (
            Transform(rotation, self._point(self._rests[name])),
            Transform(translation=self._point(shift(-joint.at))),
        )
        freedom, sign = Freedom(joint.kind, ORIGIN, axis, name, name in driven, limits=joint.limits), 0
        if self._shares_a_value(joint):
            offset, sign = joint.polynomial.coef[0], int(joint.polynomial.coef[1])
            ends = joint.limits and sorted(sign * (end - offset) for end in joint.limits)
            limits, is_driven = ends and (ends[0], ends[1]), joint.follows in driven
            freedom = Freedom(joint.kind, ORIGIN, scale(axis, sign), joint.follows, is_driven, limits=limits or None)
        elif joint.follows in self.moving:
            if joint.follows not in driven:
                cause = f"it follows {joint.follows} at another rate than 1 or -1, which only a driven joint may ask"
                raise InputError(f"joints.{name}", cause)
            freedom, sign = dataclasses.replace(freedom, driven=True), 1
        return Connection(name, parent, child, Chain(links, (freedom,)), (0,), follows=sign)

    def _point(self, pose: np.ndarray) -> Vector:
        point = rational.point(pose[:3, 3], self._size)
        return point if any(point) else ORIGIN

    def chain(self, tip: str) -> Chain:
        """For joints in one line."""
        chain = Chain((Transform(),), ())
        for name in self.moving:
            chain = chain.then(self._connection(name, (), None, np.eye(3)).chain)
        pose = self.mounts[tip].pose
        return chain.then(Chain((Transform(rational.rotation(pose[:3, :3], Z, ()), self._point(pose)),), ()))

    def _frames_at_rest(self) -> dict[str, np.ndarray]:
        bodies = {GROUND: np.eye(4)}
        for name, joint in self.moving.items():
            rest = bodies[self.mounts[joint.parent].body] @ self._rests[name]
            bodies[self.mounts[joint.child].body] = rest @ shift(-joint.at)
        return {frame: bodies[body] @ pose for frame, (body, pose) in self.mounts.items()}

    def _plane(self, loop: Loop, frames: Mapping[str, np.ndarray], tolerance: float) -> Plane | None:
        """None unless making the loop planar moves its closure by less than the tolerance, in any mode."""
        joints = [self.moving[name] for name in self._tree.around(loop) if name in self.moving]
        axes = [frames[joint.child][:3, :3] @ joint.axis for joint in joints]
        normal = next((axis for joint, axis in zip(joints, axes) if joint.kind == "R"), None)
        if normal is None or any(joint.kind == "S" for joint in joints):
            return None
        first, second = (frames[frame] for frame in loop.frames)
        tilts = [
            abs(a @ normal) if j.kind == "P" else np.linalg.norm(np.cross(a, normal)) for j, a in zip(joints, axes)
        ]
        tilts += [np.linalg.norm(normal @ first[:3, :3] - normal @ second[:3, :3])] * loop.is_weld
        corners = [first[:3, 3], *(frames[joint.child][:3] @ [*joint.at, 1] for joint in joints), second[:3, 3]]
        reach = max(self._size, *(np.linalg.norm(a - b) for a, b in itertools.combinations(corners, 2)))
        miss = abs((first[:3, 3] - second[:3, 3]) @ normal) + 4 * sum(tilts) * reach
        return Plane(normal, float(max(tilts))) if miss <= max(tolerance, rational.NOISE * reach) else None

    def linkage(self, loops: Sequence[Loop], driven: Sequence[str], tolerance: float, tip: str | None) -> Linkage:
        """Afterwards the `mounts` are on the linkage's bodies, and `planar` names the loops that are."""
        frames = self._frames_at_rest()
        planes = {loop: plane for loop in loops if (plane := self._plane(loop, frames, tolerance))}
        self.planar, by_tilt = {loop.name for loop in planes}, sorted(planes, key=lambda loop: planes[loop].tilt)
        plane_of = {name: planes[loop] for loop in by_tilt for name in self._tree.around(loop)}
        joints = {
            n: self._connection(n, driven, plane_of.get(n), frames[j.child][:3, :3]) for n, j in self.moving.items()
        }
        rests = {GROUND: Transform()}
        for connection in joints.values():
            rests[connection.child] = rests[connection.parent].after(connection.chain.between(-1, 1))
        closures = []
        for loop in loops:
            hinges = (
                joints[name] for name in self._tree.around(loop) if name in joints and joints[name].chain.kinds == "R"
            )
            normal = (
                rests[(hinge := next(hinges)).child].direction(hinge.chain.freedoms[0].axis) if loop in planes else None
            )
            closures.append(self._closure(loop, rests, normal))
        ordered = [*(joints[name] for name in driven), *(c for name, c in joints.items() if name not in driven)]
        connections, places = _without_welds([*ordered, *closures], rests.keys())
        self.mounts = {f: Mount(places[b][0], matrix_of(places[b][1]) @ pose) for f, (b, pose) in self.mounts.items()}
        bodies = self._bodies(connections, dict.fromkeys(body for body, _ in places.values()), loops, tip)
        return Linkage(MOTIONS["spatial"], bodies, tuple(connections), tip and self.mounts[tip].body)

    def _closure(self, loop: Loop, rests: Mapping[str, Transform], normal: Vector | None) -> Connection:
        """With a `normal`, it holds along that direction whatever the joints do."""
        (parent, first), (child, second) = (self.mounts[frame] for frame in loop.frames)
        relative = Transform(translation=self._point(first))
        if loop.is_weld:
            along = [rests[body].inverse().direction(normal or Z) for body in (child, parent)]
            turn = (first @ np.linalg.inv(second))[:3, :3]
            rotation = rational.rotation(turn, along[0], along[1:], 0.5) if normal else rational.rotation(turn, Z, ())
            relative = relative._replace(rotation=rotation)
        point = self._point(second)
        if normal:
            gap = dot(normal, subtract(rests[parent].point(relative.translation), rests[child].point(point)))
            point = add(point, scale(rests[child].inverse().direction(normal), gap))
        back = Transform(translation=scale(point, -1))
        if loop.is_weld:
            return Connection(loop.name, parent, child, Chain((relative.after(back),), ()))
        return Connection(
            loop.name, parent, child, Chain((relative, back), (Freedom("S", ORIGIN, name=loop.name),)), (0,)
        )

    def _bodies(
        self, connections: Sequence[Connection], names: Collection[str], loops: Sequence[Loop], tip: str | None
    ) -> frozendict[str, Body]:
        """A body's points are its joints, and the ends of the tree that it carries."""
        points: dict[str, dict[str, Vector]] = {name: {} for name in names}
        for connection in connections:
            for body, end in zip(connection.ends, (connection.chain.at_base, connection.chain.at_platform)):
                points[body][connection.name] = end.at
        taken = {*(connection.name for connection in connections), *(frame for loop in loops for frame in loop.frames)}
        for frame in dict.fromkeys([*self._tree.leaves(), *filter(None, [tip])]):
            if frame not in taken and (frame == tip or not self._tree.joints[self._tree.path(frame)[-1]].kind):
                points[self.mounts[frame].body][frame] = self._point(self.mounts[frame].pose)
        return frozendict({name: Body(MOTIONS["spatial"], frozendict(own)) for name, own in points.items()})


def _without_welds(
    connections: Sequence[Connection], bodies: Collection[str]
) -> tuple[list[Connection], dict[str, tuple[str, Transform]]]:
    """Bodies that are welded become one. Also gives each body's new owner, and its pose there."""
    places = {body: (body, Transform()) for body in bodies}
    for weld in (connection for connection in connections if not connection.chain.freedoms):
        weld = weld.leaving(weld.child) if places[weld.child][0] == GROUND else weld
        (kept, before), (gone, after) = places[weld.parent], places[weld.child]
        if kept == gone:
            raise InputError(f"loops.{weld.name}", "its two frames are already fixed to each other")
        move = before.after(weld.chain.links[0]).after(after.inverse())
        places = {
            b: (kept, move.after(pose)) if whole == gone else (whole, pose) for b, (whole, pose) in places.items()
        }
    joints = []
    for connection in (connection for connection in connections if connection.chain.freedoms):
        (parent, before), (child, after) = places[connection.parent], places[connection.child]
        if parent == child:
            raise InputError(connection.name, "it joins two frames that are fixed to each other")
        chain = Chain((before,), ()).then(connection.chain).then(Chain((after.inverse(),), ()))
        joints.append(dataclasses.replace(connection, parent=parent, child=child, chain=chain))
    return joints, places
