"""A robot with loops or branches, and a robot that is one arm."""

import dataclasses
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import sympy

import algebra
from algebra import InputError
from mechanisms.api.arm import Arm
from mechanisms.api.linkage import Jointed
from mechanisms.equations.formulation import idle_bodies
from mechanisms.geometry import arguments
from mechanisms.geometry.pose import Pose
from mechanisms.kinematics.machine import Request
from mechanisms.kinematics.modes import Mode, Modes
from mechanisms.model.bodies import known
from mechanisms.model.chains import Scaled
from mechanisms.robots import rational
from mechanisms.robots.translation import Translation, is_one_to_one
from mechanisms.robots.tree import Loop, Tree

# In sizes. Loops are typed to five or six digits, and each of their numbers adds its error.
_LOOP_TOLERANCE = 5e-4
_LOOP_LEVER, _FLOAT_NOISE = 12, 1e-12
# With more inputs in a row, the bodies' poses have too many terms for symbols.
_MOST_SYMBOLIC_DEPTH = 3


def _size(tree: Tree) -> float:
    return max(float(np.linalg.norm(joint.origin[:3, 3])) for joint in tree.joints.values()) or 1.0


def _names(value: Any, place: str, tree: Tree) -> list[str]:
    entries = [(value, place)] if isinstance(value, str) else arguments.items(value, place, noun="joints' names")
    return [*dict.fromkeys(known(name, own, tree.single, "hinge or slide") for name, own in entries)]


def read_lock(lock: Any, tree: Tree) -> dict[str, Any]:
    """A list of names locks those joints where the file has them."""
    if isinstance(lock, Mapping):
        return {
            name: tree.joints[name].zero if lock[name] is None else lock[name] for name in _names([*lock], "lock", tree)
        }
    return {name: tree.joints[name].zero for name in _names(() if lock is None else lock, "lock", tree)}


def _lead(tree: Tree, names: Sequence[str], place: str) -> None:
    """A joint that is driven or locked takes over from the one that it follows."""
    for name in names:
        joint, leader = tree.joints[name], tree.joints[name].follows
        if leader is None:
            continue
        if leader in names or joint.polynomial.degree() != 1:
            raise InputError(place, f"{name} follows {leader}; name only that one")
        offset, rate = joint.polynomial.coef.tolist()
        back = np.polynomial.Polynomial([-offset / rate, 1 / rate])
        for other in tree.joints.values():
            if other.follows == leader:
                other.follows, other.polynomial = name, other.polynomial(back)
        tree.joints[leader].follows, tree.joints[leader].polynomial, joint.follows = name, back, None


def _spare_hinges(tree: Tree, loops: Sequence[Loop], held: set[str]) -> list[str]:
    """Some files close a pin by welding two stubs that each turn about it. One of their hinges is enough."""
    parents, spare = {joint.parent for joint in tree.joints.values()}, []
    held = (
        held
        | {name for name, joint in tree.joints.items() if joint.follows}
        | {j.follows for j in tree.joints.values()}
    )
    uses = Counter(frame for loop in loops for frame in loop.frames)
    for loop in loops:
        names = [tree.path(frame)[-1] for frame in loop.frames if frame not in parents and uses[frame] == 1]
        hinges = [tree.joints[name] for name in names if name not in held and tree.joints[name].kind == "R"]
        if loop.is_weld and len(hinges) == 2:
            offset = np.cross(hinges[0].at - hinges[1].at, hinges[0].axis) / _size(tree)
            spare += names[1:] * bool(np.abs([np.cross(hinges[0].axis, hinges[1].axis), offset]).max() < 1e-9)
    return spare


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class RobotMode(Mode):
    """With the file's joints and links. Its `mismatch` is the widest gap in a loop, by the file's own numbers."""

    @cached_property
    def joint_values(self) -> dict[str, Any]:
        """Of every joint that can move, locked or not. An S joint's is a rotation vector. An angle has the whole turns
        that bring it within its limits, if any do."""
        robot, values = self.mechanism, dict[str, Any]()
        for connection in robot.linkage.connections:
            if connection.name in robot.tree.joints and not connection.follows:
                values |= self.configuration.values(connection)
        for name, joint in robot.tree.single.items():
            if joint.kind == "R" and joint.limits and name in values and name not in robot.driven_names:
                turned = values[name] + math.tau * round((sum(joint.limits) / 2 - values[name]) / math.tau)
                inside = [x for x in (values[name], turned) if joint.limits[0] - 1e-9 <= x <= joint.limits[1] + 1e-9]
                values[name] = (*inside, values[name])[0]
        values |= robot.lock
        values |= {n: float(j.polynomial(values[j.follows])) for n, j in robot.tree.joints.items() if j.follows}
        return {name: values[name] for name in robot.tree.joints if name in values}

    @cached_property
    def bodies(self) -> dict[str, Pose]:
        """The linkage's bodies, and every frame of the file."""
        own = {body: self.configuration.matrix(body) for body in self.mechanism.linkage.bodies}
        frames = {frame: own[body] @ pose for frame, (body, pose) in self.mechanism.mounts.items()}
        return {name: Pose.of_floats(matrix, 3) for name, matrix in (frames | own).items()}

    def cells(self) -> dict[str, str]:
        """A file has too many frames for a table, so the points are left out if anything else can be shown."""
        cells = super().cells()
        others = {name: text for name, text in cells.items() if name not in self.names}
        return others if others.keys() - {"mismatch"} else cells

    def widest_gap(self) -> float:
        robot = self.mechanism
        poses = {name: Pose.of_floats(matrix, 3) for name, matrix in robot.tree.poses(self.joint_values).items()}
        ends = ((poses[loop.frames[0]], poses[loop.frames[1]], robot.size * loop.is_weld) for loop in robot.loops)
        return max(a.distance_to(b, size) for a, b, size in ends)

    def as_json(self) -> dict[str, Any]:
        if not self.is_real:
            return super().as_json()
        values = {name: np.round(value, 12).astype(str).tolist() for name, value in self.joint_values.items()}
        return super().as_json() | {"joint_values": values}


