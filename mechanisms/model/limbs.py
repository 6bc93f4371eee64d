"""Joints and limbs, as a user describes them."""

import dataclasses
import re
from collections.abc import Sequence
from typing import Any

import sympy

from algebra import InputError
from mechanisms.geometry import arguments
from mechanisms.geometry.motions import Motion
from mechanisms.geometry.pose import Pose
from mechanisms.geometry.vectors import (
    AXES,
    ORIGIN,
    Matrix,
    Vector,
    X,
    Z,
    add,
    cross,
    dot,
    is_null,
    length,
    perpendicular,
    scale,
    subtract,
    turning,
)
from mechanisms.model.chains import Chain, Freedom
from mechanisms.model.described import Described
from mechanisms.model.linkage import GROUND, Body, Connection, Linkage

_FREEDOMS = {"r": "R", "p": "P", "c": "RP", "u": "RR", "s": "S"}
_MOST_JOINTS = _MOST_LIMBS = 12
PLATFORM = "platform"


class Joint(Described):
    """One joint, in the base's frame, with all of its limb's joint values at zero.

    `at` defaults to the previous joint's place, moved on by `length`. A P joint without an `axis` is a leg:
    its value is a length. U has a `second_axis`. For U and C (turn, then slide), `driven`, `name` and
    `limits` may be lists with an entry for each freedom.
    """

    def __init__(
        self,
        type: str,
        at: Any = None,
        axis: Any = None,
        second_axis: Any = None,
        length: Any = None,
        driven: Any = False,
        name: Any = None,
        limits: Any = None,
    ) -> None:
        self.kinds = _FREEDOMS[arguments.choice(type, "type", _FREEDOMS)]
        self.at = None if at is None else arguments.point(at, "at")
        self.axis = None if axis is None else arguments.direction(axis, "axis")
        self.second_axis = None if second_axis is None else arguments.direction(second_axis, "second_axis")
        self.length = None if length is None else arguments.distance(length, "length")
        count = len(self.kinds)
        self.driven = arguments.for_each(flag, driven, "driven", count)
        self.names = [None] * count if name is None else arguments.for_each(_name, name, "name", count)
        self.limits: list[Any] = [None] * count
        if limits is not None:
            entries = [(limits, "limits")] if count == 1 else arguments.items(limits, "limits", count)
            self.limits = [arguments.interval(*entry, kind == "R") for entry, kind in zip(entries, self.kinds)]
        self.cross_axes: tuple[Vector, Vector] | None = None
        if at is not None and length is not None:
            raise InputError("length", "give either at or length")
        if (self.second_axis is None) == (self.kinds == "RR"):
            raise InputError("second_axis", "a U joint needs one, and no other joint has one")
        if self.kinds == "RR" and self.axis and self.second_axis and is_null(cross(self.axis, self.second_axis)):
            raise InputError("second_axis", "the two axes of a U joint cannot be parallel")
        if self.kinds == "S" and (any(self.driven) or axis is not None or limits is not None):
            raise InputError("type", "an S joint cannot be driven, and has no axis and no limits")


def flag(value: Any, place: str) -> bool:
    if not isinstance(value, bool):
        raise InputError(place, "expected true or false")
    return value


def _name(value: Any, place: str) -> str:
    if not (isinstance(value, str) and value.isidentifier()) or re.fullmatch(r"[xyz]|phi|r[123]{2}", value):
        raise InputError(place, "expected a name such as theta1, other than those of the pose's coordinates")
    return value


