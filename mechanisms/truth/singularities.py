"""Moves poses towards the nearest singularity."""

from typing import Any

import numpy as np

from mechanisms.geometry.stacks import matrices
from mechanisms.kinematics.velocity import singularity_distances
from mechanisms.workspace.kinematics import Kinematics

Values = dict[str, np.ndarray]
_STEPS, _LONGEST_STEP, _NUDGE = 20, 0.3, 1e-7


def _taken(values: Values, rows: Any) -> Values:
    return {name: column[rows] for name, column in values.items()}


def _settled(kinematics: Kinematics, coordinates: np.ndarray, near: Values) -> tuple[np.ndarray, Values, np.ndarray]:
    """The full poses, their joint values, and their distances to singularity (NaN out of reach)."""
    mechanism = kinematics.mechanism
    coordinates, misses = kinematics.completed(coordinates)
    poses = matrices(coordinates)
    values, reached = kinematics.joint_values(poses, near, limited=False)
    rows, distances = np.flatnonzero(reached & (misses <= 0)), np.full(len(poses), np.nan)
    sizes = mechanism.size, mechanism.platform_size
    distances[rows] = singularity_distances(mechanism.limbs, poses[rows], _taken(values, rows), *sizes)
    return coordinates, values, distances


def approached(
    kinematics: Kinematics, coordinates: np.ndarray, values: Values, targets: np.ndarray
) -> tuple[np.ndarray, Values]:
    """Newton's method on the distance to singularity. Returns the poses that came within half of their targets."""
    free = np.diag(kinematics.units)[kinematics.independent]
    arrived: list[tuple[np.ndarray, Values]] = []
    for _ in range(_STEPS):
        coordinates, values, distances = _settled(kinematics, coordinates, values)
        done = np.abs(distances - targets) < targets / 2
        arrived.append((coordinates[done], _taken(values, done)))
        going = ~done & np.isfinite(distances)
        coordinates, values, distances, targets = (
            coordinates[going],
            _taken(values, going),
            distances[going],
            targets[going],
        )
        if not going.any():
            break
        nudged = [_settled(kinematics, coordinates + _NUDGE * step, values)[2] for step in free]
        slopes = np.nan_to_num(np.column_stack(nudged) - distances[:, None]) / _NUDGE
        steepness = np.linalg.norm(slopes, axis=1) + 1e-12
        lengths = np.clip((distances - targets) / steepness, -_LONGEST_STEP, _LONGEST_STEP)
        coordinates = coordinates - (slopes * (lengths / steepness)[:, None]) @ free
    found = {name: np.concatenate([part[name] for _, part in arrived]) for name in values}
    return np.concatenate([part for part, _ in arrived]), found
