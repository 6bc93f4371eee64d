"""A limb's joints at many poses at once, in floating point."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from mechanisms.equations.reduction import Reduction
from mechanisms.geometry.stacks import matrices
from mechanisms.kinematics.numeric import (
    Values,
    joint_gradients,
    linearised,
    mismatches,
    polynomials,
    strengths,
    twist_gradients,
)
from mechanisms.kinematics.platform_limbs import PlacedLimb
from mechanisms.model.chains import Freedom

# A constraint has degree 4 at most in a slide, or in the cosine and sine of an angle.
_SAMPLES = 9
_STARTS = 7
_DESCENT_STEPS, _PATIENCE, _CONVERGED = 30, 8, 1e-13


def _coefficients(
    limb: PlacedLimb, joint: Freedom, poses: np.ndarray, values: Values, reach: float, count: int = _SAMPLES
) -> np.ndarray:
    """Along a new first axis: each constraint as a polynomial in slide / reach or in exp(i angle), found by
    sampling. The lowest power comes first; for an angle it is -(count // 2)."""
    angles = 2 * np.pi * np.arange(count) / count
    points = (angles if joint.kind == "R" else reach * np.exp(1j * angles)).reshape(-1, *[1] * (poses.ndim - 2))
    powers = np.arange(count) - (count // 2 if joint.kind == "R" else 0)
    samples = polynomials(limb, poses, {**values, joint.name: points})
    return np.tensordot(np.exp(-1j * np.outer(powers, angles)), samples, 1)


def _stacked_roots(coefficients: np.ndarray) -> np.ndarray:
    """Coefficients and roots both run along the first axis."""
    monic = np.nan_to_num(coefficients[:-1] / coefficients[-1], posinf=0, neginf=0)
    if len(monic) == 2:
        spread = np.sqrt(monic[1] ** 2 / 4 - monic[0])
        return np.stack([spread, -spread]) - monic[1] / 2
    companion = np.zeros((*monic.shape[1:], len(monic), len(monic)), dtype=complex) + np.eye(len(monic), k=-1)
    companion[..., -1] = -np.moveaxis(monic, 0, -1)
    return np.moveaxis(np.linalg.eigvals(companion), -1, 0)


@dataclasses.dataclass(frozen=True)
class _ReducedLimb(PlacedLimb):
    reduction: Reduction

    def reduce(self, *_: Any, **__: Any) -> Reduction:
        return self.reduction


def with_reduction(limb: PlacedLimb, reduction: Reduction) -> PlacedLimb:
    """The limb with other constraints in place of its own: a part of them, or ones that keep more joints."""
    return _ReducedLimb(limb.chain, limb.owners, limb.motion, reduction)


def descend(errors: Callable[..., np.ndarray], starts: np.ndarray) -> tuple[np.ndarray, ...]:
    """Damped Gauss-Newton steps from each row of `starts`, whose entries are of order 1.

    `errors` is analytic, and takes some of the points with their `rows`. Returns the points and their misses.
    """
    points, rows, unit = starts.copy(), np.arange(len(starts)), np.eye(starts.shape[1])
    misses = np.full(len(starts), np.inf)
    for step in range(_DESCENT_STEPS + 1):
        residuals = errors(points[rows], rows)
        before, misses[rows] = misses[rows], np.abs(residuals).max(axis=1, initial=0)
        going = (misses[rows] > _CONVERGED) & ((step < _PATIENCE) | (misses[rows] < 0.8 * before))
        rows, residuals = rows[going], residuals[going]
        if step == _DESCENT_STEPS or not rows.size:
            break
        slopes = linearised(functools.partial(errors, rows=rows), points[rows])[1].mT
        damping = (0.3 * misses[rows] ** 2 + 1e-12)[:, None, None] * unit
        points[rows] -= np.linalg.solve(slopes @ slopes.mT + damping, slopes @ residuals[..., None])[..., 0]
    return points, misses


def unit_of(joint: Freedom, size: float) -> float:
    """What makes a joint's value of order 1."""
    return size if joint.kind == "P" else 1.0


def fitted(
    limb: PlacedLimb, joints: Sequence[Freedom], poses: np.ndarray, values: Values, start: Any, size: float
) -> dict[str, np.ndarray]:
    """The `values`, with those of these joints that best meet the limb's constraints. `start` is in their units."""
    weights = strengths(twist_gradients(limb, poses, values), size) * size

    def values_at(points: np.ndarray, rows: Any) -> dict[str, np.ndarray]:
        found = {joint.name: column * unit_of(joint, size) for joint, column in zip(joints, points.T)}
        return {name: column[rows] for name, column in values.items()} | found

    def errors(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
        residuals = polynomials(limb, poses[rows], values_at(points, rows))
        return residuals / np.maximum(weights[rows], 1e-6 * weights[rows].max(axis=1, keepdims=True))

    return values_at(descend(errors, np.zeros((len(poses), len(joints))) + start)[0], slice(None))


class Candidates(NamedTuple):
    """Arrays with a row for each way of reaching and a column for each pose. A miss is relative to the size."""

    values: dict[str, np.ndarray]
    misses: np.ndarray


class StackedInverse:
    """Finds some of a limb's joints at many poses at once, in floating point.

    While a constraint has only one joint left to find, its roots give every value. The rest is searched for
    from several starts.
    """

    def __init__(self, limb: PlacedLimb, sought: Sequence[Freedom], size: float) -> None:
        self.limb, self.sought, self._size = limb, list(sought), size
        random = np.random.default_rng(0)
        twists = random.normal(size=(4, 6)) * np.isin(range(6), limb.motion.twists)
        poses = matrices(twists * np.repeat([size, 1], 3))
        joints = *limb.driven, *limb.symbolic.unknown
        values = {joint.name: random.uniform(0.5, 1.5, 4) * unit_of(joint, size) for joint in joints}
        # The kind of motion alone meets some constraints, as a planar one meets z = 0.
        acting = np.abs(mismatches(limb, poses, values, size)).max(axis=0) > 1e-9 * size
        self.degrees = {i: dict[str, int]() for i in np.flatnonzero(acting).tolist()}
        for joint in sought:
            sizes = np.abs(_coefficients(limb, joint, poses, values, size)).max(axis=1)
            for i, degrees in self.degrees.items():
                highest = int(np.flatnonzero(sizes[:, i] > 1e-11 * sizes[:, i].max())[-1])
                if degree := 2 * highest + 1 - _SAMPLES if joint.kind == "R" else highest:
                    degrees[joint.name] = degree
        self._steps: list[tuple[Freedom, PlacedLimb, int]] = []
        left, unused = {joint.name: joint for joint in sought}, dict(self.degrees)
        while ready := [i for i, degrees in unused.items() if len(degrees.keys() & left) == 1]:
            (name,) = unused[ready[0]].keys() & left
            self._steps.append((left.pop(name), self.part(ready[:1]), unused.pop(ready[0])[name]))
        self.searched, self._rest = list(left.values()), self.part(list(unused))

    def part(self, constraints: Sequence[int]) -> PlacedLimb:
        symbolic = self.limb.symbolic
        return with_reduction(self.limb, symbolic._replace(constraints=[symbolic.constraints[i] for i in constraints]))

    @np.errstate(all="ignore")
    def __call__(self, poses: np.ndarray, known: Values) -> Candidates:
        """`poses` has the shape (n, 4, 4), and the `known` values the shape (n,)."""
        ways = [({joint.name: np.zeros(len(poses)) for joint in self.sought} | dict(known), np.zeros(len(poses)))]
        for joint, part, degree in self._steps:
            ways = [
                (values | {joint.name: root}, np.maximum(miss, root_miss))
                for values, miss in ways
                for root, root_miss in self._roots(joint, part, degree, poses, values)
            ]
        if self.searched:
            starts = np.random.default_rng(0).uniform(-np.pi, np.pi, (_STARTS, len(self.searched)))
            ways = [
                (fitted(self._rest, self.searched, poses, values, start, self._size), miss)
                for values, miss in ways
                for start in (0.1, *starts)
            ]
        for values, miss in ways:
            for joint in self.sought:
                if joint.is_leg:
                    np.maximum(miss, -values[joint.name] / self._size, out=miss)
        misses = np.stack([np.maximum(miss, self._mismatch(poses, values, miss)) for values, miss in ways])
        stacked = {name: np.stack([values[name] for values, _ in ways]) for name in ways[0][0]}
        return Candidates(stacked, np.nan_to_num(misses, nan=np.inf, posinf=np.inf))

    def elbows(self, poses: np.ndarray, values: Values) -> np.ndarray:
        """A row for each way in which an input can bend, and a column for each pose. An entry changes its sign only
        where two working modes meet."""
        slopes = []
        if sum(map(bool, self.degrees.values())) == len(self.sought):
            stages = [([joint], part) for joint, part, degree in self._steps if degree > 1]
            left = [
                index for index, degrees in self.degrees.items() if degrees.keys() & {j.name for j in self.searched}
            ]
            for joints, part in [*stages, (self.searched, self.part(left))]:
                if any(joint.driven and not joint.is_leg for joint in joints):
                    slopes.append(np.linalg.det(joint_gradients(part, poses, values, [j.name for j in joints])))
        return np.reshape(slopes, (len(slopes), len(poses)))

    def _roots(
        self, joint: Freedom, part: PlacedLimb, degree: int, poses: np.ndarray, values: Values
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        roots = _stacked_roots(_coefficients(part, joint, poses, values, self._size, degree + 1)[..., 0])
        if joint.kind == "R":
            return [(np.angle(root), np.abs(np.log(np.abs(root)))) for root in roots]
        possible = (root for root in roots if not (joint.is_leg and len(roots) > 1 and (root.real < 0).all()))
        return [(self._size * root.real, np.abs(root.imag)) for root in list(possible) or roots]

    def _mismatch(self, poses: np.ndarray, values: Values, miss: np.ndarray) -> np.ndarray:
        """Of the constraints that no root came from, at the poses that are still within reach."""
        gaps, rows = np.zeros(len(poses)), miss < 1e-2
        if self._rest.symbolic.constraints:
            chosen = {name: column[rows] for name, column in values.items()}
            gaps[rows] = np.abs(mismatches(self._rest, poses[rows], chosen, self._size)).max(axis=1) / self._size
        return gaps
