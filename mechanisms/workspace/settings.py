"""Reads what a user says about pose coordinates, and about sizes of runs."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import algebra
from mechanisms.geometry import arguments
from mechanisms.kinematics.platform import Platform

Ranges = dict[int, tuple[float, float]]


def coordinate_number(mechanism: Platform, name: Any, place: str) -> int:
    numbers = {name: index for index, name in mechanism.motion.coordinates.items()}
    return numbers[arguments.choice(name, place, numbers)]


def read_ranges(mechanism: Platform, given: Mapping[str, Any]) -> Ranges:
    """A value or [least, greatest] for some coordinates. A value is a range without width."""
    ranges = {}
    for name, value in given.items():
        index = coordinate_number(mechanism, name, name)
        ranges[index] = arguments.interval(value if arguments.is_list(value) else [value] * 2, name, index >= 3)
    return ranges


def whole_number(value: Any, place: str, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise algebra.InputError(place, f"expected a whole number of at least {least}, found {value!r}")
    if int(value) > most:
        raise algebra.InputTooLarge(place, f"the limit is {most}")
    return int(value)