class Limb(Described):
    """A chain of joints from the base to the platform.

    `platform` is the last joint's place in the platform's frame. With all joint values at zero, the platform
    has the rotation `orientation` (none by default), or else one that turns `platform_axis` into the last
    joint's last axis.
    """

    def __init__(self, joints: Any, platform: Any = None, platform_axis: Any = None, orientation: Any = None) -> None:
        entries = arguments.items(joints, "joints", noun="joints")
        if not 0 < len(entries) <= _MOST_JOINTS:
            raise InputError("joints", f"a limb has 1 to {_MOST_JOINTS} joints, found {len(entries)}")
        self.joints = [j if isinstance(j, Joint) else arguments.build(Joint, j, place) for j, place in entries]
        self.platform = None if platform is None else arguments.point(platform, "platform")
        self.platform_axis = None if platform_axis is None else arguments.direction(platform_axis, "platform_axis")
        if platform_axis is not None and orientation is not None:
            raise InputError("orientation", "give either platform_axis or orientation")
        self.orientation = AXES if orientation is None else Pose(rotation=orientation).exact.rotation

    def connection(self, number: int, motion: Motion) -> Connection:
        """As limb `number` of a mechanism, which settles the defaults and names the joints."""
        freedoms: list[Freedom] = []
        owners = []
        for index, joint in enumerate(self.joints):
            parts = freedoms_of(joint, freedoms, motion, f"limbs[{number}].joints[{index + 1}]")
            for part, name in zip(parts, joint.names):
                freedoms.append(dataclasses.replace(part, name=name or f"q{number}_{len(freedoms) + 1}"))
                owners.append(index)
        end = freedoms[-1]
        platform = end.at if self.platform is None else self.platform
        chain = mounted(freedoms, platform, self.platform_axis, self.orientation)
        return Connection(f"limb {number}", GROUND, PLATFORM, chain, tuple(owners), is_limb=True)


def mounted(freedoms: Sequence[Freedom], at: Vector, axis: Vector | None, rotation: Matrix = AXES) -> Chain:
    """As `Chain.mounted`; with an `axis`, the rotation is the one that turns it into the last freedom's."""
    *others, end = freedoms
    if axis is not None:
        rotation = _turning_into(axis, end.axis)
        end = dataclasses.replace(end, axis=scale(end.axis, length(axis) / length(end.axis)))
    return Chain.mounted([*others, end], at, rotation, axis)


def freedoms_of(joint: Joint, before: Sequence[Freedom], motion: Motion, place: str) -> list[Freedom]:
    at = joint.at or (before[-1].at if before else ORIGIN)
    is_leg = joint.kinds == "P" and joint.axis is None
    if joint.length is not None or is_leg:
        # At right angles to the last hinge, and towards the middle of the machine.
        hinged = before and before[-1].kind == "R" and not motion.is_planar
        onwards = perpendicular(before[-1].axis, subtract(ORIGIN, at)) if hinged else X if motion.is_planar else Z
        if joint.length is not None:
            at = add(at, scale(onwards, joint.length / length(onwards)))
    axis = joint.axis or (onwards if is_leg else Z)
    if joint.axis is None and joint.kinds not in ("P", "S") and not motion.is_planar:
        raise InputError(f"{place}.axis", "this key is missing")
    in_plane = {"R": is_null(axis[:2]), "P": is_null(axis[2:])}.get(joint.kinds) if motion.is_planar else True
    if not in_plane or (motion.is_planar and not is_null(at[2:])):
        raise InputError(place, "a planar mechanism has R joints about z and P joints in the plane z = 0")
    axes = axis, joint.second_axis or axis
    return [
        Freedom(kind, at, axis, driven=driven, is_leg=is_leg, limits=limits, cross_axes=joint.cross_axes)
        for kind, axis, driven, limits in zip(joint.kinds, axes, joint.driven, joint.limits)
    ]


def _turning_into(source: Vector, target: Vector) -> Matrix:
    axis = cross(source, target)
    lengths = length(source) * length(target)
    if is_null(axis):
        return turning(perpendicular(source), sympy.sign(dot(source, target)), sympy.S.Zero)
    return turning(axis, dot(source, target) / lengths, 1 / lengths)


def linkage_of_limbs(limbs: Any, motion: Motion) -> Linkage:
    """Limb i ends at the platform's point Bi."""
    entries = arguments.items(limbs, "limbs", noun="limbs")
    if not 0 < len(entries) <= _MOST_LIMBS:
        raise InputError("limbs", f"a mechanism has 1 to {_MOST_LIMBS} limbs, found {len(entries)}")
    given = [limb if isinstance(limb, Limb) else arguments.build(Limb, limb, place) for limb, place in entries]
    connections = tuple(limb.connection(number, motion) for number, limb in enumerate(given, 1))
    names = [freedom.name for connection in connections for freedom in connection.chain.freedoms]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError("limbs", f"two joints are named {repeated[0]}")
    base = Body(motion, frozendict({f"A{k}": c.chain.at_base.at for k, c in enumerate(connections, 1)}))
    platform = Body(motion, frozendict({f"B{k}": c.chain.at_platform.at for k, c in enumerate(connections, 1)}))
    return Linkage(motion, frozendict({GROUND: base, PLATFORM: platform}), connections, PLATFORM, counts_poses=True)
