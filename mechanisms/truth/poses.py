"""Poses as other programs give them, and how far two are apart."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from algebra import InputError
from mechanisms.configuration import homogeneous, matrices
from mechanisms.workspace.settings import COORDINATES, coordinate_names

if TYPE_CHECKING:
    from mechanisms.mechanism import Mechanism

_QUATERNION = ("qw", "qx", "qy", "qz")


def pose_errors(poses: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distances between positions and the angles between rotations, for 4 x 4 matrices that broadcast."""
    difference = poses[..., :3, :] - others[..., :3, :]
    chord = np.linalg.norm(difference[..., :3], axis=(-2, -1)) / np.sqrt(8)
    return np.linalg.norm(difference[..., 3], axis=-1), 2 * np.arcsin(np.minimum(chord, 1))


def pose_gaps(poses: np.ndarray, others: np.ndarray, size: float) -> np.ndarray:
    """The larger of the angle and the distance in units of `size`."""
    distances, angles = pose_errors(poses, others)
    return np.maximum(distances / size, angles)


def pose_columns(mechanism: "Mechanism", names: Any, place: str) -> list[str]:
    """Which of these column names hold a pose: a position, and a matrix, a quaternion or angles."""
    own, size = coordinate_names(mechanism), mechanism.motion.dimensions
    position, angles = ([name for index, name in own.items() if (index < 3) == shifts] for shifts in (True, False))
    entries = [f"r{i}{j}" for i in range(1, size + 1) for j in range(1, size + 1)]
    forms = [entries, list(_QUATERNION), angles] if angles else [[]]
    for form in forms:
        if {*position, *form} <= set(names):
            return [*position, *form]
    rotation = f" (or r11 to {entries[-1]}, or qw, qx, qy, qz for the rotation)" if angles else ""
    raise InputError(place, f"expected the columns {', '.join(own.values())}{rotation}")


def poses_from_columns(columns: Mapping[str, np.ndarray]) -> np.ndarray:
    """Missing coordinates are zero."""
    count = len(next(iter(columns.values())))
    named = {"yaw" if name == "phi" else name: column for name, column in columns.items()}
    poses = matrices(np.column_stack([named.get(name, np.zeros(count)) for name in COORDINATES]))
    for name in named.keys() - COORDINATES - set(_QUATERNION):
        poses[:, int(name[1]) - 1, int(name[2]) - 1] = named[name]
    if "qw" in named:
        from scipy.spatial.transform import Rotation

        parts = np.column_stack([named[name] for name in _QUATERNION])
        usable = np.isfinite(parts).all(axis=1) & parts.any(axis=1)
        poses[~usable] = np.nan
        if usable.any():
            poses[usable, :3, :3] = Rotation.from_quat(parts[usable], scalar_first=True).as_matrix()
    return poses


def _is_pair(answer: Any, size: int) -> bool:
    """Whether it is (position, rotation), and not two poses."""
    if not (isinstance(answer, tuple | list) and len(answer) == 2 and hasattr(answer[0], "__len__")):
        return False
    if isinstance(answer[0], Mapping) or not all(np.ndim(entry) == 0 for entry in np.array(answer[0], dtype=object)):
        stacked = not isinstance(answer[0], Mapping | tuple) and np.array(answer[0], dtype=object).ndim == 2
        return stacked and np.ndim(answer[1]) == 3
    rotation = answer[1]
    return len(answer[0]) == size and (hasattr(rotation, "as_matrix") or np.ndim(rotation) != 1)


def poses_from_answer(mechanism: "Mechanism", answer: Any) -> np.ndarray:
    """A stack of 4 x 4 matrices from what a solver returned: nothing, a pose, or several."""
    size, names = mechanism.motion.dimensions, list(coordinate_names(mechanism).values())
    if answer is None:
        return np.zeros((0, 4, 4))
    if isinstance(answer, Mapping) and "position" not in answer:
        return poses_from_columns({name: np.ravel(answer[name]) for name in pose_columns(mechanism, answer, "answer")})
    if isinstance(answer, Mapping):
        answer = answer["position"], answer["rotation"]
    if hasattr(answer, "position") and hasattr(answer, "rotation"):
        answer = answer.position, answer.rotation
    if hasattr(answer, "n_real"):
        answer = answer.real
    if _is_pair(answer, size):
        positions, rotations = np.atleast_2d(answer[0]), answer[1]
        rotations = rotations.as_matrix()[..., :size, :size] if hasattr(rotations, "as_matrix") else rotations
        if np.iscomplexobj(positions) or np.iscomplexobj(rotations):
            raise InputError("answer", "a pose is not real")
        if size == 2 and np.ndim(rotations) == 0:
            return poses_from_columns({"x": positions[:, 0], "y": positions[:, 1], "phi": np.array([rotations])})
        return homogeneous(positions.reshape(-1, size), np.reshape(rotations, (-1, size, size)))
    try:
        array = np.asarray(answer)
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind == "O":
        return np.concatenate([np.zeros((0, 4, 4)), *(poses_from_answer(mechanism, entry) for entry in answer)])
    if array.dtype.kind not in "fiu":
        raise InputError("answer", "expected real numbers")
    if not array.size or not np.isfinite(array).all():
        return np.full((min(array.size, 1), 4, 4), np.nan)
    if array.shape[-2:] == (4, 4):
        return array.reshape(-1, 4, 4).astype(float)
    if size == 2 and array.shape[-2:] == (3, 3) and (array[..., 2, :] == (0, 0, 1)).all():
        return homogeneous(array[..., :2, 2].reshape(-1, 2), array[..., :2, :2].reshape(-1, 2, 2))
    if array.ndim in (1, 2) and array.shape[-1] == len(names):
        return poses_from_columns(dict(zip(names, np.atleast_2d(array).T.astype(float))))
    forms = f"a Pose, (position, rotation), a 4 x 4 matrix or ({', '.join(names)}), or a list of those"
    raise InputError("answer", f"expected {forms}; found the shape {array.shape}")
