"""The one model of a mechanism: bodies, and the joints between them."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from mechanisms.geometry.motions import Motion
from mechanisms.geometry.vectors import Transform, Vector
from mechanisms.model.chains import Chain, Freedom

GROUND = "ground"


@dataclass(frozen=True, eq=False)
class Body:
    """`motion` is what it is known to do. `points` are in its own frame."""

    motion: Motion
    points: Mapping[str, Vector] = frozendict()


@dataclass(frozen=True, eq=False)
class Connection:
    """A joint, or a limb: several joints whose links have no names. `chain` gives the child's pose in the parent's.

    `owners` numbers the joint that each freedom belongs to. Configurations that differ only inside a limb are one
    mode. `parts` are the connections that this one was joined from, each pointing its way. A joint that `follows`
    another has that one's freedom, and its own value is this factor, 1 or -1, times the freedom's.
    """

    name: str
    parent: str
    child: str
    chain: Chain
    owners: tuple[int, ...] = ()
    is_limb: bool = False
    parts: tuple[Connection, ...] = ()
    follows: int = 0

    @property
    def ends(self) -> tuple[str, str]:
        return self.parent, self.child

    def with_freedoms(self, changed: Callable[[Freedom], Freedom]) -> Connection:
        chain = self.chain
        ends = (end and changed(end) for end in (chain.first, chain.last))
        return dataclasses.replace(self, chain=Chain(chain.links, tuple(map(changed, chain.freedoms)), *ends))

    def other(self, body: str) -> str:
        return self.child if body == self.parent else self.parent

    def leaving(self, body: str) -> Connection:
        """The same connection with this body as its parent."""
        return self if body == self.parent else self._reversed

    @cached_property
    def _reversed(self) -> Connection:
        parts = tuple(part.leaving(part.child) for part in reversed(self.parts))
        return Connection(self.name, self.child, self.parent, self.chain.reversed(), (), self.is_limb, parts)


def joint(name: str, parent: str, child: str, freedom: Freedom, on_child: Vector) -> Connection:
    """One freedom, between frames that are parallel at its zero."""
    return Connection(name, parent, child, Chain.mounted([freedom], on_child), (0,))


def weld(parent: str, child: str, pose: Transform) -> Connection:
    return Connection(child, parent, child, Chain((pose,), ()))


@dataclass(frozen=True, eq=False)
class Linkage:
    """`motion` is the space in which it moves. `end` is the body whose pose a mode has, if one was named.

    Freedoms of one name move together. With `counts_poses`, modes are told apart by the end's pose alone.
    """

    motion: Motion
    bodies: Mapping[str, Body]
    connections: tuple[Connection, ...]
    end: str | None = None
    counts_poses: bool = False

    @cached_property
    def freedoms(self) -> list[Freedom]:
        return [freedom for connection in self.connections for freedom in connection.chain.freedoms]

    @cached_property
    def driven(self) -> list[Freedom]:
        return [f for c in self.connections for f in c.chain.freedoms if f.driven and not c.follows]

    @cached_property
    def coupled(self) -> set[str]:
        names = [freedom.name for freedom in self.freedoms]
        return {name for name in names if names.count(name) > 1}

    @cached_property
    def carriers(self) -> dict[str, list[str]]:
        """For each point, the bodies that hold it. Where a joint slides, that is the later of its two."""
        left_behind = {(c.name, c.parent) for c in self.connections if "P" in c.chain.kinds}
        carriers: dict[str, list[str]] = {}
        for name, body in self.bodies.items():
            for point in body.points:
                carriers.setdefault(point, []).extend([name] * ((point, name) not in left_behind))
        return carriers

    def at(self, body: str) -> list[Connection]:
        return [connection for connection in self.connections if body in connection.ends]

    def with_connections(self, connections: Iterable[Connection]) -> Linkage:
        return dataclasses.replace(self, connections=tuple(connections))
