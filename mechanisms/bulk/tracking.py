"""One assembly mode, followed through a motion."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

import algebra
from algebra import InputError
from mechanisms.bulk.exact import is_valid
from mechanisms.bulk.preparation import as_rows, pose_arrays, symbolic
from mechanisms.bulk.solver import solve_many
from mechanisms.geometry.pose import Pose, as_pose
from mechanisms.kinematics.machine import Machine
from mechanisms.kinematics.modes import Mode, Modes

_BEYOND = 1e-6


class Stop(NamedTuple):
    """`kind` is "vanishes" if the mode merges with another and both turn complex, otherwise "meets".

    `at` is a fractional sample number.
    """

    kind: str
    at: float
    inputs: np.ndarray
    pose: Pose


@dataclass(frozen=True, repr=False)
class Track:
    """The arrays have an entry for each sample, which is NaN after a `stop`."""

    positions: np.ndarray
    rotations: np.ndarray
    radii: np.ndarray
    stop: Stop | None

    @property
    def reached(self) -> int:
        """How many samples the mode reaches."""
        return int(np.isfinite(self.radii).sum())

    def __len__(self) -> int:
        return len(self.radii)

    def __repr__(self) -> str:
        if self.stop is None:
            return f"The mode stays on its branch through all {len(self)} samples."
        event = "merges with another and vanishes" if self.stop.kind == "vanishes" else "meets another"
        return f"The mode {event} at sample {self.stop.at:.6g}, at the inputs {self.stop.inputs.round(9).tolist()}."


def track(mechanism: Machine, inputs: Any, start: Any, **options: Any) -> Track:
    path, target, size = as_rows(mechanism, inputs), as_pose(start, "start"), mechanism.motion.dimensions
    valid = is_valid(mechanism, path)
    if not len(path) or not valid.all():
        place = f"inputs[{valid.argmin()}]" if len(path) else "inputs"
        raise InputError(place, "expected finite values, and no negative length")

    def distance(mode: Mode) -> float:
        if isinstance(start, Mode) and not mechanism.linkage.counts_poses:
            return math.hypot(*(abs(complex(mode[name]) - complex(start[name])) for name in start))
        return mode.distance_to(target, mechanism.platform_size)

    def choose(solutions: algebra.Solutions) -> algebra.Solution:
        modes = Modes.of(solutions, mechanism, ())
        if not modes.real:
            raise InputError("inputs[0]", "the mechanism has no real mode there")
        nearest = min(modes.real, key=distance)
        # A pose may be listed twice, with both signs of its quaternion.
        rivals = [mode for mode in modes.real if mode.compare(nearest)]
        if any(distance(mode) <= 2 * distance(nearest) for mode in rivals):
            raise InputError("start", "it is about as near to two modes; pass one of forward's modes")
        return nearest

    if not mechanism.takes_symbols:
        raise algebra.LimitReached("too many inputs act in a row, or through gears, for tracking; lock some of them")
    formulation, columns = symbolic(mechanism, mechanism.linkage)
    system = formulation.system
    system = dataclasses.replace(system, equations=system.square, square=()) if system.square else system
    if len(system.equations) + bool(system.projective) != len(system.unknowns):
        raise InputError("mechanism", "a mode of an over-constrained or redundant mechanism cannot be tracked")
    with algebra.Job(**options) as job:
        branch = algebra.follow_branch(system, columns, path, choose, job)
    values, radii = np.full((len(path), len(branch.outputs)), np.nan), np.full(len(path), np.nan)
    values[: len(branch.values)], radii[: len(branch.values)] = branch.values, branch.radii.max(axis=1)
    stop = None
    if branch.reached < len(path) - 1:
        before, here, after = algebra.along(
            path, np.clip(branch.reached + np.array([-_BEYOND, 0, _BEYOND]), 0, len(path) - 1)
        )
        counts = solve_many(mechanism, [before, after], workers=1)
        vanishes = counts.status[1] == "regular" and counts.n_real[1] < counts.n_real[0]
        (position,), (rotation,) = pose_arrays(branch.outputs, branch.last[None], size)
        stop = Stop("vanishes" if vanishes else "meets", branch.reached, here, Pose(position, rotation))
    return Track(*pose_arrays(branch.outputs, values, size), radii, stop)
