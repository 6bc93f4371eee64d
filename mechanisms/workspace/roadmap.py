"""Which poses home leads to, by straight moves that stay within the limits."""

import numpy as np

from mechanisms.geometry.stacks import matrices, turn_between
from mechanisms.workspace.kinematics import Kinematics

# A move is checked at this spacing, in the machine's size, or in two radians. Poses that need a search are dearer.
_SPACING, _SEARCHED_SPACING = 0.02, 0.1
_NEIGHBOURS, _MOST_CHECKS, _POSES_AT_ONCE = 6, 200, 1000


class Roadmap:
    """The `hubs` are rows of coordinates that home is known to lead to."""

    def __init__(self, kinematics: Kinematics, hubs: np.ndarray | None = None) -> None:
        self._kinematics, self._units = kinematics, np.repeat([kinematics.size, 2.0], 3)
        self.hubs = kinematics.home.coordinates[None] if hubs is None else hubs

    def _moves(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return np.where(np.arange(6) < 3, ends - starts, turn_between(starts, ends))

    def _are_free(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        kinematics, moves = self._kinematics, self._moves(starts, ends)
        spacing = _SEARCHED_SPACING if kinematics.is_searched else _SPACING
        counts = np.ceil(np.linalg.norm(moves / self._units, axis=1) / spacing).clip(1, _MOST_CHECKS).astype(int)
        owners = np.repeat(np.arange(len(moves)), counts)
        shares = (np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners] + 0.5) / counts[owners]
        coordinates, misses = kinematics.completed(starts[owners] + shares[:, None] * moves[owners])
        is_blocked = (misses > 0) | (kinematics.excess(matrices(coordinates)) > 0)
        return np.bincount(owners, is_blocked, len(moves)) == 0

    def reaches(self, coordinates: np.ndarray, first_hub: int = 0) -> np.ndarray:
        """For poses within the limits: whether one of the nearest hubs leads straight there."""
        hubs, reached = self.hubs[first_hub:], np.zeros(len(coordinates), dtype=bool)
        for start in range(0, len(coordinates), _POSES_AT_ONCE):
            poses, rows = coordinates[start : start + _POSES_AT_ONCE], np.arange(start, start + _POSES_AT_ONCE)
            distances = np.linalg.norm(self._moves(hubs, poses[:, None]) / self._units, axis=2)
            for nearest in np.argsort(distances, axis=1, kind="stable").T[:_NEIGHBOURS]:
                if (left := ~reached[rows[: len(poses)]]).any():
                    reached[rows[: len(poses)][left]] = self._are_free(hubs[nearest[left]], poses[left])
        return reached

    def flood(self, coordinates: np.ndarray) -> np.ndarray:
        """As `reaches`, but each pose that is reached becomes a hub, and may lead on to the others."""
        reached, first_hub = np.zeros(len(coordinates), dtype=bool), 0
        while first_hub < len(self.hubs) and not reached.all():
            new = np.flatnonzero(~reached)[self.reaches(coordinates[~reached], first_hub)]
            reached[new], first_hub, self.hubs = True, len(self.hubs), np.vstack([self.hubs, coordinates[new]])
        return reached
