"""An arm in floating point, for stacks of joint values: its pose, its Jacobian, and the descent to a target."""

import math
from typing import NamedTuple

import numpy as np

from mechanisms.geometry.stacks import turn_between
from mechanisms.kinematics.float_chain import matrix_of
from mechanisms.model.chains import Chain, Freedom

# By how much rounding alone can miss a pose, in sizes.
NOISE = 2e-14


def _generator(joint: Freedom) -> np.ndarray:
    """The joint's motion is the exponential of this times its value."""
    axis, generator = np.array(joint.axis, dtype=float) / joint.axis_length, np.zeros((4, 4))
    if joint.kind == "R":
        generator[:3, :3] = np.cross(np.eye(3), axis)
    generator[:3, 3] = axis if joint.kind == "P" else np.cross(np.array(joint.at, dtype=float), axis)
    return generator


class FloatArm:
    """Slides are in units of `size`, as are the poses' positions; `units` has the factor for each joint."""

    def __init__(self, chain: Chain, size: float) -> None:
        kinds = {joint.name: joint.kind for joint in chain.freedoms}
        self.names, self.size = list(kinds), size
        self.turns = np.array([kind == "R" for kind in kinds.values()], dtype=bool)
        self.units = np.where(self.turns, 1.0, size)
        self._columns = [self.names.index(joint.name) for joint in chain.freedoms]
        self._links = [self.shrunk(matrix_of(link)) for link in chain.links]
        self._generators = [
            self.shrunk(_generator(joint)) * self.units[column] for joint, column in zip(chain.freedoms, self._columns)
        ]

    def shrunk(self, poses: np.ndarray) -> np.ndarray:
        return poses / [*[[1, 1, 1, self.size]] * 3, [1, 1, 1, 1]]

    def _steps(self, values: np.ndarray) -> list[np.ndarray]:
        """Each joint's motion, with the link after it."""
        steps = []
        for column, generator, link in zip(self._columns, self._generators, self._links[1:]):
            value, rate = values[..., column, None, None], generator @ link
            turned = np.sin(value) * rate + (1 - np.cos(value)) * (generator @ rate) if self.turns[column] else None
            steps.append(link + (value * rate if turned is None else turned))
        return steps

    def poses(self, values: np.ndarray) -> np.ndarray:
        pose = self._links[0]
        for step in self._steps(values):
            pose = pose @ step
        return pose

    def linearised(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The poses' upper three rows, and their derivatives by each joint. The values may be complex."""
        steps, frames = self._steps(values), [self._links[0][:3]]
        for step in steps:
            frames.append(frames[-1] @ step)
        rates, rest = np.zeros((*values.shape, 3, 4), dtype=values.dtype), np.eye(4)
        for column, generator, step, frame in reversed([*zip(self._columns, self._generators, steps, frames)]):
            rest = step @ rest
            rates[..., column, :, :] += frame @ generator @ rest
        return frames[-1], rates

    def between(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return np.where(self.turns, turn_between(start, end), end - start)

    def distances(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return np.linalg.norm(self.between(start, end), axis=-1)

    def wrapped(self, values: np.ndarray) -> np.ndarray:
        """With angles in (-pi, pi]."""
        values = self.between(np.zeros(len(self.names)), values)
        return np.where(self.turns & (values.real <= -math.pi), values + 2 * math.pi, values)


class Aim(NamedTuple):
    """An arm with a target. A miss is that of `Pose.distance_to`, in sizes, and may be as large as `allowed`.

    `usual_height` is the largest imaginary part that a general target's solutions tend to have.
    """

    arm: FloatArm
    target: np.ndarray
    has_rotation: bool = True
    allowed: float = 0.0
    usual_height: float = 2.0

    @property
    def _weights(self) -> np.ndarray:
        return np.array([self.has_rotation / math.sqrt(2)] * 3 + [1])

    def misses(self, values: np.ndarray) -> np.ndarray:
        return np.linalg.norm((self.arm.poses(values) - self.target)[..., :3, :] * self._weights, axis=(-2, -1))

    def linearised(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Twelve errors, and their Jacobian, whose singular values are those of the map to the tip's twist."""
        poses, rates = self.arm.linearised(values)
        errors = ((poses - self.target[:3]) * self._weights).reshape(*values.shape[:-1], 12)
        return errors, (rates * self._weights).reshape(*values.shape, 12).mT

    def singularity_distances(self, values: np.ndarray) -> np.ndarray:
        return np.linalg.svd(self.linearised(values)[1], compute_uv=False)[..., -1]

    def descended(self, values: np.ndarray, steps: int, soft: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """Nearby values that miss less, and their misses. Directions with singular values below `soft` hardly move.

        This is Levenberg and Marquardt's method for a whole stack at once, which scipy does not offer.
        """
        values = values.copy()
        errors, jacobians = self.linearised(values)
        misses, dampings = np.linalg.norm(errors, axis=1), np.full(len(values), 0.03)
        active = np.flatnonzero(misses > NOISE / 30)
        for _ in range(steps):
            if not len(active):
                break
            left, singular, right = np.linalg.svd(jacobians[active], full_matrices=False)
            damping = (dampings[active] * misses[active] ** 2 + soft**2)[:, None]
            step = np.vecmat(np.vecmat(errors[active], left) * singular / (singular**2 + damping), right)
            trial_errors, trial_jacobians = self.linearised(values[active] - step)
            trial, before = np.linalg.norm(trial_errors, axis=1), misses[active]
            is_better = trial < before
            taken = active[is_better]
            values[taken] -= step[is_better]
            errors[taken], jacobians[taken] = trial_errors[is_better], trial_jacobians[is_better]
            misses[taken] = trial[is_better]
            dampings[active] *= np.where(is_better, 0.3, 30)
            is_stuck = (np.abs(trial - before) < 1e-3 * before) | (~is_better & (before < NOISE / 4))
            active = active[~is_stuck & (misses[active] > NOISE / 30)]
        return values, misses
