"""Planar mechanisms. Crank angles are measured from the x axis."""

from collections.abc import Sequence
from typing import Any

from mechanisms.api.mechanism import Catalogued
from mechanisms.geometry.arguments import distance, for_each, points
from mechanisms.geometry.vectors import ORIGIN, Vector
from mechanisms.model.limbs import Joint, Limb


class ThreeRPR(Catalogued):
    """Leg i joins base[i] to platform[i], at the angle theta<i>; the inputs are the three lengths."""

    kind = "3-rpr"

    def __init__(self, base: Any, platform: Any, **options: Any) -> None:
        ends = zip(points(base, "base", 3, planar=True), points(platform, "platform", 3, planar=True))
        limbs = [
            Limb([Joint("R", start, name=f"theta{number}"), Joint("P", driven=True), Joint("R")], end)
            for number, (start, end) in enumerate(ends, 1)
        ]
        super().__init__(limbs, "planar", **options)


def _arms(base: Any, ends: Sequence[Vector], cranks: Any, rods: Any) -> list[Limb]:
    count = len(ends)
    lengths = for_each(distance, cranks, "cranks", count), for_each(distance, rods, "rods", count)
    return [
        Limb([Joint("R", pivot, driven=True), Joint("R", length=crank), Joint("R", length=rod)], end)
        for pivot, end, crank, rod in zip(points(base, "base", count, planar=True), ends, *lengths)
    ]


class ThreeRRR(Catalogued):
    """Crank i turns at base[i], and a rod joins its end to platform[i]."""

    kind = "3-rrr"

    def __init__(self, base: Any, platform: Any, cranks: Any, rods: Any, **options: Any) -> None:
        super().__init__(_arms(base, points(platform, "platform", 3, planar=True), cranks, rods), "planar", **options)


class FiveBar(Catalogued):
    """Two cranks and two rods that meet in the end point."""

    kind = "five-bar"

    def __init__(self, base: Any, cranks: Any, rods: Any, **options: Any) -> None:
        super().__init__(_arms(base, [ORIGIN] * 2, cranks, rods), "planar-translation", **options)


class RedundantThreeRR(Catalogued):
    """Three cranks and rods that meet in one point: three inputs for two freedoms."""

    kind = "3-rr"

    def __init__(self, base: Any, cranks: Any, rods: Any, **options: Any) -> None:
        super().__init__(_arms(base, [ORIGIN] * 3, cranks, rods), "planar-translation", **options)
