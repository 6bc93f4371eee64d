"""The kinds of motion that a body may be known to have, and the names of a pose's entries."""

import itertools
from dataclasses import dataclass


@dataclass(frozen=True)
class Motion:
    """How a platform can move at most. `twists` are the free components of (velocity, angular velocity)."""

    name: str
    twists: tuple[int, ...]
    shown: tuple[str, ...]

    @property
    def is_planar(self) -> bool:
        return self.name in ("planar", "planar-translation")

    @property
    def dimensions(self) -> int:
        return 2 if self.is_planar else 3

    @property
    def coordinates(self) -> dict[int, str]:
        """The names of those that can change, by their numbers among x, y, z, roll, pitch and yaw."""
        return {index: "phi" if self.is_planar and index == 5 else COORDINATES[index] for index in self.twists}


POSITION = ("x", "y", "z")
COORDINATES = (*POSITION, "roll", "pitch", "yaw")
ROTATION = tuple(tuple(f"r{i}{j}" for j in (1, 2, 3)) for i in (1, 2, 3))
_ENTRIES = tuple(itertools.chain(*ROTATION))
MOTIONS = {
    motion.name: motion
    for motion in (
        Motion("spatial", (0, 1, 2, 3, 4, 5), POSITION + _ENTRIES),
        Motion("spherical", (3, 4, 5), _ENTRIES),
        Motion("translation", (0, 1, 2), POSITION),
        Motion("planar", (0, 1, 5), ("x", "y", "phi")),
        Motion("planar-translation", (0, 1), ("x", "y")),
    )
}
