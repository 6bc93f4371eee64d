"""Driven hinges that are in no loop. They only carry what lies beyond them, so the equations can do without them.

With symbols for a long row of such hinges, each body's pose would have thousands of terms.
"""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from mechanisms.equations.formulation import end_of, point_names, pose_names
from mechanisms.kinematics.float_chain import FloatChain
from mechanisms.kinematics.outputs import stacked_points, stacked_poses
from mechanisms.kinematics.platform_limbs import PlacedLimb
from mechanisms.model.linkage import GROUND, Connection, Linkage


def _outwards(linkage: Linkage, without: Connection | None = None) -> list[Connection]:
    """A spanning tree from the ground, with each connection leaving its earlier body."""
    reached, tree = [GROUND], []
    for body in reached:
        for connection in linkage.at(body):
            if connection is not without and connection.other(body) not in reached:
                reached.append(connection.other(body))
                tree.append(connection.leaving(body))
    return tree


class Mounts:
    """`names` are those of the `held` hinges that only carry."""

    def __init__(self, linkage: Linkage, held: Collection[str]) -> None:
        self._linkage, self._tree = linkage, _outwards(linkage) if held else []
        hinges = [c for c in linkage.connections if c.chain.kinds == "R" and c.chain.freedoms[0].name in held]
        looped = {c.chain.freedoms[0].name for c in hinges if len(_outwards(linkage, c)) == len(self._tree)}
        self.names = {c.chain.freedoms[0].name for c in hinges} - looped

    def turned(
        self, outputs: Mapping[str, np.ndarray], old: Mapping[str, Any], new: Mapping[str, Any]
    ) -> dict[str, Any]:
        """The outputs once those hinges have gone from their `old` values to the `new`."""
        linkage, size = self._linkage, self._linkage.motion.dimensions
        moves, turned = {GROUND: np.eye(4)}, dict(outputs)
        for connection in self._tree:
            move = moves[connection.parent]
            if connection.chain.kinds == "R" and connection.chain.freedoms[0].name in self.names:
                chain = FloatChain(PlacedLimb(connection.chain, (0,), linkage.motion))
                parent = stacked_poses(outputs, connection.parent, size)
                move = move @ parent @ chain.pose(new) @ np.linalg.inv(parent @ chain.pose(old))
            moves[connection.child] = move
        for name, body in [*((body, body) for body in moves), ("", end_of(linkage))]:
            if body and (names := pose_names(name, size))[0][0] in outputs:
                moved = moves[body] @ stacked_poses(outputs, name, size)
                turned |= {n: moved[:, i, j] for i, row in enumerate(names) for n, j in zip(row, [*range(size), 3])}
        for point, places in stacked_points(outputs, linkage.carriers, size).items():
            move = moves[linkage.carriers[point][0]]
            moved = np.matvec(move[..., :size, :size], places) + move[..., :size, 3]
            turned |= dict(zip(point_names(point, size), moved.T))
        return turned
