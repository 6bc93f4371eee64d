"""A position and a rotation."""

import math
import re
from functools import cached_property
from typing import Any

import numpy as np
import sympy
lazy from scipy.spatial.transform import Rotation

import algebra
from algebra import InputError
from mechanisms.geometry import arguments
from mechanisms.geometry.frames import StudyFrame
from mechanisms.geometry.vectors import AXES, Matrix, Transform, Z, cross, dot, is_null, subtract, turning

ORTHOGONAL_WITHIN = 0.03


class Placed:
    """What poses and modes share. A platform point b is at `rotation @ b + position`.

    Both are float arrays; planar ones have 2 and 2 x 2 entries.
    """

    position: np.ndarray
    rotation: np.ndarray

    @property
    def matrix(self) -> np.ndarray:
        """The homogeneous 4 x 4 matrix; a planar pose lies in z = 0."""
        size = len(self.position)
        matrix = np.eye(4, dtype=self.position.dtype)
        matrix[:size, :size], matrix[:size, 3] = self.rotation, self.position
        return matrix

    @property
    def scipy_rotation(self) -> Rotation:
        if np.iscomplexobj(self.rotation):
            raise InputError("mode", "this mode is not real")
        return Rotation.from_matrix(self.matrix[:3, :3])

    @property
    def quaternion(self) -> np.ndarray:
        """(w, x, y, z), with w >= 0."""
        return self.scipy_rotation.as_quat(canonical=True, scalar_first=True)

    def euler(self, axes: str = "xyz", degrees: bool = False) -> np.ndarray:
        """In scipy's convention: lower case turns about fixed axes, so the default is roll, pitch, yaw."""
        return self.scipy_rotation.as_euler(axes, degrees=degrees)

    def distance_to(self, other: Placed, size: float = 1.0) -> float:
        """About how far apart the two put a point at distance `size` from the platform's origin."""
        difference = self.matrix - other.matrix
        return math.hypot(np.linalg.norm(difference[:3, 3]), size * np.linalg.norm(difference[:3, :3]) / math.sqrt(2))


class Pose(Placed):
    """`rotation` is a matrix, a scipy Rotation or, for a planar pose, an angle. Or give one of `quaternion`
    (w, x, y, z) and `euler` (about `axes`, as in scipy: roll, pitch, yaw by default).

    A matrix that is orthogonal to a few decimals only is
    replaced by the nearest rotation, and `adjustment` says how far that was.

    >>> Pose([1, 2], "90*deg").rotation.tolist()
    [[0.0, -1.0], [1.0, 0.0]]
    """

    has_rotation = True

    def __init__(
        self,
        position: Any = (0, 0, 0),
        rotation: Any = None,
        *,
        quaternion: Any = None,
        euler: Any = None,
        axes: str = "xyz",
    ):
        if sum(given is not None for given in (rotation, quaternion, euler)) > 1:
            raise InputError("rotation", "give only one of rotation, quaternion and euler")
        translation = arguments.point(position, "position")
        self.adjustment = 0.0
        self.has_rotation = any(given is not None for given in (rotation, quaternion, euler))
        turns_about_z = rotation is None or not (hasattr(rotation, "as_matrix") or _rows(rotation) == 3)
        size = 2 if len(position) == 2 and turns_about_z and quaternion is None and euler is None else 3
        if quaternion is not None:
            matrix = from_quaternion([arguments.number(*e) for e in arguments.items(quaternion, "quaternion", 4)])
        elif euler is not None:
            matrix = _from_euler(euler, axes)
        else:
            matrix = AXES if rotation is None else self._from_rotation(rotation)
        self.exact = Transform(matrix, translation)
        self.position = _floats(translation)[:size]
        self.rotation = np.array([_floats(row) for row in matrix])[:size, :size]

    @classmethod
    def of_floats(cls, matrix: np.ndarray, dimensions: int) -> Pose:
        """From a 4 x 4 matrix that is known to be right. Its exact form is made on first use."""
        pose = cls.__new__(cls)
        pose.position, pose.rotation, pose.adjustment = matrix[:dimensions, 3], matrix[:dimensions, :dimensions], 0.0
        return pose

    @cached_property
    def exact(self) -> Transform:
        return Pose(self.position, self.rotation).exact

    def _from_rotation(self, rotation: Any) -> Matrix:
        rotation = rotation.as_matrix() if hasattr(rotation, "as_matrix") else rotation
        if not _rows(rotation):
            return about(Z, arguments.number(rotation, "rotation"))
        given = arguments.items(rotation, "rotation", 2, 3, noun="rows")
        rows = [arguments.point([e for e, _ in arguments.items(*row, len(given))], row[1]) for row in given]
        x, y, z = (*rows, Z)[:3]
        if is_null((dot(x, x) - 1, dot(y, y) - 1, dot(x, y))) and is_null(subtract(cross(x, y), z)):
            return x, y, z
        typed = np.array([_floats(row) for row in (x, y, z)])
        if np.abs(typed @ typed.T - np.eye(3)).max() > ORTHOGONAL_WITHIN or np.linalg.det(typed) < 0:
            raise InputError("rotation", "this is no rotation: the rows must be orthonormal and right-handed")
        left, _, right = np.linalg.svd(typed)
        self.adjustment = float(np.abs(left @ right - typed).max())
        # Few digits keep the exact arithmetic short, and more than the matrix has would mean nothing.
        scale = 10 ** min(16, 3 - math.floor(math.log10(self.adjustment or 1e-16)))
        quaternion = Rotation.from_matrix(left @ right).as_quat(scalar_first=True)
        return from_quaternion([sympy.Integer(round(part * scale)) for part in quaternion])

    def __repr__(self) -> str:
        return f"Pose({self.position.tolist()}, {self.rotation.tolist()})"


