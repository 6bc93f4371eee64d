"""Inverse kinematics for stacks of poses, and the coordinates that a mechanism is free to choose."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from scipy.linalg import null_space, orth, qr

from mechanisms.geometry.stacks import coordinates_of, matrices
from mechanisms.kinematics.limits import CLOSED
from mechanisms.kinematics.numeric import linearised, polynomials, strengths, twist_gradients
from mechanisms.kinematics.platform import Platform
from mechanisms.kinematics.platform_limbs import PlacedLimb
from mechanisms.kinematics.stacked_inverse import Candidates, descend, unit_of
from mechanisms.model.chains import Freedom

_NUDGE = 1e-6
# The miss of another working mode than home's, which is far from any that is nearly within the limits.
_OTHER_MODE = 0.1


class Home(NamedTuple):
    """x, y, z, roll, pitch and yaw, and the values of the joints that the constraints hold."""

    coordinates: np.ndarray
    values: dict[str, float]


class Kinematics:
    """Poses are rows of x, y, z, roll, pitch, yaw, or 4 x 4 matrices; coordinates are numbered in that order.

    Unless it is for the `whole` set of poses, only home's working mode is within the limits.
    """

    def __init__(self, mechanism: Platform, whole: bool = True) -> None:
        self.whole = whole
        self.mechanism, self.size = mechanism, mechanism.size
        self.units = np.repeat([mechanism.platform_size, 1.0], 3)
        self.inverses = mechanism.inverses
        # The constraints that no choice of joint values can meet at every pose.
        self._binding: list[PlacedLimb] = []
        self._bound_joints: list[Freedom] = []
        for inverse in self.inverses:
            surplus = len(inverse.degrees) - len(inverse.sought)
            on_pose = [index for index, degrees in inverse.degrees.items() if not degrees]
            if surplus > len(on_pose):
                self._binding.append(inverse.part(list(inverse.degrees)))
                self._bound_joints += inverse.sought
            elif on_pose:
                self._binding.append(inverse.part(on_pose))

    @property
    def is_searched(self) -> bool:
        """Whether some joints have no closed form, which makes each pose a hundred times dearer."""
        return bool(self._bound_joints) or any(inverse.searched for inverse in self.inverses)

    def _ways(self, index: int, poses: np.ndarray, limited: bool = True) -> Candidates:
        """The ways in which one limb reaches each pose. A miss is positive out of reach or past the limits."""
        values, misses = self.inverses[index](poses, {})
        misses -= CLOSED
        for way, miss in enumerate(misses if limited else ()):
            chosen = {name: column[way] for name, column in values.items()}
            np.maximum(miss, self.mechanism.limits.limb_excess(index, poses, chosen, self.size), out=miss)
            if not self.whole and self.elbows[index].any() and (rows := np.flatnonzero(miss <= 0)).size:
                signs = np.sign(self.inverses[index].elbows(poses[rows], {n: x[rows] for n, x in chosen.items()}))
                miss[rows[(signs * self.elbows[index] < 0).any(axis=0)]] = _OTHER_MODE
        return Candidates(values, misses)

    def excess(self, poses: np.ndarray, graded: bool = False) -> np.ndarray:
        """Not positive where some working mode is within the limits. If `graded`, it is larger the further a pose
        is from that; otherwise the first limb that fails decides."""
        excess, rows = np.full(len(poses), -np.inf), np.arange(len(poses))
        for index in range(len(self.inverses)):
            misses = self._ways(index, poses).misses.min(axis=0)
            excess[rows] = np.maximum(excess[rows], misses)
            if not graded and (allowed := misses <= 0).sum() < 0.8 * len(rows):
                poses, rows = poses[allowed], rows[allowed]
        return excess

    def joint_values(
        self, poses: np.ndarray, near: dict[str, np.ndarray] | dict[str, float], limited: bool = True
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The working mode that is nearest to `near`, and whether there is one, for each pose."""
        chosen: dict[str, np.ndarray] = {}
        reached, columns = np.ones(len(poses), dtype=bool), np.arange(len(poses))
        for index, inverse in enumerate(self.inverses):
            values, misses = self._ways(index, poses, limited)
            gaps = np.where(misses <= 0, 0, np.inf)
            for joint in inverse.sought:
                change = (values[joint.name] - near[joint.name]) / unit_of(joint, self.size)
                gaps += np.abs(np.sin(change / 2) if joint.kind == "R" else change)
            best = gaps.argmin(axis=0)
            reached &= misses[best, columns] <= 0
            chosen |= {name: column[best, columns] for name, column in values.items()}
        for joint, stroke in zip(self.mechanism.driven, self.mechanism.limits.strokes):
            if joint.kind == "R" and stroke:
                lowest = sum(stroke) / 2 - math.pi
                chosen[joint.name] = lowest + (chosen[joint.name] - lowest) % math.tau
        return chosen, reached

    @cached_property
    def home(self) -> Home:
        mechanism, mode = self.mechanism, self.mechanism.home
        values = {j.name: mode.joint_values[j.name] for limb in mechanism.limbs for j in limb.symbolic.unknown}
        values |= {joint.name: float(value) for joint, value in zip(mechanism.driven, mode.inputs)}
        # A zero comes with noise that may differ between processes, and datasets must not.
        return Home(coordinates_of(np.where(np.abs(mode.matrix) < 1e-20, 0, mode.matrix)), values)

    @cached_property
    def elbows(self) -> list[np.ndarray]:
        """For each limb, the signs that make home's working mode. One is 0 if home is where two of them meet."""
        signs = []
        for inverse in self.inverses:
            nudges = {j.name: _NUDGE * unit_of(j, self.size) * np.array([0, -1, 1]) for j in inverse.sought}
            values = {name: self.home.values[name] + nudge for name, nudge in nudges.items()}
            around = np.sign(inverse.elbows(matrices(np.tile(self.home.coordinates, (3, 1))), values))
            signs.append(np.trunc(around.mean(axis=1, keepdims=True)))
        return signs

    @cached_property
    def _weights(self) -> np.ndarray:
        pose = matrices(self.home.coordinates)
        gradients = np.concatenate([twist_gradients(limb, pose, self.home.values) for limb in self._binding])
        return strengths(gradients, self.size) * self.units[0]

    def _errors(self, coordinates: np.ndarray, joints: np.ndarray) -> np.ndarray:
        values = self.home.values | {
            joint.name: self.home.values[joint.name] + change * unit_of(joint, self.size)
            for joint, change in zip(self._bound_joints, joints.T)
        }
        poses = matrices(coordinates)
        return np.concatenate([polynomials(limb, poses, values) for limb in self._binding], -1) / self._weights

    @cached_property
    def independent(self) -> list[int]:
        """As many coordinates as the mechanism has freedoms: those that move most freely at home come first."""
        twists = list(self.mechanism.motion.twists)
        if not self._binding:
            return twists
        moving = np.eye(6 + len(self._bound_joints))[[*twists, *range(6, 6 + len(self._bound_joints))]]

        def errors(changes: np.ndarray) -> np.ndarray:
            steps = changes @ moving
            return self._errors(self.home.coordinates + steps[:, :6] * self.units, steps[:, 6:])

        _, (jacobian,) = linearised(errors, np.zeros((1, len(moving))))
        motions = orth(null_space(jacobian, 1e-6)[: len(twists)], 1e-6)
        # Positions win a tie with angles.
        order = qr(motions.T * np.where(np.array(twists) < 3, 1, 0.7), pivoting=True)[2]
        return [twists[index] for index in order[: motions.shape[1]]]

    @property
    def dependent(self) -> list[int]:
        return [index for index in self.mechanism.motion.twists if index not in self.independent]

    @cached_property
    def _influential(self) -> list[int]:
        """The coordinates that occur in the binding constraints."""
        probe = np.random.default_rng(0).normal(size=6) * self.units
        errors = self._errors(probe + np.eye(7, 6) * self.units, np.zeros((7, len(self._bound_joints))))
        return np.flatnonzero(np.abs(errors[:6] - errors[6]).max(axis=1) > 1e-12).tolist()

    def completed(
        self, coordinates: np.ndarray, following: Sequence[int] | None = None, start: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows with the `following` coordinates solved from the constraints, and a miss that is positive
        where that failed. The search starts from home, so it keeps to home's operation mode."""
        following = list(self.dependent if following is None else following)
        if not following:
            return coordinates, np.full(len(coordinates), -np.inf)
        # Points on a grid share the coordinates that matter, and so share the work.
        key = coordinates[:, [index for index in self._influential if index not in following]]
        hashed = (key * np.sqrt([2, 3, 5, 7, 11, 13])[: key.shape[1]] * np.pi ** np.arange(key.shape[1])).sum(axis=1)
        _, firsts, shared = np.unique(hashed, return_index=True, return_inverse=True)
        if not np.array_equal(key[firsts][shared], key):
            firsts = shared = np.arange(len(key))

        def errors(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
            trial = coordinates[firsts[rows]].astype(points.dtype)
            trial[:, following] = points[:, : len(following)] * self.units[following]
            return self._errors(trial, points[:, len(following) :])

        origin = ((self.home.coordinates if start is None else start) / self.units)[following]
        points, misses = descend(errors, np.tile([*origin, *[0] * len(self._bound_joints)], (len(firsts), 1)))
        solved = coordinates.copy()
        solved[:, following] = (points[:, : len(following)] * self.units[following])[shared]
        return solved, np.nan_to_num(misses[shared] - 1e-10, nan=np.inf)

    def span(self) -> np.ndarray:
        """For each coordinate, a range that holds every pose; it is infinite if no limb has a bounded reach."""
        tilt = math.pi / 2 if self._binding and any(index < 3 for index in self.independent) else math.pi
        span = np.array([[-np.inf, np.inf]] * 3 + [[-tilt, tilt], [-math.pi / 2, math.pi / 2], [-math.pi, math.pi]])
        strokes = {joint.name: stroke for joint, stroke in zip(self.mechanism.driven, self.mechanism.limits.strokes)}
        for limb in self.mechanism.limbs:
            places = np.array([joint.at for joint in limb.chain.freedoms], dtype=float)
            slides = (strokes.get(j.name, j.limits) or (np.inf,) for j in limb.chain.freedoms if j.kind == "P")
            reach = np.linalg.norm(np.diff(places, axis=0), axis=1).sum() + sum(max(map(abs, s)) for s in slides)
            reach += np.linalg.norm(np.array(limb.chain.at_platform.at, dtype=float))
            span[:3, 0] = np.maximum(span[:3, 0], places[0] - reach)
            span[:3, 1] = np.minimum(span[:3, 1], places[0] + reach)
        return span
