"""Reads the waypoints of a path."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from algebra import InputError, InputTooLarge
from mechanisms.geometry import arguments
from mechanisms.geometry.stacks import coordinates_of
from mechanisms.truth.columns import csv_columns
from mechanisms.truth.poses import poses_from_answer
from mechanisms.workspace.kinematics import Kinematics
from mechanisms.workspace.settings import coordinate_names, coordinate_number

_MOST_WAYPOINTS = 10_000


def read_waypoints(kinematics: Kinematics, path: Any) -> np.ndarray:
    """Rows of x, y, z, roll, pitch, yaw: from a list of poses, or from a table or a CSV file of named
    coordinates, in which those not named stay as they are at home."""
    mechanism, names = kinematics.mechanism, coordinate_names(kinematics.mechanism)
    if isinstance(path, str | os.PathLike):
        columns, _ = csv_columns(path, names.values(), lambda found: [n for n in found if n in names.values()])
        if not columns:
            raise InputError(str(path), f"expected a header with two or more of {', '.join(names.values())}")
        path = columns
    if hasattr(path, "columns") and hasattr(path, "to_dict"):
        path = path.to_dict("list")
    if isinstance(path, Mapping):
        count = max((len(values) for values in path.values() if arguments.is_list(values)), default=0)
        waypoints = np.tile(kinematics.home.coordinates, (_checked_count(count), 1))
        for name, values in path.items():
            index = coordinate_number(mechanism, name, "path")
            if index not in kinematics.independent:
                free = ", ".join(names[i] for i in sorted(kinematics.independent))
                raise InputError(f"path.{name}", f"the constraints set this coordinate; give {free}")
            waypoints[:, index] = list(map(float, arguments.for_each(arguments.number, values, f"path.{name}", count)))
        return waypoints
    entries = arguments.items(path, "path", noun="poses")
    _checked_count(len(entries))
    try:
        waypoints = coordinates_of(np.concatenate([poses_from_answer(mechanism, pose) for pose, _ in entries]))
    except (TypeError, ValueError) as error:
        raise InputError("path", getattr(error, "cause", "expected a list of poses")) from None
    if not np.isfinite(waypoints).all():
        raise InputError("path", "a waypoint is not finite")
    waypoints[:, 3:] = np.unwrap(waypoints[:, 3:], axis=0)
    return waypoints


def _checked_count(count: int) -> int:
    if count > _MOST_WAYPOINTS:
        raise InputTooLarge("path", f"a path has at most {_MOST_WAYPOINTS} waypoints")
    if count < 2:
        raise InputError("path", "a path needs two waypoints or more")
    return count
