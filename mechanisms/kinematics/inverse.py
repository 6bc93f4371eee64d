"""A platform's inverse problem: the inputs with which each limb reaches a pose."""

import itertools
import math
from collections.abc import Sequence
from random import Random
from typing import NamedTuple, Self

import numpy as np

import algebra
from algebra import InputError
from mechanisms.equations.formulation import formulate
from mechanisms.geometry.pose import Pose
from mechanisms.geometry.stacks import wrapped
from mechanisms.kinematics.numeric import mismatches
from mechanisms.kinematics.stacked_inverse import StackedInverse, fitted, unit_of
from mechanisms.model.chains import Freedom
from mechanisms.model.linkage import Connection, Linkage, weld

_SAME = 1e-7
# Against the size: a root that misses by more is no solution, whereas a nearer one may only lack digits.
_CLEAR_MISS = 1e-3


class WorkingMode(tuple[float, ...]):
    """The inputs, ready for `forward`. `mismatch` is how far the pose is from one that they give."""

    mismatch: float
    within_limits: bool

    def __new__(cls, inputs: Sequence[float], mismatch: float = 0.0, within_limits: bool = True) -> Self:
        mode = super().__new__(cls, inputs)
        mode.mismatch, mode.within_limits = mismatch, within_limits
        return mode

    @property
    def inputs(self) -> tuple[float, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        return super().__repr__() + " outside the limits" * (not self.within_limits)


class _Reach(NamedTuple):
    mismatch: float
    inputs: list[float]


def working_modes(
    linkage: Linkage, inverses: Sequence[StackedInverse], pose: Pose, tolerance: float, size: float
) -> list[WorkingMode]:
    choices = [
        _LimbAtPose(linkage, connection, inverse, pose, size).reaches(f"limb {number}", tolerance)
        for number, (connection, inverse) in enumerate(zip(linkage.connections, inverses), 1)
    ]
    return [
        WorkingMode([value for reach in chosen for value in reach.inputs], max(reach.mismatch for reach in chosen))
        for chosen in itertools.product(*choices)
    ]


class _LimbAtPose(NamedTuple):
    """Candidates are rows of values for the driven joints, and then for the passive ones that the constraints hold."""

    linkage: Linkage
    connection: Connection
    inverse: StackedInverse
    pose: Pose
    size: float

    def reaches(self, place: str, tolerance: float) -> list[_Reach]:
        limb, joints = self.inverse.limb, self.inverse.sought
        try:
            candidates = self._in_closed_form(tolerance)
            candidates = self._by_elimination() if candidates is None else candidates
        except algebra.InfinitelyManySolutions:
            candidates = None
        if candidates is None or self._has_free_joint(candidates, tolerance):
            raise InputError(place, "it reaches this pose with infinitely many joint values")
        reaches = sorted(
            _Reach(miss, [_plain(joint, value) for joint, value in zip(limb.driven, values)])
            for miss, values in zip(self._misses(candidates).tolist(), candidates)
            if all(value >= 0 for joint, value in zip(joints, values) if joint.is_leg)
        )
        found: list[_Reach] = []
        for reach in reaches:
            if reach.mismatch <= tolerance and not any(_same(limb.driven, reach, other, self.size) for other in found):
                found.append(reach)
        if not found:
            miss = f": it misses by {reaches[0].mismatch:.3g}, and the tolerance is {tolerance:.3g}" if reaches else ""
            constrained = len(limb.symbolic.constraints) > len(joints) and not limb.motion.is_planar
            raise InputError(place, "the pose is out of its reach" + " or breaks its constraints" * constrained + miss)
        return sorted(found, key=lambda reach: reach.inputs)

    def _named(self, candidates: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        poses = np.broadcast_to(self.pose.matrix, (len(candidates), 4, 4))
        return poses, {joint.name: column for joint, column in zip(self.inverse.sought, candidates.T)}

    def _rows(self, values: dict[str, np.ndarray]) -> np.ndarray:
        return np.column_stack([values[joint.name] for joint in self.inverse.sought])

    def _misses(self, candidates: np.ndarray) -> np.ndarray:
        return np.abs(mismatches(self.inverse.limb, *self._named(candidates), self.size)).max(axis=1, initial=0)

    def _has_free_joint(self, candidates: np.ndarray, tolerance: float) -> bool:
        """Whether one can take two more values without moving any other."""
        units = np.diag([unit_of(joint, self.size) for joint in self.inverse.sought])
        moved = np.multiply.outer([1, math.sqrt(2)], units)[:, :, None] + candidates
        if not moved.size:
            return False
        misses = self._misses(moved.reshape(-1, len(units))).reshape(2, -1).max(axis=0)
        return bool(misses.min() <= min(tolerance, _SAME * self.size))

    def _in_closed_form(self, tolerance: float) -> np.ndarray | None:
        """None if there is none, or if floating point leaves a doubt."""
        if not self.inverse.sought:
            return np.zeros((1, 0))
        if self.inverse.searched:
            return None
        candidates = self._rows(self.inverse(self.pose.matrix[None], {}).values)
        with np.errstate(all="ignore"):
            misses = self._misses(candidates)
        is_clear = (misses <= tolerance) | (misses > _CLEAR_MISS * self.size)
        return candidates if is_clear.all() and misses.min() <= tolerance else None

    def _by_elimination(self) -> np.ndarray:
        """The limb's forward problem with the platform welded to the base. A pose in floats may just miss, so the
        real parts of all solutions count, fitted to the constraints."""
        joints, held = self.inverse.sought, weld(*self.connection.ends, self.pose.exact)
        formulation = formulate(self.linkage.with_connections([held, self.connection]), {}, joints)
        solutions = algebra.solve(formulation.relaxed(self.size, Random(0))[0], digits=17, seed=0)
        starts = np.reshape([[joint.value_in(s) for joint in joints] for s in solutions], (-1, len(joints)))
        if not len(starts):
            return np.ones((1, len(joints)))
        units = [unit_of(joint, self.size) for joint in joints]
        return self._rows(fitted(self.inverse.limb, joints, *self._named(starts), starts / units, self.size))


def _plain(joint: Freedom, value: float) -> float:
    return wrapped(value) if joint.kind == "R" else float(value)


def _same(joints: Sequence[Freedom], a: _Reach, b: _Reach, size: float) -> bool:
    differences = (wrapped(x - y) if j.kind == "R" else (x - y) / size for j, x, y in zip(joints, a.inputs, b.inputs))
    return all(abs(difference) < _SAME for difference in differences)
