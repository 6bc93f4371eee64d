"""Distances to singularity for many modes. The general route would take half as long as finding the modes."""

import numpy as np

from algebra import kernel
from mechanisms.truth.guides import guides_of
from mechanisms.workspace.kinematics import Kinematics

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


def quick_distances(
    kinematics: Kinematics, inputs: np.ndarray, owners: np.ndarray, poses: np.ndarray
) -> np.ndarray | None:
    """As `Mode.singularity_distance`, for 4 x 4 `poses` of the rows `owners`; None unless six guides hold the
    platform. Each guide's wrench is then a unit force along its normal, through its point."""
    mechanism, guides = kinematics.mechanism, guides_of(kinematics)
    if guides is None or len(guides) != 6:
        return None
    values = {joint.name: column for joint, column in zip(mechanism.driven, inputs.T)}
    entries = np.ascontiguousarray(poses[:, :3].T)
    wrenches = np.zeros((6, 6, len(poses) + -len(poses) % _LANES))
    for wrench, guide in zip(wrenches[..., : len(poses)], guides):
        surface = np.broadcast_to(guide.surface(values, mechanism.size), (5, len(inputs)))[:4].take(owners, axis=1)
        arm = sum(column * coordinate for column, coordinate in zip(entries, guide.point))
        normal = 2 / mechanism.size * surface[0] * (arm + entries[3]) + surface[1:]
        wrench[:3] = normal / np.maximum(np.sqrt(np.square(normal).sum(axis=0)), np.finfo(float).tiny)
        wrench[3:] = np.cross(arm, wrench[:3], axis=0) / mechanism.platform_size
    blocks = np.ascontiguousarray(wrenches.reshape(6, 6, -1, _LANES).transpose(2, 0, 1, 3))
    _orthogonalise(blocks)
    return np.sqrt(np.einsum("brcl,brcl->brl", blocks, blocks).min(axis=1)).ravel()[: len(poses)]
