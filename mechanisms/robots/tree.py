"""A robot's joints as its file gives them, in floating point: a tree of frames, and pairs of frames that must meet."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.spatial.transform import Rotation

from algebra import InputError, InputTooLarge
from mechanisms.geometry import arguments
from mechanisms.model.bodies import known

_MOST_JOINTS, _LONGEST_NAME = 5000, 200
_LOOP_TYPES = {"weld": True, "6d": True, "fixed": True, "point": False, "3d": False, "connect": False}
# By how much the right angles are off that people type with a few decimals, rounded or cut short.
_TYPING_ERRORS = np.array(
    [
        abs(cut(angle * 10**decimals) / 10**decimals - angle)
        for angle in math.pi / 2 * np.arange(1, 5)
        for decimals in range(2, 9)
        for cut in (round, math.floor)
    ]
)


def _name(value: Any, place: str) -> str:
    if not (isinstance(value, str) and 0 < len(value) <= _LONGEST_NAME and value.isprintable()):
        raise InputError(place, f"expected a name of at most {_LONGEST_NAME} printable characters")
    return value


def _floats(value: Any, place: str, *counts: int) -> np.ndarray:
    entries = arguments.items(value, place, *counts, noun="numbers")
    return np.array(
        [x if type(x) is float and abs(x) < 1e99 else float(arguments.number(x, own)) for x, own in entries]
    )


def _unit(value: Any, place: str, count: int) -> np.ndarray:
    if not (vector := _floats(value, place, count)).any():
        raise InputError(place, "it cannot be zero")
    return vector / math.hypot(*vector)


def shift(position: Any, rotation: Any = np.eye(3)) -> np.ndarray:  # noqa: B008
    return np.block([[rotation, np.reshape(position, (3, 1))], [0, 0, 0, 1]])


class TreeJoint:
    """The child's frame has this `position` and `quaternion` in the parent's while the value is `zero`. The `axis`
    passes through `at`, both in the child's frame. One that `follows` another has a `polynomial` of its value."""

    def __init__(
        self,
        type: str,
        parent: str,
        child: str,
        position: Any = (0, 0, 0),
        quaternion: Any = (1, 0, 0, 0),
        axis: Any = (0, 0, 1),
        at: Any = (0, 0, 0),
        zero: Any = 0,
        limits: Any = None,
        follows: Any = None,
        polynomial: Any = (0, 1),
    ) -> None:
        self.kind = arguments.choice(type, "type", ("r", "p", "s", "fixed")).upper().replace("FIXED", "")
        self.parent, self.child, self.follows = _name(parent, "parent"), _name(child, "child"), follows
        rotation = Rotation.from_quat(_unit(quaternion, "quaternion", 4), scalar_first=True).as_matrix()
        self.origin, self.at = shift(_floats(position, "position", 3), rotation), _floats(at, "at", 3)
        self.axis, self.zero = _unit(axis, "axis", 3), float(arguments.number(zero, "zero"))
        self.limits = None if limits is None else arguments.interval(limits, "limits")
        self.polynomial = np.polynomial.Polynomial(_floats(polynomial, "polynomial", *range(1, 6))).trim()

    def pose(self, value: Any) -> np.ndarray:
        """The child's frame in the parent's. An S joint's value is a rotation vector."""
        if self.kind in ("", "P"):
            return self.origin @ shift(self.axis * (value - self.zero)) if self.kind else self.origin
        rotation = Rotation.from_rotvec(self.axis * (value - self.zero) if self.kind == "R" else np.zeros(3) + value)
        return self.origin @ shift(self.at - rotation.apply(self.at), rotation.as_matrix())


class Loop(NamedTuple):
    """Two frames that coincide or, unless it `is_weld`, share their origin."""

    name: str
    frames: tuple[str, str]
    is_weld: bool


