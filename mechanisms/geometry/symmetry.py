"""Notices joints that look like a symmetric design with rounded coordinates."""

from collections.abc import Sequence

import numpy as np

import algebra
from mechanisms.geometry.vectors import Vector, square, subtract

_ROUNDING = 2e-3


def looks_rounded(joints: Sequence[Vector]) -> bool:
    """Whether three points lie nearly, but not exactly, at the same distances from all the others."""
    points = list(dict.fromkeys(joints))
    floats = np.array(points, dtype=float)
    distances = np.linalg.norm(floats[:, None] - floats, axis=2)
    order = np.argsort(distances, axis=1)
    profiles = np.sort(distances, axis=1)
    alike = np.abs(profiles[:, None] - profiles).max(axis=2) < _ROUNDING * distances.max()
    if alike.sum(axis=1).min() < 3:
        return False
    exact = [[square(subtract(point, points[other])) for other in row] for point, row in zip(points, order)]
    twins = [all(algebra.is_zero(a - b) for a, b in zip(exact[0], exact[other])) for other in np.flatnonzero(alike[0])]
    return not all(twins) and sum(twins) < 3
