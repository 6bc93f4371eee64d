"""Spatial mechanisms with three limbs."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any

import sympy

import algebra
from mechanisms.api.mechanism import Catalogued, Mechanism
from mechanisms.catalogue.platforms import rss
from mechanisms.geometry.arguments import build, direction, directions, distance, for_each, items, points, triangle
from mechanisms.geometry.vectors import ORIGIN, Vector, Z, add, cross, length, perpendicular, scale
from mechanisms.kinematics.modes import Modes
from mechanisms.model.limbs import Joint, Limb


def _rps(number: int, base: Vector, axis: Vector, platform: Vector) -> Limb:
    return Limb([Joint("R", base, axis, name=f"beta{number}"), Joint("P", driven=True), Joint("S")], platform)


class ThreeRPS(Catalogued):
    """Leg i swings about axes[i] at base[i], by the angle beta<i> from the inward direction."""

    kind = "3-rps"

    def __init__(self, base: Any, axes: Any, platform: Any, **options: Any) -> None:
        geometry = points(base, "base", 3), directions(axes, "axes", 3), points(platform, "platform", 3)
        super().__init__(list(map(_rps, (1, 2, 3), *geometry)), **options)


class UPSTwoRPS(Catalogued):
    """A 3-RPS whose first hinge is turned about `driven_axis`. The inputs are that angle and the three lengths."""

    kind = "ups-2rps"

    def __init__(self, base: Any, axes: Any, platform: Any, driven_axis: Any, **options: Any) -> None:
        starts, hinges, ends = (
            points(base, "base", 3),
            directions(axes, "axes", 3),
            points(platform, "platform", 3),
        )
        driven = direction(driven_axis, "driven_axis")
        hooke = Joint("U", starts[0], driven, hinges[0], driven=[True, False], name=["alpha", "beta1"])
        ups = Limb([hooke, Joint("P", driven=True), Joint("S")], ends[0])
        super().__init__([ups, *map(_rps, (2, 3), starts[1:], hinges[1:], ends[1:])], **options)


class Delta(Catalogued):
    """Hips and platform joints lie in the directions -90, 30 and 150 degrees. A positive input lowers the knee."""

    kind = "delta"

    def __init__(self, base_radius: Any, platform_radius: Any, upper_arm: Any, forearm: Any, **options: Any) -> None:
        hip, end = distance(base_radius, "base_radius"), distance(platform_radius, "platform_radius")
        arm, rod = distance(upper_arm, "upper_arm"), distance(forearm, "forearm")
        limbs = [
            rss(scale(out, hip), cross(Z, out), scale(out, arm), scale(out, end), rod)
            for out in points(triangle(1, -sympy.pi / 2), "", 3)
        ]
        super().__init__(limbs, "translation", **options)


def _hooke_axes(on_crank: Any, on_link: Any) -> tuple[Vector, Vector]:
    return direction(on_crank, "on_crank"), direction(on_link, "on_link")


class TwoRTRAndRSR(Catalogued):
    """Crank i turns about axes[i] at base[i], with the arm cranks[i] at angle 0. A link joins its end to a hinge
    with the axis platform_axes[i] at platform[i].

    `hooke` has a table for each of the first limbs whose middle joint's axes are known: `on_crank` in the base's
    frame at angle 0, and `on_link` as components along the hinge, along the link, and across both.
    """

    kind = "2-rtr-rsr"

    def __init__(
        self,
        base: Any,
        axes: Any,
        cranks: Any,
        platform: Any,
        platform_axes: Any,
        links: Any,
        hooke: Any = (),
        **options: Any,
    ) -> None:
        hinges, lengths = directions(platform_axes, "platform_axes", 3), for_each(distance, links, "links", 3)
        crosses = [build(_hooke_axes, *entry) for entry in items(hooke, "hooke", 0, 1, 2, noun="tables")]
        limbs: list[Limb] = []
        for pivot, axis, arm, end, hinge, link in zip(
            points(base, "base", 3),
            directions(axes, "axes", 3),
            directions(cranks, "cranks", 3),
            points(platform, "platform", 3),
            hinges,
            lengths,
        ):
            middle, onwards = add(pivot, arm), perpendicular(hinge, ORIGIN)
            upper = Joint(
                "R", add(middle, scale(onwards, link / length(onwards))), hinge, name=f"gamma{len(limbs) + 1}"
            )
            ball = Joint("S", middle)
            if len(limbs) < len(crosses):
                on_crank, (along, outwards, across) = crosses[len(limbs)]
                ball.cross_axes = on_crank, (along * link, outwards * length(hinge), across)
            limbs.append(Limb([Joint("R", pivot, axis, driven=True), ball, upper], end))
        super().__init__(limbs, **options)
        self._closure: Mechanism | None = None
        if crosses:
            self._closure = Mechanism(
                [Limb([limb.joints[0], Joint("S", limb.joints[1].at), limb.joints[2]], limb.platform) for limb in limbs]
            )

    def changes_to_derive(self, changes: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
        if self._closure is None or "hooke" in changes:
            return changes, []
        note = "This is the closure of the three circles. The assembly modes also meet the Hooke conditions."
        return changes | {"hooke": []}, [note]

    def forward(self, inputs: Any = None, **options: Any) -> Modes:  # type: ignore[override]
        """The assembly modes proper. Their `closure` is the result without the Hooke conditions."""
        modes = super().forward(inputs, **options)
        if self._closure is None:
            return modes
        options |= {"progress": False, "seed": modes.seed}
        return dataclasses.replace(
            modes, find_closure=functools.partial(self._closure.forward, modes.inputs, **options)
        )

    def restored(self, solutions: algebra.Solutions, stored: Mapping[str, Any]) -> Modes:
        modes = super().restored(solutions, stored)
        if self._closure is None:
            return modes
        restore = functools.partial(self._closure.restored, algebra.from_stored(stored["closure"]), stored["closure"])
        return dataclasses.replace(modes, find_closure=restore)
