"""What a linkage's dataset needs beyond its modes: its inputs' ranges, its joints' limits, and some rotations."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from algebra import InputError
from mechanisms.bulk.preparation import recorded
from mechanisms.bulk.results import Bulk
from mechanisms.bulk.solver import solve_many
from mechanisms.equations.formulation import idle_bodies
from mechanisms.equations.skeleton import spanning
from mechanisms.geometry.stacks import homogeneous, overshoot
from mechanisms.kinematics.limits import input_ranges, read_strokes
from mechanisms.kinematics.machine import Machine
from mechanisms.kinematics.modes import output_columns
from mechanisms.kinematics.outputs import stacked_poses
from mechanisms.model.chains import Freedom
from mechanisms.model.linkage import GROUND, Connection
from mechanisms.truth.sampling import Setup, uniform_inputs

_PILOT = 32


def read_request(
    mechanism: Machine, sampling: str, stroke: Any, **unusable: Any
) -> tuple[dict[str, Any], Callable[[], Setup]]:
    """The request as plain data, and the work that only a new dataset needs."""
    for key, value in unusable.items():
        if value is not None and not (isinstance(value, Mapping) and not value):
            raise InputError(key, "this is for a platform; a linkage is sampled within its joints' limits, or a stroke")
    if sampling != "inputs":
        raise InputError("sampling", f"{sampling!r} draws a platform's poses; a linkage is sampled by its 'inputs'")
    ranges = input_ranges(mechanism.driven, read_strokes(stroke, mechanism.driven)).tolist()

    def prepared() -> Setup:
        """A trial refuses too few inputs or too many, before anything is written."""
        setup = {"ranges": ranges}
        trials = (solve_many(mechanism, uniform_inputs(setup, 0, range(n)), workers=1) for n in (1, _PILOT))
        if not any(trial.n_complex.any() for trial in trials) and mechanism.mobility < len(ranges):
            cause = f"its mobility is {mechanism.mobility}, and it has {len(ranges)} inputs"
            raise InputError("mechanism", f"random inputs do not assemble it: {cause}")
        return setup

    return {} if stroke is None else {"stroke": ranges}, prepared


def _outputs(bulk: Bulk) -> dict[str, np.ndarray]:
    return dict(zip(recorded(bulk.mechanism), bulk.other_outputs.T))


def hidden_rotations(bulk: Bulk) -> dict[str, np.ndarray]:
    """For each body with too few points to show how it is turned. Two modes may differ in nothing else."""
    linkage, outputs = bulk.mechanism.linkage, _outputs(bulk)
    size, rotations = linkage.motion.dimensions, {}
    for name, body in linkage.bodies.items():
        held = [place for point, place in body.points.items() if name in linkage.carriers[point]]
        if name not in (GROUND, bulk.mechanism.end, *idle_bodies(linkage)) and len(spanning(held, size)) < size:
            rotations[name] = stacked_poses(outputs, name, size)[:, :size, :size]
    return rotations


def within_limits(bulk: Bulk) -> np.ndarray:
    """For each mode, as `Machine.allowing`. The inputs were drawn within their limits, so those are not checked."""
    mechanism, linkage = bulk.mechanism, bulk.mechanism.linkage
    limited = [
        (connection, joint)
        for connection in linkage.connections
        for joint in connection.chain.freedoms
        if joint.limits and not any(joint is driven for driven in mechanism.driven)
    ]
    allowed = np.ones(len(bulk.all_radii), dtype=bool)
    if not limited or not allowed.size:
        return allowed
    outputs, configurations = _outputs(bulk), None
    for connection, joint in limited:
        if set(connection.ends).isdisjoint(idle_bodies(linkage)):
            parent, child = (stacked_poses(outputs, body, linkage.motion.dimensions) for body in connection.ends)
            values = _joint_values(connection, joint, np.linalg.inv(parent) @ child)
        else:
            configurations = configurations or _configurations(bulk, outputs)
            values = np.array([configuration.values(connection)[joint.name] for configuration in configurations])
        allowed &= overshoot(values, joint.limits, joint.kind == "R") <= 0
    return allowed


def _joint_values(connection: Connection, joint: Freedom, relative: np.ndarray) -> np.ndarray:
    """One freedom of an R, P, C or U joint, from a stack of the child's poses in the parent's frame."""
    chain = connection.chain
    first, last = (
        homogeneous(np.array([link.translation], dtype=float), np.array([link.rotation], dtype=float))
        for link in (chain.links[0], chain.links[-1])
    )
    motion = np.linalg.inv(first) @ relative @ np.linalg.inv(last)
    rotation, at, axis = motion[:, :3, :3], np.array(joint.at, dtype=float), _direction(joint)
    if joint.kind == "P":
        return (rotation @ at + motion[:, :3, 3] - at) @ axis
    # Only this hinge turns the other's axis. For the second hinge, that is so in the reversed motion.
    others = [_direction(other) for other in chain.freedoms if other is not joint and other.kind == "R"]
    mark = others[0] if others else np.eye(3)[np.abs(axis).argmin()]
    start, end = mark, rotation @ mark
    if others and joint is not chain.freedoms[0]:
        start, end = mark @ rotation, mark
    start, end = np.cross(axis, start), np.cross(axis, end)
    return np.arctan2(np.cross(start, end) @ axis, (start * end).sum(axis=-1))


def _direction(joint: Freedom) -> np.ndarray:
    return np.array(joint.axis, dtype=float) / joint.axis_length


def _configurations(bulk: Bulk, outputs: Mapping[str, np.ndarray]) -> list[Any]:
    """By the exact route, for each mode: a Bulk has no pose for a link that can spin."""
    found = []
    for row in np.flatnonzero(bulk.n_real > 0):
        modes = bulk.mechanism.forward(bulk.inputs[row], digits=20, real_only=True, seed=0, workers=1).real
        exact = output_columns(modes, outputs.keys() & modes[0].balls.keys())
        for mode in range(bulk.offsets[row], bulk.offsets[row + 1]):
            gaps = np.nanmax([np.abs(column - outputs[name][mode]) for name, column in exact.items()], axis=0)
            found.append(modes[gaps.argmin()].configuration)
    return found