class Robot(Jointed):
    """`joints` is a tree, and `loops` are pairs of its frames that meet. `mechanisms.load` makes one from a file.

    `inputs` may name some of the `driven` joints only. The others are then where the file has them.
    """

    kind = "robot"
    mode_type = RobotMode

    def __init__(
        self,
        joints: Any,
        driven: Any = (),
        loops: Any = None,
        lock: Any = None,
        tip: Any = None,
        inputs: Any = None,
        tolerance: Any = None,
        home: Any = None,
    ) -> None:
        tree = self.tree = Tree.of(joints)
        self.loops, self.driven_names = tree.loops(loops), _names(driven, "driven", tree)
        self.lock = {n: float(arguments.number(x, f"lock.{n}")) for n, x in read_lock(lock, tree).items()}
        if both := [name for name in self.driven_names if name in self.lock]:
            raise InputError("lock", f"{both[0]} is driven too")
        _lead(tree, [*self.driven_names, *self.lock], "driven")
        self._spare = _spare_hinges(tree, self.loops, {*self.driven_names, *self.lock})
        self.lock |= {name: tree.joints[name].zero for name in self._spare}
        self.lock |= {
            n: float(j.polynomial(self.lock[j.follows])) for n, j in tree.joints.items() if j.follows in self.lock
        }
        size, looped = _size(tree), {name for loop in self.loops for name in tree.around(loop)}
        self._rounding = size * (_LOOP_TOLERANCE + _LOOP_LEVER * tree.rounding(looped))
        allowed = self._rounding if tolerance is None else float(arguments.distance(tolerance, "tolerance"))
        translation, end = Translation(tree, [*tree.joints], self.lock, size), tip and tree.frame(tip, "tip")
        if not translation.moving:
            raise InputError("joints", "none of them moves")
        linkage = translation.linkage(self.loops, self.driven_names, allowed, end)
        self.mounts, self._planar = translation.mounts, translation.planar
        self._geared = {n: j for n, j in translation.moving.items() if j.follows and not is_one_to_one(j, tree)}
        if inputs is None or isinstance(inputs, Mapping):
            inputs = {name: tree.joints[name].zero for name in self.driven_names} | dict(inputs or {})
        super().__init__(linkage, inputs, tolerance, home)

    def __repr__(self) -> str:
        return f"<robot; inputs: {', '.join(self.driven_names) or 'none'}; loops: {len(self.loops)}>"

    def allowed_mismatch(self, tolerance: Any = None, reach: float = 0.0) -> float:
        is_default = tolerance is None and self.tolerance is None
        return self._rounding if is_default else super().allowed_mismatch(tolerance, reach)

    @cached_property
    def takes_symbols(self) -> bool:  # type: ignore[override]
        held = {n for n, j in self.tree.joints.items() if j.kind == "R" and {n, j.follows} & set(self.driven_names)}
        depth = max(len(held.intersection(self.tree.path(leaf))) for leaf in self.tree.leaves())
        return not self._geared and depth <= _MOST_SYMBOLIC_DEPTH

    def held(self, inputs: Sequence[sympy.Expr]) -> dict[str, sympy.Expr]:
        values = super().held(inputs)
        for name, joint in self._geared.items():
            values[name] = sum(
                algebra.exact(c) * values[joint.follows] ** k for k, c in enumerate(joint.polynomial.coef)
            )
        return values

    def scaled(self, inputs: Sequence[sympy.Expr]) -> dict[str, Scaled]:
        """Like the file's own angles, an input is held as a rational rotation. That keeps long trees quick."""
        scaled = super().scaled(inputs)
        for name, value in self.held(inputs).items():
            if self.tree.joints[name].kind == "R" and not value.free_symbols:
                scaled[name] = rational.circle_point(float(value))
        return scaled

    @cached_property
    def mobility(self) -> int:
        return max(super().mobility - len(self._geared), -1)

    def _assembled(self, inputs: tuple[sympy.Expr, ...], request: Request) -> Modes:
        self._check_count()
        modes = super()._assembled(inputs, request)
        if not self.loops:
            return modes
        listed = [dataclasses.replace(mode, mismatch=mode.widest_gap()) if mode.is_real else mode for mode in modes]
        allowed = max(self.allowed_mismatch(request.tolerance), _FLOAT_NOISE * self.size)
        gaps = [mode.mismatch for mode in listed if mode.is_real]
        if request.tolerance is None or max(gaps, default=0) <= allowed:
            return dataclasses.replace(modes, listed=tuple(listed))
        note = f"These are the real modes that miss by at most {allowed:.3g}; the nearest misses by {min(gaps):.3g}."
        return modes.keeping([mode for mode in listed if mode.is_real and mode.mismatch <= allowed], note)

    def _check_count(self) -> None:
        """Says at once what an exact solve would take long to find."""
        joints = {c.name: c for c in self.linkage.connections if c.name in self.tree.joints}
        passive = [name for name, c in joints.items() if not c.chain.freedoms[0].driven and not c.follows]
        looped = {name for loop in self.loops for name in self.tree.around(loop)}
        looped |= {self.tree.joints[name].follows for name in looped}
        if loose := [name for name in passive if name not in looped and joints[name].chain.kinds != "S"]:
            raise InputError("inputs", f"too few: nothing holds {', '.join(loose)}; name them in `driven` or `lock`")
        freedoms = sum(3 if joints[name].chain.kinds == "S" else 1 for name in passive) - len(idle_bodies(self.linkage))
        equations = sum(2 + loop.is_weld if loop.name in self._planar else 3 + 3 * loop.is_weld for loop in self.loops)
        if freedoms > equations:
            single = ", ".join(name for name in passive if name in self.tree.single)
            raise InputError("inputs", f"too few: name {freedoms - equations} more of {single} in `driven` or `lock`")

    def allowing(self, modes: Sequence[Any], stroke: Any, cone: Any) -> list[Mode]:
        super().allowing([], stroke, cone)
        limits = {name: joint.limits for name, joint in self.tree.single.items() if joint.limits}
        return [m for m in modes if all(a - 1e-9 <= m.joint_values[n] <= b + 1e-9 for n, (a, b) in limits.items())]

    @cached_property
    def idle(self) -> tuple[str, ...]:
        return *idle_bodies(self.linkage), *(self.tree.joints[name].child for name in self._spare)


