"""Stacks of poses and angles in floating point."""

import numpy as np


def matrices(coordinates: np.ndarray) -> np.ndarray:
    """4 x 4 poses from x, y, z, roll, pitch and yaw along the last axis."""
    angles = np.moveaxis(coordinates[..., 3:], -1, 0)
    (cr, cp, cy), (sr, sp, sy) = np.cos(angles), np.sin(angles)
    # Each entry is contiguous over the stack, which is how the constraints read it.
    entries = np.zeros((4, 4, *coordinates.shape[:-1]), angles.dtype if np.iscomplexobj(angles) else float)
    entries[0, :3] = cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr
    entries[1, :3] = sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr
    entries[2, :3] = -sp, cp * sr, cp * cr
    entries[:3, 3], entries[3, 3] = np.moveaxis(coordinates[..., :3], -1, 0), 1
    return np.moveaxis(entries, (0, 1), (-2, -1))


def coordinates_of(poses: np.ndarray) -> np.ndarray:
    """The inverse of `matrices`, with the pitch within a quarter turn."""
    pitch = np.arctan2(-poses[..., 2, 0], np.hypot(poses[..., 0, 0], poses[..., 1, 0]))
    roll = np.arctan2(poses[..., 2, 1], poses[..., 2, 2])
    # From the second column with the roll undone, which holds at a pitch of a quarter turn too.
    column = poses[..., :2, 1] * np.cos(roll)[..., None] - poses[..., :2, 2] * np.sin(roll)[..., None]
    angles = np.stack([roll, pitch, np.arctan2(-column[..., 0], column[..., 1])], -1)
    return np.concatenate([poses[..., :3, 3], angles], -1)


def homogeneous(positions: np.ndarray, rotations: np.ndarray) -> np.ndarray:
    """A stack of 4 x 4 poses; planar ones lie in z = 0."""
    size = positions.shape[-1]
    poses = np.tile(np.eye(4), (len(positions), 1, 1))
    poses[:, :size, :size], poses[:, :size, 3] = rotations, positions
    return poses


def turn_between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The shortest, for arrays of angles. An imaginary part is the plain difference."""
    difference = end - start
    return difference - 2 * np.pi * np.round(difference.real / (2 * np.pi))


def wrapped(angle: float) -> float:
    """In (-pi, pi]."""
    return float(angle if -np.pi < angle <= np.pi else np.pi - (np.pi - angle) % (2 * np.pi))


def overshoot(value: np.ndarray | float, limits: tuple[float, float], is_angle: bool) -> np.ndarray:
    """How far a value is outside a range; within it, not positive. Angles count modulo a turn."""
    low, high = limits
    if not is_angle:
        return np.maximum(low - value, value - high)
    onwards = (value - low) % (2 * np.pi)
    return np.minimum(onwards - (high - low), (2 * np.pi) - onwards)
