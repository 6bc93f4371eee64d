"""An arm along a motion: one inverse solution along the tip's poses, or the tip along a log of the joints."""

import functools
import itertools
import math
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import sympy
lazy from scipy.spatial.transform import Rotation

import algebra
from algebra import InputError, Stretch
from mechanisms.arms.floats import NOISE, Aim
from mechanisms.arms.inverse import POSITION_FREEDOMS, FreeArm, formulation_of
from mechanisms.arms.solutions import ArmSolution, SelfMotions
from mechanisms.bulk.preparation import as_doubles
from mechanisms.geometry.frames import StudyFrame
from mechanisms.geometry.motions import MOTIONS, POSITION
from mechanisms.geometry.pose import ORTHOGONAL_WITHIN, Placed
from mechanisms.geometry.stacks import homogeneous, turn_between
from mechanisms.geometry.vectors import AXES, Transform
from mechanisms.tables.inputs import read_inputs
from mechanisms.tables.poses import pose_columns, poses_from_columns, quantity_of
from mechanisms.tables.reading import Quantity, Reading
from mechanisms.tables.sources import Table, is_table, open_table
from mechanisms.tracking.course import Course, Start
lazy from mechanisms.plots.linkages import draw_arm


class _ArmCourse(Course):
    dimensions = 3

    def __init__(self, arm: Any, free: FreeArm) -> None:
        self.mechanism, self._free = arm, free

    def __reduce__(self) -> tuple[Any, ...]:
        return _course_of, (self.mechanism, self._free.joints.lock, len(self.turning) if self.gives_joints else 0)

    def _free_values(self, values: np.ndarray) -> np.ndarray:
        """In the units of the float arm."""
        raise NotImplementedError

    def poses(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        poses = self._free.arm.poses(self._free_values(values))
        poses[:, :3, 3] *= self._free.size
        return poses

    def _aim(self) -> Aim:
        return Aim(self._free.arm, np.eye(4), self._free.count > POSITION_FREEDOMS)

    def distances(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self._aim().singularity_distances(self._free_values(values))

    def mode(self, values: np.ndarray, radii: np.ndarray, row: np.ndarray) -> ArmSolution:
        free, own = self._free, self._free_values(values[None])[0]
        return ArmSolution.near(own, 1, free.chain, free.joints, self._aim()._replace(target=free.arm.poses(own)), 15)

    @property
    def angle_names(self) -> Collection[str]:
        joints = self._free.joints
        return [*itertools.compress(joints.names, joints.turns)] if self.gives_joints else super().angle_names

    def drawing(self, mode: Any) -> Callable[[Any], None]:
        return functools.partial(draw_arm, arm=self.mechanism, solution=mode)


class _Open:
    """In place of a branch: an open chain has one pose, whatever its joints do."""

    def __init__(self, count: int, size: float) -> None:
        self.row, self.circular, self._error = np.zeros(count), np.zeros(count, dtype=bool), NOISE * max(size, 1)

    def follow(self, rows: np.ndarray, job: algebra.Job) -> Stretch:
        return Stretch(rows, np.full(rows.shape, self._error), None)


class JointCourse(_ArmCourse):
    """The inputs are the free joints' values."""

    def __init__(self, arm: Any, free: FreeArm) -> None:
        super().__init__(arm, free)
        self.names, self.gaps, self.turning = tuple(free.arm.names), [], np.zeros(free.count, dtype=bool)

    def rows(self, inputs: Any) -> np.ndarray:
        rows, count = as_doubles(inputs, "inputs", "expected rows of joint values, or 4 x 4 poses"), len(self.names)
        if rows.ndim != 2 or rows.shape[1] != count:
            raise InputError("inputs", f"expected the shape (rows, {count}) or (rows, 4, 4), found {rows.shape}")
        return rows

    def reading(self, table: Table, **options: Any) -> Reading:
        limits = dict(zip(self._free.joints.names, self._free.joints.limits.tolist()))
        quantities = [
            Quantity(
                name, "angle" if turns else "length", (*limits[name],) if math.isfinite(sum(limits[name])) else None
            )  # type: ignore[arg-type]
            for name, turns in zip(self.names, self._free.arm.turns)
        ]
        return read_inputs(table, quantities, self.mechanism.units, **options)

    def start(self, start: Any, row: np.ndarray | None, job: algebra.Job) -> Start:
        return Start(_Open(len(self.names), self._free.size), np.zeros(len(self.names)))

    def _free_values(self, values: np.ndarray) -> np.ndarray:
        return values / self._free.arm.units

    def joints(self, values: np.ndarray, rows: np.ndarray, before: np.ndarray | None) -> np.ndarray:
        return self._free.joints.whole(self._free_values(values))


class PoseCourse(_ArmCourse):
    """The inputs are a position and, if it `has_rotation`, a quaternion. Along a straight line between two of those,
    the tip turns about one axis."""

    gives_joints = True

    def __init__(self, arm: Any, free: FreeArm, has_rotation: bool) -> None:
        super().__init__(arm, free)
        free.check_count(has_rotation)
        self._has_rotation, self.turning = has_rotation, np.zeros(3 + 4 * has_rotation, dtype=bool)
        self._branches, self._columns = _branches(free, has_rotation), list[str]()
        self.names, self._first = self._branches.outputs, np.zeros((1, len(free.joints.names)))
        self.gaps = [*map(self.names.index, self._branches.gap_names)]

    def _aim(self) -> Aim:
        return Aim(self._free.arm, np.eye(4), self._has_rotation)

    def rows(self, inputs: Any) -> np.ndarray:
        listed = (
            [x.matrix if isinstance(x, Placed) else x for x in inputs] if isinstance(inputs, list | tuple) else inputs
        )
        targets = as_doubles(listed, "inputs", "expected poses, of the shape (rows, 4, 4)")
        if targets.shape[1:] != ((4, 4) if self._has_rotation else (3,)):
            shape = "(rows, 4, 4)" if self._has_rotation else "(rows, 3)"
            raise InputError("inputs", f"expected the shape {shape}, found {targets.shape}")
        return self._from_matrices(targets) if self._has_rotation else targets

    def _from_matrices(self, targets: np.ndarray) -> np.ndarray:
        """What is no rotation gives a row of NaN."""
        rotations, rows = np.nan_to_num(targets[:, :3, :3]), np.full((len(targets), 7), np.nan)
        is_proper = np.abs(rotations @ rotations.mT - np.eye(3)).max(axis=(1, 2), initial=0) <= ORTHOGONAL_WITHIN
        is_proper &= (np.linalg.det(rotations) > 0) & np.isfinite(targets).all(axis=(1, 2))
        if is_proper.any():
            quaternions = Rotation.from_matrix(rotations[is_proper]).as_quat(scalar_first=True)
            rows[is_proper] = np.hstack([targets[is_proper, :3, 3], quaternions])
        return rows

    def reading(self, table: Table, **options: Any) -> Reading:
        names = [heading.name for heading in table.headings]
        self._columns = pose_columns(MOTIONS["spatial" if self._has_rotation else "translation"], names, table.name)
        columns = [names.index(name) + 1 for name in self._columns]
        return read_inputs(table, [*map(quantity_of, self._columns)], self.mechanism.units, columns=columns, **options)

    def from_reading(self, rows: np.ndarray) -> np.ndarray:
        return self._from_matrices(poses_from_columns(dict(zip(self._columns, rows.T)))) if self._has_rotation else rows

    def parameters(self, rows: np.ndarray, before: np.ndarray) -> np.ndarray:
        """Each quaternion gets the sign that makes its turn the short one."""
        quaternions = np.vstack([before[3:], rows[:, 3:]])
        signs = np.cumprod(np.where(np.vecdot(quaternions[1:], quaternions[:-1]) < 0, -1, 1))
        return np.hstack([rows[:, :3], rows[:, 3:] * signs[:, None]])

    def start(self, start: Any, row: np.ndarray | None, job: algebra.Job) -> Start | None:
        """From the solution that is nearest to the joint values `start`, or else to the middle of the limits."""
        joints = self._free.joints
        near = np.nan_to_num(joints.limits).sum(axis=1) / 2 if start is None else joints.read(start)
        if row is None:
            return None
        target: Any = row
        if self._has_rotation:
            target = homogeneous(row[None, :3], Rotation.from_quat(row[3:], scalar_first=True).as_matrix()[None])[0]
        try:
            solutions = self.mechanism.inverse(target, lock=joints.lock, real_only=True, timeout=job.deadline)
        except SelfMotions as motions:
            solutions = motions.isolated
            free = self._free.arm.distances(joints.free_part(motions.nearest(near)), joints.free_part(near))
            if not any(
                self._free.arm.distances(*map(joints.free_part, (s.joints, near))) <= free + 1e-9
                for s in solutions.real
            ):
                raise InputError("the first row", "the pose is singular: the start lies on a self-motion") from None
        if not solutions.real:
            raise InputError("the first row", "the arm cannot reach this pose")
        solution = solutions.nearest(near, within_limits=start is None and bool(solutions.within_limits()))
        known = {name: float(ball.real) for name, ball in solution.balls.items()}
        self._first = solution.joints[None]
        return Start(self._branches.branch(row, known, solution.mismatch or 0.0, job), row)

    def _free_values(self, values: np.ndarray) -> np.ndarray:
        outputs, arm = self.outputs(values), self._free.arm
        columns = [
            np.arctan2(outputs[f"sin({name})"], outputs[f"cos({name})"]) if turns else outputs[name]
            for name, turns in zip(arm.names, arm.turns)
        ]
        return np.column_stack(columns) / arm.units

    def joints(self, values: np.ndarray, rows: np.ndarray, before: np.ndarray | None) -> np.ndarray:
        joints = self._free.joints
        whole, known = joints.whole(self._free_values(values)), np.isfinite(values[:, 0])
        series = np.vstack([self._first if before is None else before, whole[known]])
        turns = np.round((series[0] + np.cumsum(turn_between(series[:-1], series[1:]), axis=0) - series[1:]) / math.tau)
        whole[known] += math.tau * turns * joints.turns
        return whole


def _course_of(arm: Any, lock: Any, pose_columns: int) -> Course:
    return PoseCourse(arm, arm.free(lock), pose_columns > 3) if pose_columns else JointCourse(arm, arm.free(lock))


@functools.lru_cache(maxsize=16)
def _branches(free: FreeArm, has_rotation: bool) -> algebra.Branches:
    position, parts = sympy.symbols("x y z", cls=sympy.Dummy), sympy.symbols("e:4", cls=sympy.Dummy)
    # The quaternion is no unit one between two rows, so the inverse of its squared norm is one more unknown.
    frame, scale = StudyFrame(parts, (0, 0, 0, 0), (0, 0, 0), (0, 0, 0)), sympy.Dummy("scale")
    rotation = tuple(tuple(scale * entry for entry in row) for row in frame.rotation) if has_rotation else AXES
    system, rates = formulation_of(free.chain, Transform(rotation, position), has_rotation, slack=True).closing(
        free.size
    )
    if not has_rotation:
        return algebra.Branches(system, position, free.size, rates)
    system = system.moved_to(
        system.ring.with_role([scale], algebra.Role.UNKNOWN).with_role(parts, algebra.Role.PARAMETER)
    )
    system = system.with_equations(system.ring[scale] * sum(system.ring[part] ** 2 for part in parts) - 1)
    return algebra.Branches(system, [*position, *parts], free.size, [*rates, 0], pure=[scale, *parts])


def course_for(arm: Any, free: FreeArm, inputs: Any, start: Any, columns: Any = None) -> tuple[Course, Any]:
    """Rows are poses if their shape or their headings say so, and otherwise the joints' values."""
    if is_table(inputs):
        table = open_table(inputs, "inputs")
        names = {heading.name for heading in table.headings}
        has_joints = columns is not None or {name.lower() for name in free.arm.names} <= names
        if has_joints or not names.issuperset(POSITION):
            return JointCourse(arm, free), table
        return PoseCourse(arm, free, free.count > POSITION_FREEDOMS or bool(names & {"roll", "qw", "r11"})), table
    first: Any = next(iter(inputs), None) if hasattr(inputs, "__iter__") else None
    if isinstance(first, Placed) or np.ndim(first) == 2:
        return PoseCourse(arm, free, has_rotation=True), inputs
    if np.shape(first) == (3,) and start is None and free.count == POSITION_FREEDOMS:
        cause = "three numbers may be a position or the joints; give a start for positions, or name the joints' columns"
        raise InputError("inputs", cause)
    return (
        PoseCourse(arm, free, False)
        if np.shape(first) == (3,) and free.count <= POSITION_FREEDOMS
        else JointCourse(arm, free)
    ), inputs
