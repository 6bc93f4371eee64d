"""A linkage's inverse problem: its forward problem with the inputs set free and the target joined to the ground."""

import dataclasses
from typing import Any

import numpy as np

import algebra
from algebra import InputError
from mechanisms.geometry import arguments
from mechanisms.geometry.pose import as_pose
from mechanisms.geometry.stacks import overshoot, wrapped
from mechanisms.geometry.vectors import is_null, subtract
from mechanisms.kinematics.configuration import Configuration
from mechanisms.kinematics.inverse import WorkingMode
from mechanisms.kinematics.machine import Machine
from mechanisms.model.bodies import holder, known
from mechanisms.model.chains import Freedom
from mechanisms.model.linkage import GROUND, Connection, Linkage, joint, weld

_SAME = 1e-12


def _target(machine: Machine, target: Any, body: Any, point: Any) -> Connection:
    linkage, planar = machine.linkage, machine.motion.is_planar
    if point is not None:
        if body is not None:
            raise InputError("point", "name either a body or a point")
        (body, place), at = holder(linkage, point, "point"), arguments.point(target, "target", planar)
        return joint("the target", GROUND, body, Freedom("SR"[planar], at, name="the target"), place)
    body = machine.end if body is None else known(body, "body", linkage.bodies, "body")
    exact = as_pose(target).exact
    if planar and not is_null((*subtract(exact.rotation[2], (0, 0, 1)), exact.translation[2])):
        raise InputError("pose", "the linkage is planar, and this pose is not")
    return weld(GROUND, body, exact)


def _freed(freedom: Freedom) -> Freedom:
    return dataclasses.replace(freedom, driven=False)


class _Held(Machine):
    """The linkage with its target, as a structure without inputs."""

    is_general = False


def _measured(connection: Connection, configuration: Configuration) -> float:
    chain = connection.chain
    start, end = (
        configuration.matrix(body)[:3] @ np.array([*freedom.at, 1], dtype=float)
        for body, freedom in zip(connection.ends, (chain.at_base, chain.at_platform))
    )
    slide = chain.freedoms[0]
    return float(
        end @ np.array(slide.axis, dtype=float) / slide.axis_length if slide.driven else np.linalg.norm(end - start)
    )


def working_modes_for(
    machine: Machine, target: Any, body: Any, point: Any, tolerance: Any, **options: Any
) -> list[WorkingMode]:
    linkage, holding = machine.linkage, _target(machine, target, body, point)
    place = "pose" if point is None else "target"
    if holding.child == GROUND:
        raise InputError("body" if point is None else "point", "it is fixed to the ground")
    joints = {c: c.with_freedoms(_freed) for c in linkage.connections if not c.is_limb}
    structure = Linkage(linkage.motion, linkage.bodies, (*joints.values(), holding))
    allowed, held = machine.allowed_mismatch(tolerance), _Held(structure)
    try:
        modes = held.forward(tolerance=allowed, real_only=True, **options)
    except algebra.InfinitelyManySolutions:
        raise InputError(place, "it is reached with infinitely many joint values") from None
    if not modes.real:
        raise InputError(place, " ".join(["it is out of the linkage's reach.", *modes.remarks]).removesuffix("."))
    found: list[WorkingMode] = []
    for mode in modes.real:
        values = {c.name: _measured(c, mode.configuration) for c in linkage.connections if c.is_limb}
        for connection, passive in joints.items():
            values |= mode.configuration.values(passive) if any(f.driven for f in connection.chain.freedoms) else {}
        inputs = [values[freedom.name] for freedom in machine.driven]
        strokes = ((x, ends, j.kind == "R") for x, ends, j in zip(inputs, machine.strokes, machine.driven) if ends)
        is_within = bool(held.allowing([mode], None, None)) and all(overshoot(*entry) <= 0 for entry in strokes)
        if same := next((other for other in found if _are_same(machine, inputs, other)), None):
            same.within_limits |= is_within
        else:
            found.append(WorkingMode(inputs, mode.mismatch or 0.0, is_within))
    return sorted(found)


def _are_same(machine: Machine, first: Any, second: Any) -> bool:
    gaps = (
        wrapped(a - b) if j.kind == "R" else (a - b) / machine.size for j, a, b in zip(machine.driven, first, second)
    )
    return all(abs(gap) < _SAME for gap in gaps)
