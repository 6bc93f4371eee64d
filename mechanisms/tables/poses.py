"""Poses in a table's columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
lazy from scipy.spatial.transform import Rotation

from algebra import InputError
from mechanisms.geometry.motions import COORDINATES, POSITION, Motion
from mechanisms.geometry.stacks import matrices
from mechanisms.tables.reading import Quantity

_QUATERNION = ("qw", "qx", "qy", "qz")


def quantity_of(column: str) -> Quantity:
    return Quantity(
        column, "length" if column in POSITION else "angle" if column in (*COORDINATES, "phi") else "number"
    )


def pose_columns(motion: Motion, names: Any, place: str) -> list[str]:
    """Which of these column names hold a pose: a position, and a matrix, a quaternion or angles."""
    own, size = motion.coordinates, motion.dimensions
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
        parts = np.column_stack([named[name] for name in _QUATERNION])
        usable = np.isfinite(parts).all(axis=1) & parts.any(axis=1)
        poses[~usable] = np.nan
        if usable.any():
            poses[usable, :3, :3] = Rotation.from_quat(parts[usable], scalar_first=True).as_matrix()
    return poses
