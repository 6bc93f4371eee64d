"""Reads a linkage from its bodies' points and its joints' table."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

import sympy

import algebra
from algebra import InputError, InputTooLarge
from mechanisms.geometry import arguments
from mechanisms.geometry.motions import MOTIONS, POSITION, Motion
from mechanisms.geometry.vectors import AXES, ORIGIN, Vector, cross, is_null, length, perpendicular, scale
from mechanisms.model.chains import Chain, Freedom
from mechanisms.model.limbs import Joint, freedoms_of, mounted
from mechanisms.model.linkage import GROUND, Body, Connection, Linkage

_MOST_BODIES, _MOST_POINTS, _LONGEST_NAME = 100, 1000, 60
type Points = dict[str, Vector]


def _entries(table: Any, place: str) -> list[tuple[str, Any, str]]:
    """A table's names, values and places."""
    if not isinstance(table, Mapping | None):
        raise InputError(place, "expected a table of names")
    if len(table or ()) > _MOST_POINTS:
        raise InputTooLarge(place, f"the limit is {_MOST_POINTS} entries")
    return [(_name(name, place), value, f"{place}.{name}") for name, value in (table or {}).items()]


def _name(name: Any, place: str) -> str:
    if not (isinstance(name, str) and 0 < len(name) <= _LONGEST_NAME and name.isprintable() and not {*" ."} & {*name}):
        raise InputError(place, f"expected a short name without spaces or dots, found {name!r:.70}")
    return name


def known(name: Any, place: str, names: Mapping[str, Any], noun: str) -> str:
    if not isinstance(name, str) or name not in names:
        raise InputError(place, f"there is no {noun} {name!r:.70}; {arguments.suggestion(str(name), names)}")
    return name


def _body(value: Any, place: str, drawing: Points, planar: bool) -> Points:
    if isinstance(value, Mapping):
        return {name: arguments.point(point, inner, planar) for name, point, inner in _entries(value, place)}
    if not drawing:
        raise InputError(place, "expected a table of points, such as { A = [0, 0] }; a list of names needs [points]")
    names = [known(*entry, drawing, "point") for entry in arguments.items(value, place, noun="points' names")]
    return {name: drawing[name] for name in names}


def _figure(value: Any, place: str, corners: int) -> Points:
    """A bar along the x axis, or a triangle on it, from its corners' names and its sides' lengths."""
    noun = "entries: two names and a length" if corners == 2 else "entries: three names and three sides"
    entries = arguments.items(value, place, 3 * corners - 3, noun=noun)
    names, (first, *others) = (
        [_name(*e) for e in entries[:corners]],
        [arguments.distance(*e) for e in entries[corners:]],
    )
    if len(set(names)) < corners or algebra.is_zero(first):
        raise InputError(place, "its points must differ")
    places = [ORIGIN, (first, *ORIGIN[1:])]
    if others:
        x = sympy.expand((first**2 + others[1] ** 2 - others[0] ** 2) / (2 * first))
        height = sympy.expand(others[1] ** 2 - x**2)
        if not height.free_symbols and not algebra.is_zero(height) and algebra.approximately(height).real < 0:
            raise InputError(place, "no triangle has these sides: one is longer than the other two together")
        places.append((x, sympy.sqrt(height), ORIGIN[2]))
    return dict(zip(names, places))


def read_bodies(motion: Motion, bodies: Any, points: Any, bars: Any, triangles: Any) -> dict[str, Points]:
    drawing = {name: arguments.point(x, place, motion.is_planar) for name, x, place in _entries(points, "points")}
    listed = [
        (name, _body(x, place, drawing, motion.is_planar), place) for name, x, place in _entries(bodies, "bodies")
    ]
    for key, table, corners in ("bars", bars, 2), ("triangles", triangles, 3):
        listed += [(name, _figure(value, place, corners), place) for name, value, place in _entries(table, key)]
    if len(listed) > _MOST_BODIES or sum(len(own) for _, own, _ in listed) > _MOST_POINTS:
        raise InputTooLarge("bodies", f"the limit is {_MOST_BODIES} bodies, with {_MOST_POINTS} points in all")
    read: dict[str, Points] = {}
    for name, own, place in listed:
        if read.setdefault(GROUND if name.lower() == GROUND else name, own) is not own:
            raise InputError(place, "two bodies have this name")
    if GROUND not in read or len(read) < 2:
        raise InputError("bodies", f"expected the fixed body, named {GROUND}, and at least one other")
    return read


@dataclasses.dataclass
class _JointEntry:
    """`axis` and `second_axis` may be tables with a vector for each body."""

    type: Any = None
    axis: Any = None
    second_axis: Any = None
    driven: Any = False
    limits: Any = None
    follows: Any = None
    opposes: Any = None


