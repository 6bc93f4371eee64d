"""The problem that the baselines share: make the limbs' errors vanish."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from algebra import InputError
from mechanisms.geometry.stacks import matrices
from mechanisms.kinematics.numeric import linearised, polynomials, strengths, twist_gradients
from mechanisms.kinematics.platform import Platform
from mechanisms.kinematics.stacked_inverse import unit_of
from mechanisms.truth.poses import pose_gaps
from mechanisms.workspace.kinematics import Kinematics

Solver = Callable[[np.ndarray], np.ndarray]
_SAME = 1e-6


class Closure:
    """A point holds the pose's coordinates, positions in platform sizes, then any passive joints of closed loops."""

    def __init__(self, mechanism: Platform, seed: int, tracking: bool) -> None:
        self.mechanism, self.seed, self.tracking = mechanism, seed, tracking
        self.kinematics = Kinematics(mechanism)
        self._twists = list(mechanism.motion.twists)
        self._passive = [joint for limb in mechanism.limbs for joint in limb.symbolic.unknown]
        self._limbs = [inverse.part(list(inverse.degrees)) for inverse in self.kinematics.inverses]
        self.units = np.array(
            [*self.kinematics.units[self._twists], *(unit_of(j, mechanism.size) for j in self._passive)]
        )
        home = self.kinematics.home
        self.home = (
            np.array([*home.coordinates[self._twists], *(home.values[j.name] for j in self._passive)]) / self.units
        )
        gradients = [twist_gradients(limb, matrices(home.coordinates), home.values) for limb in self._limbs]
        self._weights = strengths(np.concatenate(gradients), mechanism.platform_size) * mechanism.platform_size

    @cached_property
    def bounds(self) -> np.ndarray:
        """A row of least and greatest values for each coordinate; the box holds every mode."""
        span = self.kinematics.span()
        span[3] = -np.pi, np.pi
        if not np.isfinite(span[self._twists]).all():
            raise InputError("stroke", "this solver needs a bounded search; give stroke = [min, max]")
        return np.array([*span[self._twists] / self.units[: len(self._twists), None], *[span[3]] * len(self._passive)])

    def poses(self, points: np.ndarray) -> np.ndarray:
        coordinates = np.zeros((*points.shape[:-1], 6), points.dtype)
        coordinates[..., self._twists] = (points * self.units)[..., : len(self._twists)]
        return matrices(coordinates)

    def errors(self, points: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        """Along the last axis. Near home they are the errors in the leg lengths, in platform sizes."""
        passive = np.moveaxis(points * self.units, -1, 0)[len(self._twists) :]
        values = {
            joint.name: value for joint, value in zip([*self.mechanism.driven, *self._passive], [*inputs, *passive])
        }
        poses = self.poses(points)
        return np.concatenate([polynomials(limb, poses, values) for limb in self._limbs], -1) / self._weights

    def linearised(self, points: np.ndarray, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The errors and the Jacobian at each point."""
        return linearised(lambda nudged: self.errors(nudged, inputs), points)

    def cost(self, points: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        return np.square(self.errors(points, inputs)).sum(axis=-1)

    def distinct(self, poses: np.ndarray) -> np.ndarray:
        same = pose_gaps(poses[:, None], poses, self.mechanism.platform_size) < _SAME
        return poses[~np.tril(same, -1).any(axis=1)]