class RobotArm(Arm):
    """The joints of a tree that lead to the frame `tip`. `base` is the frame to start from, or the root's pose."""

    kind = "robot-arm"

    def __init__(
        self,
        joints: Any,
        tip: Any,
        base: Any = None,
        tool: Any = None,
        lock: Any = None,
        pose: Any = None,
        tolerance: Any = None,
    ) -> None:
        tree = Tree.of(joints)
        self.tip, start = tree.frame(tip, "tip"), tree.frame(base, "base") if isinstance(base, str) else tree.root
        path, above = tree.path(self.tip), tree.path(start)
        shared = sum(map(str.__eq__, path, above))
        if any(tree.joints[name].kind for name in above[shared:]):
            raise InputError("base", f"{start} moves, and is not on the way to {self.tip}")
        if not any(tree.joints[name].kind for name in path[shared:]):
            raise InputError("tip", f"no joint moves {self.tip}")
        if balls := [name for name in path[shared:] if tree.joints[name].kind == "S"]:
            raise InputError(f"joints.{balls[0]}", "an arm has hinges and slides only")
        if isinstance(base, str):
            poses = tree.poses({})
            base = np.linalg.inv(poses[start]) @ poses[tree.joints[path[shared]].parent] if above[shared:] else None
            base = base if base is None else np.vstack([base[:3], [0, 0, 0, 1]])
        chain = Translation(tree, path[shared:], {}, _size(tree)).chain(self.tip)
        self.rounding = Arm.rounding + 2 * tree.rounding(path[shared:])
        super().__init__(chain, pose, tolerance, read_lock(lock, tree), base, tool)
