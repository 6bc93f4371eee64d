"""Six-legged platforms."""

from typing import Any

from mechanisms.api.mechanism import Catalogued
from mechanisms.geometry.arguments import direction, directions, distance, for_each, points
from mechanisms.geometry.vectors import Vector, add
from mechanisms.model.limbs import Joint, Limb


def _sps(base: Vector, platform: Vector) -> Limb:
    return Limb([Joint("S", base), Joint("P", driven=True), Joint("S")], platform)


class Stewart(Catalogued):
    """Leg i joins base[i] to platform[i]; the inputs are the six lengths. Points may repeat.

    >>> base = dict(radius=2, half_angle="20*deg")
    >>> platform = dict(radius=1, half_angle="15*deg", turn="60*deg")
    >>> Stewart(base, platform).forward([2.1, 2.3, 2.2, 2.05, 2.25, 2.15]).n_complex
    28
    """

    kind = "stewart"

    def __init__(self, base: Any, platform: Any, **options: Any) -> None:
        super().__init__(list(map(_sps, points(base, "base", 6), points(platform, "platform", 6))), **options)


class SixPSS(Catalogued):
    """Slider i starts at base[i] and moves along axes[i]; a rod joins it to platform[i]."""

    kind = "6-pss"

    def __init__(self, base: Any, axes: Any, platform: Any, rods: Any, **options: Any) -> None:
        ends = points(platform, "platform", 6)
        limbs = [
            Limb([Joint("P", start, axis, driven=True), Joint("S"), Joint("S", length=rod)], end)
            for start, axis, end, rod in zip(
                points(base, "base", 6),
                directions(axes, "axes", 6),
                ends,
                for_each(distance, rods, "rods", 6),
            )
        ]
        super().__init__(limbs, **options)


class SixRSS(Catalogued):
    """Crank i turns about axes[i] at base[i]; cranks[i] is its arm at angle 0; a rod joins it to platform[i]."""

    kind = "6-rss"

    def __init__(self, base: Any, axes: Any, cranks: Any, platform: Any, rods: Any, **options: Any) -> None:
        limbs = map(
            rss,
            points(base, "base", 6),
            directions(axes, "axes", 6),
            directions(cranks, "cranks", 6),
            points(platform, "platform", 6),
            for_each(distance, rods, "rods", 6),
        )
        super().__init__(list(limbs), **options)


def rss(pivot: Vector, axis: Vector, arm: Vector, platform: Vector, rod: Any) -> Limb:
    return Limb([Joint("R", pivot, axis, driven=True), Joint("S", add(pivot, arm)), Joint("S", length=rod)], platform)


class FiveSPSOneCCS(Catalogued):
    """A Stewart platform whose last input is platform[6]'s distance from the line through base[6] along `axis`."""

    kind = "5sps-1ccs"

    def __init__(self, base: Any, platform: Any, axis: Any, **options: Any) -> None:
        *starts, start = points(base, "base", 6)
        *ends, end = points(platform, "platform", 6)
        line = direction(axis, "axis")
        # The second C joint's turn is an idle spin of the leg.
        ccs = Limb([Joint("P", start, line), Joint("R", axis=line), Joint("P", driven=True), Joint("S")], end)
        super().__init__([*map(_sps, starts, ends), ccs], **options)
