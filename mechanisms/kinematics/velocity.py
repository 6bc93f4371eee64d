"""First-order kinematics of a mode."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mechanisms.kinematics.numeric import Values, joint_gradients, strengths, twist_gradients
from mechanisms.kinematics.platform_limbs import PlacedLimb

_RANK_TOLERANCE = 1e-9


class _RanksDiffer(Exception):
    """The poses of a stack do not all have the same number of independent constraints."""


class Velocity(NamedTuple):
    """jacobian @ twist = actuation @ (the inputs' rates). Each row of `jacobian` is a unit wrench."""

    jacobian: np.ndarray
    actuation: np.ndarray


def velocity(limbs: Sequence[PlacedLimb], poses: np.ndarray, values: Values, size: float) -> Velocity:
    """For one pose, or for a stack of them."""
    twists = list(limbs[0].motion.twists)
    inputs = [freedom.name for limb in limbs for freedom in limb.driven]
    wrenches, actuations = ([np.zeros((*poses.shape[:-2], 0, len(columns)))] for columns in (twists, inputs))
    for limb in limbs:
        own = [freedom.name for freedom in limb.driven]
        gradients = twist_gradients(limb, poses, values)
        actuation = np.zeros((*gradients.shape[:-1], len(inputs)))
        actuation[..., [inputs.index(name) for name in own]] = -joint_gradients(limb, poses, values, own)
        rows = np.concatenate([gradients, actuation], axis=-1)
        if limb.symbolic.unknown:
            rows[..., np.setdiff1d(range(6), twists)] = 0
            passive = joint_gradients(limb, poses, values, [freedom.name for freedom in limb.symbolic.unknown])
            rows = _unaffected_by(passive, rows)
        if not rows.shape[-2]:
            continue
        rows = rows / strengths(rows[..., :6], size)[..., None]
        # A planar limb also holds the platform in its plane, which is no constraint on a planar motion.
        acts = (np.abs(rows[..., twists]) > 0).reshape(-1, *rows.shape[-2:-1], len(twists)).any(axis=(0, 2))
        keep = acts | (len(twists) == 6)
        wrenches.append(rows[..., keep, :][..., twists])
        actuations.append(rows[..., keep, 6:])
    return Velocity(np.concatenate(wrenches, axis=-2), np.concatenate(actuations, axis=-2))


def _common_rank(sizes: np.ndarray) -> int:
    ranks = np.unique((sizes > _RANK_TOLERANCE * sizes.max(axis=-1, keepdims=True, initial=0)).sum(axis=-1))
    if len(ranks) > 1:
        raise _RanksDiffer
    return int(ranks[0])


def _unaffected_by(passive: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The independent combinations of the rows that the passive joints' motion does not change."""
    left, sizes, _ = np.linalg.svd(passive)
    combinations = left[..., (rank := _common_rank(sizes)) :]
    if rank == passive.shape[-1] and combinations.size:
        combinations[..., 0] *= np.sign(np.linalg.det(np.concatenate([passive, combinations], axis=-1)))[..., None]
    rows = combinations.mT @ rows
    if rows.shape[-2] < 2:
        return rows[..., : _common_rank(np.linalg.norm(rows[..., :6], axis=-1)), :]
    left, sizes, _ = np.linalg.svd(rows[..., :6], full_matrices=False)
    independent = _common_rank(sizes)
    return rows if independent == rows.shape[-2] else left[..., :independent].mT @ rows


def singularity_distances(
    limbs: Sequence[PlacedLimb], poses: np.ndarray, values: Values, size: float, platform_size: float
) -> np.ndarray:
    """For a stack of poses. One with a special pose is halved until the ranks agree."""
    if not len(poses):
        return np.zeros(0)
    try:
        return singularity_distance(
            velocity(limbs, poses, values, size).jacobian, limbs[0].motion.twists, platform_size
        )
    except _RanksDiffer:
        halves = slice(len(poses) // 2), slice(len(poses) // 2, None)
        parts = ((poses[half], {name: column[half] for name, column in values.items()}) for half in halves)
        return np.concatenate([singularity_distances(limbs, *part, size, platform_size) for part in parts])


def singularity_distance(jacobian: np.ndarray, twists: Sequence[int], size: float, spins: int = 0) -> np.ndarray:
    """The least singular value but for idle `spins`, with moments over `size`: 0 where the platform can shake."""
    if jacobian.shape[-2] < len(twists) - spins:
        return np.zeros(jacobian.shape[:-2])
    return np.linalg.svd(jacobian / np.where(np.array(twists) < 3, 1, size), compute_uv=False)[
        ..., len(twists) - 1 - spins
    ]