def _pairs(bodies: Mapping[str, Points]) -> Iterator[tuple[str, str, str, str]]:
    """Each joint's name, point, parent and child. Where several bodies meet, all are joined to the first."""
    for point in dict.fromkeys(point for points in bodies.values() for point in points):
        parent, *children = [name for name, points in bodies.items() if point in points]
        for child in children:
            yield point if child == children[0] else f"{point}_{child}", point, parent, child


def _axis(value: Any, body: str, place: str) -> Any:
    if isinstance(value, Mapping):
        value = {GROUND if str(name).lower() == GROUND else name: axis for name, axis in value.items()}
        if body not in value:
            raise InputError(place, f"the axis on {body} is missing")
        return arguments.direction(value[body], f"{place}.{body}")
    return value


def _connection(name: str, ends: Points, entry: _JointEntry, motion: Motion, place: str) -> Connection:
    """`ends` has the joint's place on each of its two bodies."""
    (parent, at), (child, on_child) = ends.items()
    kind = entry.type or ("S" if motion.name == "spatial" else "R")
    axes = {"axis": entry.axis, "second_axis": entry.second_axis}
    if motion.name == "spherical" and entry.axis is None and str(kind).upper() == "R":
        if is_null(at) or is_null(on_child):
            raise InputError(f"{place}.axis", "this key is missing, and the point is the centre")
        axes["axis"] = at if at == on_child else ends
    keys = {key: _axis(axis, parent, f"{place}.{key}") for key, axis in axes.items()}
    if keys["axis"] is not None and entry.type is None and motion.name == "spatial":
        raise InputError(f"{place}.type", "a joint in space is S unless this key says R, P, C or U; S has no axis")
    joint = arguments.build(
        Joint, {"type": kind, "at": at, "driven": entry.driven, "limits": entry.limits} | keys, place
    )
    if joint.kinds == "P" and joint.axis is None:
        raise InputError(f"{place}.axis", "this key is missing")
    freedoms = freedoms_of(joint, [], motion, place)
    names = [name] if len(freedoms) == 1 else [f"{name}_1", f"{name}_2"]
    freedoms = [dataclasses.replace(freedom, name=own) for freedom, own in zip(freedoms, names)]
    last = "second_axis" if joint.second_axis else "axis"
    own_axis = _axis(axes[last], child, f"{place}.{last}") if isinstance(axes[last], Mapping) else None
    if motion.is_planar and own_axis and not is_null(own_axis[:2] if joint.kinds == "R" else own_axis[2:]):
        raise InputError(f"{place}.axis.{child}", "in the plane, R joints are about z and P joints at z = 0")
    if motion.name == "spherical":
        through = is_null(cross(at, freedoms[0].axis)) and is_null(cross(on_child, own_axis or freedoms[0].axis))
        if joint.kinds != "R" or not through:
            raise InputError(place, "a spherical linkage has R joints whose axes pass through the origin")
        freedoms, on_child = [dataclasses.replace(freedoms[0], at=ORIGIN)], ORIGIN
    return Connection(name, parent, child, mounted(freedoms, on_child, own_axis), (0,) * len(freedoms))


def _coupled(follower: Connection, leader: Connection, sign: int, place: str) -> Connection:
    """The follower takes the leader's name, and an axis of the same length."""
    chain, (lead, *others) = follower.chain, leader.chain.freedoms
    if others or lead.kind == "S" or chain.kinds != lead.kind or follower is leader:
        raise InputError(place, "only two different joints, both R or both P, can be coupled")
    if chain.freedoms[0].driven:
        raise InputError(place, f"a coupled joint is not driven; drive {leader.name}")
    factor = sign * length(lead.axis) / length(chain.freedoms[0].axis)
    limits = (ends := chain.freedoms[0].limits) and (ends if sign > 0 else (-ends[1], -ends[0]))
    own, last = (
        dataclasses.replace(f, name=lead.name, driven=lead.driven, axis=scale(f.axis, factor), limits=limits)
        for f in (chain.freedoms[0], chain.at_platform)
    )
    return dataclasses.replace(follower, chain=Chain(chain.links, (own,), own, last), follows=sign)


