"""Strokes, joint ranges and joint cones."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mechanisms.geometry import arguments
from mechanisms.geometry.stacks import overshoot
from mechanisms.kinematics.float_chain import FloatChain
from mechanisms.kinematics.numeric import Values
from mechanisms.kinematics.platform_limbs import PlacedLimb
from mechanisms.kinematics.stacked_inverse import StackedInverse, unit_of, with_reduction
from mechanisms.model.chains import Freedom

# A miss below this, relative to the mechanism's size, is rounding.
CLOSED = 1e-7
# An input that was computed to lie at the end of its stroke may pass it by this much.
_ROUNDING = 1e-14


def _joint_excess(joint: Freedom, values: Values, limits: tuple[float, float], size: float) -> Any:
    return overshoot(values[joint.name], limits, joint.kind == "R") / unit_of(joint, size)


class _LimbLimits:
    """One limb's limits, for stacks of poses."""

    def __init__(self, limb: PlacedLimb, strokes: Mapping[str, Any], cone: float | None, size: float) -> None:
        self._limb, self._cone, self._size, self._chain = limb, cone, size, FloatChain(limb)
        self._strokes = [(joint, strokes[joint.name]) for joint in limb.driven if strokes[joint.name]]
        passive = [(owner, joint) for owner, joint in zip(limb.owners, limb.chain.freedoms) if not joint.driven]
        self._ranges = [(joint, joint.limits) for _, joint in passive if joint.limits]
        # The leg runs from the first passive joint to the platform.
        foot = passive[0][0] if passive else 0
        self._foot = max(index for index, owner in enumerate(limb.owners) if owner == foot)
        self._end = np.array(limb.chain.at_platform.at, dtype=float)
        needed = [j.name for owner, j in passive if j.limits or (cone is not None and owner == foot and j.kind == "P")]
        self._passive = None
        if needed:
            reduction = limb.reduce({joint.name: joint.symbols for joint in limb.driven}, needed)
            self._passive = StackedInverse(with_reduction(limb, reduction), reduction.unknown, size)

    def excess(self, poses: np.ndarray, inputs: Values, slack: float) -> np.ndarray:
        worst = np.full(len(poses), -np.inf)
        for joint, stroke in self._strokes:
            worst = np.maximum(worst, _joint_excess(joint, inputs, stroke, self._size))
        if self._passive is None:
            return np.maximum(worst, self._leaning(poses, inputs))
        rows = worst <= 0
        values, misses = self._passive(poses[rows], {j.name: inputs[j.name][rows] for j in self._limb.driven})
        excess = np.maximum(misses - CLOSED - slack, self._leaning(poses[rows], values))
        for joint, limits in self._ranges:
            excess = np.maximum(excess, _joint_excess(joint, values, limits, self._size))
        worst[rows] = excess.min(axis=0)
        return worst

    def _leaning(self, poses: np.ndarray, values: Values) -> Any:
        if self._cone is None:
            return -np.inf
        leg = np.einsum("nij,j->ni", poses[:, :3, :3], self._end) + poses[:, :3, 3]
        leg = leg - self._chain.place(self._foot, values)
        up = self._limb.motion.dimensions - 1  # in the plane, y is up
        rise = np.minimum(leg[..., up], np.einsum("...i,...i", leg, poses[:, :3, up]))
        length = np.sqrt(np.einsum("...i,...i", leg, leg))
        return (math.cos(self._cone) * length - rise) / self._size


def read_strokes(stroke: Any, driven: Sequence[Freedom]) -> list[tuple[float, float] | None]:
    """From one range for all inputs, or a list of them; by default the joints' own limits."""
    if stroke is None:
        return [joint.limits for joint in driven]
    entries = arguments.items(stroke, "stroke")
    nested = entries and arguments.is_list(entries[0][0])
    entries = arguments.items(stroke, "stroke", len(driven)) if nested else [(stroke, "stroke")] * len(driven)
    # One range for lengths and angles alike is meant for the lengths.
    are_angles = [joint.kind == "R" and (nested or all(other.kind == "R" for other in driven)) for joint in driven]
    return [arguments.interval(*entry, is_angle) for entry, is_angle in zip(entries, are_angles)]


def input_ranges(driven: Sequence[Freedom], strokes: Sequence[tuple[float, float] | None]) -> np.ndarray:
    """A row for each input. A crank without limits turns fully."""
    ranges = []
    for joint, stroke in zip(driven, strokes):
        if stroke is None and joint.kind == "P":
            raise arguments.InputError("stroke", f"{joint.name} has no limits; give stroke = [min, max]")
        low, high = stroke or (-math.pi, math.pi)
        ranges.append((max(low, 0) if joint.is_leg else low, high))
    return np.array(ranges).reshape(-1, 2)


class Limits:
    """`stroke` is [min, max] for all inputs, or a list of those. `cone` is an angle, or one for each limb:
    how far a leg may lean from the base's z axis and from the platform's."""

    def __init__(self, limbs: Sequence[PlacedLimb], stroke: Any, cone: Any) -> None:
        self._limbs, self._given = limbs, (stroke, cone)
        self._driven = [joint for limb in limbs for joint in limb.driven]
        self._prepared: dict[int, _LimbLimits] = {}
        self.strokes = read_strokes(stroke, self._driven)
        self.cones = (
            [] if cone is None else [float(c) for c in arguments.for_each(arguments.distance, cone, "cone", len(limbs))]
        )
        if any(angle > math.pi for angle in self.cones):
            raise arguments.InputError("cone", 'the angle is in radians; for degrees, write "45*deg"')

    def overridden(self, stroke: Any, cone: Any) -> Limits:
        return Limits(self._limbs, *(old if new is None else new for old, new in zip(self._given, (stroke, cone))))

    def limb_excess(self, index: int, poses: np.ndarray, inputs: Values, size: float, slack: float = 0) -> np.ndarray:
        """For each pose, how far one limb is past its limits, in radians or sizes; within them, not positive.

        Where passive joints can close the limb in several ways, the best one counts.
        """
        if index not in self._prepared:
            strokes = {joint.name: stroke for joint, stroke in zip(self._driven, self.strokes)}
            cone = self.cones[index] if self.cones else None
            self._prepared[index] = _LimbLimits(self._limbs[index], strokes, cone, size)
        return self._prepared[index].excess(poses, inputs, slack)

    def allow_many(self, poses: np.ndarray, inputs: np.ndarray, size: float, mismatch: float = 0) -> np.ndarray:
        """For 4 x 4 poses, each with its row of inputs, which may miss closing a limb by `mismatch`."""
        values = {joint.name: column for joint, column in zip(self._driven, inputs.T)}
        excesses = [self.limb_excess(i, poses, values, size, 2 * mismatch / size) for i in range(len(self._limbs))]
        return np.max(excesses, axis=0) <= _ROUNDING

    def allow(self, mode: Any) -> bool:
        inputs = np.array([mode.inputs], dtype=float)
        return bool(self.allow_many(mode.matrix[None], inputs, mode.mechanism.size, mode.mismatch or 0)[0])
