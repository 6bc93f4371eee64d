"""A linkage without what needs no unknowns: shared pins become bodies, and links that only spin are contracted."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from mechanisms.geometry.motions import MOTIONS
from mechanisms.geometry.vectors import ORIGIN, Transform, Vector, cross, is_null, subtract
from mechanisms.model.chains import Chain, Freedom, Scaled
from mechanisms.model.linkage import GROUND, Body, Connection, Linkage, joint


def turns_freely(chain: Chain, linkage: Linkage) -> bool:
    """Whether all that it does is keep two points together."""
    return chain.kinds == ("R" if linkage.motion.is_planar else "S") and not chain.freedoms[0].cross_axes


@functools.lru_cache(maxsize=32)
def skeleton(linkage: Linkage, kept: frozenset[str] = frozenset()) -> Linkage:
    """The joints named in `kept`, and those that are driven or coupled, stay as they are."""
    if linkage.counts_poses:
        return linkage
    return _contracted(_with_pins(linkage, kept | linkage.coupled), kept | linkage.coupled)


def _with_pins(linkage: Linkage, kept: frozenset[str]) -> Linkage:
    """Where several bodies turn about one point, none of them is special: each is joined to a pin."""
    shared: dict[tuple[str, Vector], list[Connection]] = {}
    for connection in linkage.connections:
        chain = connection.chain
        if turns_freely(chain, linkage) and not chain.freedoms[0].driven and chain.freedoms[0].name not in kept:
            shared.setdefault((connection.parent, chain.at_base.at), []).append(connection)
    bodies, connections = dict(linkage.bodies), list(linkage.connections)
    for (hub, at), members in shared.items():
        if len(members) > 1 and hub != GROUND:
            pin, kind = f"pin {members[0].name}", members[0].chain.kinds
            bodies[pin] = Body(
                MOTIONS["planar-translation" if kind == "R" else "translation"], {members[0].name: ORIGIN}
            )
            connections = [connection for connection in connections if connection not in members]
            for body, place in (hub, at), *((member.child, member.chain.at_platform.at) for member in members):
                connections.append(joint(pin, pin, body, Freedom(kind, ORIGIN, name=f"{pin} {body}"), place))
    return Linkage(linkage.motion, frozendict(bodies), tuple(connections), linkage.end)


def _contracted(linkage: Linkage, kept: frozenset[str]) -> Linkage:
    """Links that can spin about a line through an S joint have no pose of their own to solve for."""
    while joined := next(_spinning(linkage, kept), None):
        gone = [part.child for part in joined[:-1]]
        chain = functools.reduce(Chain.then, [part.chain for part in joined])
        parts = tuple(single for part in joined for single in part.parts or [part])
        merged = Connection(gone[0], joined[0].parent, joined[-1].child, chain, parts=parts)
        others = [c for c in linkage.connections if c.parent not in gone and c.child not in gone]
        bodies = frozendict({name: body for name, body in linkage.bodies.items() if name not in gone})
        linkage = Linkage(linkage.motion, bodies, (*others, merged), linkage.end)
    return linkage


def _spinning(linkage: Linkage, kept: frozenset[str]) -> Iterator[list[Connection]]:
    """Runs of connections from an S joint to the next S joint, or to a hinge whose axis passes through it."""
    for connection in linkage.connections:
        for start in connection.ends:
            run = [connection.leaving(start)] if connection.chain.kinds.count("S") == 1 else []
            while run and run[0].chain.kinds[0] == "S" and not connection.is_limb and _is_link(linkage, run[-1].child):
                body, last = run[-1].child, run[-1]
                onwards = next(c for c in linkage.at(body) if not _same(c, last))
                if onwards.is_limb or onwards.chain.kinds.count("S") > 1 or onwards.chain.kinds[1:].count("S"):
                    break
                run.append(onwards.leaving(body))
                chain = functools.reduce(Chain.then, [part.chain for part in run])
                idle = [f for f in chain.idle_hinges() if not f.driven and f.name not in kept]
                if chain.kinds.count("S") == 2 or (idle and len(run) == 2 and not run[0].parts):
                    yield run


def _same(a: Connection, b: Connection) -> bool:
    return a.name == b.name and set(a.ends) == set(b.ends)


def _is_link(linkage: Linkage, body: str) -> bool:
    free = linkage.bodies[body].motion is linkage.motion
    return body != GROUND and free and len(linkage.at(body)) == 2


@dataclass(frozen=True)
class Parts:
    """The rigid parts that bodies form once some joints are held. A part has its first body's name and frame.

    `mounts` has each body's part and its pose there. `connections` join the parts.
    """

    mounts: Mapping[str, tuple[str, Transform]]
    connections: tuple[Connection, ...]

    @classmethod
    def of(cls, linkage: Linkage, values: Mapping[str, Scaled]) -> Parts:
        held = [c for c in linkage.connections if all(freedom.name in values for freedom in c.chain.freedoms)]
        mounts: dict[str, tuple[str, Transform]] = {}
        left = list(linkage.connections)
        # A body that only translates says so of its whole part.
        for first in sorted(linkage.bodies, key=lambda b: (b != GROUND, linkage.bodies[b].motion is linkage.motion)):
            reached = [] if first in mounts else [first]
            mounts.setdefault(first, (first, Transform()))
            for body in reached:
                for connection in held:
                    if body in connection.ends and (other := connection.other(body)) not in mounts:
                        pose = connection.leaving(body).chain.holding(values).links[0]
                        mounts[other] = first, mounts[body][1].after(pose)
                        reached.append(other)
                        left.remove(connection)
        return cls(mounts, tuple(_between_parts(connection, mounts) for connection in left))

    def names(self) -> list[str]:
        return list(dict.fromkeys(part for part, _ in self.mounts.values()))


def _between_parts(connection: Connection, mounts: Mapping[str, tuple[str, Transform]]) -> Connection:
    (parent, before), (child, after) = mounts[connection.parent], mounts[connection.child]
    if (parent, child) == connection.ends:
        return connection
    chain = Chain((before,), ()).then(connection.chain).then(Chain((after.inverse(),), ()))
    return Connection(connection.name, parent, child, chain, is_limb=connection.is_limb, parts=connection.parts)


def spanning(points: list[Vector], most: int) -> list[Vector]:
    """The first of the points that are distinct, and not in one line."""
    chosen = points[:1]
    for point in points[1:]:
        if len(chosen) < most:
            span = subtract(point, chosen[0])
            chosen += [point] * (not is_null(span if len(chosen) == 1 else cross(span, subtract(chosen[1], chosen[0]))))
    return chosen