def read_joints(motion: Motion, bodies: Mapping[str, Points], joints: Any) -> list[Connection]:
    """Those in the table come first, in its order."""
    pairs = {name: rest for name, *rest in _pairs(bodies)}
    entries = {}
    for name, value, place in _entries(joints, "joints"):
        if name not in pairs and any(name in points for points in bodies.values()):
            raise InputError(place, "this point is on one body only, so it is no joint")
        entries[known(name, place, pairs, "joint")] = arguments.build(_JointEntry, value, place)
    connections = {}
    for name in dict.fromkeys([*entries, *pairs]):
        point, *ends = pairs[name]
        entry, shared = entries.get(name, _JointEntry()), entries.get(point, _JointEntry())
        if entry.type is entry.axis is None:
            entry = dataclasses.replace(entry, type=shared.type, axis=shared.axis, second_axis=shared.second_axis)
        places = {body: bodies[body][point] for body in ends}
        connections[name] = _connection(name, places, entry, motion, f"joints.{name}")
    for name, entry in entries.items():
        for key, leader, sign in ("follows", entry.follows, 1), ("opposes", entry.opposes, -1):
            if leader is not None:
                lead = entries.get(known(leader, place := f"joints.{name}.{key}", connections, "joint"), _JointEntry())
                if lead.follows or lead.opposes or (entry.follows and entry.opposes):
                    raise InputError(place, "couple each joint once, and to one that is not itself coupled")
                connections[name] = _coupled(connections[name], connections[leader], sign, place)
    return list(connections.values())


def holder(linkage: Linkage, point: Any, place: str) -> tuple[str, Vector]:
    """A body that holds this point, the ground if it does, and the point's place on it."""
    carriers = linkage.carriers[known(point, place, linkage.carriers, "point")]
    body = GROUND if GROUND in carriers else max(carriers, key=lambda body: len(linkage.bodies[body].points))
    return body, linkage.bodies[body].points[point]


def _measure(name: str, linkage: Linkage, place: str, entry: Any) -> Connection:
    """An input that is a distance or a coordinate acts as a limb with one driven slide."""

    def keys(between: Any = None, point: Any = None, along: Any = None, limits: Any = None) -> tuple[Any, ...]:
        return between, point, along, None if limits is None else arguments.interval(limits, "limits")

    between, point, along, limits = arguments.build(keys, entry, place)
    planar = linkage.motion.is_planar
    if (between is None) == (point is None) or (point is None) != (along is None):
        raise InputError(place, 'expected between = ["A", "B"], or point = "P" with along = "x", "y", "z" or a vector')
    if between is not None:
        ends = arguments.items(between, f"{place}.between", 2, noun="points' names")
        (parent, at), (child, on_child) = (holder(linkage, *end) for end in ends)
        slide = Freedom("P", at, AXES[0], name, True, True, limits)
        freedoms = [Freedom("SR"[planar], at, name=f"{name} 1"), slide]
    else:
        parent, at, (child, on_child) = GROUND, ORIGIN, holder(linkage, point, f"{place}.point")
        if isinstance(along, str):
            along = AXES[POSITION.index(arguments.choice(along, f"{place}.along", POSITION[: 3 - planar]))]
        axis = arguments.direction(along, f"{place}.along", planar)
        aside = cross(AXES[2], axis) if planar else perpendicular(axis)
        others = [Freedom("P", at, x, f"{name} {k}") for k, x in enumerate([aside, cross(axis, aside)][: 2 - planar])]
        freedoms = [Freedom("P", at, axis, name, True, limits=limits), *others]
    if parent == child:
        raise InputError(place, f"this cannot change, since it is measured within {child}")
    chain = Chain.mounted([*freedoms, Freedom("SR"[planar], at, name=f"{name} end")], on_child)
    return Connection(name, parent, child, chain, is_limb=True)


def read_linkage(
    motion: Motion, bodies: Mapping[str, Points], joints: Any, measures: Any, translating: Any, end: Any
) -> Linkage:
    level = [known(*entry, bodies, "body") for entry in arguments.items(translating, "translating", noun="bodies")]
    shifting = MOTIONS["planar-translation" if motion.is_planar else "translation"]
    made = {name: Body(shifting if name in level else motion, frozendict(points)) for name, points in bodies.items()}
    end = None if end is None else known(end, "end", bodies, "body")
    linkage = Linkage(motion, frozendict(made), tuple(read_joints(motion, bodies, joints)), end)
    measured = [_measure(name, linkage, place, entry) for name, entry, place in _entries(measures, "measures")]
    taken = {*linkage.carriers, *(freedom.name for freedom in linkage.freedoms)}
    for connection in measured:
        if connection.name in taken:
            raise InputError(f"measures.{connection.name}", "a point or a joint has this name")
    for connection in linkage.connections:
        for freedom in connection.chain.freedoms[: 2 * (len(connection.owners) > 1)]:
            if any(other.name == freedom.name for other in linkage.connections):
                raise InputError(
                    f"joints.{connection.name}", f"one of its freedoms is named {freedom.name}, as a joint is"
                )
    linkage = linkage.with_connections([*linkage.connections, *measured])
    _check_connected(linkage)
    return linkage


def _check_connected(linkage: Linkage) -> None:
    reached = [GROUND]
    for body in reached:
        reached += {connection.other(body) for connection in linkage.at(body)} - set(reached)
    if loose := [body for body in linkage.bodies if body not in reached]:
        cause = "it is not connected to the ground; a joint is a point with the same name on two bodies"
        raise InputError(f"bodies.{loose[0]}", cause)
