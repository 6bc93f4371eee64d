"""Poses as other programs give them, and how far two are apart."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from algebra import InputError
from mechanisms.geometry.stacks import homogeneous
from mechanisms.kinematics.platform import Platform
from mechanisms.tables.poses import pose_columns, poses_from_columns


def pose_errors(poses: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distances between positions and the angles between rotations, for 4 x 4 matrices that broadcast."""
    difference = poses[..., :3, :] - others[..., :3, :]
    chord = np.linalg.norm(difference[..., :3], axis=(-2, -1)) / np.sqrt(8)
    return np.linalg.norm(difference[..., 3], axis=-1), 2 * np.arcsin(np.minimum(chord, 1))


def pose_gaps(poses: np.ndarray, others: np.ndarray, size: float) -> np.ndarray:
    """The larger of the angle and the distance in units of `size`."""
    distances, angles = pose_errors(poses, others)
    return np.maximum(distances / size, angles)


def _shape(value: Any) -> tuple[int, ...] | None:
    """None unless it is a number or a regular array of numbers."""
    if isinstance(value, tuple | list):
        shapes = set(map(_shape, value)) or {()}
        inner = shapes.pop()
        return None if shapes or inner is None else (len(value), *inner)
    return np.shape(value) if hasattr(value, "__array__") or hasattr(value, "__float__") else None


def real_array(value: Any) -> np.ndarray:
    if np.iscomplexobj(value):
        raise InputError("answer", "its numbers are not real")
    return np.asarray(value, dtype=float)


def _from_pair(position: Any, rotation: Any, size: int) -> np.ndarray | None:
    """None if these are not a position and a rotation, or stacks of them."""
    if hasattr(rotation, "as_matrix"):
        rotation = rotation.as_matrix()[..., :size, :size]
    shape = _shape(position)
    if shape == (size,) == (2,) and _shape(rotation) == ():
        return poses_from_columns(dict(zip(("x", "y", "phi"), real_array([*position, rotation])[:, None])))
    if shape and shape[-1] == size and _shape(rotation) == (*shape, size):
        return homogeneous(real_array(position).reshape(-1, size), real_array(rotation).reshape(-1, size, size))
    return None


def poses_from_answer(mechanism: Platform, answer: Any) -> np.ndarray:
    """A stack of 4 x 4 matrices from what a solver returned: nothing, a pose, or several."""
    size, names = mechanism.motion.dimensions, list(mechanism.motion.coordinates.values())
    if answer is None:
        return np.zeros((0, 4, 4))
    if hasattr(answer, "position") and hasattr(answer, "rotation"):
        answer = answer.position, answer.rotation
    elif isinstance(answer, Mapping) and "position" in answer:
        answer = answer["position"], answer["rotation"]
    elif isinstance(answer, Mapping):
        named = pose_columns(mechanism.motion, answer, "answer")
        return poses_from_columns({name: real_array(answer[name]).ravel() for name in named})
    elif hasattr(answer, "n_real"):
        answer = list(answer.real)
    is_sequence, shape = isinstance(answer, tuple | list), _shape(answer)
    if is_sequence and len(answer) == 2 and (pair := _from_pair(answer[0], answer[1], size)) is not None:
        return pair
    if is_sequence and shape is None:
        return np.concatenate([poses_from_answer(mechanism, entry) for entry in answer])
    if shape is not None:
        array = real_array(answer)
        if not array.size or not np.isfinite(array).all():
            return np.full((min(array.size, 1), 4, 4), np.nan)
        if shape[-2:] == (4, 4):
            return array.reshape(-1, 4, 4)
        if size == 2 and shape[-2:] == (3, 3) and (array[..., 2, :] == (0, 0, 1)).all():
            return homogeneous(array[..., :2, 2].reshape(-1, 2), array[..., :2, :2].reshape(-1, 2, 2))
        if len(shape) in (1, 2) and shape[-1] == len(names):
            return poses_from_columns(dict(zip(names, np.atleast_2d(array).T)))
    forms = f"a Pose, (position, rotation), a 4 x 4 matrix or ({', '.join(names)}), or a list of those"
    raise InputError("answer", f"expected {forms}; found {f'the shape {shape}' if shape else type(answer).__name__}")
