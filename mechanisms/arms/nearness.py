"""What a tolerance changes for an arm: self-motions, and real joint values that nearly reach the target.

Rounding a singular pose splits its multiple solution, perhaps into a complex pair, and leaves of a self-motion only a
few arbitrary points, perhaps not real. Either way some complex solution is then nearly singular or unusually far
out, and only then is a search needed.
"""

from typing import NamedTuple

import numpy as np

import algebra
from mechanisms.arms.floats import NOISE, Aim
from mechanisms.arms.joints import Joints
from mechanisms.arms.self_motions import SelfMotion, motion_through, softness

_STARTS, _DESCENT = 96, 60
# Beyond this imaginary part, doubles cannot tell whether a solution is singular.
_FAR = 5
# Rounding moves a solution of multiplicity 4 by about the fourth root of the noise.
_SPLIT, _SAME = 2e-3, 1e-6
# A descent that is to stay at its place in a valley moves only along singular values above this.
_STIFF = 3e-3
_ROUND_ANGLE = np.pi / 12


class Nearness(NamedTuple):
    """`kept` marks the exact solutions that stand. Each of the `near` values has its multiplicity."""

    kept: np.ndarray
    near: list[tuple[np.ndarray, int]]
    motions: list[SelfMotion]
    least_miss: float


def are_doubtful(aim: Aim, values: np.ndarray) -> np.ndarray:
    """Whether a change of the pose within the tolerance could make these complex solutions singular or infinite."""
    heights = np.abs(values.imag).max(axis=-1)
    distances, are_near = np.full(heights.shape, np.inf), heights < _FAR
    for chosen, part in (heights == 0, values.real), (are_near & (heights > 0), values):
        jacobians = aim.linearised(part[chosen])[1]
        distances[chosen] = np.sqrt(np.abs(np.linalg.eigvalsh(jacobians.conj().mT @ jacobians)[:, 0]))
    # A conjugate pair meets when the pose has moved by about half the product of its distance and its height.
    may_meet = (heights > 0) & (distances * heights.clip(1e-99, 1) < 10 * aim.allowed)
    return (distances < softness(aim)) | may_meet | (heights > aim.usual_height - np.log(aim.allowed + NOISE) / 3)


def _rounded(aim: Aim, point: np.ndarray) -> np.ndarray:
    """Of equally good values, people mean the round angles."""
    angles = _ROUND_ANGLE * np.round(point / _ROUND_ANGLE)
    rounded = np.where(aim.arm.turns & (np.abs(point - angles) < _SPLIT), angles, point)
    return rounded if aim.misses(rounded) <= max(aim.misses(point), NOISE / 4) else point


def _are_joined(aim: Aim, point: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether the way from a point to each of the others stays within the tolerance."""
    shifts = aim.arm.between(point, others)
    lengths = np.linalg.norm(shifts, axis=1)
    are_joined, asked = lengths < _SAME, np.flatnonzero((lengths >= _SAME) & (lengths < 1.5))
    if len(asked):
        halfway = point + shifts[asked] / 2
        moved, misses = aim.descended(halfway, 6, max(_STIFF, 20 * aim.allowed))
        # Two that are exact but for rounding are one only if all is exact between them.
        are_exact = (np.maximum(aim.misses(point), aim.misses(others[asked])) <= NOISE) & (lengths[asked] < _SPLIT)
        are_joined[asked] = (misses <= np.where(are_exact, NOISE, aim.allowed)) & (
            aim.arm.distances(halfway, moved) < lengths[asked] / 4
        )
    return are_joined


def _reunited(aim: Aim, exact: np.ndarray, counts: np.ndarray, kept: np.ndarray) -> list[tuple[np.ndarray, int]]:
    """The multiple solutions that rounding has split. Their parts' mean is accurate, although no part is."""
    found = []
    for index, point in enumerate(exact):
        shifts = aim.arm.between(point, exact)
        for reach in _SPLIT, _SPLIT**2:
            parts = kept & (np.linalg.norm(shifts, axis=1) < reach)
            if kept[index] and parts.sum() > 1:
                mean = (point + np.average(shifts[parts], axis=0, weights=counts[parts])).real
                (mean,), (miss,) = aim.descended(mean[None], 3, _STIFF)
                if miss <= min(NOISE, aim.allowed):
                    found.append((_rounded(aim, mean), int(counts[parts].sum())))
                    kept &= ~parts
    return found


def search(
    aim: Aim, joints: Joints, exact: np.ndarray, counts: np.ndarray, hints: np.ndarray, job: algebra.Job
) -> Nearness:
    """From the `exact` complex solutions, whose multiplicities are `counts`, from some complex `hints`, and from
    starts all over. Those are fixed, so that the same question gets the same answer."""
    arm, kept = aim.arm, np.ones(len(exact), dtype=bool)
    are_real, doubtful = ~exact.imag.any(axis=1), are_doubtful(aim, exact)
    starts = np.random.default_rng(0).uniform(-np.pi, np.pi, (_STARTS, len(arm.names)))
    points, misses = aim.descended(np.vstack([exact[doubtful].real, hints.real, starts]), _DESCENT)
    order = np.argsort(misses, kind="stable")
    pending = points[order[misses[order] <= aim.allowed]]
    near, motions = _reunited(aim, exact, counts, kept), list[SelfMotion]()
    isolated = [*(point for point, _ in near), *exact[kept & are_real].real]
    # Exact solutions that are singular may be a motion's, and the others are not.
    seeds = [*(point for point, _ in near), *exact[kept & are_real & doubtful].real]
    for seed in job.each(seeds):
        if not any(motion.passes(seed) for motion in motions) and (motion := motion_through(aim, joints, seed)):
            motions.append(motion)
    for point in isolated:
        pending = pending[~_are_joined(aim, point, pending)]
    while len(pending := pending[~_are_moving(aim, motions, pending)]):
        job.checkpoint()
        point, pending = _rounded(aim, pending[0]), pending[1:]
        if motion := motion_through(aim, joints, point):
            motions.append(motion)
            continue
        parts = kept & doubtful & ~are_real & (arm.distances(point, exact) < 100 * np.sqrt(aim.allowed) + _SPLIT)
        near.append((point, max(int(counts[parts].sum()), 1)))
        kept, pending = kept & ~parts, pending[~_are_joined(aim, point, pending)]
    if motions:
        # What is singular and not real is set by rounding alone.
        kept &= ~(doubtful & (~are_real | _are_moving(aim, motions, exact.real)))
        near = [entry for entry in near if not _are_moving(aim, motions, entry[0][None])[0]]
    return Nearness(kept, near, motions, float(misses.min(initial=np.inf)))


def _are_moving(aim: Aim, motions: list[SelfMotion], points: np.ndarray) -> np.ndarray:
    if not motions:
        return np.zeros(len(points), dtype=bool)
    are_soft = aim.singularity_distances(points) < max(1e-4, softness(aim))
    return are_soft & np.any([motion.passes(points) for motion in motions], axis=0)
