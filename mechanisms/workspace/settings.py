"""Reads what a user says about pose coordinates, and about sizes of runs."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import algebra
from mechanisms.geometry import arguments
from mechanisms.kinematics.platform import Platform

COORDINATES = ("x", "y", "z", "roll", "pitch", "yaw")
Ranges = dict[int, tuple[float, float]]


def coordinate_names(mechanism: Platform) -> dict[int, str]:
    """The coordinates that this kind of motion has, by number."""
    planar = mechanism.motion.is_planar
    return {index: "phi" if planar and index == 5 else COORDINATES[index] for index in mechanism.motion.twists}


def coordinate_number(mechanism: Platform, name: Any, place: str) -> int:
    numbers = {name: index for index, name in coordinate_names(mechanism).items()}
    return numbers[arguments.choice(name, place, numbers)]


def read_ranges(mechanism: Platform, given: Mapping[str, Any]) -> Ranges:
    """A value or [least, greatest] for some coordinates. A value is a range without width."""
    ranges = {}
    for name, value in given.items():
        index = coordinate_number(mechanism, name, name)
        low, high = ranges[index] = arguments.interval(value if arguments.is_list(value) else [value] * 2, name)
        if index >= 3 and max(-low, high) > 6.3:
            raise algebra.InputError(name, 'the angle is in radians; for degrees, write "10*deg"')
    return ranges


def whole_number(value: Any, place: str, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise algebra.InputError(place, f"expected a whole number of at least {least}, found {value!r}")
    if int(value) > most:
        raise algebra.InputTooLarge(place, f"the limit is {most}")
    return int(value)
