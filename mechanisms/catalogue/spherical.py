"""Mechanisms whose joint axes all pass through the origin."""

from typing import Any

import sympy

import algebra
from mechanisms.api.mechanism import Catalogued
from mechanisms.geometry.arguments import angle, directions, for_each
from mechanisms.geometry.vectors import X, Y, Z, add, length, perpendicular, scale
from mechanisms.model.limbs import Joint, Limb


class SphericalThreeRRR(Catalogued):
    """Crank i turns about base_axes[i] and carries middle_axes[i], given at angle 0. That axis stays at
    `distal_angles` from platform_axes[i]."""

    kind = "spherical-3-rrr"

    def __init__(
        self, base_axes: Any, middle_axes: Any, platform_axes: Any, distal_angles: Any, **options: Any
    ) -> None:
        limbs = []
        for first, middle, last, distal in zip(
            directions(base_axes, "base_axes", 3),
            directions(middle_axes, "middle_axes", 3),
            directions(platform_axes, "platform_axes", 3),
            for_each(angle, distal_angles, "distal_angles", 3),
        ):
            aside = perpendicular(middle, first)
            third = add(
                scale(middle, algebra.cos(distal)),
                scale(aside, algebra.sin(distal) * length(middle) / length(aside)),
            )
            joints = [Joint("R", axis=first, driven=True), Joint("R", axis=middle), Joint("R", axis=third)]
            limbs.append(Limb(joints, platform_axis=last))
        super().__init__(limbs, "spherical", **options)


class AgileEye(SphericalThreeRRR):
    """The spherical 3-RRR in which all neighbouring axes are at right angles."""

    kind = "agile-eye"

    def __init__(self, **options: Any) -> None:
        super().__init__([X, Y, Z], [Z, X, Y], [scale(axis, -1) for axis in (Y, Z, X)], sympy.pi / 2, **options)
