"""Tells the part of a region that home leads to from the parts that the machine would have to be rebuilt for."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
lazy from scipy.spatial import KDTree

import algebra
from mechanisms.geometry.stacks import matrices
from mechanisms.workspace.locating import centres, grid, merged
from mechanisms.workspace.region import Region
from mechanisms.workspace.roadmap import Roadmap
from mechanisms.workspace.slicing import Inside, occupied

_PROBES, _DETOURS, _DETOUR_DRAWS, _MOST_PIECES = 40, 200, 3000, 200


class Piece(NamedTuple):
    """The centres of some grid cells that hang together, and the size of a cell."""

    points: np.ndarray
    cell: np.ndarray

    def box(self, cells: float) -> np.ndarray:
        return np.stack([self.points.min(axis=0) - cells * self.cell, self.points.max(axis=0) + cells * self.cell], 1)


class Parts:
    """A point within the limits belongs to the piece that has the nearest cell."""

    def __init__(self, kept: list[Piece], dropped: list[Piece]) -> None:
        self.kept, self.dropped = kept, dropped
        self._unit, self._count = (kept or dropped)[0].cell, sum(len(piece.points) for piece in kept)
        self._tree = KDTree(np.vstack([piece.points for piece in kept + dropped]) / self._unit) if dropped else None

    @property
    def drops_much(self) -> bool:
        return sum(len(piece.points) for piece in self.dropped) > 0.001 * self._count

    def keeps(self, points: np.ndarray) -> np.ndarray:
        def near(pieces: list[Piece], cells: float) -> np.ndarray:
            boxes = np.reshape([piece.box(cells) for piece in pieces], (-1, 1, points.shape[1], 2))
            return ((boxes[..., 0] <= points) & (points <= boxes[..., 1])).all(axis=2).any(axis=0)

        # A sharp tip may run on for many cells beyond the last one that the grid found.
        keeps = near(self.kept, 20)
        if self._tree is not None:
            doubtful = keeps & (near(self.dropped, 2) | ~near(self.kept, 1))
            keeps[doubtful] = self._tree.query(points[doubtful] / self._unit)[1] < self._count
        return keeps

    def boxes(self, window: np.ndarray) -> list[np.ndarray]:
        return merged([np.clip(piece.box(1.5), window[:, :1], window[:, 1:]) for piece in self.kept])


def membership(region: Region, parts: Parts | None, job: algebra.Job) -> Inside:
    def inside(points: np.ndarray) -> np.ndarray:
        holds = region.excess(points, job) <= 0
        if parts:
            holds[holds] = parts.keeps(points[holds])
        return holds

    return inside


def parts_of(region: Region, boxes: list[np.ndarray], resolution: int, job: algebra.Job) -> Parts | None:
    """None if the grid finds nothing. A range may cut a part in two, and the region may be for another orientation than
    home's, so the way from home is looked for among all poses."""
    pieces = [piece for box in boxes for piece in _pieces(region, box, resolution, job)]
    if not pieces:
        return None
    pieces.sort(key=lambda piece: -len(piece.points))
    random, kinematics = np.random.default_rng(0), region.kinematics
    home = kinematics.home.coordinates
    probes = [
        region.poses_at(np.vstack([_nearest(piece, home[region.axes]), random.permutation(piece.points)[:_PROBES]]))
        for piece in pieces[:_MOST_PIECES]
    ]
    owners, poses = np.repeat(np.arange(len(probes)), [*map(len, probes)]), np.vstack(probes)
    roadmap = Roadmap(kinematics)
    reached = roadmap.flood(poses)
    if len(set(owners[reached])) < len(pieces):
        job.checkpoint("looking for ways from home")
        reached = roadmap.flood(np.vstack([poses, _detours(region, np.vstack([home, poses]), random)]))[: len(poses)]
    kept = [k in owners[reached] for k in range(len(pieces))]
    # The many crumbs at a thin edge go with the nearest larger piece, as any point does.
    return Parts(*([p for p, is_kept in zip(pieces[:_MOST_PIECES], kept) if is_kept == side] for side in (True, False)))


def _pieces(region: Region, box: np.ndarray, resolution: int, job: algebra.Job) -> list[Piece]:
    cells = occupied(membership(region, None, job), box, resolution)
    labels, count = ndimage.label(cells)
    points, cell = (
        grid([centres(low, high, resolution) for low, high in box])[cells.ravel()],
        np.ptp(box, axis=1) / resolution,
    )
    own = labels[cells]
    groups = np.split(points[np.argsort(own, kind="stable")], np.cumsum(np.bincount(own)[1:])[:-1])
    return [Piece(group, cell) for group in groups[:count]]


def _nearest(piece: Piece, point: np.ndarray) -> np.ndarray:
    return piece.points[np.linalg.norm((piece.points - point) / piece.cell, axis=1).argmin()]


def _detours(region: Region, poses: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Some poses within the limits around these. Coordinates that they all share stay as they are."""
    kinematics, (low, high) = region.kinematics, np.sort(poses, axis=0)[[0, -1]]
    spread = np.isin(range(6), region.axes) * (high - low)[region.axes].max(initial=0)
    margin = np.where(np.arange(6) < 3, spread / 2, np.minimum(spread, 0.5))
    count = _DETOUR_DRAWS // (16 if kinematics.is_searched else 1)
    coordinates, misses = kinematics.completed(random.uniform(low - margin, high + margin, (count, 6)))
    coordinates = coordinates[misses <= 0]
    return coordinates[kinematics.excess(matrices(coordinates)) <= 0][:_DETOURS]