@dataclass(frozen=True, eq=False)
class Tree:
    """A parent's joint comes before its children's."""

    root: str
    joints: Mapping[str, TreeJoint]

    @classmethod
    def of(cls, table: Any) -> Tree:
        if not isinstance(table, Mapping) or not table:
            raise InputError("joints", "the robot has none")
        if len(table) > _MOST_JOINTS:
            raise InputTooLarge("joints", f"the limit is {_MOST_JOINTS} joints and frames")
        joints = {
            _name(name, "joints"): arguments.build(TreeJoint, keys, f"joints.{name}") for name, keys in table.items()
        }
        below, children = dict[str, list[str]](), set[str]()
        for name, joint in joints.items():
            if joint.child in children:
                raise InputError(f"joints.{name}", f"{joint.child} has two parents; close a loop with `loops`")
            below.setdefault(joint.parent, []).append(name)
            children.add(joint.child)
        roots = [frame for frame in below if frame not in children]
        order, waiting = [], [*reversed(below[roots[0]])] if roots else []
        while waiting:
            order.append(waiting.pop())
            waiting += reversed(below.get(joints[order[-1]].child, []))
        if len(order) < len(joints):
            loose = next(name for name in joints if name not in set(order))
            raise InputError(f"joints.{loose}", "it is not connected to the rest of the robot, or is its own ancestor")
        tree = cls(roots[0], {name: joints[name] for name in order})
        for name, joint in joints.items():
            if joint.follows is not None:
                leader = joints[known(joint.follows, f"joints.{name}.follows", tree.single, "hinge or slide")]
                seen = {name}
                while leader.follows is not None and joint.follows not in seen:
                    seen.add(joint.follows)
                    joint.follows, joint.polynomial = leader.follows, joint.polynomial(leader.polynomial)
                    leader = joints[known(joint.follows, f"joints.{name}.follows", tree.single, "hinge or slide")]
                if joint.follows in seen:
                    raise InputError(f"joints.{name}.follows", "the couplings run in a circle")
        return tree

    @cached_property
    def single(self) -> dict[str, TreeJoint]:
        """The hinges and the slides."""
        return {name: joint for name, joint in self.joints.items() if joint.kind in ("R", "P")}

    @cached_property
    def carrying(self) -> dict[str, str | None]:
        """For each frame, the joint of which it is the child."""
        return {self.root: None} | {joint.child: name for name, joint in self.joints.items()}

    def frame(self, name: Any, place: str) -> str:
        """A link's or a site's name; a joint's name means its child."""
        if isinstance(name, str) and name in self.joints and name not in self.carrying:
            return self.joints[name].child
        return known(name, place, self.carrying, "link")

    def path(self, frame: str) -> list[str]:
        """The joints from the root to this frame."""
        names = []
        while (name := self.carrying[frame]) is not None:
            names.append(name)
            frame = self.joints[name].parent
        return names[::-1]

    def leaves(self) -> list[str]:
        """The frames at the ends of the branches that move."""
        parents = {joint.parent for joint in self.joints.values()}
        ends = (frame for frame in self.carrying if frame not in parents)
        return [frame for frame in ends if any(self.joints[name].kind for name in self.path(frame))]

    def poses(self, values: Mapping[str, Any]) -> dict[str, np.ndarray]:
        """Of all frames. A joint without a value is where the file has it."""
        poses = {self.root: np.eye(4)}
        for name, joint in self.joints.items():
            poses[joint.child] = poses[joint.parent] @ (joint.pose(values[name]) if name in values else joint.origin)
        return poses

    def loops(self, listed: Any) -> list[Loop]:
        """Each is two frames' names and optionally a type, or a table with `frames`, `type` and `name`."""

        def loop(frames: Any, type: Any = "weld", name: Any = None) -> Loop:
            a, b = (self.frame(*entry) for entry in arguments.items(frames, "frames", 2, noun="frames' names"))
            own = _name(f"{a} to {b}"[:_LONGEST_NAME] if name is None else name, "name")
            return Loop(
                own, (a, b), _LOOP_TYPES[arguments.choice(type if isinstance(type, str) else "", "type", _LOOP_TYPES)]
            )

        entries = arguments.items(() if listed is None else listed, "loops", noun="pairs of frames")
        if entries and isinstance(entries[0][0], str):
            entries = [(listed, "loops")]
        loops: dict[str, Loop] = {}
        for entry, place in entries:
            if not isinstance(entry, Mapping):
                parts = [part for part, _ in arguments.items(entry, place, 2, 3, noun="entries: two frames and a type")]
                entry = {"frames": parts[:2]} | dict(zip(["type"], parts[2:]))
            made = arguments.build(loop, entry, place)
            if loops.setdefault(made.name, made) is not made or made.name in self.joints:
                raise InputError(place, f"the name {made.name} is taken")
        return list(loops.values())

    def around(self, loop: Loop) -> list[str]:
        """The joints of a loop."""
        first, second = map(self.path, loop.frames)
        shared = len([*itertools.takewhile(bool, map(str.__eq__, first, second))])
        return first[shared:] + second[shared:]

    def rounding(self, names: Any) -> float:
        """The sum of the errors in these joints' right angles, as far as they come from typing few decimals."""
        entries = (np.abs(self.joints[name].origin[:3, :3]).ravel() for name in names)
        typed = (own[np.isclose(own[:, None], _TYPING_ERRORS, rtol=2e-5, atol=1e-15).any(axis=1)] for own in entries)
        return float(sum(own.sum() / 2 for own in typed))
