"""Distances to singularity for many modes. The general route would take half as long as finding the modes."""

from collections.abc import Sequence

import numpy as np

from algebra import kernel
from mechanisms.kinematics.guides import Guide

_LANES, _SWEEPS = 64, 6


@kernel
def _orthogonalise(blocks: np.ndarray) -> None:
    """One-sided Jacobi, in place: afterwards the rows' lengths are the singular values.

    The axes are block, row, column and lane. A fixed number of sweeps keeps each lane independent of the others.
    """
    own, other, mixed = np.empty(_LANES), np.empty(_LANES), np.empty(_LANES)
    cosines, sines = np.empty(_LANES), np.empty(_LANES)
    for rows in blocks:
        for _ in range(_SWEEPS):
            for p in range(6):
                for q in range(p):
                    own[:], other[:], mixed[:] = 0.0, 0.0, 0.0
                    for k in range(6):
                        for lane in range(_LANES):
                            a, b = rows[p, k, lane], rows[q, k, lane]
                            own[lane] += a * a
                            other[lane] += b * b
                            mixed[lane] += a * b
                    for lane in range(_LANES):
                        half = (other[lane] - own[lane]) / 2
                        # The floor keeps tiny products from becoming slow subnormal numbers.
                        product = mixed[lane] if abs(mixed[lane]) > 1e-40 else 0.0
                        root = np.sqrt(half * half + product * product) + 1e-100
                        tangent = product / (half + root if half >= 0 else half - root)
                        cosines[lane] = 1 / np.sqrt(1 + tangent * tangent)
                        sines[lane] = tangent * cosines[lane]
                    for k in range(6):
                        for lane in range(_LANES):
                            a, b = rows[p, k, lane], rows[q, k, lane]
                            rows[p, k, lane] = cosines[lane] * a - sines[lane] * b
                            rows[q, k, lane] = sines[lane] * a + cosines[lane] * b


def guided_distances(
    guides: Sequence[Guide], values: dict[str, np.ndarray], poses: np.ndarray, size: float, platform_size: float
) -> np.ndarray:
    """As `Mode.singularity_distance`, for 4 x 4 `poses` that six guides hold, each with its inputs' `values`.

    A guide's wrench is a unit force along its normal, through its point.
    """
    entries = np.ascontiguousarray(poses[:, :3].T)
    wrenches = np.zeros((6, 6, len(poses) + -len(poses) % _LANES))
    for wrench, guide in zip(wrenches[..., : len(poses)], guides):
        surface = guide.surface(values, size)[:4]
        arm = sum(column * coordinate for column, coordinate in zip(entries, guide.point))
        normal = 2 / size * surface[0] * (arm + entries[3]) + surface[1:]
        wrench[:3] = normal / np.maximum(np.sqrt(np.square(normal).sum(axis=0)), np.finfo(float).tiny)
        wrench[3:] = np.cross(arm, wrench[:3], axis=0) / platform_size
    blocks = np.ascontiguousarray(wrenches.reshape(6, 6, -1, _LANES).transpose(2, 0, 1, 3))
    _orthogonalise(blocks)
    return np.sqrt(np.einsum("brcl,brcl->brl", blocks, blocks).min(axis=1)).ravel()[: len(poses)]