def as_pose(value: Any, place: str = "pose") -> Pose:
    """From a Pose, a real mode, a table of Pose's arguments, or the rows of a homogeneous matrix."""
    if isinstance(value, Pose):
        return value
    if isinstance(value, Placed):
        if np.iscomplexobj(value.position):
            raise InputError(place, "this mode is not real")
        return Pose(value.position, value.rotation)
    if not _rows(value):
        pose = arguments.build(Pose, value, place)
        for key, entry in ((str(key).lower(), entry) for key, entry in value.items() if entry is not None):
            is_angle = key == "rotation" and not (_rows(entry) or hasattr(entry, "as_matrix"))
            for own in arguments.items(entry, key) if key == "euler" else [(entry, key)] * is_angle:
                arguments.angle(own[0], f"{place}.{own[1]}".lstrip("."))
        return pose
    rows = [[e for e, _ in arguments.items(*row, 4)] for row in arguments.items(value, place, 3, 4, noun="rows")]
    if [[arguments.number(entry, place) for entry in row] for row in rows[3:]] not in ([], [[0, 0, 0, 1]]):
        raise InputError(f"{place}[4]", "the last row of a homogeneous matrix is 0, 0, 0, 1")
    return arguments.build(Pose, {"position": [r[3] for r in rows[:3]], "rotation": [r[:3] for r in rows[:3]]}, place)


def about(axis: tuple[Any, ...], angle: sympy.Expr) -> Matrix:
    """The rotation about a unit axis."""
    return turning(axis, algebra.cos(angle), algebra.sin(angle))


def _rows(value: Any) -> int:
    return value.rows if isinstance(value, sympy.MatrixBase) else len(value) if arguments.is_list(value) else 0


def _floats(vector: tuple[Any, ...]) -> np.ndarray:
    if any(entry.free_symbols for entry in vector):
        raise InputError("pose", "expected numbers, found symbols")
    return np.array([algebra.approximately(entry).real for entry in vector])


def from_quaternion(parts: list[sympy.Expr]) -> Matrix:
    frame = StudyFrame(tuple(parts), (0, 0, 0, 0), (0, 0, 0), (0, 0, 0))
    if algebra.is_zero(frame.weight):
        raise InputError("quaternion", "it cannot be zero")
    return tuple(tuple(entry / frame.weight for entry in row) for row in frame.rotation)


def _from_euler(angles: Any, axes: Any) -> Matrix:
    if not (isinstance(axes, str) and re.fullmatch("[xyz]{3}|[XYZ]{3}", axes)):
        raise InputError("axes", 'expected three letters: lower case for fixed axes, as in "xyz", or all capitals')
    total = Transform()
    for letter, entry in zip(axes, arguments.items(angles, "euler", 3, noun="angles")):
        turn = Transform(about(AXES["xyz".index(letter.lower())], arguments.number(*entry)))
        total = turn.after(total) if letter.islower() else total.after(turn)
    return total.rotation
