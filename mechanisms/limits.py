"""Strokes, joint ranges and joint cones."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mechanisms import arguments
from mechanisms.chains import Freedom
from mechanisms.limbs import PlacedLimb

if TYPE_CHECKING:
    from mechanisms.modes import Mode


def _within(joint: Freedom, value: float, limits: tuple[float, float] | None) -> bool:
    if limits is None:
        return True
    low, high = limits
    return (value - low) % math.tau <= high - low if joint.kind == "R" else low <= value <= high


class Limits:
    """`stroke` is [min, max] for all inputs, or a list of those. `cone` is an angle, or one for each limb:
    how far a leg may lean from the base's z axis and from the platform's."""

    def __init__(self, limbs: Sequence[PlacedLimb], stroke: Any, cone: Any) -> None:
        self._limbs, self._given = limbs, (stroke, cone)
        self._driven = [joint for limb in limbs for joint in limb.driven]
        self.strokes = [joint.limits for joint in self._driven]
        if stroke is not None:
            entries = arguments.items(stroke, "stroke")
            nested = entries and arguments.is_list(entries[0][0])
            entries = (
                arguments.items(stroke, "stroke", len(self._driven))
                if nested
                else [(stroke, "stroke")] * len(self._driven)
            )
            self.strokes = [arguments.interval(*entry) for entry in entries]
        self.cones = (
            [] if cone is None else [float(c) for c in arguments.for_each(arguments.distance, cone, "cone", len(limbs))]
        )
        if any(angle > math.pi for angle in self.cones):
            raise arguments.InputError("cone", 'the angle is in radians; for degrees, write "45*deg"')

    def overridden(self, stroke: Any, cone: Any) -> "Limits":
        return Limits(self._limbs, *(old if new is None else new for old, new in zip(self._given, (stroke, cone))))

    def allow(self, mode: "Mode") -> bool:
        if not all(map(_within, self._driven, map(float, mode.inputs), self.strokes)):
            return False
        passive = (joint for limb in self._limbs for joint in limb.chain.freedoms if joint.limits and not joint.driven)
        if not all(_within(joint, mode.joint_values[joint.name], joint.limits) for joint in passive):
            return False
        for number, (limb, cone) in enumerate(zip(self._limbs, self.cones)):
            places = mode.joint_positions[number]
            first = next(owner for owner, joint in zip(limb.owners, limb.chain.freedoms) if not joint.driven)
            leg = places[-1] - places[first]
            # In the plane, y is up.
            if min(leg[-1], leg @ mode.rotation[:, -1]) < math.cos(cone) * np.linalg.norm(leg):
                return False
        return True
