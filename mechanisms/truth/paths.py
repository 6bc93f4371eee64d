"""Reads the waypoints of a path."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from algebra import InputError, InputTooLarge
from mechanisms.geometry import arguments
from mechanisms.geometry.stacks import coordinates_of
from mechanisms.tables.poses import quantity_of
from mechanisms.tables.reading import Reading
from mechanisms.tables.sources import is_table, open_table
from mechanisms.truth.poses import poses_from_answer
from mechanisms.workspace.kinematics import Kinematics
from mechanisms.workspace.settings import coordinate_number

_MOST_WAYPOINTS = 10_000


def read_waypoints(kinematics: Kinematics, path: Any) -> np.ndarray:
    """Rows of x, y, z, roll, pitch, yaw: from a list of poses, or from a table of named
    coordinates, in which those not named stay as they are at home."""
    mechanism, names = kinematics.mechanism, kinematics.mechanism.motion.coordinates
    if not isinstance(path, Mapping) and is_table(path):
        path = path_columns(mechanism, path)[0]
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


def path_columns(mechanism: Any, source: Any, **options: Any) -> tuple[dict[str, np.ndarray], str]:
    """A table's coordinates by name, and what was taken. Without headings, it has all the coordinates, in order."""
    table = open_table(source, "path")
    known, names = [*mechanism.motion.coordinates.values()], [heading.name for heading in table.headings]
    names = known if not any(names) and len(names) == len(known) else names
    if not (chosen := [name for name in names if name in known]):
        raise InputError(table.name, f"expected a header with some of {', '.join(known)}")
    if len(set(chosen)) < len(chosen):
        raise InputError(table.name, f"two columns are named {max(chosen, key=chosen.count)}")
    reading = Reading(table, [*map(names.index, chosen)], [*map(quantity_of, chosen)], mechanism.units, **options)
    rows, lines = reading.whole()
    for row, column in np.argwhere(~np.isfinite(rows))[:1]:
        raise InputError(table.place(lines[row], reading.columns[column]), "a waypoint needs a number here")
    return dict(zip(chosen, rows.T)), str(reading)


def _checked_count(count: int) -> int:
    if count > _MOST_WAYPOINTS:
        raise InputTooLarge("path", f"a path has at most {_MOST_WAYPOINTS} waypoints")
    if count < 2:
        raise InputError("path", "a path needs two waypoints or more")
    return count
